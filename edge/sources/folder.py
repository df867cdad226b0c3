"""Replays a folder of recordings as a series of snapshots."""

from collections.abc import Iterator
from pathlib import Path

from edgebear import readers
from edgebear.recording import SignalOptions
from edgebear.sources.base import Block


class FolderSource:
    def __init__(self, device: str, options: SignalOptions) -> None:
        self.name = Path(device).resolve().name
        self._paths = readers.recordings_in(Path(device))
        self._options = options
        ends = (readers.read(path, options) for path in (self._paths[0], self._paths[-1]))
        self.duration_s: float | None = max(recording.duration_s for recording in ends)

    def blocks(self) -> Iterator[Block]:
        # Time comes from each file's place, as the clocks inside the files cannot be trusted.
        for index, path in enumerate(self._paths):
            recording = readers.read(path, self._options)
            first_sample = round(index * self._options.interval_s * recording.rate_hz)
            yield Block(recording, first_sample, after_gap=True, is_snapshot=True)
