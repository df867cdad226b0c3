import json

import numpy as np
import pytest
from helpers import vibration, write_wav

from edgebear.inference.bundle import Bundle
from edgebear.trainer.bearing_net.labelling import describe, simulate


def test_a_machine_depends_only_on_the_seed_and_its_number():
    inputs, labels = simulate(3, range(4))
    np.testing.assert_equal(simulate(3, range(2, 4)), (inputs[4:], labels[4:]))
    assert not np.array_equal(simulate(4, range(1))[0], inputs[:2])


def test_only_a_damaged_part_is_labelled_so_and_its_comb_lies_on_its_tone():
    labelled = 0
    for number in range(40):
        signal, inputs, labels = describe([0, number])
        assert np.isfinite(inputs).all()
        assert np.all(signal.is_damaged | (labels < 2))
        assert np.all(np.isfinite(signal.tones_hz) | (labels == 0))
        labelled += (labels == 2).any()
    assert labelled >= 5


def test_it_trains_with_no_data_and_then_gives_the_diagnosis(cli, monkeypatch):
    monkeypatch.setattr("edgebear.trainer.bearing_net.training_set.MACHINES", 100)
    for name in ("CALIBRATION_WINDOWS", "TEST_WINDOWS"):
        monkeypatch.setattr(f"edgebear.trainer.datasets.machines.{name}", 20)
    assert cli("train", "bearing-net", "--epochs", 1, "--out", "mine").status == 0
    assert Bundle.open("mine").manifest.training.windows == 190
    assert json.loads(cli("evaluate", "mine", "--json").out)["test_windows"] == 20

    # One step of training is not enough to find what the shipped network does.
    run = (
        "run",
        "--device",
        write_wav("a.wav", vibration(2, 12_000), 12_000),
        "--rpm",
        1797,
        "--bearing",
        6205,
        "--json",
    )
    shipped, own = (cli(*run, "--model", name).verdicts[-1] for name in ("bearing-net", "mine"))
    assert (shipped["fault"]["location"], own["fault"]) == ("outer_race", None)
    assert shipped["models"] == own["models"] == {}


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_recordings_are_refused_with_the_reason(cli, command):
    finished = cli(command, "bearing-net", "--data", ".")
    assert finished.status != 0
    assert "simulated machines" in finished.err
