"""Keeps one model's latest window of one channel, at that model's rate."""

import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp.resampling import Resampler


class LatestWindow:
    """For an unbroken signal. After a gap, make a new one."""

    def __init__(self, from_hz: float, to_hz: float, window_samples: int) -> None:
        self._resampler = Resampler(from_hz, to_hz) if from_hz != to_hz else None
        self._window_samples = window_samples
        self._samples: Floats = np.empty(0, np.float32)

    def extend(self, samples: Floats, last: bool) -> Floats | None:
        """The window that now ends the signal, or None while it is too short."""
        if self._resampler:
            samples = self._resampler(samples, last)
        self._samples = np.concatenate([self._samples, samples[-self._window_samples :]])[-self._window_samples :]
        return self._samples if len(self._samples) == self._window_samples else None
