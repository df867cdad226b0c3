import json
from pathlib import Path

import pytest
from helpers import write_mat

from edgebear import hardware
from edgebear.bundle import Bundle
from edgebear.simulation import Machine, Simulation
from edgebear.trainer.datasets import cwru


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """A simulated rig, in CWRU's files."""
    folder = tmp_path_factory.mktemp("rig")
    for fault, first in cwru.FIRST_RECORD.items():
        for step, rpm in enumerate((1800, 1500, 1200)):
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


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train resnet", "Unknown model"),
        ("train mtl-cnn", "--data"),
        ("train gmm-net --data .", "no Bearing1_1"),
        ("train mtl-cnn --data . --out taken", "already exists"),
        ("train mtl-cnn --data . --protocol lucky", "no protocol 'lucky'"),
        ("evaluate mtl-cnn --data nowhere", "no 97.mat"),
    ],
)
def test_mistakes_get_one_line(cli, monkeypatch, arguments, cause):
    monkeypatch.delenv("EDGEBEAR_DATA", raising=False)
    Path("taken").write_text("mine")
    assert cause in cli(*arguments.split()).complaint


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setattr(hardware, "is_installed", lambda module: module != "torch")
    assert cli("train", "mtl-cnn").complaint.endswith('needs torch. In edgebear\'s folder, run: pip install ".[train]"')
