"""The overall figures that an analyst reads first."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from edgebear.arrays import Floats
from edgebear.config.units import G_PER_UNIT
from edgebear.dsp.spectrum import Spectrum
from edgebear.verdict import Levels

VELOCITY_BAND_HZ = (10, 1000)
COARSEST_STEP_HZ = 1.01  # so about a second of signal
MM_S2_PER_G = 1000 / G_PER_UNIT["m/s2"]


def measure(samples: Floats, spectrum: Spectrum, in_g: bool, zones_mm_s: tuple[float, ...] | None = None) -> Levels:
    """About the mean, so that gravity counts for nothing. The samples must not all be the same."""
    squares = samples.astype(np.float64)
    squares -= squares.mean()
    variance = np.square(squares, out=squares).mean()
    rms, peak = math.sqrt(variance), math.sqrt(squares.max())
    shape = significant(peak / rms), significant(np.einsum("i,i", squares, squares) / len(squares) / variance**2)
    if not in_g:
        return Levels(None, None, *shape)
    if math.isnan(velocity_mm_s := significant(velocity_rms_mm_s(spectrum))):
        return Levels(significant(rms), significant(peak), *shape)
    return Levels(significant(rms), significant(peak), *shape, velocity_mm_s, _zone(velocity_mm_s, zones_mm_s))


def combine(parts: Sequence[Levels], zones_mm_s: tuple[float, ...] | None) -> Levels:
    """Of several seconds of one signal together. Without a scale, each counts as much as the next."""
    rms, crest, kurtosis, velocity_mm_s = np.array(
        [(each.rms_g or 1, each.crest_factor, each.kurtosis, each.velocity_rms_mm_s) for each in parts], float
    ).T
    whole_rms, peak, whole_mm_s = np.mean(rms**2) ** 0.5, np.max(rms * crest), np.mean(velocity_mm_s**2) ** 0.5
    shape = significant(peak / whole_rms), significant(np.mean(kurtosis * rms**4) / whole_rms**4)
    if parts[0].rms_g is None:
        return Levels(None, None, *shape)
    speed = () if math.isnan(whole_mm_s) else (significant(whole_mm_s), _zone(whole_mm_s, zones_mm_s))
    return Levels(significant(whole_rms), significant(peak), *shape, *speed)


def _zone(velocity_mm_s: float, zones_mm_s: tuple[float, ...] | None) -> str | None:
    return "ABCD"[bisect_left(zones_mm_s, velocity_mm_s)] if zones_mm_s else None


def velocity_rms_mm_s(spectrum: Spectrum) -> float:
    """NaN where the signal is too short or too slowly sampled to cover the band."""
    first, last = (round(edge_hz / spectrum.step_hz) for edge_hz in VELOCITY_BAND_HZ)
    if spectrum.step_hz > COARSEST_STEP_HZ or last >= len(spectrum.power):
        return math.nan
    radians_per_s = 2 * np.pi * spectrum.step_hz * np.arange(first, last + 1)
    return MM_S2_PER_G * math.sqrt(np.sum(spectrum.power[first : last + 1] / radians_per_s**2))


def significant(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")
