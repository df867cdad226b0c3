"""`run --state`, and `reset`."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from helpers import RATE_HZ, seconds_of, write_wav

from edgebear.storage.database import Database


def run(cli, name, seconds, *options):
    path = write_wav(f"{name}.wav", np.concatenate(seconds), RATE_HZ)
    return cli("run", "--device", path, "--state", "state", "--json", *options).verdicts


def test_learning_and_alarms_carry_on_across_restarts_until_a_reset(cli):
    assert run(cli, "monday", seconds_of(12), "--learn", "20s")[-1]["status"] == "learning"
    tuesday = run(cli, "tuesday", seconds_of(12, seed=1))
    assert [each["status"] for each in tuesday] == ["learning"] * 7 + ["ok"] * 5
    assert tuesday[-1]["models"]["gmm-net-lite"]["distance"] < 1
    failing = run(cli, "wednesday", seconds_of(12, damage=0.3), "--rpm", 1797, "--bearing", 6205)[-1]
    assert (failing["status"], failing["fault"]["location"]) == ("danger", "outer_race")

    (resumed,) = run(cli, "thursday", seconds_of(1, damage=0.3))
    assert all(resumed[key] == failing[key] for key in ("status", "alarm", "fault", "findings"))
    assert resumed["remaining_life"]
    assert resumed["models"]["gmm-net-lite"]["distance"] > 3

    assert "holds: recordings" in cli("reset", "--state", "state", "--sensor", "z").complaint
    assert cli("reset", "--state", "state").out == "To be learned anew: recordings 1.\n"
    (new,) = run(cli, "friday", seconds_of(1))
    assert (new["status"], new["fault"]) == ("learning", None)


def test_a_replay_keeps_nothing_unless_asked(cli):
    assert cli("run", "--device", write_wav("a.wav", seconds_of(1)[0], RATE_HZ)).status == 0
    assert [path.name for path in Path().iterdir()] == ["a.wav"]


def test_another_sensors_state_is_refused_and_left_whole(cli):
    run(cli, "first", seconds_of(6), "--learn", "5s")
    other = write_wav("other.wav", seconds_of(1)[0], 12_800)
    assert "learned at 25600 Hz" in cli("run", "--device", other, "--state", "state").complaint
    assert run(cli, "again", seconds_of(1))[0]["status"] == "ok"


def newer():
    with closing(sqlite3.connect("state/state.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (newer, "newer format"),
        (lambda: Path("state/state.sqlite").write_bytes(b"junk" * 999), "not a database"),
        (lambda: Database(Path("state")), "Another edgebear"),
    ],
)
def test_a_state_that_cannot_be_used_gets_one_line(cli, prepare, cause):
    Path("state").mkdir()
    held = prepare()
    assert cause in cli("run", "--device", "sim", "--state", "state").complaint
    assert cause in cli("reset", "--state", "state").complaint
    del held


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGTERM, 0)])
def test_an_alarm_that_was_heard_is_never_lost(tmp_path, ending, status):
    command = [sys.executable, "-m", "edgebear.cli", "run", "--device", "sim", "--backend", "onnxruntime", "--json"]
    with subprocess.Popen([*command, "--state", tmp_path, "--pace", "50"], stdout=subprocess.PIPE) as process:
        next(line for line in process.stdout if json.loads(line)["status"] == "warning")
        process.send_signal(ending)
        assert process.wait() == status
    with closing(Database(tmp_path)) as state:
        stored_state = state.load(("sim", "x"))
    assert stored_state.band.baseline.is_learned
    assert stored_state.alarm.severity


def test_a_signal_cut_into_files_gets_the_verdicts_of_the_whole(cli):
    seconds, options = seconds_of(9) + seconds_of(12, damage=0.2), ("--learn", "6s", "--rpm", 1797, "--bearing", 6205)
    whole = cli("run", "--device", write_wav("a.wav", np.concatenate(seconds), RATE_HZ), *options, "--json").verdicts
    cut = [each for part in np.split(seconds, [3, 4, 11, 14]) for each in run(cli, "part", part, *options)]
    keys = ("status", "reasons", "fault", "remaining_life")
    assert [[each[key] for key in keys] for each in cut] == [[each[key] for key in keys] for each in whole]
