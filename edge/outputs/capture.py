"""Implements `edgebear record`, which writes a source's samples as WAV files, in the layout that `train` reads."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from edgebear.config.plant import Plant, parse_duration_s
from edgebear.errors import EdgebearError
from edgebear.outputs.dispatch import dispatched
from edgebear.readers import labels
from edgebear.recording import Block
from edgebear.runtime.starting import open_plant
from edgebear.storage.recorder import Recorder

# It names a folder, and goes into a file that a spreadsheet will open.
LABEL = re.compile(r"[^\W_](?:[\w .+-]{0,58}\w)?")


class Capture:
    def __init__(self, plant: Plant, given_labels: Sequence[str], out: Path, duration_s: float | None) -> None:
        self._plant, self._out, self._duration_s = plant, out, duration_s
        self._columns = _columns(given_labels, out)
        self._folder = out / "_".join(each.rpartition("=")[2].strip() for each in given_labels)
        self._recorders: dict[str, Recorder] = {}
        if duration_s == 0:
            raise EdgebearError("--duration is 0. Give a time such as 30s, or leave it out.")
        if len(plant.sensor) > 1 and any(sensor.interval for sensor in plant.sensor):
            raise EdgebearError("A run's snapshots are of one sensor. Record each with a --label of its own.")

    def run(self, config: Path | None, form: str) -> None:
        """Verdicts are shown meanwhile. What is recorded may be a fault, so it joins no baseline unasked."""
        sensors = [replace(sensor, models=sensor.models or []) for sensor in self._plant.sensor]
        with ExitStack() as stack:
            plant = replace(self._plant, sensor=sensors)
            loop = stack.enter_context(open_plant(plant, config, keeps_state=False)).loop
            for sensor, name in zip(sensors, (each.profile.name for each in loop.sensors), strict=True):
                interval_s = parse_duration_s(sensor.interval) if sensor.interval else None
                recorder = Recorder(self._folder, name, self._duration_s, interval_s, self._list)
                self._recorders[name] = stack.enter_context(closing(recorder))
            for _ in stack.enter_context(dispatched(plant, loop, form, form == "text", listener=self._record)):
                if all(recorder.is_done for recorder in self._recorders.values()):
                    return

    def summary(self) -> str:
        if not (files := sum(recorder.files for recorder in self._recorders.values())):
            raise EdgebearError("No samples came, so nothing was written. Check the sensor with `edgebear run`.")
        written_s = sum(each.written_s for each in self._recorders.values())
        return f"Wrote {written_s:,.1f} s in {files} file(s) to {self._folder}."

    def _record(self, sensor: str, block: Block) -> None:
        self._recorders[sensor].write(block)

    def _list(self, path: Path) -> None:
        if self._columns:
            labels.append(self._out, path, self._columns)


def _columns(given: Sequence[str], out: Path) -> dict[str, str]:
    """Returns the columns for the rows of `labels.csv`. None are needed where the folder's name is the label."""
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
