import io
import os
import re
import subprocess
import sys
import threading
from itertools import groupby
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest
import scipy.signal
from helpers import copy_bundle, snapshot_text, vibration, write_mat, write_wav

from edgebear import readers
from edgebear.inference.bundle import Bundle

KEYS = "schema sensor channel time offset_s status reasons levels fault remaining_life models backend latency_ms"
DECLINED = {"familiar": False, "fault": None, "speed": None, "distance": None, "probability": {}, "version": ANY}


def substance(verdicts):
    return [{key: each[key] for key in ("offset_s", "levels", "models", "reasons")} for each in verdicts]


def answers(verdicts, model, head):
    return [each["models"][model][head] for each in verdicts if each["models"][model]]


def test_the_simulated_life(cli):
    finished = cli("run", "--device", "sim", "--json")
    verdicts = finished.verdicts
    assert finished.err == "Back end: onnxruntime (no NVIDIA GPU was found).\n"
    assert [each["offset_s"] for each in verdicts] == list(range(1, 121))
    assert list(verdicts[0]) == [*KEYS.split(), "limits", "simulated", "alarm", "speed", "findings"]
    stages = [(each["status"], each["fault"] and each["fault"]["location"]) for each in verdicts]
    assert [stage for stage, _ in groupby(stages)] == [
        ("learning", None),
        ("ok", None),
        ("warning", None),
        ("warning", "outer_race"),
        ("danger", "outer_race"),
    ]
    assert all(bool(each["remaining_life"]) == (each["status"] in ("warning", "danger")) for each in verdicts)
    assert answers(verdicts, "mtl-cnn-lite-sim", "fault")[10::90] == ["healthy", "outer_race"]
    assert answers(verdicts, "gmm-net-lite-sim", "state")[10::50] == [0, 1, 2]
    assert verdicts[0]["simulated"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", verdicts[0]["time"])
    assert verdicts[0]["levels"]["rms_g"] < 0.2 < 2 < verdicts[-1]["levels"]["rms_g"]
    assert substance(cli("run", "--device", "sim", "--json").verdicts) == substance(verdicts)
    assert substance(cli("run", "--device", "sim", "--json", "--seed", 1).verdicts) != substance(verdicts)


def test_wav_stdin_and_fifo_agree(cli):
    samples = vibration(3.5, 48_000)
    expected = substance(cli("run", "--device", write_wav("a.wav", samples, 48_000), "--json").verdicts)
    assert [each["offset_s"] for each in expected] == [1, 2, 3]
    for sample_format, dtype in (("f32le", "<f4"), ("f64be", ">f8")):
        raw = ("--rate", 48_000, "--format", sample_format, "--json")
        assert substance(cli("run", "--device", "-", *raw, stdin=samples.astype(dtype).tobytes()).verdicts) == expected
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_bytes, args=(samples.tobytes(),), daemon=True).start()
    assert substance(cli("run", "--device", "pipe", "--rate", 48_000, "--json").verdicts) == expected


def test_each_channel_has_its_own_verdicts(cli):
    frames = np.column_stack([vibration(2, 25_600, damage) for damage in (0, 1)])
    counts = (frames * 500).round().astype("<i2").tobytes()
    raw = ("--device", "-", "--rate", 25_600, "--format", "s16le", "--interleaved", 2, "--json")
    verdicts = cli("run", *raw, "--sensitivity", 500, stdin=counts).verdicts
    assert [each["channel"] for each in verdicts] == ["1", "2", "1", "2"]
    assert [each["levels"]["rms_g"] for each in verdicts[:2]] == pytest.approx(frames[:25_600].std(axis=0), rel=0.01)

    unscaled = cli("run", *raw, "--channel", 2, stdin=counts).verdicts[0]
    assert (unscaled["channel"], unscaled["levels"]["rms_g"]) == ("2", None)
    assert unscaled["models"]["gmm-net-lite"] == {
        "familiar": False,
        "state": None,
        "life_fraction": None,
        "distance": None,
        "probability": {},
        "version": Bundle.open("gmm-net-lite").version,
    }
    assert "--sensitivity" in cli("run", *raw, "--model", "gmm-net-lite", stdin=counts).verdicts[0]["reasons"][-1]


@pytest.mark.parametrize(("seconds", "answered"), [(3.0, [None, 2, 3]), (1.4, [None, 1.4])])
def test_a_model_that_lacks_samples_gives_null(cli, seconds, answered):
    path = write_wav("a.wav", vibration(seconds, 12_000), 12_000)
    verdicts = cli("run", "--device", path, "--model", "mtl-cnn", "--json").verdicts
    assert [each["models"]["mtl-cnn"] and each["offset_s"] for each in verdicts] == answered


def test_a_model_is_never_fed_a_band_that_the_sensor_lacks(cli):
    path = write_wav("a.wav", vibration(3, 8000), 8000)
    unasked = cli("run", "--device", path, "--json")
    assert [each["models"]["mtl-cnn-lite"] for each in unasked.verdicts] == [DECLINED] * 3
    assert (unasked.out.count("Hz or more"), unasked.err.count("8,654 Hz or more")) == (0, 1)
    assert cli("run", "--device", path, "--model", "mtl-cnn-lite", "--json").out.count("8,654 Hz or more") == 3


