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


@lru_cache(16)
def _scaled_hann(length: int, count: int) -> Floats:
    """The scale allows for both sides of a spectrum of `count` points, and for the 3/8 of the power that Hann keeps."""
    return hann(length) * np.float32((16 / 3 / count / length) ** 0.5)


@dataclass(frozen=True)
class Spectrum:
    power: Floats
    """Its last axis runs from 0 Hz up, and sums to the variance."""
    step_hz: float

    @classmethod
    def of(cls, samples: Floats, rate_hz: float) -> "Spectrum":
        return cls.of_centred(samples - samples.mean(axis=-1, keepdims=True), rate_hz)

    @classmethod
    def of_centred(cls, samples: Floats, rate_hz: float) -> "Spectrum":
        """Takes one signal, or one in each row, whose mean has been removed."""
        length = samples.shape[-1]
        count = scipy.fft.next_fast_len(length, real=True)
        power = np.abs(scipy.fft.rfft(samples * _scaled_hann(length, count), count, overwrite_x=True))
        return cls(np.square(power, out=power), rate_hz / count)
