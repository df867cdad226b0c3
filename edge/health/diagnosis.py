"""Finds which part of a bearing is damaged, from its tones in the envelope spectrum. Needs no training."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from edgebear.arrays import Floats
from edgebear.config.bearings import Bearing
from edgebear.dsp.envelope import Demodulator, Lines
from edgebear.health.impostors import is_mains, is_shaft_harmonic
from edgebear.verdict import Evidence, Fault, Tone

SPEED_ERROR, SLIP = 0.02, 0.015
HARMONICS = 5
# Over the floor. Noise passes a power of p with a chance of exp(-p), so a year's search finds no such pair.
FUNDAMENTAL, HARMONIC, TOGETHER = 16.0, 10.0, 36.0
LEAST_DEPTH = 0.2  # the elements of a sound bearing modulate its noise a little too, and a long record shows that
SIDEBAND_ERROR = 0.025  # of the shaft's speed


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


def searched_hz(shaft_hz: float, bearing: Bearing) -> float:
    """How far up an envelope spectrum is read."""
    return HARMONICS * max(bearing.fault_orders.values()) * shaft_hz * (1 + SPEED_ERROR + SLIP)


def locate(samples: Floats, rate_hz: float, shaft_hz: float, bearing: Bearing) -> Fault | None:
    """The damage that an unbroken signal shows, if any. `shaft_hz` may be 2% off."""
    orders = bearing.fault_orders
    demodulator = Demodulator(samples, rate_hz)
    candidates = [
        candidate
        for band_hz, lines in demodulator.envelopes(searched_hz(shaft_hz, bearing))
        for location, order in orders.items()
        if (candidate := _best_comb(location, order * shaft_hz, band_hz, lines))
    ]
    if not candidates:
        return None
    plain = demodulator.plain(3 * shaft_hz)
    candidates.sort(key=lambda candidate: -candidate.strength)
    for rank, candidate in enumerate(candidates):
        tone = candidate.frequency_hz, candidate.lines
        if is_mains(*tone) or is_shaft_harmonic(*tone, plain, shaft_hz):
            continue
        if _is_sideband(candidate, candidates[:rank], shaft_hz):
            continue
        evidence = _evidence(candidate, shaft_hz, bearing)
        # A damaged element rides round with the cage, so without the cage's sidebands the tone is something else.
        if evidence.sidebands or candidate.location != "rolling_element":
            return Fault(candidate.location, [evidence])
    return None


def _best_comb(location: str, expected_hz: float, band_hz: tuple[float, float], lines: Lines) -> Candidate | None:
    """The fundamental and its harmonics must all have slipped alike."""
    reach_hz = expected_hz * (SPEED_ERROR + SLIP)
    if lines.amplitudes[lines.around(expected_hz, reach_hz)].max(initial=0) < LEAST_DEPTH:
        return None
    trials_hz = np.arange(expected_hz - reach_hz, expected_hz + reach_hz, lines.step_hz / HARMONICS)
    combs = lines.at(trials_hz[:, None] * np.arange(1, HARMONICS + 1))
    fundamentals, others = combs[:, 0], combs[:, 1:].max(axis=1)
    passed = (fundamentals >= FUNDAMENTAL) & (others >= HARMONIC) & (fundamentals + others >= TOGETHER)
    if not passed.any():
        return None
    best = np.argmax(passed * np.sqrt(combs).sum(axis=1))
    found_hz = float(trials_hz[best])
    depth = lines.amplitudes[lines.around(found_hz, lines.step_hz)].max()
    if depth * (1 - fundamentals[best] ** -0.5) < LEAST_DEPTH:  # less what the noise may have added
        return None
    return Candidate(location, band_hz, lines, found_hz, combs[best])


def _is_sideband(candidate: Candidate, stronger: list[Candidate], shaft_hz: float) -> bool:
    """On a 6205, the outer race's tone plus one turn lies within 3% of the rolling element's."""
    spacings = (abs(other.frequency_hz - candidate.frequency_hz) / shaft_hz for other in stronger)
    return any(abs(spacing - 1) <= SIDEBAND_ERROR for spacing in spacings)


def _evidence(candidate: Candidate, stated_hz: float, bearing: Bearing) -> Evidence:
    def tone(frequency_hz: float, prominence: float) -> Tone:
        return Tone(round(frequency_hz, 2), round(frequency_hz / stated_hz, 3), round(10 * math.log10(prominence), 1))

    found_hz, location, lines = candidate.frequency_hz, candidate.location, candidate.lines
    fundamental, *harmonics = (
        tone(number * found_hz, prominence)
        for number, prominence in enumerate(candidate.harmonics.tolist(), 1)
        if prominence >= HARMONIC
    )
    sidebands = []
    if spacing_hz := found_hz / bearing.fault_orders[location] * bearing.modulation_orders[location]:
        for centre, side in product((fundamental, *harmonics), (-1, 1)):
            side_hz = centre.frequency_hz + side * spacing_hz
            prominence = float(lines.prominence[lines.around(side_hz, SLIP * spacing_hz)].max(initial=0))
            if prominence >= HARMONIC:
                sidebands.append(tone(side_hz, prominence))
    low_hz, high_hz = candidate.band_hz
    return Evidence((round(low_hz), round(high_hz)), fundamental, harmonics, sidebands)
