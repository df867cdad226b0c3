"""Snapshots from FEMTO-ST's PRONOSTIA rig: hour, minute, second, microsecond, horizontal g, vertical g."""

import re
from pathlib import Path

import numpy as np

from edgebear.errors import EdgebearError
from edgebear.readers.table import Column, Table
from edgebear.readers.text import rows
from edgebear.readers.text.cells import NUMBER
from edgebear.readers.text.layout import TextLayout

RATE_HZ = 25_600
ROWS, COLUMNS = 2560, 6
CLOCK_FIELD = re.compile(r"[0-5]?\d(?:[.,]0*)?")
AXES = (Column("horizontal", "signal", "g"), Column("vertical", "spare", "g"))


def recognise(path: Path, layout: TextLayout) -> Table | None:
    if layout.usual_kinds != NUMBER * COLUMNS or not all(map(CLOCK_FIELD.fullmatch, layout.first_row[:3])):
        return None
    if not (piece := next(rows.pieces(path, layout, (3, 4, 5)), None)):
        return None
    # Some files start at a wrong time and all round their stamps, but nearly every step keeps the rate.
    steps_us = np.sort(np.diff(piece.values(3)[:64]))
    if len(steps_us) and not abs(steps_us[len(steps_us) // 2] - 1e6 / RATE_HZ) < 2:
        return None
    if len(piece.lines) != ROWS:
        raise EdgebearError(
            f"{path} is cut off or altered: a PRONOSTIA snapshot has {ROWS:,} whole rows. Give the file as published."
        )
    return Table(AXES, ROWS, lambda chosen: iter([[piece.values(4 + axis) for axis in chosen]]), RATE_HZ)
