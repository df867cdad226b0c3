"""Finds what the lines above a table say: its headings, a row of units, and statements such as `Sample rate: 25600`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from edgebear.config import units
from edgebear.readers import naming, statements
from edgebear.readers.table import Column
from edgebear.readers.text.aligning import ROW_LABEL, Aligner, shifted
from edgebear.readers.text.cells import NUMBER, STAMP, cells, is_blank, is_number, is_setting, kinds_of

COMMENT_MARKS = "#%/ "
_SETTING = re.compile(r".*(?:\b(?:scale|offset|length|range|version|gain|serial number)|units?)\W*", re.IGNORECASE)
_UNITS_LABEL = re.compile(r"\W*units?\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Titles:
    columns: list[Column]
    """There is at least one for each cell of a row."""
    stated: statements.Statements
    count: int
    """This many lines are titles. Any after those are rows, though damaged."""

    @classmethod
    def read(cls, lines: Sequence[str], first: int, beside: Sequence[str], delimiter: str, kinds: str) -> "Titles":
        """`first` is the index of the first row, and `beside` holds the text that stands beside the rows."""
        if not first and not beside:
            return untitled(kinds)
        above, width = lines[:first], len(kinds)
        rows = {n: row for n, line in enumerate(above) if (row := _cells(line, delimiter, width))}
        plain = {n: row for n, row in rows.items() if not _is_statement(row, width) and not is_setting(lines, n)}
        unit_rows = [n for n, row in plain.items() if _is_unit_row(row[:width], n - 1 in plain)]
        damaged = [n for n in plain if not is_blank(above[n]) and _is_damaged_row(above[n], delimiter, kinds)]
        aligner = Aligner(lines[first:], delimiter, kinds)
        shifts = {n: aligner.shift(row) for n, row in plain.items() if n not in (*unit_rows, *damaged)}

        def rank(n: int) -> tuple[int, ...]:
            has_units = n + 1 in unit_rows or any(naming.column(cell).unit for cell in rows[n])
            is_labelled = shifts[n] == 1 and ROW_LABEL.fullmatch(rows[n][0]) is not None
            return has_units or _names_columns(rows[n]), len(rows[n]) >= width, is_labelled, not is_blank(above[n]), n

        at = max((n for n, shift in shifts.items() if shift is not None), key=rank, default=-1)
        headings, shift = rows.get(at, []), shifts.get(at) or 0
        stated = next((rows[n] for n in unit_rows if n > at), rows[at - 1] if at - 1 in unit_rows else [])
        stated = shifted(stated, shift if len(stated) == len(headings) else 0)
        headings = shifted(headings, shift)
        columns = []
        for index in range(max(width, len(headings))):
            heading, unit = (row[index] if index < len(row) else "" for row in (headings, stated))
            unit = "" if is_number(unit) or _UNITS_LABEL.fullmatch(unit) else unit.strip("()[] -")
            column = naming.column(heading or str(index + 1), unit or None)
            if heading and statements.is_key(heading):
                column = replace(column, role="spare")
            columns.append(replace(column, role="time", unit="s") if kinds[index : index + 1] == STAMP else column)
        count = next((n for n in damaged if n > at and _names_columns(headings)), first)
        said = [line for n, line in enumerate(above) if n != at and n not in unit_rows]
        below = [*rows.values(), cells(lines[first], delimiter)] if rows else []
        return cls(columns, statements.read([*said, *beside, *_under_their_keys(below)]), count)


@cache
def untitled(kinds: str) -> Titles:
    columns = [
        Column(str(n), "time", "s") if kind == STAMP else naming.column(str(n)) for n, kind in enumerate(kinds, 1)
    ]
    return Titles(columns, statements.Statements(), 0)


def _cells(line: str, delimiter: str, width: int) -> list[str]:
    """Headings of several words may be set apart by several spaces."""
    line = line.lstrip(COMMENT_MARKS)
    if delimiter == " " and len(spaced := re.split(r"\s{2,}", line.strip())) == width > 1:
        return spaced
    return cells(line, delimiter)


def _under_their_keys(rows: Sequence[Sequence[str]]) -> list[str]:
    """Returns the settings that are written as a heading with a value below it."""
    return [
        f"{key}: {value}"
        for keys, values in pairwise(rows)
        for key, value in zip(keys, values, strict=False)
        if not re.search(r"\d", key) and statements.is_key(key) and not statements.is_key(value)
        # A row's first cell has its value to the right, and a column headed `dt` has a value in each row.
        if (key.endswith(":") if len(keys) == 1 else key is not keys[0] and key.lower() != "dt")
    ]


def _is_statement(row: Sequence[str], width: int) -> bool:
    if _UNITS_LABEL.fullmatch(row[0]) and len(row) > 2 and len(row) - width in (0, 1):  # a row of units, with its label
        return False
    if len(row) == 1 and row[0].endswith(":") and not naming.column(row[0].rstrip(":")).unit:
        return True
    return statements.is_statement("\t".join(row)) or (len(row) > 1 and bool(_SETTING.fullmatch(row[0])))


def _is_unit_row(row: Sequence[str], follows_a_row: bool) -> bool:
    """Below the headings, one known unit shows that the other cells are units too."""
    if naming.are_units(row):
        return True
    bare = [cell.strip("()[] -") for cell in row]
    others = [cell for cell in bare if not naming.is_unit(cell)]
    has_unit = any(units.g_per(cell) or units.is_of_a_sensor(cell) or cell in ("s", "ms", "sec") for cell in bare)
    is_bracketed = all(re.fullmatch(r"[(\[].*[)\]]|", cell) for cell in row)
    return follows_a_row and (has_unit or is_bracketed) and not _names_columns(others) and not any(map(is_number, bare))


def _names_columns(row: Sequence[str]) -> bool:
    return any(naming.column(cell).role in ("time", "signal", "spectrum") for cell in row)


def _is_damaged_row(line: str, delimiter: str, kinds: str) -> bool:
    found = kinds_of(line, delimiter)
    has_values = any(kind == usual and kind in (NUMBER, STAMP) for kind, usual in zip(found, kinds, strict=False))
    return has_values and len(found) == len(kinds) and not _names_columns(cells(line, delimiter))
