"""The one anti-alias filter that training and serving share."""

import numpy as np

from edgebear.arrays import Floats

PASSBAND = 0.91  # of the lower Nyquist frequency: soxr's response is flat up to here


def resample(samples: Floats, from_hz: float, to_hz: float) -> Floats:
    """A whole signal at another rate."""
    return samples if from_hz == to_hz else Resampler(from_hz, to_hz)(samples, last=True)


class Resampler:
    """Takes one channel piece by piece, and keeps the filter's state in between."""

    def __init__(self, from_hz: float, to_hz: float) -> None:
        import soxr  # not needed where the rates agree

        self._stream = soxr.ResampleStream(from_hz, to_hz, 1, dtype="float32")
        self._offset: np.float32 | None = None

    def __call__(self, samples: Floats, last: bool = False) -> Floats:
        # The filter starts from zero, so gravity's offset would ring through it like an impact.
        if self._offset is None:
            self._offset = samples.mean() if len(samples) else np.float32(0)
        resampled: Floats = self._stream.resample_chunk(samples - self._offset, last=last) + self._offset
        return resampled


def resample_rows(samples: Floats, from_hz: float, to_hz: float) -> Floats:
    """Resamples each row of `[channels, samples]` as a whole signal."""
    if from_hz == to_hz:
        return samples
    import soxr

    offsets = samples.mean(axis=1, keepdims=True)
    resampled: Floats = soxr.resample((samples - offsets).T, from_hz, to_hz).T + offsets
    return resampled
