"""Defines where samples come from. A new source is one module, and one line in the table."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from edgebear.config.plant import ALSA_PREFIXES
from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.sources.base import LiveSource, Source
from edgebear.system import devices

__all__ = ["LiveSource", "Source", "open_source"]

SOURCES: dict[str, Callable[[str], bool]] = {
    "simulator:SimulatedSource": lambda device: device == "sim",
    "iio:IioSource": lambda device: devices.subsystem(device) == "iio",
    "alsa:AlsaSource": lambda device: device.startswith(ALSA_PREFIXES) or devices.subsystem(device) == "sound",
    "serial_port:SerialSource": lambda device: devices.subsystem(device) == "tty",
    "raw:PipeSource": lambda device: device == "-" or Path(device).is_fifo(),
    "folder:FolderSource": lambda device: Path(device).is_dir(),
    "file:FileSource": lambda device: Path(device).is_file(),
}


def open_source(device: str, options: SignalOptions) -> Source:
    devices.refuse_unusable(device)
    for implementation, accepts in SOURCES.items():
        if device and accepts(device):
            source: Source = resolve_name(f"{__name__}.{implementation}")(device, options)
            return source
    raise EdgebearError(f"There is no {device}. Give a sensor, a file, a folder, a FIFO, - for standard input, or sim.")
