"""Snapshots from FEMTO-ST's PRONOSTIA rig: hour, minute, second, microsecond, horizontal g, vertical g."""

import re
from pathlib import Path

import numpy as np

from edgebear.arrays import Floats
from edgebear.errors import EdgebearError
from edgebear.recording import Recording, SignalOptions

RATE_HZ = 25_600
ROWS, COLUMNS = 2560, 6
FIRST_ROW = re.compile(r'^[ "]*\d[\d.eE+ "-]*([,;\t])', re.MULTILINE)


def read(path: Path, options: SignalOptions) -> Recording:
    try:
        _, horizontal, vertical = _parse(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise EdgebearError(
            f"{path} is cut off or not a PRONOSTIA snapshot: {str(error).rstrip('.')}. "
            f"Give the file as published, with {ROWS:,} rows of {COLUMNS} numbers."
        ) from error
    channels = {"horizontal": horizontal, "vertical": vertical}
    return options.recording(str(path), channels, RATE_HZ, "horizontal")


def _parse(text: str) -> Floats:
    # Titles and blank rows are passed over. Were any data lost with them, the count of rows would show it.
    first_row = FIRST_ROW.search(text)
    if not first_row:
        raise ValueError("it has no row of numbers")
    # Bearing1_4 has semicolons where the other bearings have commas.
    delimiter, text = first_row[1], text[first_row.start() :]
    if delimiter != ",":
        text = text.replace(",", ".")
    rows = [row for line in text.splitlines() if (row := line.rstrip(",; \t"))]
    values = len(rows) + "".join(rows).count(delimiter)
    if (len(rows), values) != (ROWS, ROWS * COLUMNS):
        raise ValueError(f"it has {values:,} values in {len(rows):,} rows")
    table = np.loadtxt(rows, np.float32, delimiter=delimiter, quotechar='"', usecols=(3, 4, 5), unpack=True)
    # Some files start at a wrong time and all round their stamps, but nearly every step keeps the rate.
    step_us = np.median(np.diff(table[0]))
    if not abs(step_us - 1e6 / RATE_HZ) < 2:
        raise ValueError(f"its fourth column steps by {step_us:g} microseconds, not 39")
    return table
