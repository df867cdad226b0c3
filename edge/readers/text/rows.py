"""Parses a text file's rows with Arrow, a piece at a time, and keeps track of their lines.

Arrow imports pandas, wherever that is installed, for `to_numpy` and to convert any Python value. This folder does
neither: the import takes longer than most files do, and JetPack 7's pandas cannot load under NumPy 2.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import csv

from edgebear.errors import EdgebearError, first_line
from edgebear.readers import statements
from edgebear.readers.file import InputFile
from edgebear.readers.text import labview
from edgebear.readers.text.cells import NUMBER, STAMP, is_blank, kinds_of, width_of
from edgebear.readers.text.layout import TextLayout
from edgebear.readers.text.plain import PlainRows

PIECE_CHARACTERS, LONGEST_LINE = 1 << 21, 1 << 16
BLOCK_BYTES = 1 << 18  # for each of Arrow's threads
MOST_FOOTER_LINES, NAMED_FOOTER_LINES = 100, 3


def to_array(column: pyarrow.Array) -> NDArray[Any]:
    """An empty cell becomes NaN."""
    if not column.null_count:
        return np.asarray(np.from_dlpack(column))
    values = np.full(len(column), np.nan)
    values[np.from_dlpack(column.is_valid().cast(pyarrow.uint8())) > 0] = np.from_dlpack(column.drop_null())
    return values


@dataclass(frozen=True)
class Piece:
    columns: Mapping[int, NDArray[np.float64] | pyarrow.Array]
    """Numbers are NumPy's arrays, with NaN for an empty cell, and time stamps are Arrow's."""
    lines: NDArray[np.int64]
    """These are the rows' line numbers, counted from 1."""
    notices: list[str] = field(default_factory=list)
    footer: list[str] = field(default_factory=list)
    """These lines follow the file's last row."""

    def cells(self, index: int) -> pyarrow.Array:
        return self.columns[index]

    def values(self, index: int) -> NDArray[np.float64]:
        return np.asarray(self.columns[index])


def pieces(file: InputFile, layout: TextLayout, indices: Sequence[int]) -> Iterator[Piece]:
    if whole := _plain(file, layout, indices):
        yield whole
        return
    with file.open_text() as stream:
        for _ in range(skipped := layout.titles.count + layout.skipped_rows):
            stream.readline()
        line, text = skipped + 1, stream.read(PIECE_CHARACTERS)
        while text:
            text += (rest := stream.readline(LONGEST_LINE))
            if len(rest) == LONGEST_LINE:
                raise EdgebearError(
                    f"{file} has a line of over {LONGEST_LINE:,} characters. Put each sample on its own."
                )
            following = stream.read(PIECE_CHARACTERS)
            if len(following) < LONGEST_LINE:  # so that a footer lies in the last piece
                text, following = text + following, ""
            count = _count_newlines(text) + (not text.endswith("\n"))
            piece = _clean(text, layout, indices, line, count) or _tidied(
                file, text, layout, indices, line, not following
            )
            if len(piece.lines):
                yield piece
            line, text = line + count, following


def _count_newlines(text: str) -> int:
    """This is several times as fast as `str.count`."""
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))


def _plain(file: InputFile, layout: TextLayout, indices: Sequence[int]) -> Piece | None:
    if not (file.is_in_head and file.encoding == "utf_8" and (plain := PlainRows.of(file.head, layout))):
        return None
    first = layout.titles.count + layout.skipped_rows + 1
    try:
        return Piece({index: plain.values(index) for index in indices}, np.arange(first, first + plain.count))
    except pyarrow.ArrowInvalid:
        return None


def _columns(table: pyarrow.Table) -> dict[int, NDArray[np.float64] | pyarrow.Array]:
    joined = (each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table.columns)
    return {
        int(name): each if each.type == pyarrow.string() else to_array(each)
        for name, each in zip(table.column_names, joined, strict=True)
    }


