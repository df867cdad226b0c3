import json
from dataclasses import astuple

import numpy as np
import pytest
from helpers import seconds_of, snapshot_text

from edgebear.bench.assessment import alarming, lifetimes
from edgebear.health.life import LAW, Degradation, Law
from edgebear.trainer.datasets import pronostia

KNOWN_MISSES = ("Alarm that came and went", "Wrong part, of 630", "Wrong speed")  # the manual says why


@pytest.mark.data
def test_the_monitor_meets_its_targets(cli, data):
    rows = json.loads(cli("assess", "--data", data, "--hours", 3, "--json").out)
    timed = ("Times faster than real time", "CPU time, in FFTs of the signal")
    judged = [row for row in rows if row["met"] is not None and row["measure"] not in timed]
    assert len(judged) >= 45
    measured = {row["measure"]: row["measured"] for row in judged}
    assert int(measured["Wrong part, of 630"]) <= 2
    assert float(measured["Wrong speed"].rstrip("%")) <= 5
    assert [row for row in judged if not row["met"] and row["measure"] not in KNOWN_MISSES] == []


@pytest.mark.data
def test_the_shipped_law_is_the_fit_to_the_seven_bearings(data):
    paths = pronostia.whole_runs(data)
    seven = [paths[f"Bearing{name}"] for name in ("1_1", "1_2", "1_3", "2_1", "2_2", "3_1", "3_2")]
    law = lifetimes.fit_law([lifetimes.decline_of(lifetimes.follow(path)) for path in seven])
    assert astuple(law) == pytest.approx(astuple(LAW), rel=0.02)


def declines_that_obey(law, spreads):
    degradations = [Degradation(100, 200 + 50 * step, 0.5 * step) for step in range(30)]
    medians_s = np.array([law.remaining(each).median_s for each in degradations])
    return [lifetimes.Decline(degradations, spread * medians_s) for spread in spreads]


def test_a_known_law_is_recovered():
    law = lifetimes.fit_law(declines_that_obey(Law(1, 3, 9), 2 ** np.linspace(-1.25, 1.25, 101)))
    assert astuple(law) == pytest.approx((3 * 2**-1.2, 3, 3 * 2**1.05), rel=0.03)


def test_the_scores_are_the_published_ones():
    assert lifetimes.interval_scores_s(np.array([5.0, 15, 23]), 10, 20).tolist() == [60, 10, 40]
    assert [lifetimes.challenge_score(100, estimate_s) for estimate_s in (100, 80, 105)] == [1, 0.5, 0.5]
    constant = np.mean([lifetimes.challenge_score(left_s, 1290) for left_s in lifetimes.CHALLENGE_LEFT_S.values()])
    assert constant == pytest.approx(0.297, abs=0.001)


def test_the_challenge_is_scored_when_its_test_set_is_there(tmp_path):
    for name, roughness_db in (("Bearing1_4", 14), ("Bearing2_7", 0)):
        (folder := tmp_path / "Test_set" / name).mkdir(parents=True)
        signal = np.concatenate(seconds_of(7) + seconds_of(1, roughness_db=roughness_db))
        for number, snapshot in enumerate(signal.reshape(-1, 2560)):
            (folder / f"acc_{number:05}.csv").write_text(snapshot_text(snapshot))
    learning = dict(zip(("Bearing1_1", "Bearing1_2"), declines_that_obey(LAW, (0.5, 2)), strict=True))
    row = lifetimes.on_challenge(tmp_path, learning)
    assert row.measured.endswith("1 of 2")
    # A test bearing's own whole run must not reach the fit.
    assert lifetimes.on_challenge(tmp_path, learning | {"Bearing1_4": declines_that_obey(LAW, [99])[0]}) == row


@pytest.mark.parametrize(("flags", "lead_s"), [("0000", 0), ("1101", 0), ("0111", 20), ("1111", 30), ("1110", 0)])
def test_a_lead_is_unbroken_to_the_last_snapshot(flags, lead_s):
    assert alarming.unbroken_s(np.array([flag == "1" for flag in flags])) == lead_s
