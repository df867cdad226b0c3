"""Cuts a source's blocks into the frames that get verdicts: whole seconds, or snapshots."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from edgebear.arrays import Floats
from edgebear.health.speed import InstrumentSpeed
from edgebear.recording import Block

LOST = "samples were lost"


class FrameKind(Enum):
    SECOND = auto()
    SNAPSHOT = auto()
    REMAINDER = auto()
    """This is the last part of a second. The state machine never sees it, but a model may need it."""


@dataclass(frozen=True, slots=True)
class Frame:
    samples: Floats
    """They are shaped `[channels, samples]`."""
    in_g: bool
    offset_s: float
    """This is the end of a second, or the start of a snapshot."""
    end_s: float
    covers_s: float
    kind: FrameKind = FrameKind.SECOND
    flaw: str | None = None
    """This says why the samples cannot be trusted, if their source knows."""
    instrument: InstrumentSpeed | None = None
    notice: str | None = None
    is_unitless: bool = False


class Framer:
    """It frames channels that share a clock, and keeps what is left of a second for the next block."""

    def __init__(self, rate_hz: float) -> None:
        self.rate_hz, self._second = rate_hz, round(rate_hz)
        self._pending: list[Floats] = []
        self._pending_samples = self._start = 0
        self._in_g, self._has_gap, self._has_framed = True, False, False
        self._is_unitless = False

    @property
    def is_whole(self) -> bool:
        """Every sample so far is in a frame."""
        return not self._pending_samples

    def add(self, block: Block) -> Iterator[Frame]:
        samples, self._in_g = block.signal.samples, block.signal.in_g
        self._is_unitless = block.signal.is_unitless
        if block.lost_samples or block.snapshot_covers_s:
            self._pending, self._pending_samples = [], 0
            self._start = round(block.first_sample * self.rate_hz / block.signal.rate_hz)
        if block.snapshot_covers_s:
            yield self._frame(samples, self._start, block.snapshot_covers_s, FrameKind.SNAPSHOT)
            return
        self._has_gap |= bool(block.lost_samples)
        self._pending.append(samples)
        self._pending_samples += samples.shape[1]
        if self._pending_samples < self._second:
            return
        seconds, self._pending_samples = divmod(self._pending_samples, self._second)
        # Only whole seconds are joined, as each frame keeps all of the array that it is a view of in memory.
        earlier, end = self._pending[:-1], samples.shape[1] - self._pending_samples
        self._pending = [samples[:, end:]] if self._pending_samples else []
        samples = np.concatenate([*earlier, samples[:, :end]], axis=1) if earlier else samples
        for first in range(0, seconds * self._second, self._second):
            second = samples[:, first : first + self._second]
            frame = self._frame(second, self._start + self._second, 1, flaw=LOST if self._has_gap else None)
            self._start, self._has_gap = self._start + self._second, False
            yield frame

    def finish(self) -> Frame | None:
        """A signal that is shorter than a second is taken as a snapshot."""
        if self.is_whole:
            return None
        kind = FrameKind.REMAINDER if self._has_framed else FrameKind.SNAPSHOT
        samples, count = np.concatenate(self._pending, axis=1), self._pending_samples
        flaw = LOST if self._has_gap and self._has_framed else None
        return self._frame(samples, self._start + count, count / self.rate_hz, kind, flaw)

    def missing(self, channels: int, flaw: str) -> Frame:
        """Stands for a second in which nothing came."""
        offset_s = round(self._start / self.rate_hz, 6)
        return Frame(np.empty((channels, 0), np.float32), self._in_g, offset_s, offset_s, 1, flaw=flaw)

    def _frame(
        self, samples: Floats, at: int, covers_s: float, kind: FrameKind = FrameKind.SECOND, flaw: str | None = None
    ) -> Frame:
        self._has_framed, end_s = True, (self._start + samples.shape[1]) / self.rate_hz
        return Frame(
            samples, self._in_g, round(at / self.rate_hz, 6), end_s, covers_s, kind, flaw, is_unitless=self._is_unitless
        )
