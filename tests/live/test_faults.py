"""What goes wrong in a year, and must lose neither an alarm nor the baseline."""

import fcntl
import json
import resource
import socket
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
import requests
from helpers import write_wav
from live import DAMAGED, DIAGNOSING, RATE_HZ, SOUND, eventually, free_port

from edgebear import readers
from edgebear.storage.database import Database, RowKind

LEARNING = (*DIAGNOSING, "--learn", "1s")


def stored(folder, sensor="pump"):
    with closing(Database(folder)) as state:
        return state.load((sensor, "1")), state.history(None, None, RowKind.ALARM, None, 10_000)


def patched(code):
    return ("-c", f"{code}\nfrom edgebear.cli.main import main\nmain()")


def test_sigkill_at_random_moments(running, tmp_path):
    cycle = np.concatenate([np.tile(SOUND, 4), np.tile(8 * SOUND, 2)])
    path, random, heard, loudest_db = (
        write_wav(tmp_path / "a.wav", np.tile(cycle, 50), RATE_HZ),
        np.random.default_rng(0),
        [],
        None,
    )
    for _ in range(6):
        run = running("--device", path, "--learn", "1s", "--model", "mtl-cnn-lite", "--state", tmp_path / "state")
        run.until("danger")
        time.sleep(random.uniform(0, 0.2))
        run.stop("kill")
        pairs = zip(run.verdicts, run.verdicts[1:], strict=False)
        heard += [(now["time"], now["offset_s"]) for was, now in pairs if was["status"] == "ok" != now["status"]]
        stored_state, alarms = stored(tmp_path / "state", "recordings")
        assert set(heard) <= {(each["time"], each["offset_s"]) for each in alarms}
        loudest_db = loudest_db or str(stored_state.band.baseline.loudest_db)
        assert stored_state.band.baseline.is_learned
        assert str(stored_state.band.baseline.loudest_db) == loudest_db
    assert len(heard) >= 3


def test_a_full_disk_stops_no_monitoring_and_the_alarm_is_stored_once_there_is_room(running, writer, fifo, tmp_path):
    port = free_port()
    run, sensor = running("--device", fifo, *LEARNING, "--state", tmp_path / "state", "--http", port), writer(fifo)
    run.until("ok")
    resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    sensor.samples = DAMAGED
    alarm = run.until(test=lambda verdict: verdict["status"] != "ok")
    run.until(test=lambda verdict: "cannot be stored" in verdict["reasons"][-1])
    assert "check the disk" in requests.get(f"http://127.0.0.1:{port}/healthz").text
    resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    run.until(test=lambda verdict: "cannot be stored" not in verdict["reasons"][-1])
    run.stop("kill")
    stored_state, alarms = stored(tmp_path / "state")
    assert stored_state.band.baseline.is_learned
    assert alarms[-1]["time"] == alarm["time"]


def test_a_stalled_reader_holds_up_neither_the_sensor_nor_sigterm(running, writer, fifo, tmp_path):
    port, program = free_port(), patched("import edgebear.outputs.printer as printer\nprinter.BACKLOG = 2")
    options = ("--device", fifo, *LEARNING, "--interleaved", 4, "--state", tmp_path / "state", "--http", port)
    run = running(*options, program=program, reads=False)
    fcntl.fcntl(run.process.stdout, fcntl.F_SETPIPE_SZ, 4096)
    sensor = writer(fifo, SOUND, lambda samples, _: samples.repeat(4).tobytes())

    def statuses():
        return {each["status"] for each in requests.get(f"http://127.0.0.1:{port}/v1/verdicts").json()}

    eventually(lambda: statuses() == {"ok"})
    sensor.samples = DAMAGED
    eventually(lambda: statuses() & {"warning", "danger"})
    assert 'edgebear_dropped_samples_total{sensor="pump"} 0.0' in requests.get(f"http://127.0.0.1:{port}/metrics").text
    assert run.stop() == 0
    assert stored(tmp_path / "state")[1]


