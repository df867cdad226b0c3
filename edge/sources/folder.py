"""Replays a folder of recordings as a series of snapshots."""

from collections.abc import Generator
from pathlib import Path

from edgebear import readers
from edgebear.config.signal import SignalOptions
from edgebear.recording import Block
from edgebear.sources.base import Source

USUAL_INTERVAL_S = 10.0
ASSUMED_INTERVAL = f"The snapshots are taken to be {USUAL_INTERVAL_S:g} s apart. Give --interval if they are not."


class FolderSource(Source):
    def __init__(self, device: str, options: SignalOptions) -> None:
        self.name = Path(device).resolve().name
        self._paths = readers.recordings_in(Path(device))
        self._options = options
        ends = (each for path in (self._paths[0], self._paths[-1]) for each in readers.open_signals(path, options))
        self.duration_s = max(len(signal.unbroken_rows) / signal.rate_hz for signal in ends)
        self.interval_s: float = options.interval_s or USUAL_INTERVAL_S
        self.span_s = len(self._paths) * self.interval_s

    def blocks(self) -> Generator[Block, None, None]:
        assumed = () if self._options.interval_s else (ASSUMED_INTERVAL,)
        # Time comes from each file's place, as the clocks inside the files cannot be trusted.
        for index, path in enumerate(self._paths):
            for signal in readers.open_signals(path, self._options):
                recording, first_sample = signal.whole(), round(index * self.interval_s * signal.rate_hz)
                covers_s = max(self.interval_s, recording.duration_s)
                yield Block(recording, first_sample, 0, covers_s, (*assumed, *signal.notices))
