"""Excel's workbooks, through calamine. A sheet is read as the CSV file that it would be saved as."""

import csv
import re
import zipfile
from functools import partial

from python_calamine import CalamineWorkbook, SheetTypeEnum

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers import formats, packed
from edgebear.readers.file import InputFile
from edgebear.readers.table import Table
from edgebear.readers.text import delimited

MOST_CELLS = 1 << 24  # calamine holds a sheet's empty cells too
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read(file: InputFile, options: SignalOptions) -> list[Table]:
    with zipfile.ZipFile(file.path) as archive:
        unpacked_bytes = sum(each.file_size for each in archive.infolist())
        formats.require_within_limit(file, formats.EXCEL, unpacked_bytes, is_unpacked=True)
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                _refuse_too_many_cells(file, sheet.read(4096))
    with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        parts = {name: partial(_sheet, file, book, name, options) for name in names}
        return packed.only_recording(file, parts, "Save the sheet that is meant as a file of its own")


def _refuse_too_many_cells(file: InputFile, start: bytes) -> None:
    if last := _LAST_CELL.search(start):
        columns = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(last[1])))
        if columns * int(last[2]) > MOST_CELLS:
            cell = (last[1] + last[2]).decode()
            raise EdgebearError(f"{file} has a sheet up to {cell}, over the limit of {MOST_CELLS:,} cells. Split it.")


def _sheet(file: InputFile, book: CalamineWorkbook, name: str, options: SignalOptions) -> list[Table]:
    text = InputFile.temporary(f"{file} (sheet {name!r})")
    text.encoding = "utf_8"
    with text.path.open("w", encoding="utf_8", newline="") as stream:
        rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        for row in rows[: delimited.LEAST_HEAD_ROWS]:  # a heading may be broken over lines
            row[:] = [" ".join(cell.split()) if isinstance(cell, str) else cell for cell in row]
        csv.writer(stream, delimiter="\t", lineterminator="\n").writerows(rows)
    return delimited.read(text, options)
