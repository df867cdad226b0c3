"""The overall figures that an analyst reads first."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from edgebear.config.units import G_PER_UNIT
from edgebear.dsp.spectrum import Spectrum
from edgebear.verdict import Levels

VELOCITY_BAND_HZ, SLOW_VELOCITY_BAND_HZ = (10, 1000), (2, 1000)
COARSEST_STEP_HZ = 1.01  # so about a second of signal
MM_S2_PER_G = 1000 / G_PER_UNIT["m/s2"]


def combine(parts: Sequence[Levels], zones_mm_s: tuple[float, ...] | None) -> Levels:
    """Returns the levels of several seconds taken together. Without a scale, each counts as much as the next."""
    rms, crest, kurtosis, velocity_mm_s = np.array(
        [(each.rms_g or 1, each.crest_factor, each.kurtosis, each.velocity_rms_mm_s) for each in parts], float
    ).T
    whole_rms, peak, whole_mm_s = np.mean(rms**2) ** 0.5, np.max(rms * crest), np.mean(velocity_mm_s**2) ** 0.5
    shape = significant(peak / whole_rms), significant(np.mean(kurtosis * rms**4) / whole_rms**4)
    if parts[0].rms_g is None:
        return Levels(None, None, *shape)
    speed = () if math.isnan(whole_mm_s) else (significant(whole_mm_s), iso_zone(whole_mm_s, zones_mm_s))
    return Levels(significant(whole_rms), significant(peak), *shape, *speed)


def iso_zone(velocity_mm_s: float, zones_mm_s: tuple[float, ...] | None) -> str | None:
    return "ABCD"[bisect_left(zones_mm_s, velocity_mm_s)] if zones_mm_s else None


def velocity_rms_mm_s(spectrum: Spectrum, band_hz: tuple[int, int]) -> NDArray[np.float64]:
    """Gives one value for each row, which is NaN if the signal is too short or too slowly sampled for the band."""
    first, last = (round(edge_hz / spectrum.step_hz) for edge_hz in band_hz)
    if spectrum.step_hz > COARSEST_STEP_HZ or last >= spectrum.power.shape[-1]:
        return np.full(spectrum.power.shape[:-1], np.nan)
    return np.asarray(np.sqrt(spectrum.power[..., first : last + 1].dot(_to_velocity(first, last, spectrum.step_hz))))


@lru_cache(16)
def _to_velocity(first: int, last: int, step_hz: float) -> NDArray[np.float64]:
    """Returns the factors from the power of these bins in g to that in mm/s."""
    return np.square(MM_S2_PER_G / (2 * np.pi * step_hz * np.arange(first, last + 1)))


def significant(value: float, digits: int = 4) -> float:
    return float("%.*g" % (digits, value))  # noqa: UP031, as an f-string takes twice as long
