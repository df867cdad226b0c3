"""Cuts windows from a recording as it is read, so that only the windows are ever in memory."""

import hashlib
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp import quality
from edgebear.dsp.resampling import Resampler
from edgebear.readers import Signal

DIGESTED_BYTES = 1 << 20  # at each end


def digest(path: Path) -> str:
    """Knows a recording again under another name, and tells nothing of it."""
    with path.open("rb") as file:
        start, size_bytes = file.read(DIGESTED_BYTES), path.stat().st_size
        file.seek(max(size_bytes - DIGESTED_BYTES, len(start)))
        return hashlib.sha256(b"%d %b%b" % (size_bytes, start, file.read())).hexdigest()[:16]


def span_samples(signal: Signal, rate_hz: float) -> int:
    return int(signal.span_samples * rate_hz / signal.rate_hz)


def spread(first: int, stop: int, length: int, count: int) -> list[int]:
    """Returns the starts of windows that lie evenly, and wholly, between two samples."""
    return np.linspace(first, stop - length, count, dtype=int).tolist() if stop - first >= length else []


def spread_apart(first: int, stop: int, length: int, most: int) -> list[int]:
    """Returns starts that are at least an eighth of a window apart, as closer windows would tell nothing new."""
    return spread(first, stop, length, min((stop - first - length) // (length // 8) + 1, most))


def cut(signal: Signal, rate_hz: float, length: int, starts: Sequence[int]) -> Iterator[tuple[int, Floats]]:
    """Returns each channel's windows, with their starts at `rate_hz`.

    One that meets a hole or a sensor fault is left out.
    """
    cutters = [_Cutter(signal.rate_hz, rate_hz, length, starts) for _ in signal.channels]
    for block in signal.blocks(round(signal.rate_hz)):
        for cutter, samples in zip(cutters, block.signal.samples, strict=True):
            is_short = len(samples) < quality.DROPOUT_SAMPLES
            is_sound = np.isfinite(samples).all() if is_short else not quality.flaw(samples, signal.rate_hz)
            if block.lost_samples or not is_sound:
                yield from cutter.finish()
            if is_sound:
                yield from cutter.extend(samples, block.first_sample)
    for cutter in cutters:
        yield from cutter.finish()


class _Cutter:
    def __init__(self, from_hz: float, to_hz: float, length: int, starts: Sequence[int]) -> None:
        self._from_hz, self._to_hz, self._length, self._starts = from_hz, to_hz, length, deque(sorted(starts))
        self._resampler: Resampler | None = None
        self._held: Floats | None = None
        self._held_from = 0

    def extend(self, samples: Floats, first_sample: int, last: bool = False) -> Iterator[tuple[int, Floats]]:
        if self._held is None:
            self._held, self._held_from = samples[:0], round(first_sample * self._to_hz / self._from_hz)
            self._resampler = Resampler(self._from_hz, self._to_hz) if self._from_hz != self._to_hz else None
        held = np.concatenate([self._held, self._resampler(samples, last) if self._resampler else samples])
        while self._starts and (offset := self._starts[0] - self._held_from) + self._length <= len(held):
            start = self._starts.popleft()
            if offset >= 0:
                yield start, held[offset : offset + self._length].copy()
        self._held = held[-self._length :]
        self._held_from += len(held) - len(self._held)

    def finish(self) -> Iterator[tuple[int, Floats]]:
        """Ends an unbroken stretch."""
        if self._held is not None:
            yield from self.extend(self._held[:0], 0, last=True)
        self._held = None
