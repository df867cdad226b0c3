"""Resampling, windows, levels and the simulator."""

import numpy as np
import pytest
import scipy.signal
from helpers import vibration

from edgebear.config.bearings import CATALOGUE
from edgebear.config.machine import MachineOptions
from edgebear.dsp.indicators import Layout
from edgebear.dsp.measuring import measure
from edgebear.dsp.resampling import MARGIN_SAMPLES, resample, resample_rows
from edgebear.dsp.windows import WindowCutter
from edgebear.sources.simulation import Machine, Simulation
from edgebear.verdict import Levels


def tone(frequency_hz, rate_hz):
    return np.sin(2 * np.pi * frequency_hz * np.arange(rate_hz) / rate_hz).astype(np.float32)


@pytest.mark.parametrize("from_hz", [20_000, 25_600, 44_100, 48_000])
def test_resampling_keeps_the_band_and_lets_nothing_alias(from_hz):
    np.testing.assert_allclose(
        resample(tone(5400, from_hz), from_hz, 12_000)[500:-500], tone(5400, 12_000)[500:-500], atol=0.01
    )
    assert np.abs(resample(tone(6100, from_hz), from_hz, 12_000)[500:-500]).max() < 1e-4


@pytest.mark.parametrize("from_hz", [1000, 10_000, 20_000, 22_050, 25_600, 26_667, 44_100, 48_000, 51_200, 200_000])
@pytest.mark.parametrize("to_hz", [12_000, 25_600])
def test_serving_resamples_a_batch_as_training_does_a_recording(from_hz, to_hz):
    random = np.random.default_rng(from_hz)
    rows = random.normal(1, 1, (3, int(from_hz * random.uniform(0.3, 0.6)))).astype(np.float32)
    given, start = rows.copy(), MARGIN_SAMPLES * max(to_hz // from_hz, 1)
    for row, together in zip(given, resample_rows(list(rows), from_hz, to_hz), strict=True):
        np.testing.assert_allclose(together[start:], resample(row, from_hz, to_hz)[start:], atol=2e-5)
    np.testing.assert_array_equal(rows, given)


def test_gravity_does_not_ring_through_the_filter():
    np.testing.assert_allclose(resample(np.ones(4800, np.float32), 48_000, 12_000), 1, atol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_the_latest_window_does_not_depend_on_how_the_signal_arrives(seed):
    random = np.random.default_rng(seed)
    from_hz = int(random.choice([12_000, 25_600, 48_000]))
    samples = vibration(2, from_hz, seed=seed)
    pieces, cutter = (
        np.split(samples, np.sort(random.integers(len(samples), size=20))),
        WindowCutter(from_hz, 12_000, 4096),
    )
    np.testing.assert_array_equal(cutter.end_of(pieces), cutter.end_of([samples]))
    assert cutter.end_of([samples[: cutter.least_samples - 1]]) is None
    assert cutter.cut(samples[None, : cutter.least_samples]).shape == (1, 4096)


@pytest.mark.parametrize("from_hz", [12_000, 20_000, 25_600, 48_000])
def test_a_window_does_not_feel_the_ends_of_its_samples(from_hz):
    cutter = WindowCutter(from_hz, 12_000, 4096)
    (window,) = cutter.cut(1 + cutter.end_of([tone(3000, from_hz)])[None]) - 1
    np.testing.assert_allclose(np.hypot(window[1:], window[:-1]), 1, atol=2e-3)  # four samples to a cycle


@pytest.mark.parametrize("seed", range(5))
def test_a_row_is_measured_alike_in_any_batch(seed):
    rows = np.stack([vibration(1, 8000, damage, seed) for damage in np.linspace(0, 1, 7)])
    rows[seed] = 0
    for row, together in zip(rows, measure(rows, 8000), strict=True):
        (alone,) = measure(row[None], 8000)
        if row.any():
            np.testing.assert_allclose(together.levels_db, alone.levels_db, atol=1e-3)
            assert (together.rms, together.peak) == pytest.approx((row.std(), np.abs(row - row.mean()).max()), rel=1e-5)
        else:
            assert together == alone == "the signal is flat"


@pytest.mark.parametrize("rms", [1e-6, 0.037, 1, 1.4, 3e8])
def test_noise_has_its_true_level_in_each_octave_at_any_scale(rms):
    rows, layout = np.random.default_rng(0).normal(0, rms, (32, 25_600)).astype(np.float32), Layout.at(25_600)
    levels_db = np.mean([each.levels_db for each in measure(rows, 25_600)], axis=0)
    true_db = 10 * np.log10(rms**2 * np.diff(layout.edges_hz) / 12_800)
    np.testing.assert_allclose(levels_db[layout.broadband][2:], true_db[2:], atol=0.08)
    np.testing.assert_allclose(levels_db[layout.tonal][2:], true_db[2:], atol=0.08)


def levels_of(samples, in_g=True):
    return measure(samples[None], 25_600)[0].levels(in_g, MachineOptions())


def test_no_level_in_g_without_a_scale():
    assert levels_of(tone(100, 25_600), in_g=False) == Levels(crest_factor=1.414, kurtosis=1.5)


def test_the_6205_has_its_published_orders():
    published = {"outer_race": 3.5848, "inner_race": 5.4152, "rolling_element": 4.7135}
    assert CATALOGUE["6205"].fault_orders == pytest.approx(published, abs=1e-3)


@pytest.mark.parametrize("fault", CATALOGUE["6205"].fault_orders)
@pytest.mark.parametrize("rpm", [1200, 1797])
def test_simulated_damage_strikes_at_its_fault_frequency(fault, rpm):
    simulation = Simulation(Machine(rpm=rpm, fault=fault), 25_600, seed=1)
    samples = np.concatenate([simulation.advance(5120, damage=0.3) for _ in range(10)])
    frequencies_hz, power = scipy.signal.periodogram(np.abs(scipy.signal.hilbert(samples)), 25_600)
    strongest_hz = frequencies_hz[
        np.argmax(power * (frequencies_hz > 1.5 * rpm / 60) * (frequencies_hz < 6.5 * rpm / 60))
    ]
    assert strongest_hz == pytest.approx(CATALOGUE["6205"].fault_orders[fault] * rpm / 60, rel=0.01)


def test_the_simulator_is_seeded_and_worsens():
    np.testing.assert_array_equal(vibration(0.2, 25_600, seed=3), vibration(0.2, 25_600, seed=3))
    assert not np.array_equal(vibration(0.2, 25_600, seed=3), vibration(0.2, 25_600, seed=4))
    healthy, worn, failed = (levels_of(vibration(1, 25_600, damage)) for damage in (0, 0.1, 1))
    assert healthy.rms_g < worn.rms_g < 2 < failed.rms_g
    assert healthy.kurtosis < 3.2 < worn.kurtosis
