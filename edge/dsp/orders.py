"""The velocity at a shaft's own orders, from which unbalance, misalignment and looseness are told apart."""

import math

from edgebear.dsp.indicators import DECIMALS
from edgebear.dsp.levels import MM_S2_PER_G
from edgebear.dsp.shaft_lines import ShaftLines

# A row of lines counts by its median, so that one vane or bearing tone among them changes nothing.
ORDERS = (1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 0.5, 1.5, 2.5)
HIGHER, HALVES = slice(3, 8), slice(8, None)
FEWEST_BINS_FOR_HALVES = 8
NOISE_PROMINENCE = 6.0  # of three bins together, which noise alone seldom exceeds
LEAST_MM_S = 1e-6


def order_levels_db(lines: ShaftLines, speed_hz: float) -> list[float]:
    """Returns the velocity at 1x, 2x and 3x, at the higher harmonics, and at the half orders, without the noise."""
    powers = [
        (height - NOISE_PROMINENCE) * floor / (order * order) if height > NOISE_PROMINENCE else 0
        for order, (height, floor) in zip(ORDERS, lines.heights_and_floors(speed_hz, ORDERS), strict=True)
    ]
    halves = sorted(powers[HALVES])[1] * (speed_hz >= FEWEST_BINS_FOR_HALVES * lines.step_hz)
    to_velocity = (MM_S2_PER_G / (2 * math.pi * speed_hz)) ** 2
    return [
        round(10 * math.log10(max(each * to_velocity, LEAST_MM_S**2)), DECIMALS)
        for each in (*powers[:3], sorted(powers[HIGHER])[2], halves)
    ]
