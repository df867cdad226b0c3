"""Reads CSV and other delimited text. A long file is parsed twice: its clock and its flaws must be known beforehand."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from edgebear.config.signal import SignalOptions
from edgebear.readers import naming, statements
from edgebear.readers.clock import Clock
from edgebear.readers.file import DamagedFileError, InputFile
from edgebear.readers.table import Column, Table, refuse_too_many_channels
from edgebear.readers.text import pronostia, rows, sideways
from edgebear.readers.text.cells import NUMBER, STAMP
from edgebear.readers.text.layout import TextLayout

HEAD_CHARACTERS = (1 << 12, rows.LONGEST_LINE)  # the second is for long titles or wide rows
LEAST_HEAD_ROWS = 50
HELD_PIECES = 8


@dataclass
class _Survey:
    """This is what one pass over all the rows finds."""

    count: int = 0
    notices: list[str] = field(default_factory=list)
    footer: list[str] = field(default_factory=list)
    first_empty_lines: dict[int, int] = field(default_factory=dict)
    filled: set[int] = field(default_factory=set)


def read(file: InputFile, options: SignalOptions) -> list[Table]:
    if snapshot := pronostia.as_published(file):
        return [snapshot]
    if isinstance(layout := _layout(file), str):
        return [sideways.read(file, layout, options)]
    if snapshot := pronostia.recognise(file, layout):
        return [snapshot]
    indices = [index for index, kind in enumerate(layout.kinds) if kind in (NUMBER, STAMP)]
    parsed = rows.pieces(file, layout, indices)
    if not (held := list(islice(parsed, HELD_PIECES))):
        raise DamagedFileError(f"{file} holds no whole row of numbers. Copy or save it again.")
    is_held, stated = len(held) < HELD_PIECES, layout.titles.stated
    numeric = [index for index in indices if layout.kinds[index] == NUMBER]
    columns = {index: layout.titles.columns[index] for index in indices}
    first_values = [held[0].values(index) if index in numeric else np.empty(0) for index in indices]
    judged = naming.by_values(list(columns.values()), first_values)
    refuse_too_many_channels(file, sum(column.role != "time" for column in judged))
    columns = dict(zip(indices, stated.applied_to(judged), strict=True))

    def pieces(chosen: Sequence[int]) -> Iterator[list[NDArray[np.float64]]]:
        wanted = [indices[each] for each in chosen]
        for piece in held if is_held else rows.pieces(file, layout, wanted):
            yield [piece.values(index) for index in wanted]

    time, clock = _time_column(columns, layout), Clock(str(file), "line")
    survey = _survey(chain(held, parsed), columns, layout, time, clock)
    held = held if is_held else []
    below = statements.read(survey.footer)
    stated_hz = stated.rate_hz or below.rate_hz
    unit_s = None if time is None else naming.SECONDS_PER_UNIT.get((columns[time].unit or "").lower())
    rate_hz, holes, notices = clock.finish(unit_s, options.rate_hz or stated_hz)
    if layout.skipped_rows:
        notices.append(f"The first {layout.skipped_rows} row(s) of {file} lack a value, and are left out.")
    for index, line in survey.first_empty_lines.items():
        if index in survey.filled or not survey.filled:
            notices.append(f"{file} has a hole in {columns[index].name}: line {line:,} is the first with no value.")
        else:
            notices.append(f"{file} has no values in {columns[index].name}, which is left out.")
            columns[index] = replace(columns[index], role="spare")
    notices += dict.fromkeys(survey.notices)
    return [Table(below.applied_to(list(columns.values())), survey.count, pieces, rate_hz or stated_hz, holes, notices)]


def _layout(file: InputFile) -> TextLayout | str:
    """For a file whose samples stand in a row, this returns only their delimiter."""
    for size in HEAD_CHARACTERS:
        lines = (head := file.first_characters(size)).split("\n")
        if delimiter := sideways.delimiter_of(max(lines, key=len)):
            return delimiter
        lines = lines[: -1 if len(head) == size else None]
        layout = TextLayout.find(lines)
        if layout and (len(lines) - layout.titles.count >= LEAST_HEAD_ROWS or size == HEAD_CHARACTERS[-1]):
            return layout
    raise DamagedFileError(f"{file} is text, but has no rows of numbers in its first 64 KB. Give a table of samples.")


def _time_column(columns: dict[int, Column], layout: TextLayout) -> int | None:
    """Of several time columns, one headed as time comes first, then one with a unit, and then one of numbers.

    A time stamp may be coarser.
    """

    def rank(index: int) -> tuple[bool, ...]:
        return layout.titles.columns[index].role != "time", not columns[index].unit, layout.kinds[index] == STAMP

    return min((index for index, column in columns.items() if column.role == "time"), key=rank, default=None)


def _survey(
    pieces: Iterable[rows.Piece], columns: dict[int, Column], layout: TextLayout, time: int | None, clock: Clock
) -> _Survey:
    """Goes through the rows once, and feeds the clock."""
    survey, stamps = _Survey(), None
    wanted = [index for index, column in columns.items() if column.role in ("signal", "unknown")]
    if time is not None and layout.kinds[time] == STAMP:
        from edgebear.readers.text.stamps import Stamps  # slow to import

        stamps = Stamps()
    for piece in pieces:
        survey.count += len(piece.lines)
        survey.notices += piece.notices
        survey.footer += piece.footer
        if time is not None:
            clock.take(stamps.seconds(piece.cells(time)) if stamps else piece.values(time), piece.lines)
        for index in wanted:
            if (is_empty := np.isnan(piece.values(index))).any():
                survey.first_empty_lines.setdefault(index, piece.lines[is_empty.argmax()])
            if not is_empty.all():
                survey.filled.add(index)
    return survey
