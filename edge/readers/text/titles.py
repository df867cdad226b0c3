"""What the lines above a table say: its headings, a row of units, and statements such as `Sample rate: 25600`."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from edgebear.config import units
from edgebear.readers import naming
from edgebear.readers.table import Column
from edgebear.readers.text.cells import NUMBER, STAMP, cells, is_blank, is_number, kinds_of

_BETWEEN = r'[ "]*[:=,;\t| ][ ",;\t]*'
_RATE = re.compile(rf"[\W_]*([^\d:=,;\t|]+?){_BETWEEN}(\d[\d.,]*(?:e\+?\d+)?) ?(?:k?hz)?\W*", re.IGNORECASE)
_UNIT = re.compile(rf'\bunits?\w*{_BETWEEN}([^,;\t"]+)|\b([cm]?m/s\S*?)[\s)\],;".]*(?:\s|$)', re.IGNORECASE)
LONGEST_STATEMENT = 200


@dataclass(frozen=True)
class Titles:
    columns: list[Column]
    """At least one for each cell of a row."""
    rate_hz: float | None
    count: int
    """Of the lines that are titles. Any after those are rows, though damaged."""

    @classmethod
    def read(cls, lines: Sequence[str], delimiter: str, kinds: str) -> "Titles":
        rates = {n: match for n, line in enumerate(lines) if (match := _rate_statement(line))}
        rows = {n: cells(line.lstrip("#%/ "), delimiter) for n, line in enumerate(lines) if n not in rates}
        rows = {n: row for n, row in rows.items() if row and not _UNIT.match(lines[n].lstrip("#%/ "))}
        unit_rows = [n for n, row in rows.items() if naming.are_units(row)]
        damaged = [n for n in rows if not is_blank(lines[n]) and _is_damaged_row(lines[n], delimiter, kinds)]
        widest = len(kinds) if delimiter == " " else math.inf  # spaces also part the words of a heading
        fitting = [n for n, row in rows.items() if n not in (*unit_rows, *damaged) and len(kinds) <= len(row) <= widest]
        at = max(fitting, key=lambda n: (_names_columns(rows[n]), not is_blank(lines[n]), n), default=-1)
        headings = rows.get(at, [])
        stated = next((rows[n] for n in unit_rows if n > at), [])
        columns = []
        for index in range(max(len(kinds), len(headings))):
            heading, unit = (row[index] if index < len(row) else "" for row in (headings, stated))
            column = naming.column(heading or str(index + 1), unit.strip("()[] -") or None)
            columns.append(replace(column, role="time", unit="s") if kinds[index : index + 1] == STAMP else column)
        count = next((n for n in damaged if n > at and _names_columns(headings)), len(lines))
        columns = _with_stated_unit(columns, [line for n, line in enumerate(lines) if n != at])
        return cls(columns, next(filter(None, map(_rate_hz, rates.values())), None), count)


def _names_columns(row: Sequence[str]) -> bool:
    return any(naming.column(cell).role in ("time", "signal") for cell in row)


def _is_damaged_row(line: str, delimiter: str, kinds: str) -> bool:
    found = kinds_of(line, delimiter)
    has_values = any(kind == usual and kind in (NUMBER, STAMP) for kind, usual in zip(found, kinds, strict=False))
    return has_values and len(found) == len(kinds) and not _names_columns(cells(line, delimiter))


def _with_stated_unit(columns: list[Column], lines: Sequence[str]) -> list[Column]:
    named = {(match[1] or match[2]).strip() for line in lines for match in _UNIT.finditer(line[:LONGEST_STATEMENT])}
    named = set(filter(units.is_unit, named))
    if len(named) != 1 or any(each.unit for each in columns if each.role != "time"):
        return columns
    return [replace(each, unit=min(named)) if each.role in ("signal", "unknown") else each for each in columns]


def _rate_statement(line: str) -> re.Match[str] | None:
    match = _RATE.fullmatch(line) if len(line) < LONGEST_STATEMENT else None
    return match if match and naming.is_rate(match[1]) else None


def _rate_hz(statement: re.Match[str]) -> float | None:
    in_khz, number = "khz" in statement[0].lower(), statement[2].rstrip(",")
    if not is_number(number) or (not in_khz and re.fullmatch(r"\d{1,3}[.,]\d{3}", number)):  # thousands, or decimals?
        return None
    return float(number.replace(",", ".")) * (1000 if in_khz else 1)
