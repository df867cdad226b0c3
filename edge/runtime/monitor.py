"""Turns one channel's blocks into readings: one for each second, or for each snapshot. Does no I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp import quality
from edgebear.dsp.windows import LatestWindow
from edgebear.errors import EdgebearError
from edgebear.health.judge import Condition, Judge
from edgebear.inference.bundle import Bundle
from edgebear.recording import Block, rates_agree


@dataclass(frozen=True)
class Reading:
    """All of a verdict but what the networks say."""

    channel: str
    offset_s: float
    condition: Condition
    is_learning: bool = True
    samples: Floats | None = None
    stands_alone: bool = False
    windows_g: dict[str, Floats] = field(default_factory=dict)
    """By model. One that lacks samples is neither here nor in `unfit`."""
    unfit: dict[str, str | None] = field(default_factory=dict)
    """The models that must not be shown this signal, each with why, unless the condition says."""


class Monitor:
    def __init__(self, channel: str, judge: Judge, bundles: Sequence[Bundle]) -> None:
        self._channel, self.judge = channel, judge
        self._rate_hz, self._in_g = judge.memory.rate_hz, judge.memory.in_g
        self._bundles = {bundle.manifest.name: bundle for bundle in bundles}
        self._windows: dict[str, LatestWindow] = {}
        self._served: set[str] = set()
        self._pending: Floats = np.empty(0, np.float32)
        self._pending_start = 0
        self._has_gap = False
        self._condition: Condition | None = None

    def feed(self, block: Block) -> Iterator[Reading]:
        signal = block.signal
        if not rates_agree(signal.rate_hz, self._rate_hz) or signal.in_g != self._in_g:
            raise EdgebearError(
                f"Channel {self._channel} comes {_describe(signal.rate_hz, signal.in_g)}, but its normal was learned "
                f"{_describe(self._rate_hz, self._in_g)}. Keep to one sensor, or start anew with `edgebear reset`."
            )
        samples = signal.samples[signal.channels.index(self._channel)]
        first_sample = round(block.first_sample * self._rate_hz / signal.rate_hz)
        if block.lost_samples or block.snapshot_covers_s:
            self._windows.clear()
            self._pending, self._pending_start = self._pending[:0], first_sample
        if block.snapshot_covers_s:
            condition = self.judge.judge(samples, block.snapshot_covers_s, is_snapshot=True)
            yield self._read(samples, condition, first_sample, last=True)
            return
        self._has_gap |= bool(block.lost_samples)
        self._pending, second = np.concatenate([self._pending, samples]), round(self._rate_hz)
        while len(self._pending) >= second:
            samples, self._pending = self._pending[:second], self._pending[second:]
            self._pending_start += second
            condition = self.judge.refuse("samples were lost") if self._has_gap else self.judge.judge(samples, 1)
            self._has_gap = False
            yield self._read(samples, condition, self._pending_start, last=False)

    def refuse(self, flaw: str) -> Reading:
        """For when no whole second comes."""
        return self._read(self._pending[:0], self.judge.refuse(flaw), self._pending_start, last=False)

    def finish(self) -> Iterator[Reading]:
        """A last part of a second gets a reading only if it is the channel's first, or gives some model its first."""
        samples, unserved, condition = self._pending, self._bundles.keys() - self._served, self._condition
        end = self._pending_start + len(samples)
        if len(samples) and not condition:
            yield self._read(
                samples, self.judge.judge(samples, len(samples) / self._rate_hz, is_snapshot=True), end, True
            )
        elif condition and unserved and not quality.flaw(samples, self._rate_hz):
            reading = self._read(samples, condition, end, last=True)
            if unserved & self._served:
                yield reading

    def _read(self, samples: Floats, condition: Condition, at_sample: int, last: bool) -> Reading:
        is_learning = not self.judge.memory.baseline.is_learned
        reading = Reading(self._channel, round(at_sample / self._rate_hz, 6), condition, is_learning, samples, last)
        if condition.status in ("stopped", "sensor_fault"):
            self._windows.clear()
            reading.unfit.update(dict.fromkeys(self._bundles))
        for name, bundle in self._bundles.items():
            if name in reading.unfit:
                continue
            if mismatch := bundle.mismatch(self._rate_hz, self._in_g):
                reading.unfit[name] = mismatch
                continue
            if name not in self._windows:
                self._windows[name] = LatestWindow(
                    self._rate_hz, bundle.manifest.rate_hz, bundle.manifest.window_samples
                )
            if (window := self._windows[name].extend(samples, last)) is not None:
                reading.windows_g[name] = window
        self._served.update(reading.windows_g, reading.unfit)
        self._condition = condition
        return reading


def _describe(rate_hz: float, in_g: bool) -> str:
    return f"at {rate_hz:g} Hz {'in g' if in_g else 'with no scale'}"
