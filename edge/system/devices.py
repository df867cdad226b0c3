"""Device nodes: what lies behind one, which sensors there are, and the udev rule that makes one ours."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from edgebear.errors import EdgebearError

DEFAULT_LINK, GROUP = "accel0", "plugdev"
KERNEL_NAME = re.compile(r"/dev/(?:tty|iio:|snd/|serial/)")  # such a node appears by itself, so no rule should make it
SENSOR_SUBSYSTEMS = ("iio", "sound", "tty")
PSEUDO_TERMINALS = range(136, 144)  # majors, which sysfs does not list
# Linux's compute accelerators took the name first: NPUs, Google's TPUs and Intel's Gaudi.
ACCELERATOR_SUBSYSTEMS = ("accel", "apex", "gasket", "habanalabs")


@dataclass(frozen=True)
class Device:
    node: str
    description: str
    match: str
    """These are the keys of a udev rule that match this device."""
    port: str = ""
    """These are the keys that match where it is plugged in. Only they tell two of a kind apart."""

    def rule(self, link: str | None = DEFAULT_LINK) -> str:
        parts = [self.match, *([f'SYMLINK+="{link}"'] if link else [])]
        if self.match.startswith('SUBSYSTEM=="iio"'):  # it has no group of its own, and its settings are files
            parts += [f'GROUP="{GROUP}"', 'MODE="0660"']
            parts += [f'RUN+="/bin/chgrp -R {GROUP} /sys%p"', 'RUN+="/bin/chmod -R g=u /sys%p"']
        elif self.match.startswith('SUBSYSTEM=="tty"'):
            parts.append('ENV{ID_MM_DEVICE_IGNORE}="1"')  # or ModemManager would probe it
        return ", ".join(parts)


ANY_ADXL = Device("", "", 'SUBSYSTEM=="iio", KERNEL=="iio:device*", ATTR{name}=="adxl3*"')


def sysfs() -> Path:
    return Path(os.environ.get("EDGEBEAR_SYSFS") or "/sys")


def sysfs_folder(device: str) -> Path | None:
    """Finds a node's folder by its device numbers. A FIFO that relays an IIO device has none, and goes by its name."""
    node = Path(device)
    if node.is_char_device():
        numbers = node.stat().st_rdev
        folder = sysfs() / "dev/char" / f"{os.major(numbers)}:{os.minor(numbers)}"
    elif node.is_fifo():
        folder = sysfs() / "bus/iio/devices" / node.resolve().name
    else:
        return None
    return folder.resolve() if folder.exists() else None


def subsystem(device: str) -> str | None:
    if folder := sysfs_folder(device):
        return (folder / "subsystem").resolve().name
    return (
        "tty" if Path(device).is_char_device() and os.major(Path(device).stat().st_rdev) in PSEUDO_TERMINALS else None
    )


def refuse_unusable(device: str) -> None:
    """Raises for a node that is missing, unreadable or not a sensor. It is never opened to find out."""
    node = Path(device)
    if not node.exists():
        if device.startswith("/dev/") or node.is_symlink():
            raise _with_advice(f"There is no {device}.{' Plug it in.' * bool(KERNEL_NAME.match(device))}", device)
    elif node.is_char_device() or node.is_block_device():
        refuse_what_is_no_sensor(device)
        if not os.access(node, os.R_OK):
            raise not_permitted(device)


def refuse_what_is_no_sensor(device: str) -> None:
    if subsystem(device) in ACCELERATOR_SUBSYSTEMS:
        raise _with_advice(f"{device} is a TPU or an NPU, not an accelerometer.", "/dev/vibration0")
    if subsystem(device) not in SENSOR_SUBSYSTEMS and not Path(device).is_fifo():
        raise _with_advice(f"{device} is a device node, but not an IIO, ALSA or serial one.", f"/dev/{DEFAULT_LINK}")


def not_permitted(device: str) -> EdgebearError:
    return _with_advice(f"This user may not read or set up {device}, and must be in its group.", device)


def find_sensors() -> list[Device]:
    found = [*_iio_sensors(), *_audio_inputs(), *_serial_ports()]
    counts = Counter(sensor.match for sensor in found)
    return [replace(each, match=f"{each.match}, {each.port}") if counts[each.match] > 1 else each for each in found]


