"""The quality gate: is the sensor working, and is the machine running?"""

import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp.indicators import Indicators

LARGEST_SAMPLE = 1e10  # beyond even a 32-bit converter's counts
DROPOUT_S, DROPOUT_SAMPLES = 0.01, 32
CLIPPED_SHARE, CLIPPED_SAMPLES = 0.001, 4
NEAR_RAIL = 0.02  # of the span
# A MEMS sensor's own noise is a few thousandths of a g.
STILL_RMS_G, STILL_NOISE_RMS_G = 0.002, 0.01
# Below the loudest that the machine was learned at. Noise alone need fall less far.
STOPPED_DB, STOPPED_NOISE_DB = 20, 12


def flaw(samples: Floats, rate_hz: float) -> str | None:
    """Why nothing can be read from these samples."""
    if not len(samples):
        return "there are no samples"
    low, high = samples.min(), samples.max()
    if not -LARGEST_SAMPLE < low <= high < LARGEST_SAMPLE:
        return "the samples hold NaN, infinite or absurd values"
    if high - low < 1 / LARGEST_SAMPLE:
        return "the signal is flat"

    changes = np.flatnonzero(samples[1:] != samples[:-1])
    least = max(DROPOUT_SAMPLES, DROPOUT_S * rate_hz)
    if len(samples) - len(changes) < least:
        return None
    runs = np.diff(changes, prepend=-1, append=len(samples) - 1)
    # A coarse converter repeats its values all the time, and a clipped signal rests on both of its rails.
    held = samples[np.cumsum(runs)[runs >= least] - 1]
    if len(held) and np.median(runs) == 1 and not (low in held and high in held):
        return f"the signal drops out for {1000 * runs.max() / rate_hz:.0f} ms"
    return None


def clips(samples: Floats) -> bool:
    """Whether more samples lie on an extreme than just inside it, where no real vibration piles up."""
    low, high = samples.min(), samples.max()
    for rail in (low, high):
        on_rail = np.count_nonzero(samples == rail)
        if on_rail >= max(CLIPPED_SAMPLES, CLIPPED_SHARE * len(samples)):
            depths = np.abs(samples[samples != rail] - rail)
            inside = np.count_nonzero(depths <= max(NEAR_RAIL * (high - low), 1.5 * depths.min()))
            if on_rail > inside + 3 * (inside + 1) ** 0.5:  # by more than chance
                return True
    return False


def is_stopped(rms_g: float | None, indicators: Indicators, loudest_rms_db: float | None) -> bool:
    """The level in g may not be known, nor yet any level of the machine running."""
    if rms_g is not None and rms_g < (STILL_NOISE_RMS_G if indicators.is_noise else STILL_RMS_G):
        return True
    if loudest_rms_db is None:
        return False
    return indicators.rms_db < loudest_rms_db - (STOPPED_NOISE_DB if indicators.is_noise else STOPPED_DB)
