"""Measures many seconds or snapshots at once. It knows nothing of any machine's past."""

import math
from dataclasses import dataclass

import numpy as np

from edgebear.arrays import Floats
from edgebear.config.machine import MachineOptions
from edgebear.dsp import quality
from edgebear.dsp.indicators import Decibels, Layout, indicators_db, is_noise
from edgebear.dsp.levels import iso_zone, significant
from edgebear.dsp.shaft_lines import ShaftLines, find_shaft_lines
from edgebear.dsp.spectrum import Spectrum
from edgebear.verdict import Levels

# A MEMS sensor's own noise is a few thousandths of a g.
STILL_RMS_G, STILL_NOISE_RMS_G = 0.002, 0.01
KNOCK_PARTS, MOST_KNOCKED_PARTS, KNOCK_RISE = 16, 3, 1.5


@dataclass(frozen=True, slots=True)
class Measurement:
    """This describes one second or snapshot about its mean, so that gravity counts for nothing."""

    rms: float
    peak: float
    kurtosis: float
    levels_db: Decibels
    """They are in the order of a `Layout`."""
    is_noise: bool
    clips: bool
    lines: ShaftLines | None = None

    def levels(self, in_g: bool, machine: MachineOptions, rpm: float | None = None) -> Levels:
        shape = significant(self.peak / self.rms), significant(self.kurtosis)
        if not in_g:
            return Levels(None, None, *shape)
        sizes = significant(self.rms), significant(self.peak)
        velocity_db = self.levels_db[Layout.SLOW_VELOCITY if machine.is_slow_at(rpm) else Layout.VELOCITY]
        if math.isnan(velocity_mm_s := significant(10 ** (float(velocity_db) / 20))):
            return Levels(*sizes, *shape)
        return Levels(*sizes, *shape, velocity_mm_s, iso_zone(velocity_mm_s, machine.zones_mm_s))

    def is_still(self, in_g: bool, machine: MachineOptions, is_turning: bool = False) -> bool:
        """Says whether the level alone shows a stop. Faint noise does not, if the shaft is known to be turning."""
        usual_g = STILL_NOISE_RMS_G if self.is_noise and not is_turning else STILL_RMS_G
        return in_g and self.rms < (usual_g if machine.stopped_below_g is None else machine.stopped_below_g)


def measure(samples: Floats, rate_hz: float, octaves: tuple[int, int] | None = None) -> list[Measurement | str]:
    """Takes `[channels, samples]`. A row that cannot be trusted gets the reason in place of a measurement.

    The shaft's lines are looked for at the speeds in these `octaves`.
    """
    lows, highs = samples.min(axis=1).tolist(), samples.max(axis=1).tolist()
    flaws = [quality.flaw(row, rate_hz, (low, high)) for row, low, high in zip(samples, lows, highs, strict=True)]
    if not (good := [row for row, flaw in enumerate(flaws) if not flaw]):
        return list(filter(None, flaws))

    trusted = samples if len(good) == len(samples) else samples[good]
    means = trusted.mean(axis=1, keepdims=True)
    centred = trusted - means
    spectrum, layout = Spectrum.of_centred(centred, rate_hz), Layout.at(rate_hz)
    variances = _mean_squares(centred)
    centred *= 1 / np.sqrt(variances[:, None])  # so that the fourth power cannot overflow
    kurtoses = _mean_squares(np.square(centred, out=centred))
    levels_db = indicators_db(spectrum, variances.astype(float), layout)

    lines = find_shaft_lines(spectrum, octaves) if octaves else None

    columns = zip(
        good, means[:, 0].tolist(), variances.tolist(), kurtoses.tolist(), is_noise(levels_db, layout), strict=True
    )
    measured = (
        Measurement(
            math.sqrt(variance),
            max(highs[row] - mean, mean - lows[row]),
            kurtosis,
            levels_db[index],
            bool(noise),
            quality.clips(samples[row], (lows[row], highs[row])),
            lines[index] if lines else None,
        )
        for index, (row, mean, variance, kurtosis, noise) in enumerate(columns)
    )
    return [flaw or next(measured) for flaw in flaws]


def _mean_squares(rows: Floats) -> Floats:
    """A dot product takes one pass, where squaring and summing take two."""
    means: Floats = (rows[:, None, :] @ rows[:, :, None])[:, 0, 0] / rows.shape[1]
    return means


def without_knock(samples: Floats) -> Floats | None:
    """Turns one short, loud burst down to the level of the rest. Returns None if the samples hold no such burst."""
    if len(samples) < KNOCK_PARTS**2:
        return None
    parts = np.array_split(samples - np.median(samples), KNOCK_PARTS)
    sizes = np.array([part.std() for part in parts])
    usual = np.median(sizes)
    loud = np.flatnonzero(sizes > KNOCK_RISE * usual)
    if not usual or not len(loud) or loud[-1] - loud[0] >= MOST_KNOCKED_PARTS:
        return None
    for index in loud:
        parts[index] *= usual / sizes[index]
    return np.concatenate(parts)
