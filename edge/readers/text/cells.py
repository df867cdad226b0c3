"""Defines the cells of one line of delimited text, and what kind each is."""

import csv
import re
from collections.abc import Sequence
from functools import lru_cache

DELIMITERS = "\t;,| "  # in the order of preference
NUMBER, STAMP, TEXT, EMPTY = "nst_"
_COMMENT = re.compile(r"#(?!N/A|NUM!|DIV/0!|VALUE!)|%|//")  # a spreadsheet's errors are no comments
_NUMBER = re.compile(r"[-+\u2212]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE | re.ASCII)
_STAMP = re.compile(r"(?:[\w./-]+[ T]+){0,3}\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?: ?[a-z]+| ?[+-][\d:]+){0,2}", re.IGNORECASE)
_ONE_DIGIT = bytes.maketrans(b"123456789", b"000000000")
_WORD = re.compile(r'"[^"]*"|\S+(?: +[(\[].*?[)\]])?')


def is_blank(line: str) -> bool:
    """A comment counts as blank too."""
    content = line.strip(f'{DELIMITERS}"')
    return not content or bool(_COMMENT.match(content))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def cells(line: str, delimiter: str) -> list[str]:
    """Returns the cells, without the empty ones at the end."""
    if delimiter == " ":
        row = _WORD.findall(line)
    else:
        row = next(csv.reader([line], delimiter=delimiter)) if '"' in line else line.split(delimiter)
    row = [cell.strip(' \t\xa0"') for cell in row]
    while row and not row[-1]:
        row.pop()
    return row


def is_setting(lines: Sequence[str], index: int) -> bool:
    """A title's value may have a line of its own, between two keys that end in colons."""
    return 0 < index < len(lines) - 1 and all(lines[each].rstrip().endswith(":") for each in (index - 1, index + 1))


def width_of(line: str, delimiter: str) -> int:
    """Counts the cells, with the empty ones at the end."""
    return len(next(csv.reader([line], delimiter=delimiter))) if '"' in line else line.count(delimiter) + 1


def kinds_of(line: str, delimiter: str) -> str:
    """Returns a letter for each cell."""
    return _kinds_of_shape(line.encode(errors="replace").translate(_ONE_DIGIT), delimiter)


@lru_cache(1024)
def _kinds_of_shape(shape: bytes, delimiter: str) -> str:
    """Rows differ mostly in their digits, so a folder of files has few shapes."""
    line = shape.decode()
    return "".join(
        NUMBER if _NUMBER.fullmatch(cell) else STAMP if _STAMP.fullmatch(cell) else TEXT if cell else EMPTY
        for cell in cells(line, delimiter)
    )
