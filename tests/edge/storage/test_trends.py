import time
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timezone

import numpy as np
import pytest
from bench_plant import BenchPlant
from helpers import judged, signal_of

from edgebear.health.state import ChannelState
from edgebear.storage.database import Database
from edgebear.storage.history import History
from edgebear.storage.trends import DAY_S, HOUR_S

KEY, START_S = ("pump", "x"), 1_800_057_600


def add(history, result, at_s, rms_g):
    utc = datetime.fromtimestamp(at_s, timezone.utc).isoformat()
    verdict = replace(result.verdict, time=utc, levels=replace(result.verdict.levels, rms_g=rms_g))
    history.add(KEY, verdict, ChannelState(), result.recent, 0)


@pytest.fixture(scope="module")
def result():
    return judged([signal_of(1)], 8000)[0][0]


def test_a_year_fits_a_small_state_and_outlasts_a_clock_that_jumps_ahead(tmp_path, result):
    with closing(Database(tmp_path, 3_000_000)) as database:
        history = History(database)
        for step in range(400 * 4):
            add(history, result, end_s := START_S + step * 6 * HOUR_S, 1 + step % 2)
            if step % 100 == 50:
                history.write()
        add(history, result, end_s + 3650 * DAY_S, 9)
        history.write()
        trend = history.trend(KEY, 366 * DAY_S, end_s)
    assert end_s - trend.starts_s[0] > 360 * DAY_S
    np.testing.assert_allclose(trend.means["rms_g"], 1.5)
    assert len(trend.spectra) > 80
    assert (tmp_path / "state.sqlite").stat().st_size <= 450_000


def test_a_mean_is_the_same_whenever_it_is_written_and_a_young_history_has_fine_steps(tmp_path, result):
    for second, rms_g in enumerate([1, 2, 6]):
        with closing(Database(tmp_path)) as database:
            add(history := History(database), result, START_S + second, rms_g)
            trend = history.trend(KEY, 366 * DAY_S, START_S + 5)
            history.write()
    assert (trend.step_s, trend.means["rms_g"].tolist()) == (10, [3])


def test_a_stop_is_not_averaged_into_the_levels():
    with BenchPlant(["pump"]) as plant:
        running_g = plant.feed("pump", "ok", 8).levels.rms_g
        plant.feed("pump", "stopped", 8)
        trend = plant.view.trend("pump", "x", HOUR_S, time.time())
    assert (np.nanmean(trend.means["rms_g"]), trend.states["stopped"].any()) == (
        pytest.approx(running_g, rel=0.1),
        True,
    )