def usb_product(folder: Path) -> str:
    """Returns the product name of the USB device that this sysfs folder belongs to, or else an empty text."""
    return _read(usb / "product") if (usb := _usb_device(folder)) else ""


def rule_for(device: str) -> str | None:
    """Returns the udev rule, if one is needed, for the sensor behind `device`, or the likeliest if that is absent."""
    sensors, node = find_sensors(), Path(device)
    if node.exists():
        sensors = [sensor for sensor in sensors if Path(sensor.node).name == node.resolve().name]
        if not sensors:
            return None
    elif KERNEL_NAME.match(device):
        return None
    sensor = next(iter(sensors), ANY_ADXL)
    is_link = node.parent == Path("/dev") and node.name != Path(sensor.node).name
    rule = sensor.rule(_pattern(node.name) if is_link else None)
    return None if rule == sensor.match else rule


def _with_advice(cause: str, link: str) -> EdgebearError:
    found = ", ".join(f"{sensor.node} ({sensor.description})" for sensor in find_sensors()) or "none"
    rule = rule_for(link)
    advice = f" For {link}, add this rule to /etc/udev/rules.d/70-edgebear.rules and run `sudo udevadm trigger`: {rule}"
    return EdgebearError(f"{cause} Sensors found: {found}.{advice if rule else ''}")


def _iio_sensors() -> Iterator[Device]:
    for folder in sorted(sysfs().glob("bus/iio/devices/iio:device*")):
        kinds = [kind for kind in ("accel", "voltage") if any(folder.glob(f"*/in_{kind}*_en"))]
        if kinds:
            name, kind = _read(folder / "name"), "accelerometer" if "accel" in kinds else "ADC"
            match = f'SUBSYSTEM=="iio", KERNEL=="iio:device*", ATTR{{name}}=="{_pattern(name)}"'
            yield Device(f"/dev/{folder.name}", f"{name}, IIO {kind}", match, _port(folder.resolve().parent))


def _audio_inputs() -> Iterator[Device]:
    """Yields those on USB only: a Jetson's own sound hardware has dozens of inputs, and none is a sensor."""
    for folder in sorted(sysfs().glob("class/sound/pcmC*D*c")):
        kernel = f'KERNEL=="pcmC*D{folder.name.partition("D")[2]}"'
        yield from _on_usb(folder, f"/dev/snd/{folder.name}", "USB audio", f'SUBSYSTEM=="sound", {kernel}')


def _serial_ports() -> Iterator[Device]:
    for folder in sorted(sysfs().glob("class/tty/tty[AU][CS][MB]*")):
        for sensor in _on_usb(folder, f"/dev/{folder.name}", "serial", 'SUBSYSTEM=="tty"'):
            numbers = filter(None, (_read(parent / "bInterfaceNumber") for parent in folder.resolve().parents))
            interface = [f'ENV{{ID_USB_INTERFACE_NUM}}=="{_pattern(each)}"' for each in islice(numbers, 1)]
            yield replace(sensor, port=", ".join([sensor.port, *interface]))  # an adapter may have several ports


def _on_usb(folder: Path, node: str, kind: str, match: str) -> Iterator[Device]:
    """Yields the sensor, if this node is on USB."""
    if usb := _usb_device(folder):
        values = {key: _read(usb / key) for key in ("idVendor", "idProduct", "serial")}
        identity = [f'ATTRS{{{key}}}=="{_pattern(value)}"' for key, value in values.items() if value]
        yield Device(node, f"{usb_product(folder) or 'unnamed'}, {kind}", ", ".join([match, *identity]), _port(usb))


def _usb_device(folder: Path) -> Path | None:
    return next((parent for parent in folder.resolve().parents if (parent / "idVendor").is_file()), None)


def _port(parent: Path) -> str:
    return f'KERNELS=="{_pattern(parent.name)}"'


def _read(path: Path) -> str:
    return path.read_text(errors="replace").strip() if path.is_file() else ""


def _pattern(text: str) -> str:
    """A device chooses its own name, which must not be able to end a string in a rule that root runs."""
    return re.sub(r"[^\w.:-]", "?", text, flags=re.ASCII)
