"""The velocity at a shaft's own orders, from which unbalance, misalignment and looseness are told apart."""

import numpy as np

from edgebear.dsp.indicators import DECIMALS, Decibels
from edgebear.dsp.levels import MM_S2_PER_G
from edgebear.dsp.shaft_lines import ShaftLines

# A row of lines counts by its median, so that one vane or bearing tone among them changes nothing.
ORDERS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 0.5, 1.5, 2.5])
HIGHER, HALVES = slice(3, 8), slice(8, None)
FEWEST_BINS_FOR_HALVES = 8
NOISE_PROMINENCE = 6.0  # of three bins together, which noise alone seldom exceeds
LEAST_MM_S = 1e-6
_BESIDE = np.arange(-1, 2)


def order_levels_db(lines: ShaftLines, speed_hz: float) -> Decibels:
    """Returns the velocity at 1x, 2x and 3x, at the higher harmonics, and at the half orders, without the noise."""
    places = ORDERS * (speed_hz / lines.step_hz)
    bins = np.rint(places).astype(np.intp)
    heights = lines.prominence.take(bins[:, None] + _BESIDE, mode="clip").sum(axis=1)
    power = np.maximum(heights - NOISE_PROMINENCE, 0) * lines.floor.take(bins, mode="clip") * (bins < len(lines.floor))
    each = (np.sqrt(power) * (MM_S2_PER_G / (2 * np.pi * speed_hz) / ORDERS)).tolist()
    halves = sorted(each[HALVES])[1] * (places[0] >= FEWEST_BINS_FOR_HALVES)
    levels_db: Decibels = 20 * np.log10(np.maximum([*each[:3], sorted(each[HIGHER])[2], halves], LEAST_MM_S))
    return levels_db.round(DECIMALS)
