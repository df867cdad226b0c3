"""What a release stored opens, whole."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from helpers import signal_of, statuses

import edgebear
from edgebear.storage.database import Database, RowKind
from edgebear.storage.history import History
from edgebear.storage.trends import DAY_S, unix_time_s

RELEASED = Path(__file__).parents[2] / "support/released"
OPTIONS = {"rpm": 1797, "bearing": 6205, "models": RELEASED / "pump-model"}


@pytest.fixture
def state(tmp_path):
    return shutil.copytree(RELEASED / "state", tmp_path / "state")


def old_rows(state, query):
    with closing(sqlite3.connect(state / "state.sqlite")) as database:
        return database.execute(query).fetchall()


def test_the_baseline_the_alarm_the_history_and_the_cursor_are_all_kept(state):
    old = {part: json.loads(text) for part, text in old_rows(state, "SELECT part, fields FROM memories")}
    history = [{"id": row, **json.loads(text)} for row, text in old_rows(state, "SELECT id, verdict FROM history")]
    for _ in range(2):
        with closing(Database(state)) as database:
            channel = database.load(("recordings", "1"))
            assert database.history(None, None, RowKind.ROUTINE, None, 99)[::-1] == history
            assert [each["status"] for each in database.changes_after(database.cursors["mqtt"], 9)] == [
                "warning",
                "danger",
            ]
        for key in ("loudest_db", "settled_db"):
            assert np.delete(getattr(channel.band.baseline, key), 2)[:-5].tolist() == old["monitor"]["baseline"][key]
        assert (channel.band.baseline.running_s, channel.degradation.onset_s) == (39, 30)
        assert (channel.alarm.severity, channel.alarm.since) == ("danger", history[3]["time"])
        assert [each.examples_db for each in channel.signatures.values()] == [
            each["examples_db"] for each in old["normals"]["normals"].values()
        ]


def test_monitoring_carries_on_from_it(state):
    with edgebear.Monitor(8000, state=state, **OPTIONS) as monitor:
        (stopped,) = monitor.push(np.random.default_rng(0).normal(0, 0.001, 8000))
        repaired = monitor.push(signal_of(90))
    assert (stopped.status, stopped.alarm.severity, stopped.fault.location) == ("stopped", "danger", "outer_race")
    assert stopped.fault.evidence[0].tone.frequency_hz == 107.28
    assert stopped.remaining_life
    assert statuses(repaired) == ["danger", "warning", "ok"]
    assert repaired[-1].models["mtl-cnn-lite"]["distance"] < 1


def test_a_baseline_that_was_half_learned_is_finished(state):
    ((text,),) = old_rows(state, "SELECT fields FROM memories WHERE part = 'monitor'")
    old, calm = json.loads(text), {"severity": 0, "reasons": []}
    old["baseline"] |= {"settled_db": [], "running_s": 15, "period_start_s": 0}
    old |= {"change": calm, "finding": {"fault": None, "misses": 0}, "degradation": None}
    with closing(sqlite3.connect(state / "state.sqlite")) as database, database:
        database.execute("UPDATE memories SET fields = ? WHERE part = 'monitor'", (json.dumps(old),))
    with edgebear.Monitor(8000, state=state, **OPTIONS) as monitor:
        assert [each.status for each in monitor.push(signal_of(10))] == ["learning"] * 8 + ["ok"] * 2


@pytest.mark.parametrize("precision", ["fp32", "fp16", "int8"])
def test_an_own_bundle_opens_in_every_precision(precision):
    model = edgebear.load(RELEASED / "pump-model", "onnxruntime", precision)
    windows_g = [signal_of(1, damage=damage)[: model.window_samples] for damage in (0, 0.3)]
    assert [model.heads[0].labels[row.argmax()] for row in model.predict(windows_g)["label"]] == [
        "healthy",
        "outer_race",
    ]
    assert model.familiar(windows_g).all()
    assert model.bundle.is_users_own


def test_its_history_fills_the_list_of_alarms_and_the_trends(state):
    rows = [json.loads(text) for (text,) in old_rows(state, "SELECT verdict FROM history ORDER BY id")]
    with closing(Database(state)) as database:
        history = History(database)
        trend = history.trend(("recordings", "1"), 366 * DAY_S, unix_time_s(rows[-1]["time"]))
    (alarm,) = history.alarms.records.values()
    assert (alarm.worst, alarm.since, alarm.cleared, alarm.acknowledged) == ("danger", rows[3]["time"], None, None)
    assert alarm.waveform == rows[-1]["waveform"]
    assert trend.means["rms_g"] == pytest.approx([np.mean([each["levels"]["rms_g"] for each in rows])])
    assert (trend.states["danger"].all(), trend.states["stopped"].any()) == (True, False)
