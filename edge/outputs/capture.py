"""What `edgebear record` does: writes a source's samples as WAV files, in the layout that `train` reads."""

import logging
import math
import os
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime, timezone
from itertools import count
from pathlib import Path

import soundfile

from edgebear.config.plant import Plant, parse_duration_s
from edgebear.errors import EdgebearError
from edgebear.outputs import station
from edgebear.readers import labels, wav
from edgebear.recording import Block, Recording

log = logging.getLogger(__name__)

# It names a folder, and goes into a file that a spreadsheet will open.
LABEL = re.compile(r"[^\W_](?:[\w .+-]{0,58}\w)?")
MOST_FILE_VALUES = 1 << 28  # a gigabyte
SNAPSHOT_S = 1.0


class Capture:
    def __init__(self, plant: Plant, given_labels: Sequence[str], out: Path, duration_s: float | None) -> None:
        self._plant, self._out, self._duration_s = plant, out, duration_s
        self._columns = _columns(given_labels, out)
        self._folder = out / "_".join(each.rpartition("=")[2].strip() for each in given_labels)
        self._recorders: list[Recorder] = []
        if duration_s == 0:
            raise EdgebearError("--duration is 0. Give a time such as 30s, or leave it out.")
        if len(plant.sensor) > 1 and any(sensor.interval for sensor in plant.sensor):
            raise EdgebearError("A run's snapshots are of one sensor. Record each with a --label of its own.")

    def run(self, config: Path | None, form: str) -> None:
        """Verdicts are shown meanwhile. What is recorded may be a fault, so it joins no learned normal unasked."""
        sensors = [replace(sensor, models=sensor.models or []) for sensor in self._plant.sensor]
        with ExitStack() as stack:
            opening = station.opened(replace(self._plant, sensor=sensors), config, form, form == "text", False)
            opened = stack.enter_context(opening)
            for sensor, post in zip(sensors, opened.watcher.posts, strict=True):
                interval_s = parse_duration_s(sensor.interval) if sensor.interval else None
                recorder = Recorder(self._folder, post.name, self._duration_s, interval_s, self._list)
                self._recorders.append(stack.enter_context(closing(recorder)))
                post.listener = recorder.hear
            for _ in opened.verdicts():
                if all(recorder.is_done for recorder in self._recorders):
                    return

    def summary(self) -> str:
        if not (files := sum(recorder.files for recorder in self._recorders)):
            raise EdgebearError("No samples came, so nothing was written. Check the sensor with `edgebear run`.")
        return f"Wrote {sum(each.written_s for each in self._recorders):,.1f} s in {files} file(s) to {self._folder}."

    def _list(self, path: Path) -> None:
        if self._columns:
            labels.append(self._out, path, self._columns)


class Recorder:
    """One sensor's. No file spans a gap: the next one starts after it."""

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

    def hear(self, block: Block) -> None:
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
        """In the order of time, and never one that is taken."""
        self._folder.mkdir(parents=True, exist_ok=True)
        stem = f"{datetime.now(timezone.utc):%Y%m%dT%H%M%SZ}_{self._sensor}"
        path = next(path for n in count(self.files + 1) if not (path := self._folder / f"{stem}_{n}.wav").exists())
        path.touch(exist_ok=False)
        return path


def _columns(given: Sequence[str], out: Path) -> dict[str, str]:
    """Of the rows for `labels.csv`. None are needed where the folder's name says it all."""
    pairs = [(name.strip().casefold(), label.strip()) for name, _, label in (each.rpartition("=") for each in given)]
    if wrong := [text for name, label in pairs for text in (name or "label", label) if not LABEL.fullmatch(text)]:
        raise EdgebearError(f"{wrong[0]!r} cannot be a label. Use up to 60 letters, digits, spaces and _ . + -")
    columns = dict(pairs)
    if len(pairs) > 1 and ("" in columns or len(columns) < len(pairs)):
        raise EdgebearError("Give each --label a column of its own, like --label fault=healthy --label rpm=1500.")
    known = labels.columns_in(out)
    if "" in columns and len(known) < 2:
        return dict.fromkeys(known, columns[""])
    if known and set(known) != set(columns):
        wanted = " ".join(f"--label {name}=NAME" for name in known)
        raise EdgebearError(f"{labels.find(out)} has other columns. Give {wanted}, or another --out.")
    return columns
