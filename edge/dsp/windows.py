"""Cuts the window that a model reads from the end of a signal, at that model's rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgebear.arrays import Floats, Rows
from edgebear.dsp.resampling import MARGIN_SAMPLES, resample_rows


@dataclass(frozen=True)
class WindowCutter:
    """It keeps no state, so a window does not depend on how its signal arrived."""

    from_hz: float
    to_hz: float
    window_samples: int

    @cached_property
    def least_samples(self) -> int:
        return math.ceil(self.window_samples * self.from_hz / self.to_hz)

    @cached_property
    def wanted_samples(self) -> int:
        """This includes a margin at each end, where the rates differ."""
        margin = math.ceil(MARGIN_SAMPLES * self.from_hz / min(self.from_hz, self.to_hz))
        return self.least_samples + 2 * margin * (self.from_hz != self.to_hz)

    def end_of(self, pieces: Sequence[Floats]) -> Floats | None:
        """Takes an unbroken signal in pieces, and returns the samples for `cut`, or None if there are too few."""
        wanted, first, count = self.wanted_samples, len(pieces), 0
        while first and count < wanted:
            first -= 1
            count += len(pieces[first])
        if count < self.least_samples:
            return None
        return (pieces[-1] if first == len(pieces) - 1 else np.concatenate(pieces[first:]))[-wanted:]

    def cut(self, ends: Rows) -> Floats:
        """Takes rows of one length from `end_of`, and returns a window in each row."""
        resampled = resample_rows(ends, self.from_hz, self.to_hz)
        first = (resampled.shape[1] - self.window_samples) // 2
        return resampled[:, first : first + self.window_samples]