def test_a_replay_waits_for_its_reader_and_loses_nothing():
    program = patched(
        "import edgebear.outputs.printer as p, edgebear.sources.acquisition as f\np.BACKLOG, f.BACKLOG_S = 20, 8"
    )
    command = [
        sys.executable,
        *program,
        "run",
        "--device",
        "-",
        "--json",
        "--backend",
        "onnxruntime",
        *map(str, DIAGNOSING),
    ]
    done = subprocess.run(
        ["sh", "-c", '"$@" | (sleep 6; cat)', "sh", *command],
        input=np.tile(SOUND, 75).tobytes(),
        capture_output=True,
        check=True,
    )
    assert [json.loads(line)["offset_s"] for line in done.stdout.splitlines()] == list(range(1, 301))


def test_a_clock_that_jumps_changes_nothing_but_the_time(running, writer, fifo, tmp_path):
    jumping = "import time\ntime.time = lambda: (4e9, 0, 2e9)[int(time.monotonic()) % 3]"
    run = running("--device", fifo, *LEARNING, "--state", tmp_path / "state", program=patched(jumping))
    sensor = writer(fifo)
    assert run.until("ok")["offset_s"] == 5
    sensor.samples = DAMAGED
    alarm = run.until(test=lambda verdict: verdict["status"] != "ok")
    run.stop("kill")
    assert len({each["time"][:4] for each in run.verdicts} & {"1970", "2033", "2096"}) > 1
    assert "sensor_fault" not in {each["status"] for each in run.verdicts}
    assert stored(tmp_path / "state")[1][-1]["offset_s"] == alarm["offset_s"]


@pytest.mark.parametrize("failure", ["1 / 0", "{head: np.nan * each for head, each in run(self, windows).items()}"])
def test_a_failing_back_end_is_never_ok_and_starves_the_watchdog(running, writer, fifo, tmp_path, failure):
    code = f"""
import os, numpy as np, edgebear.outputs.systemd as systemd
from edgebear.inference.backends.onnxruntime_cpu import GraphRunner
systemd.BACK_END_GRACE_S, systemd.FEED_EVERY_S, run = -1, 0, GraphRunner.run
broken = {str(tmp_path / "broken")!r}
GraphRunner.run = lambda self, windows: {failure} if os.path.exists(broken) else run(self, windows)
"""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0edgebear-{(port := free_port())}")
        run = running("--device", fifo, *LEARNING, program=patched(code), NOTIFY_SOCKET=f"@edgebear-{port}")
        sensor = writer(fifo)
        assert [manager.recv(99), manager.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
        run.until("ok")
        (tmp_path / "broken").touch()
        assert "back end fails on mtl-cnn-lite" in run.until("sensor_fault")["reasons"][0]
        sensor.samples = DAMAGED
        run.until(test=lambda verdict: verdict["status"] in ("warning", "danger") and "fails" in verdict["reasons"][0])
        assert run.stop() == 0
        fed = 1 + sum(1 for _ in iter(lambda: manager.recv(99), b"STOPPING=1"))
    assert fed == sum("fails" not in "".join(each["reasons"]) for each in run.verdicts)


def test_the_state_keeps_to_its_limit_and_keeps_the_alarms(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("edgebear.storage.history.ROUTINE_EVERY_S", 0)
    cycle = np.concatenate([np.tile(SOUND, 40), np.tile(8 * SOUND, 3)])
    options = (
        "--learn",
        "1s",
        "--model",
        "mtl-cnn-lite",
        "--state",
        "state",
        "--state-limit",
        "2MB",
        "--changes",
        "--json",
    )
    changes = cli("run", "--device", write_wav("a.wav", np.tile(cycle, 10), RATE_HZ), *options).verdicts
    assert sum(path.stat().st_size for path in (tmp_path / "state").rglob("*") if path.is_file()) < 2e6
    with closing(Database(tmp_path / "state")) as state:
        rows = state.history(None, None, RowKind.ROUTINE, None, 10_000)
    assert 300 < len(rows) < 1000
    assert [each["offset_s"] for each in rows if "previous_status" in each][::-1] == [
        each["offset_s"] for each in changes
    ]
    waveform = readers.read(
        tmp_path / "state/waveforms" / next(each["waveform"] for each in rows if each.get("waveform"))
    )
    rms_g = waveform.samples[0, -8 * RATE_HZ :].reshape(-1, RATE_HZ).std(axis=1)
    assert rms_g[0] < 0.2 < rms_g[-5:].min()
