"""Replays one recording."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

from edgebear import readers
from edgebear.recording import SignalOptions
from edgebear.sources.base import Block, Source


class FileSource(Source):
    def __init__(self, device: str, options: SignalOptions) -> None:
        self.name = Path(device).stem
        self._recording = readers.read(Path(device), options)
        self.duration_s = self.span_s = self._recording.duration_s

    def blocks(self) -> Generator[Block, None, None]:
        samples, second = self._recording.samples, round(self._recording.rate_hz)
        for first in range(0, samples.shape[1], second):
            yield Block(replace(self._recording, samples=samples[:, first : first + second]), first)
