"""Reads recordings from files. A new format is one module with a `read` function, and one line here."""

import re
from importlib import import_module
from pathlib import Path

from edgebear.errors import EdgebearError
from edgebear.recording import Recording, SignalOptions

READERS = {".mat": "cwru", ".csv": "pronostia", ".wav": "wav"}
# Temperatures and labels are kept beside recordings, and macOS leaves `._name` files behind.
NOT_RECORDINGS = ("temp_", "labels.csv", ".")


def read(path: Path, options: SignalOptions | None = None) -> Recording:
    if not path.is_file():
        raise EdgebearError(f"There is no file {path}. Check the path.")
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise EdgebearError(f"{path} is of no kind that edgebear reads. Give a {', '.join(READERS)} file.")
    if path.stat().st_size == 0:
        raise EdgebearError(f"{path} is empty. Copy or record it again.")
    recording: Recording = import_module(f"{__name__}.{reader}").read(path, options or SignalOptions())
    return recording


def recordings_in(folder: Path) -> list[Path]:
    """The folder's own recordings in name order, with 2 before 10."""
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in READERS and not path.name.lower().startswith(NOT_RECORDINGS)
    ]
    if not paths:
        raise EdgebearError(f"{folder} holds no {', '.join(READERS)} file. Name the folder that they are in.")
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(20), path.name.lower()))
