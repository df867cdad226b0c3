"""The quality gate, which says whether the sensor is working."""

from typing import NamedTuple

import numpy as np

from edgebear.arrays import Floats

LARGEST_SAMPLE = 1e10  # beyond even a 32-bit converter's counts
DROPOUT_S, DROPOUT_SAMPLES = 0.01, 32
CLIPPED_SHARE, CLIPPED_SAMPLES = 0.001, 4
NEAR_RAIL = 0.02  # of the span


class Extreme(NamedTuple):
    value: float
    first_at: int


def extremes_of(samples: Floats) -> tuple[Extreme, Extreme]:
    """Returns the lowest sample and the highest. Both are NaN if any sample is."""
    low_at, high_at = int(samples.argmin()), int(samples.argmax())
    return Extreme(samples.item(low_at), low_at), Extreme(samples.item(high_at), high_at)


def flaw(samples: Floats, rate_hz: float, extremes: tuple[Extreme, Extreme] | None = None) -> str | None:
    """Says why nothing can be read from these samples. A caller that has their extremes may pass them."""
    if not len(samples):
        return "there are no samples"
    (low, _), (high, _) = extremes or extremes_of(samples)
    if not -LARGEST_SAMPLE < low <= high < LARGEST_SAMPLE:
        return "the samples hold NaN, infinite or absurd values"
    if high - low < 1 / LARGEST_SAMPLE:
        return "the signal is flat"

    least = max(DROPOUT_SAMPLES, DROPOUT_S * rate_hz)
    # A value that is held for that long is also met by two samples in a row of this coarser series.
    coarse = samples[:: int(least) // 2]
    if not np.count_nonzero(coarse[1:] == coarse[:-1]):
        return None
    is_change = samples[1:] != samples[:-1]
    if len(samples) - np.count_nonzero(is_change) < least:
        return None
    changes = np.flatnonzero(is_change)
    runs = np.diff(changes, prepend=-1, append=len(samples) - 1)
    # A coarse converter repeats its values all the time, and a clipped signal rests on both of its rails.
    held = samples[np.cumsum(runs)[runs >= least] - 1]
    if len(held) and np.median(runs) == 1 and not (low in held and high in held):
        return f"the signal drops out for {1000 * runs.max() / rate_hz:.0f} ms"
    return None


def clips(samples: Floats, extremes: tuple[Extreme, Extreme] | None = None) -> bool:
    """Says whether more samples lie on an extreme than just inside it, where no real vibration piles up."""
    low, high = extremes or extremes_of(samples)
    for rail, first_at in (low, high):
        on_rail = np.count_nonzero(samples[first_at:] == rail)
        if on_rail >= max(CLIPPED_SAMPLES, CLIPPED_SHARE * len(samples)):
            depths = np.abs(samples[samples != rail] - rail)
            inside = np.count_nonzero(depths <= max(NEAR_RAIL * (high.value - low.value), 1.5 * depths.min()))
            if on_rail > inside + 3 * (inside + 1) ** 0.5:  # by more than chance
                return True
    return False
