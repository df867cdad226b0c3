"""Holds the one way to read a recording.

A new format is one module with a `read` function, and one line in `FORMATS`.
"""

from pathlib import Path

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers.file import DamagedFileError, InputFile
from edgebear.readers.folders import name_order, recordings_in, recordings_under
from edgebear.readers.formats import FORMATS, read_tables
from edgebear.readers.selecting import select
from edgebear.readers.signals import Signal
from edgebear.recording import Recording

__all__ = [
    "FORMATS",
    "DamagedFileError",
    "Signal",
    "name_order",
    "open_signals",
    "read",
    "recordings_in",
    "recordings_under",
]


def open_signals(path: Path, options: SignalOptions | None = None, unit_by_gravity: str | None = None) -> list[Signal]:
    """Returns the wanted channels. All that can be found wrong in them is found now.

    `unit_by_gravity` is what gravity has shown in an earlier file of the same sensor.
    """
    options = options or SignalOptions()
    if not path.is_file():
        raise EdgebearError(f"There is no file {path}. Check the path.")
    return select(str(path), read_tables(InputFile(path), options), options, unit_by_gravity)


def read(path: Path, options: SignalOptions | None = None) -> Recording:
    """Reads a short recording with one clock and no hole into memory."""
    signal, *others = open_signals(path, options)
    if others or signal.table.holes:
        raise EdgebearError(f"{path} has holes, or channels with their own clocks. Give the file as published.")
    return signal.whole()
