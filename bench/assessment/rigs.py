"""Reads the real recordings on which the diagnosis is checked. None of them is ever trained on."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edgebear import readers
from edgebear.arrays import Floats
from edgebear.config.bearings import CATALOGUE, Bearing, parse_bearing
from edgebear.trainer.datasets import cwru

INDEX = "rigs/index.csv"
RPM_BY_LOAD = (1797, 1772, 1750, 1730)


@dataclass(frozen=True)
class RigRecord:
    rig: str
    path: Path
    condition: str
    """It is empty where it is not known."""
    rpm: float
    bearing: Bearing | None

    @property
    def possible_bearings(self) -> list[Bearing]:
        return [self.bearing] if self.bearing else list(CATALOGUE.values())

    def read(self) -> tuple[Floats, float]:
        """Returns the samples of the first channel, in the file's own unit, and their rate."""
        recording = readers.read(self.path)
        return recording.samples[0], recording.rate_hz


def of_cwru(folder: Path) -> Iterator[RigRecord]:
    for fault, firsts in cwru.FIRST_RECORDS.items():
        for first in firsts:
            for load, rpm in enumerate(RPM_BY_LOAD):
                yield RigRecord("CWRU", cwru.find_record(folder, first + load), fault, rpm, CATALOGUE["6205"])


def of_other_rigs(folder: Path) -> Iterator[RigRecord]:
    """Yields what `rigs/index.csv` lists, if there is one in or beside this folder."""
    for index in [each for place in (folder, folder.parent) if (each := place / INDEX).is_file()][:1]:
        for row in csv.DictReader(index.read_text().splitlines()):
            bearing = parse_bearing(row["bearing"]) if row["bearing"] else None
            rig, path = row["file"].partition("/")[0], index.parent / row["file"]
            yield RigRecord(rig, path, row["condition"], float(row["rpm"]), bearing)
