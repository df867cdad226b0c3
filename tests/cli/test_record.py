import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import vibration

from edgebear import readers
from edgebear.config.signal import SignalOptions
from edgebear.readers import labels
from edgebear.recording import Block, Recording
from edgebear.storage.recorder import Recorder
from edgebear.trainer.designs import DESIGNS
from edgebear.trainer.own.data import OwnData

SAMPLES = vibration(3.3, 8000)
RAW = ("record", "--device", "-", "--rate", 8000, "--out", "out")


def recorded(folder="out"):
    return [readers.read(path) for path in readers.recordings_under(Path(folder))]


def test_every_sample_is_kept_in_g_in_a_folder_that_train_takes(cli):
    for label, scale in (("healthy", 1), ("worn", 3), ("healthy", 2)):
        finished = cli(*RAW, "--label", label, "--unit", "m/s2", stdin=(SAMPLES * scale * 9.80665).tobytes())
        assert "Wrote 3.3 s in 1 file(s)" in finished.err
    np.testing.assert_allclose([each.samples[0] for each in recorded()], np.outer([1, 2, 3], SAMPLES), atol=1e-5)
    assert not readers.open_signals(next(Path("out/worn").iterdir()))[0].notices
    assert OwnData(Path("out"), SignalOptions()).job(DESIGNS["mtl-cnn-lite"], None, 0, None).heads[0].labels == [
        "healthy",
        "worn",
    ]


def test_counts_stay_counts_and_channels_keep_their_names(cli):
    counts = (np.column_stack([SAMPLES, -SAMPLES]) * 1000).astype("<i2")
    cli(*RAW, "--label", "a", "--format", "s16le", "--interleaved", 2, "--channel", 2, stdin=counts.tobytes())
    (recording,) = recorded()
    assert (recording.channels, recording.in_g) == (("2",), False)
    np.testing.assert_array_equal(recording.samples[0], counts[:, 1])


def test_several_columns_go_into_the_label_file_as_the_user_keeps_it(cli):
    simulated = ("record", "--device", "sim", "--duration", "1.5s", "--out", "out")
    assert cli(*simulated, "--label", "fault=healthy", "--label", "rpm=1797").status == 0
    path = Path("out/labels.csv")
    path.write_text(edited := "My pump\n" + path.read_text().replace(",", ";").strip())
    assert cli(*simulated, "--label", "RPM=900", "--label", "fault=worn").status == 0
    assert path.read_text().startswith(edited + "\n")
    assert [*labels.read(path).by_recording.values()] == [
        {"fault": "healthy", "rpm": "1797"},
        {"fault": "worn", "rpm": "900"},
    ]
    assert [(each.channels, each.duration_s) for each in recorded()] == [(("x",), 1.5)] * 2
    assert "--label fault=NAME --label rpm=NAME" in cli(*simulated, "--label", "worn").complaint


def test_snapshots_at_an_interval_make_a_run(cli):
    cli(*RAW, "--label", "bearing 1", "--interval", "1s", "--duration", "400ms", stdin=SAMPLES.tobytes())
    np.testing.assert_array_equal([each.samples[0] for each in recorded()], SAMPLES[:24_000].reshape(3, -1)[:, :3200])


def test_no_file_spans_a_gap(tmp_path):
    recorder = Recorder(tmp_path, "a/../b", None, None, id)
    for first, lost in ((0, 0), (1000, 0), (2500, 500)):
        recorder.write(Block(Recording(SAMPLES[None, first : first + 1000], 8000, ("x",)), first, lost))
    recorder.close()
    assert [each.samples[0].tolist() for each in recorded(tmp_path)] == [
        SAMPLES[:2000].tolist(),
        SAMPLES[2500:3500].tolist(),
    ]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_live_recording_survives_its_end_and_learns_no_normal(tmp_path, ending):
    os.mkfifo(tmp_path / "accel")
    command = [sys.executable, "-m", "edgebear.cli", "record", "--device", "accel", "--rate", "8000", "--label", "a"]
    with subprocess.Popen(command, cwd=tmp_path) as process, (tmp_path / "accel").open("wb", 0) as sensor:
        for piece in np.array_split(np.tile(SAMPLES, 10), 330):
            sensor.write(piece.tobytes())
            time.sleep(0.1)
            if sum(path.stat().st_size for path in tmp_path.rglob("*.wav")) > 16_000:
                break
        process.send_signal(ending)
        assert process.wait(20) == (-ending if ending == signal.SIGKILL else 0)
    (recording,) = recorded(tmp_path / "recordings")
    np.testing.assert_array_equal(recording.samples[0, :3900], SAMPLES[:3900])
    assert not (tmp_path / "home-state").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--label", "../up"], "cannot be a label"),
        (["--label", "fault=@SUM(A1)"], "cannot be a label"),
        (["--label", "a", "--label", "b"], "a column of its own"),
        (["--label", "a", "--duration", "0"], "--duration"),
        (["--label", "a", "--duration", "2s", "--interval", "1s"], "must fit"),
        (["--label", "a"], "No samples came"),
        ([], "--label"),
    ],
)
def test_mistakes_get_one_line(cli, arguments, cause):
    assert cause in cli(*RAW, *arguments).complaint
    assert not Path("out").exists()
