"""Reads a Linux IIO device's settings, in sysfs."""

import contextlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from edgebear.errors import EdgebearError
from edgebear.sources.iio_scan import Element, Scan
from edgebear.system import devices

USEFUL_RATE_HZ = 25_600  # the fastest that a model reads: more only costs
FIFO_HEADROOM = 3


class IioDevice:
    def __init__(self, folder: Path) -> None:
        self.folder, self._changed = folder, list[tuple[Path, str]]()
        newer = folder / "buffer0"
        self.buffer, self.elements = (newer, newer) if newer.is_dir() else (folder / "buffer", folder / "scan_elements")

    def channels(self, prefix: str = "") -> list[str]:
        """Returns the channels' names, such as `in_accel_x`, in the order of a scan."""
        names = [path.name.removesuffix("_en") for path in self.elements.glob(f"in_{prefix}*_en")]
        return sorted(names, key=lambda name: int(_read(self.elements / f"{name}_index")))

    def attribute(self, channel: str, name: str) -> Path | None:
        """Finds a setting: the channel's own, or else its type's, its direction's or the device's."""
        kind = re.sub(r"^(in_[a-z]+).*", r"\1", channel)
        paths = (self.folder / f"{prefix}{name}" for prefix in (f"{channel}_", f"{kind}_", "in_", ""))
        return next((path for path in paths if path.is_file()), None)

    def number(self, channel: str, name: str) -> float | None:
        path = self.attribute(channel, name)
        return float(_read(path)) if path else None

    def scan(self) -> Scan:
        """Returns the layout of a scan, with any channel that another program left on."""
        enabled = [name for name in self.channels() if _read(self.elements / f"{name}_en") == "1"]
        types = {name: _read(self.elements / f"{name}_type") for name in enabled}
        if _read(self.folder / "name") == "ad7768-1":  # older kernels call its signed samples unsigned
            types = {name: text.replace(":u", ":s") for name, text in types.items()}
        return Scan([Element.parse(*each) for each in types.items()])

    def safe_watermark(self) -> int:
        """Returns a count of scans. A driver hands it to the sensor's FIFO, which must not be full at an interrupt."""
        most = self.buffer / "hwfifo_watermark_max"
        return int(_read(most)) // (FIFO_HEADROOM * len(self.channels())) if most.is_file() else sys.maxsize

    def set_rate(self, channel: str, wanted_hz: float | None) -> float | None:
        """Sets the wanted rate, or else the highest useful one. Returns the rate that the device then reports."""
        setting, offers = (self.attribute(channel, f"sampling_frequency{end}") for end in ("", "_available"))
        offered = _read(offers) if offers else ""
        if offered.startswith("["):
            lowest, step, highest = map(float, offered.strip("[]").split())
            steps = -((lowest - USEFUL_RATE_HZ) // step)
            offered = f"{min(lowest + max(steps, 0) * step, highest):f}"
        rates_hz = sorted(map(float, offered.split()))
        chosen_hz = wanted_hz or next((hz for hz in rates_hz if hz >= USEFUL_RATE_HZ), max(rates_hz, default=None))
        if setting and chosen_hz and chosen_hz != float(_read(setting)):
            self.set(setting, f"{chosen_hz:f}".rstrip("0").rstrip("."))
        return float(_read(setting)) if setting else None

    def attach_trigger(self) -> None:
        """Sets the device's own data-ready trigger, if it takes a trigger and has none."""
        current = self.folder / "trigger" / "current_trigger"
        if current.is_file() and not _read(current):
            ending = f"dev{self.folder.name.removeprefix('iio:device')}"
            names = [_read(path) for path in sorted(devices.sysfs().glob("bus/iio/devices/trigger*/name"))]
            if own := [name for name in names if name.endswith(ending)]:
                self.set(current, own[0])

    def set(self, path: Path, value: object) -> None:
        if not path.is_file() or (before := _read(path)) == str(value):
            return
        try:
            path.write_text(f"{value}\n")
        except PermissionError:
            raise
        except OSError as error:
            raise EdgebearError(
                f"The sensor refuses {value} for {path.name} ({error.strerror}). Check --rate and, if its driver has "
                "no trigger of its own, trigger/current_trigger."
            ) from error
        self._changed.append((path, before))

    @contextlib.contextmanager
    def restored(self) -> Iterator[None]:
        """Undoes each `set`, last first. A device that is gone has nothing to restore."""
        try:
            yield
        finally:
            while self._changed:
                path, before = self._changed.pop()
                with contextlib.suppress(OSError):
                    path.write_text(f"{before}\n")


def _read(path: Path) -> str:
    return path.read_text().strip()
