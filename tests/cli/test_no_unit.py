"""A file that states no unit gets no level in g, and all that needs no scale."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers import altered_bundle, signal_of, vibration

from edgebear import readers
from edgebear.config.signal import SignalOptions
from edgebear.inference.bundle import WEIGHTS

RELEASED = Path(__file__).parents[1] / "support/released"
MACHINE = ("--rpm", 1797, "--bearing", 6205, "--json")


def run(cli, samples, *options, rate_hz=8000):
    soundfile.write("a.wav", samples, rate_hz, "FLOAT" if samples.dtype.kind == "f" else "PCM_16")
    return cli("run", "--device", "a.wav", *MACHINE, *options)


def test_a_damaged_bearing_stored_in_volts_is_found_and_has_no_level(cli):
    finished = run(cli, signal_of(4, damage=0.3) / 1000)
    last = finished.verdicts[-1]
    assert (last["status"], last["fault"]["location"]) == ("warning", "outer_race")
    assert [last["levels"][key] for key in ("rms_g", "peak_g", "velocity_rms_mm_s")] == [None] * 3
    assert "No unit is stated" in finished.err


@pytest.mark.parametrize("offsets", [[9.81], [1.0], [0.55, 0.55, 0.63], [0, 0, 0], [0, 0, 1.65]])
def test_an_offset_that_may_be_a_bias_settles_nothing(tmp_path, offsets):
    soundfile.write(tmp_path / "a.wav", signal_of(1)[:, None] + offsets, 8000, "FLOAT")
    assert not readers.read(tmp_path / "a.wav").in_g
    assert readers.read(tmp_path / "a.wav", SignalOptions(unit="milli-g")).in_g


def test_a_released_state_carries_on_with_a_loud_file_whether_or_not_it_is_called_g(cli):
    shutil.copytree(RELEASED / "state", "state")
    for options in ((), (), ("--unit", "g")):
        verdicts = run(cli, signal_of(2, damage=0.3, gain_db=20), "--state", "state", *options).verdicts
        assert [each["status"] for each in verdicts] == ["danger"] * 2
        assert (verdicts[-1]["levels"]["rms_g"] is not None) == bool(options)


def test_an_own_model_that_needs_g_answers_for_such_a_file_but_not_for_counts(cli):
    own = altered_bundle("gmm-net-lite-sim", Path(), {WEIGHTS: b"the user's own"})
    assert own.features.needs_g
    samples = vibration(2, 25_600, damage=0)

    def last(samples, model):
        return run(cli, samples, "--model", model, rate_hz=25_600).verdicts[-1]

    assert last(samples, own.folder)["models"]["gmm-net-lite-sim"]["familiar"]
    assert "--sensitivity" in last((5000 * samples).astype(np.int16), own.folder)["reasons"][-1]
    assert "--unit" in last(samples, "gmm-net-lite")["reasons"][-1]
