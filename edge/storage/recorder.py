"""Writes one sensor's blocks as WAV files."""

import logging
import math
import os
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timezone
from itertools import count
from pathlib import Path

import soundfile

from edgebear.errors import EdgebearError
from edgebear.readers import wav
from edgebear.recording import Block, Recording

log = logging.getLogger(__name__)

MOST_FILE_VALUES = 1 << 28  # a gigabyte
SNAPSHOT_S = 1.0


class Recorder:
    """No file spans a gap: the next one starts after it."""

    def __init__(
        self,
        folder: Path,
        sensor: str,
        duration_s: float | None,
        interval_s: float | None,
        on_file: Callable[[Path], object],
    ) -> None:
        self._folder, self._sensor, self._on_file = folder, re.sub(r"[^\w-]", "-", sensor)[:60], on_file
        self._duration_s, self._interval_s = duration_s or (SNAPSHOT_S if interval_s else math.inf), interval_s
        if interval_s is not None and interval_s < self._duration_s:
            raise EdgebearError("A snapshot's --duration must fit in its --interval.")
        self._file: soundfile.SoundFile | None = None
        self._taken_samples, self._next_start_s = 0, 0.0
        self.files, self.written_s, self.is_done = 0, 0.0, False

    def write(self, block: Block) -> None:
        signal = block.signal
        if self._file and (block.lost_samples or block.snapshot_covers_s):
            if block.lost_samples:
                log.warning("Samples were lost %.1f s in, so a new file begins.", block.first_sample / signal.rate_hz)
            self.close()
        start, end = 0, signal.samples.shape[1]
        wanted = round(min(self._duration_s * signal.rate_hz, 2**62)) or 1
        while (
            not self.is_done
            and (start := max(start, round(self._next_start_s * signal.rate_hz) - block.first_sample)) < end
        ):
            taken = min(end - start, wanted - self._taken_samples)
            self._write(replace(signal, samples=signal.samples[:, start : start + taken]))
            start, self._taken_samples = start + taken, self._taken_samples + taken
            if self._taken_samples == wanted:
                self._taken_samples, self.is_done = 0, self._interval_s is None
                now_s, interval_s = (block.first_sample + start - 1) / signal.rate_hz, self._interval_s or 1
                self._next_start_s = (now_s // interval_s + 1) * interval_s
                self.close()

    def close(self) -> None:
        if not (file := self._file):
            return
        frames, self._file = file.frames, None
        file.close()
        if self._interval_s and self._taken_samples:  # a part of a snapshot would pass for a whole one
            Path(os.fsdecode(file.name)).unlink()
            self.files, self.written_s, self._taken_samples = (
                self.files - 1,
                self.written_s - frames / file.samplerate,
                0,
            )

    def _write(self, signal: Recording) -> None:
        if self._file and self._file.frames * self._file.channels > MOST_FILE_VALUES and not self._interval_s:
            self.close()
        if self._file and self._file.channels != len(signal.channels):
            raise EdgebearError("These channels have clocks of their own. Record one --channel at a time.")
        is_new = self._file is None
        try:
            file = self._file = self._file or wav.create(os.fsencode(self._new_path()), signal)
            file.write(signal.samples.T)
        except (soundfile.SoundFileError, AssertionError) as error:  # it asserts that a write was whole
            raise EdgebearError(f"{self._folder} cannot be written to. Check the disk.") from error
        self.files, self.written_s = self.files + is_new, self.written_s + signal.duration_s
        if is_new and not self._interval_s:
            self._on_file(Path(os.fsdecode(file.name)))

    def _new_path(self) -> Path:
        """File names are in the order of time, and none is used twice."""
        self._folder.mkdir(parents=True, exist_ok=True)
        stem = f"{datetime.now(timezone.utc):%Y%m%dT%H%M%SZ}_{self._sensor}"
        path = next(path for n in count(self.files + 1) if not (path := self._folder / f"{stem}_{n}.wav").exists())
        path.touch(exist_ok=False)
        return path