def _clean(text: str, layout: TextLayout, indices: Sequence[int], first: int, count: int) -> Piece | None:
    """This applies if each line is empty, or is a row with every value."""
    if any(mark in text for mark in "#%"):
        return None
    content = _with_single_spaces(text.encode()) if layout.delimiter == " " else text.encode()
    # The last headings, such as that of a comment, may have no cells below them.
    width = max(min(width_of(text[: text.find("\n")], layout.delimiter), len(layout.kinds)), max(indices) + 1)
    try:
        # Threads are for this path alone: with them, Arrow's errors name no row.
        table = _parse(content, layout, indices, width, use_threads=len(content) > BLOCK_BYTES)
    except pyarrow.ArrowInvalid:
        return None
    lines = np.arange(first, first + count)
    if table.num_rows != count:
        ends = np.append(np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n")), len(content))
        lines = lines[np.diff(ends[:count], prepend=-1) > 1]
    is_whole = table.num_rows == len(lines) and not any(column.null_count for column in table.columns)
    return Piece(_columns(table), lines) if is_whole else None


def _with_single_spaces(content: bytes) -> bytes:
    letters = np.frombuffer(b"\n" + content, np.uint8)
    is_kept = (letters[1:] != ord(" ")) | (letters[:-1] > ord(" "))
    return bytes(letters[1:][is_kept].data).replace(b" \n", b"\n")


def _tidied(file: InputFile, text: str, layout: TextLayout, indices: Sequence[int], first: int, is_last: bool) -> Piece:
    """Passes over blank lines, comments and a footer, and evens the ends of the rest."""
    delimiter, width, notices = layout.delimiter, len(layout.kinds), []
    lines = text.replace("\u2212", "-").replace("\xa0", " ").split("\n")
    rows = [(number, line) for number, line in enumerate(lines, first) if line[-1:].isdigit() or not is_blank(line)]
    if any(mark in text for mark in "#%/"):
        rows = [(number, line) for number, line in rows if line[0].isdigit() or not is_blank(line)]
    if layout.has_segments and len(kept := [row for row in rows if not labview.is_title(row[1])]) < len(rows):
        rows, has_times = kept, layout.usual_kinds[0] == NUMBER
        notices += [] if has_times else [f"{file} has several segments and no times, so they are read as unbroken."]
    for _ in range(MOST_FOOTER_LINES * is_last):
        if rows and _is_footer(rows[-1][1], layout):
            number, line = rows.pop()
            if not statements.is_statement(line):
                notices.append(f"Line {number:,} of {file} is not a whole row, and is left out: {line[:40]!r}.")

    if not rows:
        return Piece({}, np.empty(0, np.int64))
    evened = []
    for number, line in rows:
        line = " ".join(line.split()) if delimiter == " " else line.rstrip(delimiter + " ")
        lacking = width - width_of(line, delimiter)
        if lacking < 0 or (lacking and delimiter == " "):
            raise EdgebearError(
                f"Line {number:,} of {file} has {width - lacking} cells, not {width}. Mend or remove it."
            )
        evened.append(line + delimiter * lacking)
    numbers = np.array([number for number, _ in rows], np.int64)
    notices = notices[::-1][:NAMED_FOOTER_LINES]
    footer = lines[rows[-1][0] - first + 1 :][:MOST_FOOTER_LINES] if is_last else []
    try:
        return Piece(_columns(_parse("\n".join(evened).encode(), layout, indices, width)), numbers, notices, footer)
    except pyarrow.ArrowInvalid as error:
        found = re.search(r"Row #(\d+)(?:.*invalid value ('.{0,40}))?", first_line(error))
        place = f"Line {numbers[int(found[1]) - 1]:,}" if found else f"A line after {first:,}"
        problem = f"holds {found[2]} in place of a number" if found and found[2] else "is not a row of numbers"
        raise EdgebearError(f"{place} of {file} {problem}. Mend or remove it.") from error


def _is_footer(line: str, layout: TextLayout) -> bool:
    """A last row that was cut off counts too."""
    found = kinds_of(line, layout.delimiter)
    pairs = zip(found, layout.usual_kinds, strict=False)
    return len(found) < len(layout.usual_kinds.rstrip("t_")) or any(
        usual in (NUMBER, STAMP) and kind != usual for kind, usual in pairs
    )


def _parse(
    content: bytes, layout: TextLayout, indices: Sequence[int], width: int, use_threads: bool = False
) -> pyarrow.Table:
    types = {str(index): pyarrow.string() if layout.kinds[index] == STAMP else pyarrow.float64() for index in indices}
    names = [str(index) for index in range(width)]
    return csv.read_csv(
        pyarrow.BufferReader(content),
        csv.ReadOptions(use_threads=use_threads, block_size=BLOCK_BYTES, column_names=names),
        csv.ParseOptions(delimiter=layout.delimiter),
        csv.ConvertOptions(
            column_types=types, include_columns=list(types), decimal_point=layout.decimal, strings_can_be_null=True
        ),
        pyarrow.system_memory_pool(),  # Arrow's own keeps what it has freed
    )
