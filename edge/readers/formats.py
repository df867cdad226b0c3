"""Defines the table of formats. A file is known by its content, and by its suffix only where that tells nothing."""

import re
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError, first_line
from edgebear.readers.file import DamagedFileError, InputFile
from edgebear.readers.table import Table


class Format(NamedTuple):
    module: str
    title: str
    most_gb: float
    """This is the limit of its size, both as it is stored and unpacked."""
    signature: bytes | None = None
    """This is a pattern for its first bytes."""


TEXT = Format("text.delimited", "text", 8)
RAW = Format("raw", "raw binary", 16)
UFF = Format("uff", "UFF 58", 0.25, rb"\s* {4}-1 *\r?\n +(?:15|18|58|82|151|164|1858|24\d\d)b?\b.*\n(?! *-?\d+\s*\n)")
FLAC = Format("wav", "FLAC", 16, rb"fLaC")
EXCEL = Format("excel", "Excel", 0.25)
ZIP = Format("packed", "ZIP", 1, rb"PK(?:\x03\x04|\x05\x06)")
GZIP = Format("packed", "gzip", 1, rb"\x1f\x8b\x08")
FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".lvm"), TEXT),
    **dict.fromkeys((".uff", ".unv", ".uff58"), UFF),
    ".wav": Format("wav", "WAV", 16, rb"(?s:(?:RIF[FX]|RF64)....WAVE)"),
    ".flac": FLAC,
    ".npy": Format("npy", "NPY", 16, rb"\x93NUMPY"),
    ".mat": Format("mat", "MAT", 1, rb"MATLAB \d\.\d MAT"),
    ".tdms": Format("tdms", "TDMS", 16, rb"TDSm"),
    ".parquet": Format("parquet", "Parquet", 1, rb"PAR1\x15"),
    ".xlsx": EXCEL,
    ".zip": ZIP,
    ".gz": GZIP,
}
_SIGNED = [kind for kind in dict.fromkeys(FORMATS.values()) if kind.signature]
_SIGNATURES = re.compile(b"|".join(b"(%s)" % kind.signature for kind in _SIGNED))
UNREAD_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Office file. Save it as .xlsx or CSV, with no password",
    rb"\x89HDF": "an HDF5 file that MATLAB did not write. Export it as Parquet, NPY or CSV",
    rb"ID3|OggS|(?s:....ftyp)": "compressed audio or video, which loses the signal's detail. Record as WAV or FLAC",
    rb"7z\xbc\xaf|Rar!|BZh|\xfd7zXZ|\x28\xb5\x2f\xfd|(?s:.{257}ustar)": "an archive of another kind. Unpack it first",
    rb"%PDF|\x89PNG|\xff\xd8\xff": "a document or a picture. Give the samples themselves",
}


def identify(file: InputFile, options: SignalOptions) -> Format:
    if signed := _SIGNATURES.match(file.head):
        kind = _SIGNED[(signed.lastindex or 0) - 1]
        return EXCEL if kind is ZIP and _module("packed").is_workbook(file) else kind
    by_suffix = FORMATS.get("." + file.name.rpartition(".")[2].lower())
    # UTF-16 with no byte-order mark is also what small counts look like.
    may_be_raw = options.sample_format and file.encoding in ("utf_16_le", "utf_16_be")
    if file.encoding and not may_be_raw and not file.head.startswith(b"%PDF"):
        return UFF if by_suffix is UFF else TEXT
    if options.sample_format:
        return RAW
    for signature, description in UNREAD_FORMATS.items():
        if re.match(signature, file.head):
            raise DamagedFileError(f"{file} is {description}.")
    if by_suffix:
        require_within_limit(file, by_suffix, file.size_bytes)
    if by_suffix and by_suffix is not TEXT:
        return by_suffix
    raise DamagedFileError(
        f"{file} is a binary file of no known format. If it holds raw samples, give --format, --interleaved and --rate."
    )


def read_tables(file: InputFile, options: SignalOptions) -> list[Table]:
    if not file.head:
        raise DamagedFileError(f"{file} is empty. Copy or record it again.")
    kind = TEXT
    try:
        kind = identify(file, options)
        require_within_limit(file, kind, file.size_bytes)
        tables: list[Table] = _module(kind.module).read(file, options)
    except (EdgebearError, PermissionError, ImportError):
        raise
    except Exception as error:  # each library raises half a dozen types, by where the damage lies
        cause = first_line(error).rstrip(".")
        raise DamagedFileError(
            f"{file} is cut off, or is not a valid {kind.title} file ({cause}). Copy it again."
        ) from error
    return tables


@cache
def _module(name: str) -> ModuleType:
    return import_module(f"{__package__}.{name}")


def require_within_limit(file: InputFile, kind: Format, size_bytes: int, is_unpacked: bool = False) -> None:
    if size_bytes > kind.most_gb * 1e9:
        size = "unpacks to" if is_unpacked else "is"
        remedy = "Unpack it first" if kind in (ZIP, GZIP) else "Split it"
        raise EdgebearError(f"{file} {size} over the limit of {kind.most_gb:g} GB for {kind.title} files. {remedy}.")
