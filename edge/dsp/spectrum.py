"""One power spectrum of a second or a snapshot, from which several levels are read."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft

from edgebear.arrays import Floats


@lru_cache(16)
def hann(count: int) -> Floats:
    window = np.sin(np.pi * np.arange(count) / count, dtype=np.float32) ** 2
    window.flags.writeable = False
    return window


@dataclass(frozen=True)
class Spectrum:
    power: Floats
    """From 0 Hz up, and summing to the variance."""
    step_hz: float

    @classmethod
    def of(cls, samples: Floats, rate_hz: float) -> "Spectrum":
        count = scipy.fft.next_fast_len(len(samples), real=True)
        amplitudes = np.abs(scipy.fft.rfft((samples - samples.mean()) * hann(len(samples)), count))
        amplitudes *= (16 / 3 / count / len(samples)) ** 0.5  # both sides, and the 3/8 of the power that Hann keeps
        return cls(np.square(amplitudes, out=amplitudes), rate_hz / count)
