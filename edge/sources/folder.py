"""Replays a folder of recordings as a series of snapshots."""

from collections.abc import Generator
from pathlib import Path

from edgebear import readers
from edgebear.recording import SignalOptions
from edgebear.sources.base import Block, Source


class FolderSource(Source):
    def __init__(self, device: str, options: SignalOptions) -> None:
        self.name = Path(device).resolve().name
        self._paths = readers.recordings_in(Path(device))
        self._options = options
        ends = (readers.read(path, options) for path in (self._paths[0], self._paths[-1]))
        self.duration_s = max(recording.duration_s for recording in ends)
        self.span_s = len(self._paths) * options.interval_s

    def blocks(self) -> Generator[Block, None, None]:
        # Time comes from each file's place, as the clocks inside the files cannot be trusted.
        for index, path in enumerate(self._paths):
            recording = readers.read(path, self._options)
            first_sample = round(index * self._options.interval_s * recording.rate_hz)
            yield Block(recording, first_sample, snapshot_covers_s=max(self._options.interval_s, recording.duration_s))
