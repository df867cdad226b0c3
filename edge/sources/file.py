"""Replays one recording."""

import heapq
from collections.abc import Generator
from pathlib import Path

from edgebear import readers
from edgebear.config.signal import SignalOptions
from edgebear.recording import Block
from edgebear.sources.base import Source


class FileSource(Source):
    def __init__(self, device: str, options: SignalOptions) -> None:
        self.name = Path(device).stem
        self._signals = readers.open_signals(Path(device), options)
        self.duration_s = max(len(signal.unbroken_rows) / signal.rate_hz for signal in self._signals)
        self.spans_s = {name: each.span_samples / each.rate_hz for each in self._signals for name in each.channels}
        self.span_s = max(self.spans_s.values())

    def blocks(self) -> Generator[Block, None, None]:
        each = (signal.blocks(round(signal.rate_hz)) for signal in self._signals)
        yield from heapq.merge(*each, key=lambda block: block.first_sample / block.signal.rate_hz)
