"""Reads a recording inside a gzip or ZIP file, which is unpacked to a temporary file."""

import gzip
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers import formats, naming
from edgebear.readers.file import InputFile
from edgebear.readers.folders import NOT_RECORDINGS
from edgebear.readers.table import FEWEST_SAMPLES, Table

COPIED_BYTES, JUDGED_BYTES = 1 << 20, 1 << 14
GZIP_WINDOW = 16 + zlib.MAX_WBITS
MOST_PARTS = 24


def read(file: InputFile, options: SignalOptions) -> list[Table]:
    if not file.head.startswith(b"PK"):
        formats.require_within_limit(file, formats.GZIP, _stated_bytes(file), is_unpacked=True)
        return _unpacked(file, file.name, formats.GZIP, partial(gzip.open, file.path, "rb"), options)
    with zipfile.ZipFile(file.path) as archive:
        members = [
            each
            for each in archive.infolist()
            if each.file_size and not NOT_RECORDINGS.fullmatch(PurePosixPath(each.filename).name)
        ]
        if any(each.flag_bits & 1 for each in members):
            raise EdgebearError(f"{file} has a password. Unpack it first.")
        formats.require_within_limit(file, formats.ZIP, sum(each.file_size for each in members), is_unpacked=True)
        parts = {
            each.filename: partial(
                _unpacked, file, f"{file}/{each.filename}", formats.ZIP, partial(archive.open, each), options
            )
            for each in members
        }
        return only_recording(file, parts, "Unpack it, and give one of them or their folder")


def is_workbook(file: InputFile) -> bool:
    try:
        with zipfile.ZipFile(file.path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except zipfile.BadZipFile:
        return False


def only_recording(file: InputFile, parts: Mapping[str, Callable[[], list[Table]]], remedy: str) -> list[Table]:
    """Of an archive's files or a workbook's sheets, reads the one that holds the vibration."""
    if len(parts) > MOST_PARTS:
        raise EdgebearError(f"{file} has over {MOST_PARTS} parts. {remedy}.")
    found, errors = {}, []
    for name, read_part in parts.items():
        try:
            found[name] = read_part()
        except EdgebearError as error:
            errors.append(error)
    recordings = [name for name, tables in found.items() if any(map(_has_vibration, tables))]
    # A part that is a table with a flaw may be the recording that was meant.
    flawed = [error for error in errors if type(error) is EdgebearError]
    named = [name for name in recordings if naming.names_acceleration(name)]
    if len(named) == 1 or (len(recordings) == 1 and not flawed):
        return found[(named or recordings)[0]]
    if len(recordings) > 1:
        raise EdgebearError(f"{file} holds several recordings: {', '.join(map(naming.plain, recordings))}. {remedy}.")
    if flawed or (errors and not found):
        raise (flawed or errors)[0]
    return next(iter(found.values()), [])


def _has_vibration(table: Table) -> bool:
    return table.rows >= FEWEST_SAMPLES and any(column.role in ("signal", "unknown") for column in table.columns)


def _stated_bytes(file: InputFile) -> int:
    """A gzip file ends with its unpacked size. A cut-off one ends with a number that its start belies."""
    with file.path.open("rb") as stream:
        stream.seek(-4, os.SEEK_END)
        stated = int.from_bytes(stream.read(), "little")
    start = file.head[:JUDGED_BYTES]
    likely = len(zlib.decompressobj(GZIP_WINDOW).decompress(start)) / len(start) * file.size_bytes
    return stated if stated < 2 * likely else 0


def _unpacked(
    archive: InputFile,
    name: str,
    kind: formats.Format,
    open_content: Callable[[], IO[bytes] | gzip.GzipFile],
    options: SignalOptions,
) -> list[Table]:
    content = InputFile.temporary(name)
    with open_content() as source, content.path.open("wb", buffering=0) as target:
        while piece := source.read(COPIED_BYTES):
            formats.require_within_limit(archive, kind, target.tell() + len(piece), is_unpacked=True)
            try:
                while piece:
                    piece = piece[target.write(piece) :]
            except OSError as error:
                raise EdgebearError(
                    f"{archive} cannot be unpacked in {content.path.parent} ({error.strerror}). Set TMPDIR."
                ) from error
    if content.head and formats.identify(content, options) in (formats.ZIP, formats.GZIP):
        raise EdgebearError(f"{archive} holds another archive. Unpack it first.")
    return formats.read_tables(content, options)
