"""Shaft lines, tachometers and order tracking, on seeded random signals."""

import numpy as np
import pytest

from edgebear.dsp import tachometer
from edgebear.dsp.order_tracking import at_steady_speed, find_ramp
from edgebear.dsp.orders import order_levels_db
from edgebear.dsp.shaft_lines import find_shaft_lines, octaves_of
from edgebear.dsp.spectrum import Spectrum

RATE_HZ = 8000


def turns_of(seconds, speed_hz, per_s=0):
    time_s = np.arange(seconds * RATE_HZ) / RATE_HZ
    return speed_hz * time_s * (1 + per_s * (time_s - seconds) / 2)


def harmonics(turns, amplitudes, random):
    lines = sum(each * np.sin(2 * np.pi * order * turns) for order, each in enumerate(amplitudes, 1))
    return (lines + random.normal(0, 0.3, len(turns))).astype(np.float32)


def lines_of(samples):
    return find_shaft_lines(Spectrum.of(samples[None], RATE_HZ), octaves_of(8, 62))[0]


@pytest.mark.parametrize("seed", range(20))
def test_the_speed_is_read_to_half_a_percent_and_not_from_noise(seed):
    random = np.random.default_rng(seed)
    speed_hz, seconds = random.uniform(9, 48), int(random.choice([1, 10]))
    lines = lines_of(harmonics(turns_of(seconds, speed_hz), random.uniform(0.1, 1, 4), random))
    assert lines.refined_hz(lines.best(8, 62).speed_hz) == pytest.approx(speed_hz, rel=0.005)
    assert lines_of(harmonics(turns_of(seconds, 1), [], random)).best(8, 62).support < 4


@pytest.mark.parametrize("speed_hz", [12.3, 24.5, 49.1])
def test_the_orders_have_their_true_velocities(speed_hz):
    samples = harmonics(turns_of(1, speed_hz), [3, 2], np.random.default_rng(0))
    levels_mm_s = 10 ** np.divide(order_levels_db(lines_of(samples), speed_hz), 20)
    expected = [amplitude * 9806.65 / (2 * np.pi * order * speed_hz) / 2**0.5 for order, amplitude in ((1, 3), (2, 2))]
    assert levels_mm_s[:2] == pytest.approx(expected, rel=0.03)
    assert levels_mm_s[2:].max() < 0.01 * expected[0]


@pytest.mark.parametrize("seed", range(20))
def test_any_tachometer_gives_the_speed_though_a_pulse_is_missed(seed):
    random = np.random.default_rng(seed)
    speed_hz, pulses = random.uniform(15, 50), int(random.choice([1, 2, 12]))
    phase = turns_of(2, speed_hz, 0.04) * pulses
    high = (phase % 1 < random.uniform(0.2, 0.8)) & (phase.astype(int) != 10)
    volts = random.choice([-24, 0.1, 5]) * (high + random.normal(3, 0.02, len(high)))
    at_s = np.linspace(0.2, 1.8, 9)
    found_hz = tachometer.speeds_hz(tachometer.pulse_times_s(volts.astype(np.float32), RATE_HZ), pulses, at_s)
    assert found_hz == pytest.approx(speed_hz * (1 + 0.04 * (at_s - 1)), rel=0.01)


@pytest.mark.parametrize("samples", [np.zeros(800), np.full(800, np.nan), np.random.default_rng(0).normal(size=8000)])
def test_a_dead_tachometer_gives_no_speed(samples):
    assert tachometer.speeds_hz(tachometer.pulse_times_s(samples, RATE_HZ), 1, np.array([0.5])) is None


@pytest.mark.parametrize("seed", range(6))
def test_a_ramp_is_found_and_taken_out(seed):
    random = np.random.default_rng(seed)
    speed_hz, per_s = random.uniform(15, 50), random.choice([-1, 1]) * random.uniform(0.01, 0.08)
    samples = harmonics(turns_of(4, speed_hz, per_s), [0.3] * 8, random)
    steadied = at_steady_speed(samples, RATE_HZ, find_ramp(samples, RATE_HZ, 1.3 * speed_hz))
    spectrum = Spectrum.of(steadied, RATE_HZ)
    line = round(8 * speed_hz / spectrum.step_hz)
    assert spectrum.power[line - 3 : line + 4].sum() > 0.8 * 0.3**2 / 2
