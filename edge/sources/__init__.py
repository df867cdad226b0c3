"""Where samples come from. A new source is one module, and one line in the table."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from edgebear.errors import EdgebearError
from edgebear.recording import SignalOptions
from edgebear.sources.base import Block, Source

__all__ = ["Block", "Source", "open_source"]

SOURCES: dict[str, Callable[[str], bool]] = {
    "simulator:SimulatedSource": lambda device: device == "sim",
    "raw:RawSource": lambda device: device == "-" or Path(device).is_fifo(),
    "folder:FolderSource": lambda device: Path(device).is_dir(),
    "file:FileSource": lambda device: Path(device).is_file(),
}


def open_source(device: str, options: SignalOptions) -> Source:
    for implementation, accepts in SOURCES.items():
        if device and accepts(device):
            source: Source = resolve_name(f"{__name__}.{implementation}")(device, options)
            return source
    if device and Path(device).exists():
        raise EdgebearError(f"{device} is a device node, which cannot be read yet. Pipe its samples to --device -.")
    raise EdgebearError(f"There is no {device}. Give a file, a folder, a FIFO, - for standard input, or sim.")