@pytest.mark.parametrize(("value", "reason"), [(1.0, "flat"), (np.nan, "NaN"), (1e38, "absurd")])
def test_a_dead_second_gets_no_label_and_no_window_spans_it(cli, value, reason):
    samples = vibration(5, 48_000)
    samples[96_000:144_000] = value
    verdicts = cli("run", "--device", write_wav("a.wav", samples, 48_000), "--model", "mtl-cnn", "--json").verdicts
    assert [each["models"]["mtl-cnn"] is None for each in verdicts] == [True, False, False, True, False]
    assert verdicts[2]["models"]["mtl-cnn"] == DECLINED
    assert reason in verdicts[2]["reasons"][0]


def test_a_folder_is_snapshots_an_interval_apart(cli):
    Path("bearing").mkdir()
    for number, damage in enumerate((0, 0.3, 1), 1):
        Path(f"bearing/acc_{number:05}.csv").write_text(snapshot_text(vibration(0.1, 25_600, damage)))
    Path("bearing/temp_00001.csv").write_text("9,40,47,5,70.378\n")
    verdicts = cli("run", "--device", "bearing", "--interval", "5m", "--json").verdicts
    assert [(each["channel"], each["offset_s"]) for each in verdicts] == [("horizontal", s) for s in (0, 300, 600)]
    assert all(each["models"]["mtl-cnn-lite"] is None and each["models"]["gmm-net-lite"] for each in verdicts)
    (alone,) = cli("run", "--device", "bearing/acc_00003.csv", "--json").verdicts
    assert alone["models"] == verdicts[-1]["models"]


def test_a_shipped_model_declines_another_machine_but_measures_its_change(cli):
    verdicts = cli("run", "--device", "sim", "--model", "mtl-cnn", "--model", "gmm-net-lite", "--json").verdicts
    for model, head in (("mtl-cnn", "fault"), ("gmm-net-lite", "state")):
        assert set(answers(verdicts, model, "familiar")) == {False}
        assert set(answers(verdicts, model, head)) == {None}
        distances = [verdicts[second]["models"][model]["distance"] for second in (10, 30, 110)]
        assert distances[0] is None
        assert distances[1] < 1 < 2 < distances[2]


def test_that_damage_cannot_be_located_is_said_once(cli):
    finished = cli(
        "run", "--device", write_wav("a.wav", np.column_stack([vibration(3, 1000)] * 2), 1000), "--rpm", 1797
    )
    assert (finished.out + finished.err).count("cannot be located at a sample rate") == 1


def test_a_file_shorter_than_a_second_gets_its_diagnosis(cli):
    path = write_wav("a.wav", vibration(0.8, 25_600), 25_600)
    (verdict,) = cli("run", "--device", path, "--rpm", 1797, "--bearing", 6205, "--json").verdicts
    assert (verdict["status"], verdict["fault"]["location"]) == ("warning", "outer_race")
    assert list(verdict["fault"]["evidence"][0]) == ["band_hz", "tone", "harmonics", "sidebands"]


def test_a_pipe_gets_a_line_for_each_verdict(cli):
    lines = cli("run", "--device", write_wav("a.wav", vibration(2, 25_600), 25_600)).out.splitlines()
    assert [line.split()[:2] for line in lines] == [["1.0", "s"], ["2.0", "s"]]
    assert "RMS" in lines[0]


def test_the_live_view_keeps_names_as_text(cli, monkeypatch):
    screen = io.StringIO()
    monkeypatch.setattr(screen, "isatty", lambda: True)
    monkeypatch.setattr(sys, "stdout", screen)
    assert cli("run", "--device", write_wav("[bold]pump.wav", vibration(2, 25_600), 25_600)).status == 0
    assert "[bold]pump · 1 · 2 s" in screen.getvalue()
    assert cli("run", "--device", "sim").status == 0
    assert all(text in screen.getvalue() for text in ("A simulated machine", "DANGER", "outer race", "Life left"))


def test_a_name_that_the_locale_lacks_is_still_printed():
    command = [sys.executable, "-m", "edgebear.cli", "run", "--device", "sim", "--name", "Lüfter", "--changes"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True)
    assert done.stdout.count(rb"L\xfcfter") == 4


