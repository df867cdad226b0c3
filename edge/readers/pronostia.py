"""Snapshots from FEMTO-ST's PRONOSTIA rig: hour, minute, second, microsecond, horizontal g, vertical g."""

import re
from pathlib import Path

import numpy as np

from edgebear.arrays import Floats
from edgebear.errors import EdgebearError
from edgebear.recording import Recording, SignalOptions

RATE_HZ = 25_600
ROWS, COLUMNS = 2560, 6
MICROSECOND, HORIZONTAL, VERTICAL = 3, 4, 5
ROW_START = re.compile(r'[ "]*\d')


def read(path: Path, options: SignalOptions) -> Recording:
    try:
        table = _parse(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        cause = str(error).split(";")[0].rstrip(".")
        raise _not_a_snapshot(path, cause) from error
    if table.shape != (ROWS, COLUMNS):
        raise _not_a_snapshot(path, f"it has {len(table):,} rows of {table.shape[1]}")
    # Some files start at a wrong time and all round their stamps, but on average the clock keeps the rate.
    step_us = np.median(np.diff(table[:, MICROSECOND]))
    if not abs(step_us - 1e6 / RATE_HZ) < 2:
        raise _not_a_snapshot(path, f"its fourth column steps by {step_us:g} microseconds, not 39")
    channels = {"horizontal": table[:, HORIZONTAL], "vertical": table[:, VERTICAL]}
    return options.recording(str(path), channels, RATE_HZ, "horizontal")


def _parse(text: str) -> Floats:
    # Titles and blank rows are passed over. Were any data lost with them, the count of rows would show it.
    lines = [line.rstrip(",; \t") for line in text.splitlines() if ROW_START.match(line)] or ["0"]
    # Bearing1_4 has semicolons where the other bearings have commas.
    delimiter = next((mark for mark in ";\t," if mark in lines[0]), None)
    if delimiter != ",":
        lines = [line.replace(",", ".") for line in lines]
    return np.loadtxt(lines, np.float32, delimiter=delimiter, quotechar='"', ndmin=2)


def _not_a_snapshot(path: Path, cause: str) -> EdgebearError:
    return EdgebearError(
        f"{path} is cut off or not a PRONOSTIA snapshot: {cause}. "
        f"Give the file as published, with {ROWS:,} rows of {COLUMNS} numbers."
    )
