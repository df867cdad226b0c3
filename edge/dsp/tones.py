"""Reads one channel's envelope spectra for tones whose place is not known beforehand, and for a gear's impacts."""

import math

import numpy as np

from edgebear.dsp.demodulation import EnvelopeSpectra
from edgebear.verdict import Evidence, Tone

HARMONIC_WEIGHTS = (2, 1, 1)
LEAST_PROMINENCE = 12.0
TONES_APART = 0.035  # the network looks this far around each
# A chipped tooth gives a short, hard blow in each turn, and so a long comb. Run-out gives one or two lines.
TOOTH_HARMONICS, FEWEST_TOOTH_LINES, LEAST_TOOTH_DEPTH = 8, 6, 0.5
SPEED_REACH = 0.01
MESH_SIDEBANDS, FEWEST_MESH_SIDEBANDS = (-3, -2, -1, 1, 2, 3), 3


def strongest_tones_hz(spectra: EnvelopeSpectra, lowest_hz: float, highest_hz: float, most: int) -> list[float]:
    """Returns the fundamentals of the highest combs, in any band."""
    levels = np.log1p(spectra.prominence[0].max(axis=0))
    first, end = (min(round(each_hz / spectra.step_hz), len(levels)) for each_hz in (lowest_hz, highest_hz))
    bins = first + np.flatnonzero(levels[first:end] >= math.log1p(LEAST_PROMINENCE))
    scores = sum(
        weight * levels.take(number * bins[:, None] + np.arange(1 - number, number), mode="clip").max(axis=1)
        for number, weight in enumerate(HARMONIC_WEIGHTS, 1)
    )
    tones: list[float] = []
    for place in bins[np.argsort(-np.asarray(scores))].tolist():
        if len(tones) < most and all(abs(place * spectra.step_hz / each - 1) > TONES_APART for each in tones):
            tones.append(place * spectra.step_hz)
    return tones


def tooth_evidence(spectra: EnvelopeSpectra, shaft_hz: float, turn_hz: float, teeth: int) -> Evidence | None:
    """Looks for a blow in each turn of a gear, with sidebands at that spacing around its mesh.

    `turn_hz` is the gear's speed, and the evidence's orders are in turns of the shaft at `shaft_hz`.
    """
    prominence, numbers = spectra.prominence[0], np.arange(1, TOOTH_HARMONICS + 1)
    trials_hz = turn_hz * np.linspace(1 - SPEED_REACH, 1 + SPEED_REACH, 81)
    bins = np.rint(trials_hz[:, None] * numbers / spectra.step_hz).astype(np.intp)
    lines = prominence.take(bins, axis=1, mode="clip") * (bins < prominence.shape[1])
    band, trial = np.unravel_index(np.log1p(lines).sum(axis=2).argmax(), lines.shape[:2])
    comb, found_hz = lines[band, trial], float(trials_hz[trial])
    is_there = comb >= LEAST_PROMINENCE
    depths = spectra.depths(0)[band].take(bins[trial], mode="clip")
    if (
        is_there.sum() < min(FEWEST_TOOTH_LINES, prominence.shape[1] * spectra.step_hz // found_hz)
        or not is_there[:2].all()
    ):
        return None
    if np.linalg.norm(depths[is_there]) < LEAST_TOOTH_DEPTH:
        return None

    def tone(frequency_hz: float, height: float) -> Tone:
        return Tone(round(frequency_hz, 2), round(frequency_hz / shaft_hz, 3), round(10 * math.log10(height), 1))

    plain, sidebands = spectra.plain[0], []
    for side_hz in ((teeth + side) * found_hz for side in MESH_SIDEBANDS):
        place, reach = round(side_hz / spectra.plain_step_hz), 1 + round(0.1 * found_hz / spectra.plain_step_hz)
        if (height := float(plain[max(place - reach, 0) : place + reach + 1].max(initial=0))) >= LEAST_PROMINENCE:
            sidebands.append(tone(side_hz, height))
    is_mesh_in_view = (teeth + MESH_SIDEBANDS[-1]) * found_hz < len(plain) * spectra.plain_step_hz
    if is_mesh_in_view and len(sidebands) < FEWEST_MESH_SIDEBANDS:
        return None
    first, *harmonics = (tone(n * found_hz, float(comb[n - 1])) for n in numbers[is_there].tolist())
    low_hz, high_hz = spectra.bands_hz[band]
    return Evidence((round(low_hz), round(high_hz)), first, harmonics, sidebands)
