"""Finds the recordings in a folder."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers import formats
from edgebear.readers.file import InputFile

# Temperatures, labels and notes are kept beside recordings, and macOS leaves `._name` files behind.
NOT_RECORDINGS = re.compile(
    r"temp_\d.*|(?:labels|readme|notes?|licen[cs]e)(?:\.\w+)?|(?:\.|~\$).*"
    r"|.*\.(?:html?|json|xml|md|py|m|toml|ya?ml|ini|tdms_index|tmp|part|bak)",
    re.IGNORECASE,
)
OFTEN_OTHER_THINGS = (".zip", ".xlsx")  # such as a copy of the folder, or a summary of it
LEAST_NUMERIC_SHARE = 0.7


def recordings_in(folder: Path, options: SignalOptions | None = None) -> list[Path]:
    """Returns the folder's own recordings, in name order."""
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if not entry.is_dir()]
    if not (paths := _recordings(folder, names, options or SignalOptions())):
        raise EdgebearError(f"{folder} holds no {', '.join(formats.FORMATS)} file. Name the folder that they are in.")
    return paths


def recordings_under(folder: Path) -> Iterator[Path]:
    """Yields the recordings at any depth, but for those in hidden folders."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from _recordings(Path(parent), names, SignalOptions())


def name_order(name: str | Path) -> str:
    """Returns a key that puts 2 before 10."""
    return re.sub(r"\d+", lambda run: run[0].zfill(20), str(name).lower())


def _recordings(folder: Path, names: Sequence[str], options: SignalOptions) -> list[Path]:
    """A file whose suffix leaves doubt is taken if such files are the majority, or it is named like the others."""
    wanted = {name for name in names if not NOT_RECORDINGS.fullmatch(name)}
    wanted -= {f"{name}.gz" for name in wanted}
    sure = {name for name in wanted if _is_sure(name)}
    doubtful = [name for name in wanted - sure if _may_be_recording(folder / name, options)]
    if doubtful and len(doubtful) <= len(sure):
        shapes, stems = set(map(_shape, sure)), {Path(name).stem for name in sure}
        doubtful = [name for name in doubtful if _shape(name) in shapes and Path(name).stem not in stems]
    return [folder / name for name in sorted([*sure, *doubtful], key=lambda name: (name_order(name), name))]


def _is_sure(name: str) -> bool:
    _, dot, suffix = name.lower().removesuffix(".gz").rpartition(".")
    return dot + suffix in formats.FORMATS and dot + suffix not in OFTEN_OTHER_THINGS


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", Path(name).stem)


def _may_be_recording(path: Path, options: SignalOptions) -> bool:
    file = InputFile(path)
    try:
        if not path.is_file() or formats.identify(file, options) is not formats.TEXT:
            return path.is_file()
    except (EdgebearError, OSError):
        return False
    rest = file.head.translate(None, b"0123456789+-.,;eE \t\r\n\0")
    return len(rest) < (1 - LEAST_NUMERIC_SHARE) * len(file.head)