def test_a_reader_that_leaves_causes_no_complaint():
    command = f"{sys.executable} -m edgebear.cli run --device sim --backend onnxruntime --json --pace 100 | head -n 1"
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=True)
    assert (len(done.stdout.splitlines()), done.stderr) == (1, "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--device missing.mat", "There is no missing.mat"),
        ("--device /dev/null", "device node"),
        ("--device empty.wav", "is empty"),
        ("--device cut.wav", "cut off"),
        ("--device 130.mat --model mtl-cnn", "too short: mtl-cnn needs 1.37 s"),
        ("--device hollow", "holds no"),
        ("--device notes.pdf", "a document or a picture"),
        ("--device -", "--rate"),
        ("--device - --rate 12000", "too short"),
        ("--device - --rate nan", "sample rate"),
        ("--device - --rate 12000 --format u7", "Unknown format"),
        ("--device sim --model resnet", "Unknown model"),
        ("--device sim --model bundle", "damaged"),
        ("--device sim --backend tensorrt", "needs an NVIDIA GPU"),
        ("--device sim --backend cuda", "Unknown back end"),
        ("--device sim --precision int4", "int4"),
        ("--device sim --channel z", "no channel 'z'"),
        ("--device sim --unit mm", "Unknown unit"),
        ("--device sim --sensitivity 0", "above zero"),
        ("--device sim --interval soon", "not a valid duration"),
        ("--device sim --threads 0", "--threads"),
        ("--device sim --rpm 0", "--rpm is 0"),
        ("--device sim --rpm nan", "--rpm is nan"),
        ("--device sim --bearing bpfo=107,bpfi=162", "not Hz"),
        ("--device sim --rpm 1500-600", "a range such as"),
        ("--device sim --learn 0s", "--learn"),
        ("--device sim --iso-group 2", "--support"),
        ("--device sim --iso-group 3 --support rigid", "1 or 2"),
        ("--device sim --stopped-below -1", "--stopped-below"),
        ("--device sim --state notes.pdf", "notes.pdf"),
        ("", "--device"),
    ],
)
def test_mistakes_get_one_line(cli, arguments, cause):
    Path("empty.wav").touch()
    Path("notes.pdf").write_text("%PDF-1.7")
    Path("hollow").mkdir()
    Path("cut.wav").write_bytes(Path(write_wav("a.wav", vibration(2, 12_000), 12_000)).read_bytes()[:-4000])
    write_mat("130.mat", X130_DE_time=vibration(1.2, 12_000))
    (copy_bundle("mtl-cnn-lite", Path()) / "fp32.onnx").write_bytes(b"")
    finished = cli("run", *arguments.split())
    assert cause in finished.complaint
    assert finished.out == ""


def test_a_stream_that_ends_within_a_sample(cli):
    finished = cli("run", "--device", "-", "--rate", 12_000, stdin=vibration(1, 12_000).tobytes() + b"\0")
    assert "cut off" in finished.err.splitlines()[-1]
    assert len(finished.out.splitlines()) == 1


@pytest.mark.data
@pytest.mark.parametrize("model", ["mtl-cnn", "mtl-cnn-lite"])
@pytest.mark.parametrize(
    ("record", "fault"), [(130, "outer_race"), (97, "healthy"), (106, "inner_race"), (120, "rolling_element")]
)
def test_cwru_at_its_own_rate_and_at_others(cli, data, model, record, fault):
    path = data / "cwru" / f"{record}.mat"
    recording = readers.read(path)
    paths = [path]
    for rate_hz in (48_000, 25_600):
        samples = scipy.signal.resample_poly(recording.samples[0], rate_hz, recording.rate_hz)
        paths.append(write_wav(f"{rate_hz}.wav", samples + 1, rate_hz))
    for each in paths:
        assert set(answers(cli("run", "--device", each, "--model", model, "--json").verdicts, model, "fault")) == {
            fault
        }


@pytest.mark.data
def test_a_shipped_model_sets_no_status_even_on_its_own_rig_or_as_a_copy(cli, data):
    for model in ("mtl-cnn-lite", copy_bundle("mtl-cnn-lite", Path())):
        verdict = cli("run", "--device", data / "cwru/130.mat", "--model", model, "--json").verdicts[-1]
        assert verdict["models"]["mtl-cnn-lite"]["fault"] == "outer_race"
        assert ([each["kind"] for each in verdict["findings"]], verdict["fault"]) == (["bearing"], None)
        assert "recognises" not in "".join(verdict["reasons"])


@pytest.mark.data
def test_bearing1_1_from_new_to_failed(cli, data):
    folder = data / "pronostia/Learning_set/Bearing1_1"
    verdicts = cli("run", "--device", folder, "--model", "gmm-net", "--model", "gmm-net-lite", "--json").verdicts
    assert len(verdicts) == 2803
    assert [verdicts[index]["status"] for index in (100, 500, 1500, 2700)] == ["learning", "ok", "warning", "danger"]
    for model in ("gmm-net", "gmm-net-lite"):
        states, life = (np.array(answers(verdicts, model, head), float) for head in ("state", "life_fraction"))
        assert [np.nanmedian(states[start:stop]) for start, stop in ((0, 1182), (1182, 2206), (2206, None))] == [
            0,
            1,
            2,
        ]
        assert np.nanmean(life[:1000]) > 0.98
        assert np.nanmean(life[1900:1950]) == pytest.approx(0.5, abs=0.05)
        assert (states[-1], round(life[-1], 1)) == (2, 0)
