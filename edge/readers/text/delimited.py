"""CSV and other delimited text. A long file is parsed twice: its clock and its flaws must be known beforehand."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgebear.errors import EdgebearError
from edgebear.readers import naming
from edgebear.readers.clock import Clock
from edgebear.readers.table import Column, Table
from edgebear.readers.text import pronostia, rows
from edgebear.readers.text.cells import NUMBER, STAMP
from edgebear.readers.text.layout import TextLayout
from edgebear.recording import MOST_CHANNELS

HEAD_CHARACTERS = (1 << 12, rows.LONGEST_LINE)  # the second is for long titles or wide rows
LEAST_HEAD_ROWS = 50
HELD_PIECES = 8


def read(path: Path, given_hz: float | None) -> list[Table]:
    layout = _layout(path)
    if snapshot := pronostia.recognise(path, layout):
        return [snapshot]
    indices = [index for index, kind in enumerate(layout.kinds) if kind in (NUMBER, STAMP)]
    if len(indices) > MOST_CHANNELS:
        raise EdgebearError(f"{path} has over {MOST_CHANNELS} columns. Put each sample on a line of its own.")
    parsed = rows.pieces(path, layout, indices)
    if not (held := list(islice(parsed, HELD_PIECES))):
        raise EdgebearError(f"{path} holds no whole row of numbers. Copy or save it again.")
    is_held = len(held) < HELD_PIECES
    numeric = [index for index in indices if layout.kinds[index] == NUMBER]
    first_values = [held[0].values(index) for index in numeric]
    judged = naming.by_values([layout.titles.columns[index] for index in numeric], first_values)
    columns = {index: layout.titles.columns[index] for index in indices} | dict(zip(numeric, judged, strict=True))

    def pieces(chosen: Sequence[int]) -> Iterator[list[NDArray[np.float64]]]:
        wanted = [indices[each] for each in chosen]
        for piece in held if is_held else rows.pieces(path, layout, wanted):
            yield [piece.values(index) for index in wanted]

    time = _time_column(columns, layout)
    clock = Clock(str(path), "line")
    count, notices = _survey(path, chain(held, parsed), columns, layout, time, clock)
    held = held if is_held else []
    unit_s = None if time is None else naming.SECONDS_PER_UNIT.get((columns[time].unit or "").lower())
    stated_hz = layout.titles.rate_hz
    rate_hz, holes, about_clock = clock.finish(unit_s, given_hz or stated_hz)
    return [Table(list(columns.values()), count, pieces, rate_hz or stated_hz, holes, about_clock + notices)]


def _layout(path: Path) -> TextLayout:
    for size in HEAD_CHARACTERS:
        with rows.open_text(path) as file:
            head = file.read(size)
        lines = head.split("\n")[: -1 if len(head) == size else None]
        layout = None if "\0" in head else TextLayout.find(lines)
        if layout and (len(lines) - layout.titles.count >= LEAST_HEAD_ROWS or size == HEAD_CHARACTERS[-1]):
            return layout
    if "\0" in head:
        raise EdgebearError(f"{path} is not text in UTF-8. Save it as CSV UTF-8.")
    raise EdgebearError(f"{path} has no rows of numbers in its first 64 KB. Put each sample on a line of its own.")


def _time_column(columns: dict[int, Column], layout: TextLayout) -> int | None:
    """Of several, one headed so comes first, then one with a unit, and then a number: a stamp may be coarser."""

    def rank(index: int) -> tuple[bool, ...]:
        return layout.titles.columns[index].role != "time", not columns[index].unit, layout.kinds[index] == STAMP

    return min((index for index, column in columns.items() if column.role == "time"), key=rank, default=None)


def _survey(
    path: Path,
    pieces: Iterable[rows.Piece],
    columns: dict[int, Column],
    layout: TextLayout,
    time: int | None,
    clock: Clock,
) -> tuple[int, list[str]]:
    """Feeds the clock. Returns the count of rows, and what is amiss in them."""
    count, notices, stamps = 0, list[str](), None
    first_empty: dict[str, int] = {}
    if time is not None and layout.kinds[time] == STAMP:
        from edgebear.readers.text.stamps import Stamps  # slow to import

        stamps = Stamps()
    for piece in pieces:
        count, notices = count + len(piece.lines), notices + piece.notices
        if time is not None:
            clock.take(stamps.seconds(piece.cells(time)) if stamps else piece.values(time), piece.lines)
        for index, column in columns.items():
            if column.role in ("signal", "unknown") and (is_empty := np.isnan(piece.values(index))).any():
                first_empty.setdefault(column.name, piece.lines[is_empty.argmax()])
    return count, [
        *(
            f"{path} has a hole in {name}: line {line:,} is the first with no value."
            for name, line in first_empty.items()
        ),
        *notices,
    ]
