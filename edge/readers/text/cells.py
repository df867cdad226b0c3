"""The cells of one line of delimited text, and what kind each is."""

import csv
import re

DELIMITERS = "\t;,| "  # in the order of preference
NUMBER, STAMP, TEXT, EMPTY = "nst_"
_COMMENT = re.compile(r"#(?!N/A|NUM!|DIV/0!|VALUE!)|%|//")  # a spreadsheet's errors are no comments
_NUMBER = re.compile(r"[-+\u2212]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE | re.ASCII)
_STAMP = re.compile(r"(?:[\w./-]+[ T]+){0,3}\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[a-z]+| ?[+-][\d:]+){0,2}", re.IGNORECASE)
_WORD = re.compile(r'"[^"]*"|\S+(?: +[(\[].*?[)\]])?')


def is_blank(line: str) -> bool:
    """Or a comment."""
    content = line.strip(f'{DELIMITERS}"')
    return not content or bool(_COMMENT.match(content))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def cells(line: str, delimiter: str) -> list[str]:
    """Without the empty ones at the end."""
    row = _WORD.findall(line) if delimiter == " " else next(csv.reader([line], delimiter=delimiter), [])
    row = [cell.strip(' \t\xa0"') for cell in row]
    while row and not row[-1]:
        row.pop()
    return row


def kinds_of(line: str, delimiter: str) -> str:
    """A letter for each cell."""
    return "".join(
        NUMBER if _NUMBER.fullmatch(cell) else STAMP if _STAMP.fullmatch(cell) else TEXT if cell else EMPTY
        for cell in cells(line, delimiter)
    )
