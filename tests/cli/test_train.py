import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import write_mat, write_wav

from edgebear.inference.bundle import Bundle
from edgebear.sources.simulation import Machine, Simulation
from edgebear.system import hardware
from edgebear.trainer.datasets import cwru, simulated


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """A simulated rig, in CWRU's files."""
    folder = tmp_path_factory.mktemp("rig")
    for fault, (first, *_) in cwru.FIRST_RECORDS.items():
        for step, rpm in enumerate((1800, 1500, 1200, 1650)):
            healthy = fault == "healthy"
            rate_hz = 48_000 if healthy else 12_000
            machine = Machine(rpm=rpm) if healthy else Machine(rpm=rpm, fault=fault)
            samples = Simulation(machine, rate_hz, first + step).advance(4 * rate_hz, 0 if healthy else 0.05)
            write_mat(folder / f"{first + step}.mat", **{f"X{first + step:03}_DE_time": samples})
    return folder


def test_train_evaluate_and_run(cli, rig):
    for out in ("first", "second"):
        trained = cli("train", "mtl-cnn-lite", "--data", rig, "--epochs", 12, "--seed", 3, "--out", out)
        assert trained.status == 0, trained.err
    assert "Epoch 12" in trained.err
    first, second = Bundle.open("first"), Bundle.open("second")
    assert first.manifest == second.manifest

    result = json.loads(cli("evaluate", "first", "--data", rig, "--json").out)
    assert result["scores"] == first.manifest.graphs["fp32"].scores
    assert result["scores"]["fault"]["f1"] > 0.9 > 0.2 > result["trivial_scores"]["fault"]["f1"]
    assert "outer_race" in cli("evaluate", "first", "--data", rig).out
    verdict = cli("run", "--device", rig / "130.mat", "--model", "first", "--json").verdicts[-1]
    assert verdict["models"]["mtl-cnn-lite"]["fault"] == "outer_race"
    # It is the user's own model, so it sets the status, but only of a signal that it knows.
    assert (verdict["status"], verdict["fault"]) == ("warning", {"location": "outer_race", "evidence": []})
    for device in (rig / "97.mat", write_wav("noise.wav", np.random.default_rng(0).normal(size=36_000), 12_000)):
        assert cli("run", "--device", device, "--model", "first", "--json").verdicts[-1]["status"] == "learning"


def test_training_on_the_simulator_needs_no_data(cli, monkeypatch):
    monkeypatch.setattr(simulated, "LIVES", (1, 1, 1))
    assert cli("train", "gmm-net-lite", "--data", "sim", "--epochs", 15).status == 0
    verdict = cli("run", "--device", "sim", "--model", "trained/gmm-net-lite-sim", "--json").verdicts[-1]
    assert "gmm-net-lite-sim recognises state 2" in verdict["reasons"]
    assert json.loads(cli("evaluate", "trained/gmm-net-lite-sim", "--json").out)["data_set"] == "simulated wear"


def test_evaluate_trains_anew_under_another_protocol(cli, rig):
    finished = cli("evaluate", "mtl-cnn-lite", "--data", rig, "--protocol", "load", "--epochs", 5, "--json")
    result = json.loads(finished.out)
    assert "trained anew" in finished.err
    assert list(result["folds"]) == ["load:0", "load:1", "load:2", "load:3"]
    assert sum(map(sum, result["confusion"]["fault"])) == result["test_windows"] == 4 * 1200
    # The shipped weights know nothing of this rig, so only new ones can do this.
    assert result["confusion"]["fault"][0][0] > 1100
    assert result["trivial_scores"]["fault"]["accuracy"] == 0.25


@pytest.mark.parametrize(("protocol", "cause"), [("load", "has several folds"), ("load:9", "no fold 'load:9'")])
def test_train_takes_one_fold(cli, rig, protocol, cause):
    complaint = cli("train", "mtl-cnn-lite", "--data", rig, "--protocol", protocol).complaint
    assert complaint.endswith("Choose from load:0, load:1, load:2, load:3.")
    assert cause in complaint


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train resnet", "Unknown model"),
        ("train mtl-cnn", "--data"),
        ("train gmm-net --data .", "no Bearing1_1"),
        ("train mtl-cnn --data . --out taken", "already exists"),
        ("train mtl-cnn --data . --protocol lucky", "no protocol 'lucky'"),
        ("train mtl-cnn-lite", "edgebear data fetch cwru"),
        ("train mtl-cnn --protocol time", "edgebear evaluate mtl-cnn --protocol time"),
        ("evaluate mtl-cnn --epochs 3", "Leave out --epochs"),
        ("evaluate gmm-net --protocol load", "no protocol 'load'"),
        ("reproduce resnet", "Unknown paper"),
        ("reproduce mtl-cnn --recipe best", "Unknown recipe"),
        ("reproduce mtl-cnn --data .", "no 97.mat"),
        ("evaluate mtl-cnn --data nowhere", "no 97.mat"),
    ],
)
def test_mistakes_get_one_line(cli, monkeypatch, arguments, cause):
    monkeypatch.delenv("EDGEBEAR_DATA", raising=False)
    Path("taken").write_text("mine")
    assert cause in cli(*arguments.split()).complaint


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setattr(hardware, "is_installed", lambda module: module != "torch")
    assert re.search(r"needs torch. Run: .+ -m pip install 'edgebear\[train]==", cli("train", "mtl-cnn").complaint)
