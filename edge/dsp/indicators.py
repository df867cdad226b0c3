"""The levels that are followed over time, in decibels, and how far each may rise."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgebear.dsp.levels import velocity_rms_mm_s
from edgebear.dsp.spectrum import Spectrum

Decibels: TypeAlias = NDArray[np.float64]

LOWEST_EDGE_HZ = 160  # below this a snapshot has too few bins, and the velocity takes over
PARTS = 4  # of an octave
RINGING_HZ = 1000
# Damage shows first where the housing rings. Lower down, speed and load count for more than the bearing.
# Each limit clears a change of 10% in speed together with 3 dB of load, which can give 5 dB.
RINGING_LIMIT_DB, LOW_BAND_LIMIT_DB = 6.0, 10.0
RMS_LIMIT_DB, VELOCITY_LIMIT_DB = 6.0, 8.0
TONAL_LIMIT_DB = 12.0  # as a change of speed can also move a tone onto a resonance
FLAT_DB = 4.0  # a housing that is driven at all rings by more than this
LOG_BIAS_DB = 2.51  # by which the mean of noise's log power falls short of the log of its mean


@dataclass(frozen=True)
class Layout:
    """Where each indicator lies in a vector: the RMS, the velocity, each octave without its tones, and each with."""

    edges_hz: tuple[float, ...]

    RMS, VELOCITY = 0, 1

    @classmethod
    @lru_cache
    def at(cls, rate_hz: float) -> "Layout":
        octaves = max(2, int(math.log2(rate_hz / 2 / LOWEST_EDGE_HZ)))
        return cls(tuple(rate_hz / 2 ** (count + 1) for count in range(octaves, -1, -1)))

    @cached_property
    def broadband(self) -> slice:
        return slice(2, len(self.edges_hz) + 1)

    @cached_property
    def tonal(self) -> slice:
        return slice(self.broadband.stop, None)

    @cached_property
    def names(self) -> list[str]:
        bands = [describe_band(*self.edges_hz[n : n + 2]) for n in range(len(self.edges_hz) - 1)]
        return ["the overall level", "the velocity", *(f"vibration at {band}" for band in 2 * bands)]

    @cached_property
    def limits_db(self) -> Decibels:
        broadband = [RINGING_LIMIT_DB if edge >= RINGING_HZ else LOW_BAND_LIMIT_DB for edge in self.edges_hz[:-1]]
        return np.array([RMS_LIMIT_DB, VELOCITY_LIMIT_DB, *broadband, *[TONAL_LIMIT_DB] * len(broadband)])

    def allowing_for_speed(self, levels_db: Decibels) -> Decibels:
        """A tone can cross into the next octave, so each tonal level takes the highest of its neighbours'."""
        allowed_db = levels_db.copy()
        tonal_db = np.concatenate([[levels_db[self.RMS]], levels_db[self.tonal], [-np.inf]])
        allowed_db[self.tonal] = np.maximum.reduce([tonal_db[:-2], tonal_db[1:-1], tonal_db[2:]])
        return allowed_db


@dataclass(frozen=True)
class Indicators:
    layout: Layout
    levels_db: Decibels

    @classmethod
    def of(cls, spectrum: Spectrum, rms: float, rate_hz: float) -> "Indicators":
        layout = Layout.at(rate_hz)
        starts, widths = _parts(layout, spectrum.step_hz, len(spectrum.power))
        power = spectrum.power + np.float32(1e-12 * rms**2 / len(spectrum.power))
        # A geometric mean hardly feels a few tones, and taking it over parts of an octave keeps a resonance's hump.
        floors = np.exp(np.add.reduceat(np.log(power), starts) / widths) * widths * 10 ** (LOG_BIAS_DB / 10)
        octaves = [each.reshape(-1, PARTS).sum(axis=1) for each in (floors, np.add.reduceat(power, starts))]
        with np.errstate(divide="ignore"):
            return cls(layout, 10 * np.log10(np.concatenate([[rms**2, velocity_rms_mm_s(spectrum) ** 2], *octaves])))

    @property
    def rms_db(self) -> float:
        return float(self.levels_db[Layout.RMS])

    @property
    def is_noise(self) -> bool:
        """Whether this could be a sensor's own: flat but for the filter in the top octave, and mostly not tones."""
        broadband_db = self.levels_db[self.layout.broadband]
        densities_db = broadband_db - 10 * np.log10(self.layout.edges_hz[:-1])
        broadband_share = np.sum(10 ** ((broadband_db - self.rms_db) / 10))
        return bool(np.ptp(densities_db[:-1]) < FLAT_DB and broadband_share > 0.5)


def describe_band(low_hz: float, high_hz: float) -> str:
    return f"{low_hz:.0f}-{high_hz:.0f} Hz" if high_hz < 1000 else f"{low_hz / 1000:.3g}-{high_hz / 1000:.3g} kHz"


@lru_cache(16)
def _parts(layout: Layout, step_hz: float, bins: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first bin of each part of each octave, and how many it has."""
    edges_hz = np.geomspace(layout.edges_hz[0], layout.edges_hz[-1], PARTS * (len(layout.edges_hz) - 1) + 1)
    starts = np.minimum(edges_hz[:-1] / step_hz, bins - 1).astype(np.intp)
    return starts, np.diff(starts, append=bins).clip(1)
