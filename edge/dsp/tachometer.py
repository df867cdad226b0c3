"""Reads a shaft's speed from a tachometer's pulses, of any height, width and polarity."""

import numpy as np
from numpy.typing import NDArray

from edgebear.arrays import Floats

THRESHOLDS = (0.35, 0.65)  # of the signal's span, apart so that noise on an edge counts once
FEWEST_PULSES = 3
# A pulse may be missed or doubled now and then. Where many are, the channel holds noise.
MOST_STEP, LEAST_REGULAR_SHARE = 0.25, 0.8


def pulse_times_s(samples: Floats, rate_hz: float) -> NDArray[np.float64]:
    """Returns the times of the rising edges, to a fraction of a sample."""
    lowest, highest = float(samples.min()), float(samples.max())
    if not -np.inf < lowest < highest < np.inf:
        return np.empty(0)
    low, high = (lowest + share * (highest - lowest) for share in THRESHOLDS)
    sure = np.flatnonzero((samples <= low) | (samples >= high))
    is_high = samples[sure] >= high
    edges = sure[1:][is_high[1:] & ~is_high[:-1]]
    before, after = samples[edges - 1], samples[edges]
    return np.asarray((edges - (after - high) / (after - before)) / rate_hz, float)


def speeds_hz(
    times_s: NDArray[np.float64], pulses_per_turn: int, at_s: NDArray[np.float64]
) -> NDArray[np.float64] | None:
    """Returns the speed at these times, or None if the pulses are too few or too irregular to give it."""
    if len(times_s) < FEWEST_PULSES:
        return None
    # Over a whole turn, uneven teeth or marks cancel out.
    span = pulses_per_turn if len(times_s) > pulses_per_turn + 1 else 1
    turns_s, middles_s = times_s[span:] - times_s[:-span], (times_s[span:] + times_s[:-span]) / 2
    gaps_s = np.diff(times_s)
    neighbours_s = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(gaps_s, 2, "reflect"), 5), axis=1)
    is_regular = np.abs(gaps_s / neighbours_s - 1) < MOST_STEP
    is_whole = np.convolve(~is_regular, np.ones(span), "valid") == 0
    if is_regular.mean() < LEAST_REGULAR_SHARE or not is_whole.any() or at_s[-1] - times_s[-1] > 3 * neighbours_s[-1]:
        return None
    return np.asarray(np.interp(at_s, middles_s[is_whole], span / pulses_per_turn / turns_s[is_whole]))
