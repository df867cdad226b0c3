"""Replays a folder of recordings as a series of snapshots."""

from collections.abc import Generator, Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from edgebear import readers
from edgebear.config.signal import SignalOptions
from edgebear.readers import series
from edgebear.recording import Block, Recording
from edgebear.sources.base import Source

LEFT_OUT = "A snapshot is left out:"


class FolderSource(Source):
    def __init__(self, device: str, options: SignalOptions) -> None:
        self.name, self._options = Path(device).resolve().name, options
        self._series = series.in_time_order(readers.recordings_in(Path(device), options), options)
        self._notices = self._series.notices
        first, last = (self._first_readable(paths) for paths in (self._series.paths, self._series.paths[::-1]))
        self.duration_s = max(len(signal.unbroken_rows) / signal.rate_hz for signal in (*first, *last))
        # Gravity may not show through a failing bearing's vibration, so the first snapshot settles it for all.
        self._unit_by_gravity = first[0].unit_by_gravity
        steps_s = [later - earlier for earlier, later in pairwise(self._series.offsets_s)]
        usual_s = float(np.median(steps_s)) if steps_s else options.interval_s or series.USUAL_INTERVAL_S
        self._covers_s = [usual_s, *steps_s]  # each stands for the time since the one before it
        self.interval_s, self.span_s, self.started = usual_s, sum(self._covers_s), self._series.started

    def blocks(self) -> Generator[Block, None, None]:
        notices, recordings, unreadable = self._notices, list[Recording](), 0
        for path, offset_s, covers_s in zip(self._series.paths, self._series.offsets_s, self._covers_s, strict=True):
            try:
                signals = readers.open_signals(path, self._options, self._unit_by_gravity)
                recordings, unreadable = [signal.whole() for signal in signals], 0
                notices += tuple(each for signal in signals for each in signal.notices)
            except readers.DamagedFileError as error:
                notices, unreadable = (*notices, f"{LEFT_OUT} {error}"), unreadable + 1
                if unreadable == 1:
                    continue
                # Several in a row mean that the logger has failed, and the last good one no longer stands.
                recordings = [replace(each, samples=np.full_like(each.samples, np.nan)) for each in recordings]
            for recording in recordings:
                covered_s = max(covers_s, recording.duration_s)
                yield Block(recording, round(offset_s * recording.rate_hz), 0, covered_s, notices)
                notices = ()

    def _first_readable(self, paths: Iterable[Path]) -> list[readers.Signal]:
        """What is wrong with the last files is said at the start, as no block follows them."""
        errors = []
        for path in paths:
            try:
                return readers.open_signals(path, self._options)
            except readers.DamagedFileError as error:
                errors.append(error)
                self._notices += (f"{LEFT_OUT} {error}",)
        raise errors[0]
