"""Turns one channel's blocks into readings: one for each second, or for each snapshot. Does no I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from edgebear.arrays import Floats
from edgebear.bundle import Bundle
from edgebear.levels import Levels, measure
from edgebear.sources import Block
from edgebear.windows import LatestWindow

LARGEST_SAMPLE = 1e10  # beyond even a 32-bit converter's counts


@dataclass(frozen=True)
class Reading:
    """All of a verdict but what the networks say."""

    channel: str
    offset_s: float
    levels: Levels
    reasons: list[str] = field(default_factory=list)
    windows_g: dict[str, Floats] = field(default_factory=dict)
    """By model. One that lacks samples is neither here nor in `unfit`."""
    unfit: list[str] = field(default_factory=list)
    """The models that must not be shown this signal."""


class Monitor:
    def __init__(self, channel: str, bundles: Sequence[Bundle]) -> None:
        self._channel = channel
        self._bundles = {bundle.manifest.name: bundle for bundle in bundles}
        self._windows: dict[str, LatestWindow] = {}
        self._served: set[str] = set()
        self._pending: Floats = np.empty(0, np.float32)
        self._pending_start = 0
        self._rate_hz, self._in_g = 0.0, True

    def feed(self, block: Block) -> Iterator[Reading]:
        signal = block.signal
        if block.after_gap or signal.rate_hz != self._rate_hz:
            self._windows.clear()
            self._pending, self._pending_start = self._pending[:0], block.first_sample
        self._rate_hz, self._in_g = signal.rate_hz, signal.in_g
        samples = signal.samples[signal.channels.index(self._channel)]
        if block.is_snapshot:
            yield self._read(samples, block.first_sample, last=True)
            return
        self._pending, second = np.concatenate([self._pending, samples]), round(signal.rate_hz)
        while len(self._pending) >= second:
            samples, self._pending = self._pending[:second], self._pending[second:]
            self._pending_start += second
            yield self._read(samples, self._pending_start, last=False)

    def finish(self) -> Iterator[Reading]:
        """A last part of a second gets a reading only if it gives some model its first."""
        if len(self._pending):
            unserved = self._bundles.keys() - self._served
            reading = self._read(self._pending, self._pending_start + len(self._pending), last=True)
            if unserved & self._served:
                yield reading

    def _read(self, samples: Floats, at_sample: int, last: bool) -> Reading:
        offset_s = round(at_sample / self._rate_hz, 6)
        if flaw := _flaw(samples):
            self._windows.clear()
            self._served.update(self._bundles)
            return Reading(self._channel, offset_s, Levels(), [flaw], unfit=list(self._bundles))

        reading = Reading(self._channel, offset_s, measure(samples, self._in_g))
        for name, bundle in self._bundles.items():
            if mismatch := bundle.mismatch(self._rate_hz, self._in_g):
                reading.unfit.append(name)
                reading.reasons.append(mismatch)
                continue
            if name not in self._windows:
                self._windows[name] = LatestWindow(
                    self._rate_hz, bundle.manifest.rate_hz, bundle.manifest.window_samples
                )
            if (window := self._windows[name].extend(samples, last)) is not None:
                reading.windows_g[name] = window
        self._served.update(reading.windows_g, reading.unfit)
        return reading


def _flaw(samples: Floats) -> str | None:
    if not len(samples):
        return "there are no samples"
    low, high = samples.min(), samples.max()
    if not -LARGEST_SAMPLE < low <= high < LARGEST_SAMPLE:
        return "the samples hold NaN, infinite or absurd values"
    return "the signal is flat" if low == high else None
