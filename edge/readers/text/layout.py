"""Finds the table in the first lines of a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse, islice, pairwise

from edgebear.readers.text import labview
from edgebear.readers.text.cells import (
    DELIMITERS,
    EMPTY,
    NUMBER,
    STAMP,
    TEXT,
    cells,
    is_blank,
    is_number,
    is_setting,
    kinds_of,
    width_of,
)
from edgebear.readers.text.titles import Titles

SAMPLED_LINES = 6
MOST_LEADING_GAPS = 8
ROWS_WITH_SETTINGS = 40
_OF_NUMBERS = b"0123456789+-.eE" + DELIMITERS.encode()
_LETTER = re.compile(r"[A-DF-Za-df-z]")  # but for that of an exponent


@dataclass(frozen=True)
class TextLayout:
    delimiter: str
    decimal: str
    kinds: str
    """There is a letter for each column, with those that are mostly empty."""
    usual_kinds: str
    titles: Titles
    first_lines: Sequence[str]
    """These begin with the first row."""
    skipped_rows: int = 0
    """This many rows at the start lack a value, and are passed over."""
    has_segments: bool = False
    """The titles may come again, between the rows."""

    @classmethod
    def find(cls, lines: Sequence[str]) -> "TextLayout | None":
        """Returns None if the lines do not end in rows of numbers."""
        is_labview = bool(lines) and lines[0].startswith(labview.FIRST_LINE)
        filled = filterfalse(labview.is_title if is_labview else is_blank, reversed(lines))
        rows = list(islice(filled, 2 * SAMPLED_LINES))[::-1]
        sample = rows[:SAMPLED_LINES] if len(lines) > 8 * SAMPLED_LINES else rows  # the last few may be a footer
        if not (found := _delimiter_and_kinds(sample, lines)):
            return None
        delimiter, usual = found
        if usual == NUMBER and delimiter == "\t":
            delimiter = _delimiter_beside(lines) or delimiter
        if is_labview:
            first, titles, beside = *labview.titles(lines, delimiter), {}
        else:
            first = next(
                n for n, line in enumerate(lines) if _is_row(line, delimiter, usual) and not is_setting(lines, n)
            )
            beside = _beside(lines[first : first + ROWS_WITH_SETTINGS], delimiter, usual)
            titles = Titles.read(lines, first, list(beside.values()), delimiter, usual)
        width = max(_width(line, delimiter, usual) for line in (lines[first], *beside))
        # An acceleration with no values just here, or with numbers in a form that cannot be read, is still one.
        last_row = cells(sample[-1], delimiter) + [""] * len(titles.columns) if TEXT in usual else []
        kinds = "".join(
            NUMBER
            if column.role == "signal" and (kind == EMPTY or (kind == TEXT and _is_numeral(last_row[n])))
            else kind
            for n, (kind, column) in enumerate(
                zip(usual.ljust(len(titles.columns), EMPTY), titles.columns, strict=False)
            )
        )
        starting = lines[first : first + MOST_LEADING_GAPS] if titles.count == first else []
        skipped = next((n for n, line in enumerate(starting) if _is_full(line, delimiter, usual)), 0)
        decimal = _decimal([*sample, lines[first]], delimiter)
        return cls(delimiter, decimal, kinds.ljust(width, EMPTY), usual, titles, lines[first:], skipped, is_labview)


def _delimiter_beside(lines: Sequence[str]) -> str | None:
    """A lone column shows its delimiter only in the rows that have settings beside them."""
    for above, line in pairwise(["", *lines]):
        for delimiter in ";|," if line[:1] in "0123456789+-" and ("," in line or ";" in line or "|" in line) else ():
            value, _, rest = line.partition(delimiter)
            is_apart = rest.startswith(delimiter) or above.count(delimiter) == line.count(delimiter)
            if is_number(value) and is_apart and _LETTER.search(rest):
                return delimiter
    return None


def _is_numeral(cell: str) -> bool:
    return any(map(str.isdigit, cell)) and not _LETTER.search(cell)


def _width(line: str, delimiter: str, kinds: str) -> int:
    return len(kinds) if delimiter == " " else width_of(line, delimiter)


def _beside(lines: Sequence[str], delimiter: str, kinds: str) -> dict[str, str]:
    """Returns, for each row that has any, the text that stands in columns without samples."""
    found = {}
    for line in (
        filter(_LETTER.search, lines)
        if delimiter != " " and "".join(lines).encode().translate(None, _OF_NUMBERS)
        else ()
    ):
        row = cells(line, delimiter)
        spare = [cell for cell, kind in zip(row, kinds.ljust(len(row), EMPTY), strict=False) if kind in (TEXT, EMPTY)]
        if any(cell and not is_number(cell) for cell in spare) and not is_blank(line):
            found[line] = "\t".join(spare)
    return found


def _is_full(line: str, delimiter: str, kinds: str) -> bool:
    found = kinds_of(line.lower().replace("nan", ""), delimiter).ljust(len(kinds), EMPTY)
    return all(kind != EMPTY for kind, usual in zip(found, kinds, strict=False) if usual in (NUMBER, STAMP))


def _decimal(sample: Sequence[str], delimiter: str) -> str:
    if delimiter == "," and '"' not in "".join(sample):
        return "."
    numbers = "".join(cell for line in sample for cell in cells(line, delimiter) if is_number(cell))
    return "," if "," in numbers or (delimiter == ";" and "." not in numbers) else "."


def _usual_kinds(sample: Sequence[str], delimiter: str) -> str:
    if (last := kinds_of(sample[-1], delimiter)) == kinds_of(sample[0], delimiter) and EMPTY not in last:
        return last
    return Counter(kinds_of(line, delimiter) for line in reversed(sample)).most_common(1)[0][0]


def _delimiter_and_kinds(sample: Sequence[str], lines: Sequence[str]) -> tuple[str, str] | None:
    """Returns the delimiter that leaves the least text. A lone column has a tab."""
    text = "".join(sample)
    present = {each: _usual_kinds(sample, each) for each in DELIMITERS if each in text}
    # One column with decimal commas, or two of whole numbers? Only decimals have leading zeros.
    is_two_integers = present == {",": 2 * NUMBER} and not re.search(r'[."]', text)
    if is_two_integers and re.search(r",0\d|^-0,", "\n".join(lines), re.MULTILINE):
        return "\t", NUMBER
    if sample and not any(NUMBER in kinds and TEXT not in kinds for kinds in present.values()):
        present |= {"\t": _usual_kinds(sample, "\t")}
    if any(NUMBER in present[each] for each in "\t;|" if each in text):  # then spaces and commas may be within cells
        present = {each: kinds for each, kinds in present.items() if each not in ", " or TEXT not in kinds}
    numeric = [pair for pair in present.items() if NUMBER in pair[1]]
    return min(numeric, key=lambda pair: pair[1].count(TEXT), default=None)


def _is_row(line: str, delimiter: str, kinds: str) -> bool:
    found = kinds_of(line, delimiter).ljust(len(kinds), EMPTY)
    pairs = list(zip(found, kinds, strict=False))
    return (
        any(kind == usual and kind in (NUMBER, STAMP) for kind, usual in pairs)
        and not is_blank(line)
        and all(kind in (usual, EMPTY) or usual in (TEXT, EMPTY) for kind, usual in pairs)
        and (found.startswith(kinds) or line.count(delimiter) >= len(kinds) - 1)
        # Text before the samples is a setting only if there is room for its value too.
        and (found[0] != TEXT or kinds[0] == TEXT or (kinds[:2] == 2 * EMPTY and _is_full(line, delimiter, kinds)))
    )
