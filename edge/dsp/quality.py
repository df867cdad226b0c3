"""The quality gate, which says whether the sensor is working."""

import numpy as np

from edgebear.arrays import Floats

LARGEST_SAMPLE = 1e10  # beyond even a 32-bit converter's counts
DROPOUT_S, DROPOUT_SAMPLES = 0.01, 32
CLIPPED_SHARE, CLIPPED_SAMPLES = 0.001, 4
NEAR_RAIL = 0.02  # of the span


def flaw(samples: Floats, rate_hz: float, extremes: tuple[float, float] | None = None) -> str | None:
    """Says why nothing can be read from these samples. A caller that has their extremes may pass them."""
    if not len(samples):
        return "there are no samples"
    low, high = extremes or (samples.min(), samples.max())
    if not -LARGEST_SAMPLE < low <= high < LARGEST_SAMPLE:
        return "the samples hold NaN, infinite or absurd values"
    if high - low < 1 / LARGEST_SAMPLE:
        return "the signal is flat"

    least = max(DROPOUT_SAMPLES, DROPOUT_S * rate_hz)
    # A value that is held for that long is also met by two samples in a row of this coarser series.
    coarse = samples[:: int(least) // 2]
    if (coarse[1:] != coarse[:-1]).all():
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


def clips(samples: Floats, extremes: tuple[float, float] | None = None) -> bool:
    """Says whether more samples lie on an extreme than just inside it, where no real vibration piles up."""
    low, high = extremes or (samples.min(), samples.max())
    for rail in (low, high):
        on_rail = np.count_nonzero(samples == rail)
        if on_rail >= max(CLIPPED_SAMPLES, CLIPPED_SHARE * len(samples)):
            depths = np.abs(samples[samples != rail] - rail)
            inside = np.count_nonzero(depths <= max(NEAR_RAIL * (high - low), 1.5 * depths.min()))
            if on_rail > inside + 3 * (inside + 1) ** 0.5:  # by more than chance
                return True
    return False
