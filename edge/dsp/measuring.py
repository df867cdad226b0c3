"""Measures many seconds or snapshots at once. It knows nothing of any machine's past."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgebear.arrays import Floats, Rows
from edgebear.config.machine import MachineOptions
from edgebear.dsp import quality
from edgebear.dsp.indicators import Decibels, Layout, indicators_db, is_noise
from edgebear.dsp.levels import iso_zone, significant
from edgebear.dsp.shaft_lines import ShaftLines, find_shaft_lines
from edgebear.dsp.spectrum import Spectrum, taper
from edgebear.verdict import Levels

# A MEMS sensor's own noise is a few thousandths of a g.
STILL_RMS_G, STILL_NOISE_RMS_G = 0.002, 0.01
KNOCK_PARTS, MOST_KNOCKED_PARTS, KNOCK_RISE = 16, 3, 1.5


class Measurement(NamedTuple):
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
        velocity_db = self.levels_db.item(Layout.SLOW_VELOCITY if machine.is_slow_at(rpm) else Layout.VELOCITY)
        if math.isnan(velocity_mm_s := significant(10 ** (velocity_db / 20))):
            return Levels(*sizes, *shape)
        return Levels(*sizes, *shape, velocity_mm_s, iso_zone(velocity_mm_s, machine.zones_mm_s))

    def is_still(self, in_g: bool, machine: MachineOptions, is_turning: bool = False) -> bool:
        """Says whether the level alone shows a stop. Faint noise does not, if the shaft is known to be turning."""
        usual_g = STILL_NOISE_RMS_G if self.is_noise and not is_turning else STILL_RMS_G
        return in_g and self.rms < (usual_g if machine.stopped_below_g is None else machine.stopped_below_g)


def measure(rows: Rows, rate_hz: float, octaves: tuple[int, int] | None = None) -> list[Measurement | str]:
    """Takes rows of one length. One that cannot be trusted gets the reason in place of a measurement.

    The shaft's lines are looked for at the speeds in these `octaves`.
    """
    tapered = np.empty((len(rows), len(rows[0])), np.float32)
    shapes = [_shape(row, rate_hz, out) for row, out in zip(rows, tapered, strict=True)]
    if not (trusted := {index: each for index, each in enumerate(shapes) if isinstance(each, _Shape)}):
        return [str(each) for each in shapes]

    spectrum = Spectrum.of_tapered(tapered if len(trusted) == len(rows) else tapered[list(trusted)], rate_hz)
    layout = Layout.at(rate_hz)
    levels_db = indicators_db(spectrum, np.array([each.variance for each in trusted.values()]), layout)
    found = find_shaft_lines(spectrum, octaves) if octaves else None
    lines: Sequence[ShaftLines | None] = found if found else [None] * len(trusted)
    columns = zip(trusted.values(), levels_db, is_noise(levels_db, layout).tolist(), lines, strict=True)
    measured = (
        Measurement(math.sqrt(shape.variance), shape.peak, shape.kurtosis, row_db, noise, shape.clips, own_lines)
        for shape, row_db, noise, own_lines in columns
    )
    return [each if isinstance(each, str) else next(measured) for each in shapes]


class _Shape(NamedTuple):
    variance: float
    peak: float
    kurtosis: float
    clips: bool


def _shape(samples: Floats, rate_hz: float, tapered: Floats) -> _Shape | str:
    """Makes every pass over one row while it is in the processor's cache, and leaves it `tapered` for its spectrum."""
    low, high = extremes = quality.extremes_of(samples)
    if flaw := quality.flaw(samples, rate_hz, extremes):
        return flaw
    count, clips = len(samples), quality.clips(samples, extremes)
    mean = float(np.add.reduce(samples) / np.float32(count))
    centred = samples - mean
    np.multiply(centred, taper(count), out=tapered)
    variance = float(centred.dot(centred)) / count
    centred *= variance**-0.5  # so that the fourth power cannot overflow
    squares = np.square(centred, out=centred)
    return _Shape(variance, max(high.value - mean, mean - low.value), float(squares.dot(squares)) / count, clips)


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
