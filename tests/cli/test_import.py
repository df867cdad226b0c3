import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import rms_network, vibration, write_wav
from users_networks import make, save_onnx

from edgebear.bench import suite
from edgebear.inference.bundle import Bundle
from edgebear.inference.manifest import Head, Threshold
from edgebear.trainer.alarm_rules import with_alarms

PAGE = Path(__file__).parents[2] / "docs/import.md"
RATE_HZ = 12_000


def recordings():
    for seed, (label, damage) in enumerate({"healthy": 0, "outer_race": 0.2}.items()):
        Path("recordings", label).mkdir(parents=True)
        write_wav(f"recordings/{label}/1.wav", vibration(8, RATE_HZ, damage, seed), RATE_HZ)
        write_wav(f"{label}.wav", vibration(5, RATE_HZ, damage, 10 + seed), RATE_HZ)


def test_the_manual_takes_a_new_wdcnn_to_a_served_int8_model_in_three_commands(cli, monkeypatch):
    monkeypatch.setattr(suite, "WHOLE_S", 0.002)
    recordings()
    training, library = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE)
    torch.manual_seed(0)
    exec(training, {})
    three = re.findall(r"^```sh\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE)[0]
    importing, exporting, running = (shlex.split(line)[1:] for line in three.splitlines())
    imported, exported = cli(*importing), cli(*exporting)
    assert "int8  label accuracy 100.00%" in imported.out, imported.err
    assert "It raises an alarm for label outer_race." in imported.out
    assert "wdcnn.int8.onnx" in exported.out
    for label, status in (("healthy", "learning"), ("outer_race", "warning")):
        verdict = cli(*[word.replace("/dev/accel0", f"{label}.wav") for word in running], "--json").verdicts[-1]
        answer = verdict["models"]["wdcnn"]
        assert (verdict["status"], answer["familiar"], answer["label"]) == (status, True, label)
        assert (answer["version"], answer["probability"]["label"] > 0.9) == (Bundle.open("pump7-model").version, True)
    assert verdict["fault"]["location"] == "outer_race"

    scores = json.loads(cli("evaluate", "pump7-model", "--data", "recordings", "--json").out)["scores"]
    assert scores["label"]["f1"] > 0.99
    Path("old.json").write_text(cli("bench", "pump7-model", "--json").out)
    rows = json.loads(Path("old.json").read_text())["rows"]
    assert [(row["runner"], bool(row["timings"])) for row in rows] == [
        ("onnxruntime", True),
        ("scipy+onnxruntime", True),
    ]

    exec(library, names := {})
    assert names["exported"].onnx_path.read_bytes() == Bundle.open("v2").graph("int8")
    assert names["trained"].evaluation.scores["anomaly_score"]["auroc"] > 0.99
    assert names["report"].rows[0].speedups


def test_without_data_it_is_served_and_says_that_novelty_is_not_checked(cli):
    levels_g = np.repeat([0.1, 0.6, 2, 0.1], 5 * RATE_HZ)
    write_wav("a.wav", np.float32(levels_g * np.random.default_rng(0).standard_normal(len(levels_g))), RATE_HZ)
    rules = ("--warning", "level>0.3", "--danger", "level > 1")
    assert (
        "novelty is not checked" in cli("import", rms_network("rms.onnx"), "--rate", RATE_HZ, "--out", "m", *rules).out
    )
    ran = cli("run", "--device", "a.wav", "--model", "m", "--json")
    assert ran.err.count("novelty is not checked") == 1
    assert {each["models"]["rms"]["familiar"] for each in ran.verdicts} == {None}
    alarms = [each["alarm"] and each["alarm"]["severity"] for each in ran.verdicts]
    assert alarms == [None] * 7 + ["warning"] * 5 + ["danger"] * 5 + [None] * 3
    assert "rms finds level over 1" in ran.verdicts[14]["reasons"]
    assert "novelty not checked" in cli("run", "--device", "a.wav", "--model", "m").out
    assert "--data RECORDINGS" in cli("export", "m", "--precision", "int8").complaint


def test_an_autoencoder_gets_its_limit_later_and_alarms_on_an_unfamiliar_signal(cli):
    recordings()
    np.save("bare.npy", vibration(8, RATE_HZ, 0))  # which states no rate
    save_onnx(*make("autoencoder"), "ae.onnx", dynamo=False)
    assert "It raises no alarm" in cli("import", "ae.onnx", "--rate", RATE_HZ, "--out", "m").out
    exported = cli("export", "m", "--precision", "int8", "--data", "bare.npy")
    _, *command = shlex.split(exported.out.splitlines()[-1].removeprefix("  Run"))
    write_wav("failing.wav", vibration(5, RATE_HZ, 0.8), RATE_HZ)
    for name, status, is_familiar in (("healthy.wav", "learning", True), ("failing.wav", "warning", False)):
        verdict = cli(*command, "--device", name, "--json").verdicts[-1]
        assert (verdict["status"], verdict["models"]["ae"]["familiar"]) == (status, is_familiar)


def test_a_value_is_scored_against_its_column(cli):
    Path("d").mkdir()
    for name, level_g in (("a", 1), ("b", 2)):
        write_wav(f"d/{name}.wav", np.float32(level_g * 2**0.5 * np.sin(np.arange(RATE_HZ) * np.pi / 8)), RATE_HZ)
    Path("d/labels.csv").write_text("file;Level\na.wav;1.1\nb.wav;2,1")
    imported = cli("import", rms_network("rms.onnx"), "--rate", RATE_HZ, "--out", "m", "--data", "d")
    assert "fp32  level mse 0.01000" in imported.out, imported.err


def test_onnx_is_imported_without_torch(tmp_path):
    arguments = ["import", rms_network(tmp_path / "rms.onnx"), "--rate", "1000", "--out", tmp_path / "m"]
    command = [sys.executable, "-X", "importtime", "-m", "edgebear.cli", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert {"onnx", "torch"} & {line.rpartition("|")[2].strip() for line in log.splitlines()} == {"onnx"}


HEADS = [Head("fault", ["OK", "inner", "outer"]), Head("load", ["normal", "high"]), Head("hours")]


@pytest.mark.parametrize(
    ("healthy", "warning", "danger", "fault", "load", "hours"),
    [
        ([], [], [], [None, "warning", "warning"], None, []),
        ([], [], ["Outer"], [None, "warning", "danger"], None, []),
        ([], ["fault=inner", "high"], [], [None, "warning", None], [None, "warning"], []),
        (["ok", "inner"], [], ["<24"], [None, None, "warning"], None, [Threshold("danger", 24, is_upper=False)]),
    ],
)
def test_options_say_what_raises_an_alarm(healthy, warning, danger, fault, load, hours):
    heads = with_alarms(HEADS, healthy, warning, danger)
    assert (heads[0].alarms, heads[1].alarms, heads[2].thresholds) == (fault, load, hours)
