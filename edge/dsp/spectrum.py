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
def taper(length: int) -> Floats:
    """Returns a Hann window, scaled for both sides of the spectrum and for the 3/8 of the power that it keeps."""
    return hann(length) * np.float32((16 / 3 / scipy.fft.next_fast_len(length, real=True) / length) ** 0.5)


@dataclass(frozen=True)
class Spectrum:
    power: Floats
    """Its last axis runs from 0 Hz up, and sums to the variance."""
    step_hz: float

    @classmethod
    def of(cls, samples: Floats, rate_hz: float) -> "Spectrum":
        """Takes one signal, or one in each row."""
        return cls.of_tapered((samples - samples.mean(axis=-1, keepdims=True)) * taper(samples.shape[-1]), rate_hz)

    @classmethod
    def of_tapered(cls, samples: Floats, rate_hz: float) -> "Spectrum":
        """Takes signals that have had their mean removed, and have been multiplied by `taper`."""
        count = scipy.fft.next_fast_len(samples.shape[-1], real=True)
        power = np.abs(scipy.fft.rfft(samples, count))
        return cls(np.square(power, out=power), rate_hz / count)
