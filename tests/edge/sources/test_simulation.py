from dataclasses import replace

import numpy as np
import pytest

from edgebear.dsp.demodulation import Demodulation
from edgebear.sources import conditions
from edgebear.sources.simulation import Duty, Impacts, Machine, Simulation

RATE_HZ, SHAFT_HZ = 25_600, 25
MACHINE = Machine(rpm=60 * SHAFT_HZ, tones_g=())


def in_pieces(machine, seconds=4, pieces_per_s=1):
    simulation = Simulation(machine, RATE_HZ, seed=0)
    return np.concatenate([simulation.advance(RATE_HZ // pieces_per_s, 0) for _ in range(seconds * pieces_per_s)])


def amplitude_g(samples, order):
    return 2 * abs(np.mean(samples * np.exp(-2j * np.pi * order * SHAFT_HZ / RATE_HZ * np.arange(len(samples)))))


def striking_hz(samples):
    spectra = Demodulation.plan(len(samples), RATE_HZ, 700)(samples[None])
    whole = spectra.prominence[0, -1]
    return spectra.step_hz * np.argmax(whole > whole.max() / 3) if whole.max() > 40 else None


@pytest.mark.parametrize(
    ("machine", "expected_g"),
    [
        (conditions.with_unbalance(conditions.with_unbalance(MACHINE, 0.2), 0.1), {1: 0.3, 2: 0}),
        (conditions.with_misalignment(MACHINE, 0.5), {1: 0.1, 2: 0.5, 4: 0}),
        (conditions.with_looseness(MACHINE, 0.1), {0.5: 0.03, 1: 0.1, 9: 0.1}),
        (conditions.with_second_shaft(MACHINE, 3.05, 0.2), {3.05: 0.2, 3: 0}),
        (conditions.with_gears(MACHINE, 61, 20, 0.5), {61: 0.5, 62: 0.05, 64.05: 0.05}),
        (conditions.with_drive(MACHINE, 4000, 4, 0.1, slip=0), {160: 0.1, 164: 0.1, 4: 0.03}),
    ],
)
def test_each_condition_has_its_lines(machine, expected_g):
    samples = in_pieces(machine)
    assert {order: amplitude_g(samples, order) for order in expected_g} == pytest.approx(expected_g, abs=0.004)


@pytest.mark.parametrize("pieces_per_s", [1, 200])
@pytest.mark.parametrize(
    ("impacts", "expected_hz"),
    [
        (Impacts(3.05, 2), 3.05 * SHAFT_HZ),
        (Impacts(3.05, 2, burst=0.3, jitter=0.01), 3.05 * SHAFT_HZ),
        (Impacts(100, 2, is_timed=True), 100),
    ],
)
def test_impacts_keep_their_rhythm_across_pieces_that_are_shorter_than_a_period(impacts, expected_hz, pieces_per_s):
    samples = in_pieces(conditions.with_impacts(MACHINE, impacts), pieces_per_s=pieces_per_s)
    assert striking_hz(samples) == pytest.approx(expected_hz, abs=0.5)


def test_poor_lubrication_is_loud_and_has_no_rhythm():
    samples = in_pieces(conditions.with_poor_lubrication(MACHINE, 1))
    assert samples.std() > 2 * in_pieces(MACHINE).std()
    assert striking_hz(samples) is None


def test_the_shafts_angle_follows_a_ramp_and_the_wander():
    simulation = Simulation(replace(MACHINE, wander=0.01, wander_hz=2), RATE_HZ, seed=0)
    simulation.advance(RATE_HZ, 0)
    speeds = np.diff(simulation.turns) * RATE_HZ / SHAFT_HZ
    assert 0.012 < np.ptp(speeds) <= 0.02
    simulation.advance(RATE_HZ, 0, Duty(speed=0.5))
    assert np.ptp(simulation.turns) == pytest.approx(0.75 * SHAFT_HZ, rel=0.01)
