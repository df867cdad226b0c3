"""Reads `labels.csv`: a row for each recording, with its name and one or more labels."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from edgebear import readers
from edgebear.errors import EdgebearError
from edgebear.readers.file import InputFile
from edgebear.readers.naming import plain
from edgebear.system.files import write_atomically

NAME = "labels.csv"
DELIMITERS = ",;\t|"
FILE_HEADING = re.compile(r"(?:file|recording|path)[ _]?(?:name|path)?", re.IGNORECASE)
REMARKS = re.compile(r"(?:note|comment|remark)s?|description|date|time|id|index|#|", re.IGNORECASE)
MOST_BYTES = 16_000_000


@dataclass(frozen=True)
class Labels:
    by_recording: dict[Path, dict[str, str]]
    """This holds each column's label. Spellings that differ only in case or spacing are made one."""
    headings: list[str]
    file_column: int
    delimiter: str


def find(folder: Path) -> Path | None:
    return next((path for path in folder.iterdir() if path.name.lower() == NAME), None) if folder.is_dir() else None


def read(path: Path) -> Labels:
    if path.stat().st_size > MOST_BYTES:
        raise EdgebearError(f"{path} is over the limit of {MOST_BYTES / 1e6:g} MB. List fewer recordings.")
    with InputFile(path).open_text() as stream:
        text = stream.read()
    files = _Files(path.parent)
    delimiter, rows, first, file_column = _table(path, text, files)
    width = len(rows[first][1])
    above = [row for _, row in reversed(rows[:first]) if len(row) >= width]
    headings = max(above, key=lambda row: any(map(FILE_HEADING.fullmatch, row)), default=None)
    numbers = [index - (index > file_column) + 1 for index in range(width)]
    headings = [each.lstrip("# ").casefold() for each in headings or (f"label_{n}".removesuffix("_1") for n in numbers)]
    columns = {n: name for n, name in enumerate(headings) if n != file_column and not REMARKS.fullmatch(name)}
    if len(set(columns.values())) < len(columns):
        raise EdgebearError(f"Two columns of {path} have the same heading. Give each its own.")

    by_recording: dict[Path, dict[str, str]] = {}
    spellings: dict[tuple[str, str], str] = {}
    for line, row in rows[first:]:
        cells, place = dict(enumerate(row)), f"Line {line} of {path}"
        if row[0].startswith("#") and not files.get(row[0]):
            continue
        if len(found := files.get(cells.get(file_column, ""))) != 1:
            problem = "the name of several recordings" if found else f"no recording under {path.parent}"
            raise EdgebearError(f"{place} names {cells.get(file_column, '')!r}, which is {problem}. Mend or remove it.")
        if len(row) > len(headings):
            raise EdgebearError(f"{place} has more cells than there are headings. Quote a label that has a {delimiter}")
        labels = {}
        for index, name in columns.items():
            label = cells.get(index, "")
            labels[name] = spellings.setdefault((name, label.casefold()), label)
        if by_recording.setdefault(found[0], labels) != labels:
            raise EdgebearError(f"{place} gives {found[0].name} other labels than an earlier line. Remove one.")
    return Labels(by_recording, headings, file_column, delimiter)


def columns_in(folder: Path) -> list[str]:
    path = find(folder)
    return list(next(iter(read(path).by_recording.values()))) if path else []


def append(folder: Path, recording: Path, columns: Mapping[str, str]) -> None:
    """What is there already is kept byte for byte."""
    path, rows = find(folder), io.StringIO()
    known = read(path) if path else Labels({}, ["file", *columns], 0, ",")
    row = [columns.get(heading, "") for heading in known.headings]
    row[known.file_column] = recording.relative_to(folder).as_posix()
    csv.writer(rows, delimiter=known.delimiter, lineterminator="\n").writerows([row] if path else [known.headings, row])
    before = path.read_bytes() if path else b""
    encoding = (path and InputFile(path).encoding) or "utf_8"
    ending = "\n" * (bool(before) and not before.decode(encoding, "replace").endswith("\n"))
    # Only a file's start has a byte-order mark.
    encoding = {"utf_8_sig": "utf_8", "utf_16": "utf_16_be" if before[:1] == b"\xfe" else "utf_16_le"}.get(
        encoding, encoding
    )
    try:
        write_atomically(path or folder / NAME, before + (ending + rows.getvalue()).encode(encoding))
    except UnicodeError as error:
        raise EdgebearError(f"{path} cannot hold {rows.getvalue().strip()!r}. Save it as CSV UTF-8.") from error


class _Files:
    """This finds a folder's recordings, by any name that a list may give them: in any case, and with or without their
    suffix.
    """

    def __init__(self, folder: Path) -> None:
        self._by_path: dict[str, list[Path]] = defaultdict(list)
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in readers.recordings_under(folder):
            relative = path.relative_to(folder)
            for each in (relative, relative.with_suffix("")):
                self._by_path[plain(each.as_posix()).casefold()].append(path)
                self._by_name[plain(each.name).casefold()].append(path)

    def get(self, cell: str) -> list[Path]:
        path = PureWindowsPath(cell.casefold())  # which takes either slash
        parts = path.parts if path.is_absolute() or path.root else path.parts[:1]
        ends = ("/".join(path.parts[start:]) for start in range(len(parts)))  # as it was on another machine
        found = next(filter(None, map(self._by_path.get, ends)), None)
        return found or (self._by_name.get(path.name, []) if len(path.parts) == 1 else [])


def _table(path: Path, text: str, files: _Files) -> tuple[str, list[tuple[int, list[str]]], int, int]:
    """Returns the delimiter, each row with its line, the first that names a recording, and the column that does."""
    tables = []
    for delimiter in DELIMITERS:
        rows = list(_rows(path, text, delimiter))
        for index, (line, row) in enumerate(rows):
            if len(row) < 2 or any(map(FILE_HEADING.fullmatch, row)) or (row[0][:1] == "#" and not files.get(row[0])):
                continue
            ranks = [(Path(cell).suffix.lower() in readers.FORMATS, bool(files.get(cell))) for cell in row]
            if any(max(ranks)):
                tables.append(((not max(ranks)[1], line), (delimiter, rows, index, ranks.index(max(ranks)))))
                break
    if not tables:
        raise EdgebearError(f"{path} lists no recording with a label. Write rows like `pump1.wav,healthy`.")
    return min(tables, key=lambda table: table[0])[1]


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [plain(cell) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise EdgebearError(f"Line {reader.line_num} of {path} cannot be read ({error}). Mend it.") from error
