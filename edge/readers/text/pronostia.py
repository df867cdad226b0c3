"""Reads snapshots from FEMTO-ST's PRONOSTIA rig: hour, minute, second, microsecond, horizontal g, vertical g."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from edgebear.readers.file import DamagedFileError, InputFile
from edgebear.readers.table import Column, Table
from edgebear.readers.text import rows
from edgebear.readers.text.cells import NUMBER, cells, is_number
from edgebear.readers.text.layout import TextLayout
from edgebear.readers.text.titles import untitled

RATE_HZ = 25_600
ROWS, COLUMNS = 2560, 6
MICROSECOND, HORIZONTAL = 3, 4
JUDGED_ROWS = 6
CLOCK_FIELD = re.compile(r"[0-5]?\d(?:[.,]0*)?")
PUBLISHED = re.compile(rb"(?:\d\d?([,;])(?:[-+.e\d]+\1){4}-?\d+(?:\.\d+)?\r?\n){%d}" % JUDGED_ROWS)
AXES = (Column("horizontal", "signal", "g"), Column("vertical", "spare", "g"))


def as_published(file: InputFile) -> Table | None:
    """A life has thousands of snapshots, and one that nobody has saved anew needs no search for its layout."""
    if not (start := PUBLISHED.match(file.head)):
        return None
    kinds = NUMBER * COLUMNS
    return recognise(file, TextLayout(start[1].decode(), ".", kinds, kinds, untitled(kinds), start[0].decode().split()))


def recognise(file: InputFile, layout: TextLayout) -> Table | None:
    if layout.usual_kinds != NUMBER * COLUMNS or not _has_its_clock(layout):
        return None
    if not (piece := next(rows.pieces(file, layout, [HORIZONTAL]), None)):
        return None
    if len(piece.lines) != ROWS:
        raise DamagedFileError(
            f"{file} is cut off or altered: a PRONOSTIA snapshot has {ROWS:,} whole rows. Give the file as published."
        )

    def pieces(chosen: Sequence[int]) -> Iterator[list[NDArray[np.float64]]]:
        wanted = [HORIZONTAL + axis for axis in chosen]
        parsed = piece if wanted == [HORIZONTAL] else next(rows.pieces(file, layout, wanted))
        yield [parsed.values(index) for index in wanted]

    return Table(AXES, ROWS, pieces, RATE_HZ)


def _has_its_clock(layout: TextLayout) -> bool:
    """Some files start at a wrong time and all round their stamps, but nearly every step keeps the rate."""
    first_rows = [cells(line, layout.delimiter) for line in islice(filter(None, layout.first_lines), JUDGED_ROWS)]
    if not all(map(CLOCK_FIELD.fullmatch, first_rows[0][:MICROSECOND])):
        return False
    texts = (row[MICROSECOND].replace(",", ".") for row in first_rows if len(row) == COLUMNS)
    steps_us = sorted(later - earlier for earlier, later in pairwise(map(float, filter(is_number, texts))))
    return not steps_us or abs(steps_us[len(steps_us) // 2] - 1e6 / RATE_HZ) < 2
