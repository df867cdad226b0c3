"""The levels that are followed over time, in decibels, and how far each may rise."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgebear.arrays import Floats
from edgebear.dsp.levels import SLOW_VELOCITY_BAND_HZ, VELOCITY_BAND_HZ, velocity_rms_mm_s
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
ORDER_NAMES = (
    *(f"the shaft's line at {order}x" for order in (1, 2, 3)),
    "the row of the shaft's harmonics",
    "the row of the shaft's half orders",
)
ORDER_LIMITS_DB = (8.0, 12.0, 12.0, 12.0, 12.0)
ORDER_FLOORS_DB = np.array([-14, -14, -14, -26, -26])  # under the velocity: a line that is lower may come and go
DECIMALS = 4  # so that a level can be stored exactly
LOG_BIAS_DB = 2.51  # by which the mean of noise's log power falls short of the log of its mean
MANTISSA_BITS, EXPONENT_BIAS = 23, 127  # of FP32
MEAN_SHORTFALL_BITS = 1.5 - 1 / math.log(2)  # of a straight line from one power of two to the next


@dataclass(frozen=True)
class Layout:
    """This says where each level lies in a vector.

    It holds the RMS, the velocity from 10 Hz and from 2 Hz, each octave without its tones, each with them, and the
    velocity at the shaft's orders.
    """

    edges_hz: tuple[float, ...]

    RMS, VELOCITY, SLOW_VELOCITY = 0, 1, 2

    @classmethod
    @lru_cache
    def at(cls, rate_hz: float) -> "Layout":
        octaves = max(2, int(math.log2(rate_hz / 2 / LOWEST_EDGE_HZ)))
        return cls(tuple(rate_hz / 2 ** (count + 1) for count in range(octaves, -1, -1)))

    @cached_property
    def broadband(self) -> slice:
        return slice(3, len(self.edges_hz) + 2)

    @cached_property
    def ringing(self) -> slice:
        """These are the broadband levels in which damage shows first: those from 1 kHz up, or else the top one."""
        octaves = max(sum(edge >= RINGING_HZ for edge in self.edges_hz[:-1]), 1)
        return slice(self.broadband.stop - octaves, self.broadband.stop)

    @cached_property
    def tonal(self) -> slice:
        return slice(self.broadband.stop, self.orders.start)

    @cached_property
    def orders(self) -> slice:
        return slice(2 * len(self.edges_hz) + 1, None)

    @cached_property
    def names(self) -> list[str]:
        bands = [describe_band(*self.edges_hz[n : n + 2]) for n in range(len(self.edges_hz) - 1)]
        return [
            "the overall level",
            "the velocity",
            "the velocity",
            *(f"vibration at {band}" for band in 2 * bands),
            *ORDER_NAMES,
        ]

    @cached_property
    def limits_db(self) -> Decibels:
        broadband = [RINGING_LIMIT_DB if edge >= RINGING_HZ else LOW_BAND_LIMIT_DB for edge in self.edges_hz[:-1]]
        return np.array(
            [RMS_LIMIT_DB, *[VELOCITY_LIMIT_DB] * 2, *broadband, *[TONAL_LIMIT_DB] * len(broadband), *ORDER_LIMITS_DB]
        )

    def allowing_for_speed(self, levels_db: Decibels) -> Decibels:
        """A tone can cross into the next octave, so each tonal level takes the highest of its neighbours'.

        A slow shaft's own line can likewise cross into the velocity from 10 Hz.
        """
        allowed_db = levels_db.copy()
        tonal_db = np.concatenate([[levels_db[self.RMS]], levels_db[self.tonal], [-np.inf]])
        allowed_db[self.tonal] = np.maximum.reduce([tonal_db[:-2], tonal_db[1:-1], tonal_db[2:]])
        velocity_db = allowed_db[self.VELOCITY] = np.fmax(levels_db[self.VELOCITY], levels_db[self.SLOW_VELOCITY])
        allowed_db[self.orders] = np.maximum(levels_db[self.orders], velocity_db + ORDER_FLOORS_DB)
        return allowed_db


def indicators_db(spectrum: Spectrum, variances: NDArray[np.float64], layout: Layout) -> Decibels:
    """Returns a vector of levels for each row. Those of the orders are NaN, as they need the speed."""
    rows, bins = spectrum.power.shape
    starts, widths = _parts(layout, spectrum.step_hz, bins)
    least = (1e-12 / bins * variances[:, None]).astype(np.float32)
    totals = np.add.reduceat(spectrum.power, starts, axis=1) + least * widths
    # A geometric mean hardly feels a few tones, and taking it over parts of an octave keeps a resonance's hump.
    floors = (_geometric_means(spectrum.power, starts, widths) + least) * widths * 10 ** (LOG_BIAS_DB / 10)
    velocities = [velocity_rms_mm_s(spectrum, band_hz) ** 2 for band_hz in (VELOCITY_BAND_HZ, SLOW_VELOCITY_BAND_HZ)]
    octaves = [each.reshape(rows, -1, PARTS).sum(axis=2) for each in (floors, totals)]
    powers = np.column_stack([variances, *velocities, *octaves, np.full((rows, len(ORDER_NAMES)), np.nan)])
    return np.asarray(10 * np.log10(powers + 1e-40)).round(DECIMALS)


def is_noise(levels_db: Decibels, layout: Layout) -> NDArray[np.bool_]:
    """Says of each row whether it could be a sensor's own noise: flat but for the top octave, and mostly not tones."""
    broadband_db = levels_db[:, layout.broadband]
    densities_db = broadband_db - 10 * np.log10(layout.edges_hz[:-1])
    broadband_share = np.sum(10 ** ((broadband_db - levels_db[:, Layout.RMS, None]) / 10), axis=1)
    return np.asarray((np.ptp(densities_db[:, :-1], axis=1) < FLAT_DB) & (broadband_share > 0.5))


def describe_band(low_hz: float, high_hz: float) -> str:
    return f"{low_hz:.0f}-{high_hz:.0f} Hz" if high_hz < 1000 else f"{low_hz / 1000:.3g}-{high_hz / 1000:.3g} kHz"


def _geometric_means(power: Floats, starts: NDArray[np.intp], widths: NDArray[np.intp]) -> NDArray[np.float64]:
    """Read as an integer, a float's bits are its logarithm to within 0.2 dB, and a mean of many is far nearer."""
    mean_bits = np.add.reduceat(power.view(np.int32).astype(np.float32), starts, axis=1) / widths
    means: NDArray[np.float64] = np.exp2(mean_bits / 2**MANTISSA_BITS - EXPONENT_BIAS + MEAN_SHORTFALL_BITS)
    return means


@lru_cache(16)
def _parts(layout: Layout, step_hz: float, bins: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Returns the first bin of each part of each octave, and how many bins it has."""
    edges_hz = np.geomspace(layout.edges_hz[0], layout.edges_hz[-1], PARTS * (len(layout.edges_hz) - 1) + 1)
    starts = np.minimum(edges_hz[:-1] / step_hz, bins - 1).astype(np.intp)
    return starts, np.diff(starts, append=bins).clip(1)
