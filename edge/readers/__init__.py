"""The one way to read a recording. A new format is one module with a `read` function, and one line in the table."""

import os
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError, first_line
from edgebear.readers.selecting import select
from edgebear.readers.signals import Signal
from edgebear.recording import Recording

__all__ = ["FORMATS", "Signal", "name_order", "open_signals", "read", "recordings_in", "recordings_under"]


class Format(NamedTuple):
    module: str
    title: str
    most_gb: float
    """Less for those that are held in memory."""


FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat"), Format("text.delimited", "text", 8)),
    **dict.fromkeys((".uff", ".unv", ".uff58"), Format("uff", "UFF 58", 0.25)),
    ".wav": Format("wav", "WAV", 16),
    ".npy": Format("npy", "NPY", 16),
    ".mat": Format("mat", "MAT", 1),
    ".tdms": Format("tdms", "TDMS", 16),
}
# Temperatures, labels and notes are kept beside recordings, and macOS leaves `._name` files behind.
NOT_RECORDINGS = re.compile(r"temp_\d.*|(?:labels|readme|notes?|licen[cs]e)\.\w+|\..*", re.IGNORECASE)


def open_signals(path: Path, options: SignalOptions | None = None) -> list[Signal]:
    """The wanted channels, with all that can be found wrong in them found now."""
    options = options or SignalOptions()
    if not path.is_file():
        raise EdgebearError(f"There is no file {path}. Check the path.")
    if not (kind := FORMATS.get(path.suffix.lower())):
        raise EdgebearError(f"{path} is of no kind that edgebear reads. Give a {', '.join(FORMATS)} file.")
    if not (size_bytes := path.stat().st_size):
        raise EdgebearError(f"{path} is empty. Copy or record it again.")
    if size_bytes > kind.most_gb * 1e9:
        raise EdgebearError(f"{path} is over the limit of {kind.most_gb:g} GB for a {kind.title} file. Split it.")
    read_tables = import_module(f"{__name__}.{kind.module}").read
    try:
        tables = read_tables(path, options.rate_hz)
    except (EdgebearError, PermissionError):
        raise
    except Exception as error:  # each library raises half a dozen types, by where the damage lies
        cause = first_line(error).rstrip(".")
        raise EdgebearError(f"{path} is cut off or no {kind.title} file ({cause}). Copy it again.") from error
    return select(str(path), tables, options)


def read(path: Path, options: SignalOptions | None = None) -> Recording:
    """A short recording with one clock and no hole, in memory."""
    signal, *others = open_signals(path, options)
    if others or signal.table.holes:
        raise EdgebearError(f"{path} has holes, or channels with their own clocks. Give the file as published.")
    return signal.whole()


def is_recording(path: Path) -> bool:
    return path.suffix.lower() in FORMATS and not NOT_RECORDINGS.fullmatch(path.name)


def recordings_in(folder: Path) -> list[Path]:
    """The folder's own recordings in name order."""
    if not (paths := list(filter(is_recording, folder.iterdir()))):
        raise EdgebearError(f"{folder} holds no {', '.join(FORMATS)} file. Name the folder that they are in.")
    return sorted(paths, key=name_order)


def recordings_under(folder: Path) -> Iterator[Path]:
    """At any depth, but for hidden folders."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from filter(is_recording, (Path(parent, name) for name in sorted(names, key=name_order)))


def name_order(name: str | Path) -> str:
    """A key that puts 2 before 10."""
    return re.sub(r"\d+", lambda run: run[0].zfill(20), str(name).lower())
