"""Finds which part of a bearing is damaged, from its tones in the envelope spectrum. Needs no training."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgebear.arrays import Floats
from edgebear.bearings import Bearing
from edgebear.health.envelope import Demodulator, Lines
from edgebear.verdict import Evidence, Fault, Tone

SPEED_ERROR, SLIP = 0.02, 0.015
# Where the shaft's lines are looked for, as its speed may have changed. Under half, the cage would pass for it.
SPEED_SHARES = (0.55, 1.25)
HARMONICS = 5
# Over the floor. Noise passes a power of p with a chance of exp(-p), so a year's search finds no such pair.
FUNDAMENTAL, HARMONIC, TOGETHER = 16.0, 10.0, 36.0
LEAST_DEPTH = 0.2  # the elements of a sound bearing modulate its noise a little too, and a long record shows that
SHAFT_LINE = 12.0
SHAFT_SHARE = 0.6  # of the best speed's support, which another must have to be taken for the shaft's
MAINS_HZ = (50, 60, 100, 120, 150, 180, 200, 240, 300, 360)
MAINS_DRIFT = 0.002


@dataclass(frozen=True)
class Candidate:
    location: str
    band_hz: tuple[float, float]
    lines: Lines
    frequency_hz: float
    harmonics: Floats

    @property
    def strength(self) -> float:
        return float(np.log1p(self.harmonics[self.harmonics >= HARMONIC]).sum())


def locate(samples: Floats, rate_hz: float, shaft_hz: float, bearing: Bearing) -> Fault | None:
    """The damage that an unbroken signal shows, if any. `shaft_hz` may be 2% off."""
    orders = bearing.fault_orders
    highest_hz = HARMONICS * max(orders.values()) * shaft_hz * (1 + SPEED_ERROR + SLIP)
    demodulator = Demodulator(samples, rate_hz)
    candidates = [
        candidate
        for band_hz, lines in demodulator.envelopes(highest_hz, highest_hz)
        for location, order in orders.items()
        if (candidate := _best_comb(location, order * shaft_hz, band_hz, lines))
    ]
    if not candidates:
        return None
    plain = demodulator.plain(3 * shaft_hz)
    for candidate in sorted(candidates, key=lambda candidate: -candidate.strength):
        if _is_mains(candidate) or _is_shaft_harmonic(candidate, plain, shaft_hz):
            continue
        evidence = _evidence(candidate, shaft_hz, bearing)
        # A damaged element rides round with the cage, so without the cage's sidebands the tone is something else.
        if evidence.sidebands or candidate.location != "rolling_element":
            return Fault(candidate.location, [evidence])
    return None


def _best_comb(location: str, expected_hz: float, band_hz: tuple[float, float], lines: Lines) -> Candidate | None:
    """The fundamental and its harmonics must all have slipped alike."""
    reach_hz = expected_hz * (SPEED_ERROR + SLIP)
    if lines.highest_between(expected_hz - reach_hz, expected_hz + reach_hz) < FUNDAMENTAL:
        return None
    trials_hz = np.arange(expected_hz - reach_hz, expected_hz + reach_hz, lines.step_hz / HARMONICS)
    combs = lines.at(trials_hz[:, None] * np.arange(1, HARMONICS + 1))
    fundamentals, others = combs[:, 0], combs[:, 1:].max(axis=1)
    passed = (fundamentals >= FUNDAMENTAL) & (others >= HARMONIC) & (fundamentals + others >= TOGETHER)
    if not passed.any():
        return None
    best = np.argmax(passed * np.sqrt(combs).sum(axis=1))
    found_hz = float(trials_hz[best])
    return Candidate(location, band_hz, lines, found_hz, combs[best]) if lines.depth(found_hz) >= LEAST_DEPTH else None


def _is_mains(candidate: Candidate) -> bool:
    """Magnetic forces and drives modulate a motor's noise at multiples of the mains frequency."""
    blur_hz = candidate.lines.step_hz / 2
    return any(abs(candidate.frequency_hz - hz) <= MAINS_DRIFT * hz + blur_hz for hz in MAINS_HZ)


def _is_shaft_harmonic(candidate: Candidate, plain: Lines, stated_hz: float) -> bool:
    """Vanes and teeth strike a whole number of times in each turn, and a bearing never quite does.

    The stated speed is too rough to tell 3 from 3.04, so the shaft's own lines must decide: at once and
    twice its speed in the signal, and at once in the envelope. Where they cannot, the tone is no evidence.
    """

    def support(turns_hz: NDArray[np.float64]) -> NDArray[np.float64]:
        lines = np.array([plain.at(turns_hz), plain.at(2 * turns_hz), candidate.lines.at(turns_hz)])
        return np.asarray(np.log(np.maximum(lines / SHAFT_LINE, 1)).sum(axis=0))

    speeds_hz = np.arange(SPEED_SHARES[0] * stated_hz, SPEED_SHARES[1] * stated_hz, plain.step_hz / 2)
    strikes = np.arange(math.ceil(candidate.frequency_hz / speeds_hz[-1]), candidate.frequency_hz / speeds_hz[0])
    turns_hz = candidate.frequency_hz / strikes
    # The hum of the mains is no line of the shaft's, and must not outvote those that are.
    off_mains = np.abs(np.outer(speeds_hz, (1, 2))[..., None] - MAINS_HZ[:4]).min(axis=(1, 2)) > 4 * plain.step_hz
    if best := (support(speeds_hz) * off_mains).max():
        return bool((support(turns_hz) >= SHAFT_SHARE * best).any())
    return bool(((np.abs(turns_hz / stated_hz - 1) <= SPEED_ERROR + SLIP / 3) | (support(turns_hz) > 0)).any())


def _evidence(candidate: Candidate, stated_hz: float, bearing: Bearing) -> Evidence:
    def tone(frequency_hz: float, prominence: float) -> Tone:
        return Tone(round(frequency_hz, 2), round(frequency_hz / stated_hz, 3), round(10 * math.log10(prominence), 1))

    found_hz, location = candidate.frequency_hz, candidate.location
    fundamental, *harmonics = (
        tone(number * found_hz, prominence)
        for number, prominence in enumerate(candidate.harmonics.tolist(), 1)
        if prominence >= HARMONIC
    )
    sidebands = []
    if spacing_hz := found_hz / bearing.fault_orders[location] * bearing.modulation_orders[location]:
        reach_hz = SLIP * spacing_hz
        for side_hz in (
            each.frequency_hz + side * spacing_hz for each in (fundamental, *harmonics) for side in (-1, 1)
        ):
            if (prominence := candidate.lines.highest_between(side_hz - reach_hz, side_hz + reach_hz)) >= HARMONIC:
                sidebands.append(tone(side_hz, prominence))
    low_hz, high_hz = candidate.band_hz
    return Evidence((round(low_hz), round(high_hz)), fundamental, harmonics, sidebands)
