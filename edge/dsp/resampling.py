"""The one anti-alias filter that training and serving share."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from edgebear.arrays import Floats, Rows
from edgebear.dsp.transforms import rfft

PASSBAND = 0.91  # of the lower Nyquist frequency: soxr's response is flat up to here
MARGIN_SAMPLES = 128  # at the lower rate: the filter feels an end for this long
MOST_PERIOD_SAMPLES = 1024  # after which the samples of two rates coincide again, for FFTs to be the quicker way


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
        resampled: Floats = self._stream.resample_chunk(samples - self._offset, last=last)
        resampled += self._offset
        return resampled


def resample_rows(rows: Rows, from_hz: float, to_hz: float) -> Floats:
    """Takes rows of one length, and resamples each as a whole signal."""
    if from_hz == to_hz:
        return np.asarray(rows)
    count, plan = len(rows[0]), _fourier_plan(len(rows[0]), from_hz, to_hz)
    padded = np.empty((len(rows), plan.from_length if plan else count), np.float32)
    samples, padded[:, count:] = padded[:, :count], 0
    for row, given in zip(samples, rows, strict=True):
        row[:] = given
    samples -= (offsets := samples.mean(axis=1, keepdims=True))
    if plan:
        spectra = rfft(padded)[:, : len(plan.gains)] * plan.gains
        resampled: Floats = scipy.fft.irfft(spectra, plan.to_length)[:, : int(count * to_hz / from_hz + 0.5)]
    else:
        import soxr

        resampled = soxr.resample(samples.T, from_hz, to_hz).T
    resampled += offsets
    return resampled


class _FourierPlan(NamedTuple):
    from_length: int
    to_length: int
    gains: NDArray[np.complex64]
    """These are soxr's own, for each bin."""


@lru_cache(16)
def _fourier_plan(samples: int, from_hz: float, to_hz: float) -> _FourierPlan | None:
    """Returns a way to soxr's result that takes under half its time on a batch, if the rates allow one."""
    up, down = (Fraction(to_hz) / Fraction(from_hz)).as_integer_ratio()
    is_short_period = max(up, down) <= MOST_PERIOD_SAMPLES and scipy.fft.next_fast_len(up * down) == up * down
    if not is_short_period or 1 in (up, down):  # soxr is as quick at a whole ratio
        return None
    import soxr

    # The padding keeps one end of the signal from wrapping round to the other.
    periods = scipy.fft.next_fast_len(math.ceil(samples / down + MARGIN_SAMPLES / min(up, down)), real=True)
    impulse = np.zeros(2 * periods * down, np.float32)
    impulse[periods * down] = 1
    gains = np.abs(scipy.fft.rfft(soxr.resample(impulse, from_hz, to_hz)))[::2]
    return _FourierPlan(periods * down, periods * up, gains[: periods * min(up, down) // 2 + 1].astype(np.complex64))
