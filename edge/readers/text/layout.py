"""Finds the table in the first lines of a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse, islice

from edgebear.readers.text.cells import DELIMITERS, EMPTY, NUMBER, TEXT, cells, is_blank, is_number, kinds_of
from edgebear.readers.text.titles import Titles

SAMPLED_LINES = 6


@dataclass(frozen=True)
class TextLayout:
    delimiter: str
    decimal: str
    kinds: str
    """A letter for each column, with those that are mostly empty."""
    usual_kinds: str
    titles: Titles
    first_row: list[str]

    @classmethod
    def find(cls, lines: Sequence[str]) -> "TextLayout | None":
        """None if the lines do not end in rows of numbers."""
        rows = list(islice(filterfalse(is_blank, reversed(lines)), 2 * SAMPLED_LINES))[::-1]
        sample = rows[:SAMPLED_LINES] if len(lines) > 8 * SAMPLED_LINES else rows  # the last few may be a footer
        if not (found := _delimiter_and_kinds(sample, lines)):
            return None
        delimiter, usual = found
        first = next(index for index, line in enumerate(lines) if _is_row(line, delimiter, usual))
        titles = Titles.read(lines[:first], delimiter, usual)
        width = len(usual) if delimiter == " " or '"' in lines[first] else lines[first].count(delimiter) + 1
        # An acceleration with no values just here is still one.
        kinds = "".join(
            NUMBER if kind == EMPTY and column.role == "signal" else kind
            for kind, column in zip(usual.ljust(len(titles.columns), EMPTY), titles.columns, strict=True)
        )
        decimal = _decimal([*sample, lines[first]], delimiter)
        return cls(delimiter, decimal, kinds.ljust(width, EMPTY), usual, titles, cells(lines[first], delimiter))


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
    """The delimiter that leaves the least text. A lone column has a tab."""
    text = "".join(sample)
    present = {each: _usual_kinds(sample, each) for each in DELIMITERS if each in text}
    # One column with decimal commas, or two of whole numbers? Only decimals have leading zeros.
    is_two_integers = present == {",": 2 * NUMBER} and not re.search(r'[."]', text)
    if is_two_integers and re.search(r",0\d|^-0,", "\n".join(lines), re.MULTILINE):
        return "\t", NUMBER
    candidates = present | {"\t": _usual_kinds(sample, "\t")} if sample else {}
    numeric = [pair for pair in candidates.items() if NUMBER in pair[1]]
    return min(numeric, key=lambda pair: pair[1].count(TEXT), default=None)


def _is_row(line: str, delimiter: str, kinds: str) -> bool:
    found = kinds_of(line, delimiter).ljust(len(kinds), EMPTY)
    return (
        NUMBER in found
        and not is_blank(line)
        and all(kind in (usual, EMPTY) or usual in (TEXT, EMPTY) for kind, usual in zip(found, kinds, strict=False))
        and (found.startswith(kinds) or line.count(delimiter) == len(kinds) - 1)
    )
