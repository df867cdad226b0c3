"""A Digiducer, from its name in sysfs and through ALSA itself to levels in g."""

import importlib.util

import numpy as np
import pytest
from live import DAMAGED, DIAGNOSING, RATE_HZ, Running
from usb_sensors import COUNTS_PER_M_S2, link_as_udev_would, play_on_every_card, sound_card

from edgebear.config.signal import SignalOptions
from edgebear.sources import open_source

COUNTS = np.outer(9.80665 * np.tile(DAMAGED, 5), COUNTS_PER_M_S2)


@pytest.fixture(autouse=True)
def alsa(need, monkeypatch, tmp_path):
    need(importlib.util.find_spec("alsaaudio"), "the alsa extra")
    for name, value in play_on_every_card(COUNTS, tmp_path).items():
        monkeypatch.setenv(name, value)


def test_run_gives_levels_in_g_with_no_option(tmp_path):
    run = Running("--device", link_as_udev_would(tmp_path / "accel0", sound_card(2)), *DIAGNOSING)
    try:
        verdicts = [run.until(test=lambda each, name=name: each["channel"] == name) for name in "12"]
    finally:
        run.stop("kill")
    for verdict in verdicts:
        assert verdict["levels"]["rms_g"] == pytest.approx(DAMAGED[:RATE_HZ].std(), rel=0.001)


@pytest.mark.parametrize(
    ("device", "options", "gain"),
    [
        ("hw:2,0", {}, 1),
        ("hw:D333D01", {"channels": ("2",), "unit": "m/s2"}, 1),
        ("alsa:hw:CARD=D333D01,DEV=0", {"channels": ("2", "1")}, 1),
        ("hw:2", {"channels": ("1",), "sensitivity": 330_000}, 325_090 / 330_000),
        ("hw:2", {"channels": ("1",), "sensitivity": 33_150, "unit": "m/s2"}, 1),
    ],
)
def test_each_name_of_the_card_finds_its_calibration_and_a_given_one_comes_first(device, options, gain):
    sound_card(2)
    signal = next(open_source(device, SignalOptions(RATE_HZ, **options)).blocks()).signal
    assert signal.in_g
    assert signal.samples.size
    for samples_g in signal.samples:
        np.testing.assert_allclose(samples_g, gain * DAMAGED[: len(samples_g)], atol=1e-5)


@pytest.mark.parametrize("device", ["hw:2,0", "alsa:plughw:2,0"])
def test_the_sensors_own_number_is_not_taken_for_counts_per_g(cli, device):
    sound_card(2)
    assert "9.8 times too high" in cli("run", "--device", device, "--sensitivity", 33_150).complaint


def test_an_iepe_input_has_no_scale_until_it_is_given_one():
    sound_card(2, product="485B39 200123408388600840000260131")
    block = next(open_source("hw:2,0", SignalOptions()).blocks())
    assert not block.signal.in_g
    assert "--sensitivity 83886" in block.notices[0]
