"""Defines what to watch and whom to tell, in the user's words: `run`'s options, or a file of them. Imports little."""

import re
from dataclasses import dataclass, field
from typing import Any, ClassVar

from edgebear.errors import EdgebearError

SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
BYTES_PER_UNIT = {"kb": 1e3, "mb": 1e6, "gb": 1e9}
ALSA_PREFIXES = ("hw:", "alsa:")
SIGNAL, MACHINE, SERVING = "Signal", "Machine", "Serving"


@dataclass(frozen=True)
class Option:
    """This says how a setting appears on the command line."""

    metavar: str
    help: str
    panel: str | None = None
    default: str | None = None
    """This describes the default in words."""
    output: str = ""
    """This names the class, under `edgebear.outputs`, that is given this setting and the `PlantView`."""


def setting(metavar: str, text: str, panel: str | None = None, default: str | None = None, output: str = "") -> Any:
    """Declares an option of `run`, which is also a key of the configuration file."""
    return field(default=None, metadata={"option": Option(metavar, text, panel, default, output)})


@dataclass
class Shaft:
    """This is one of a machine's shafts. It can be given only in a file, or from Python."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    name: str
    ratio: float = 1.0
    bearing: list[str | int] | str | int | None = None
    teeth: list[int] | int | None = None
    vanes: int | None = None


@dataclass
class Sensor:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    device: str = field(
        metadata={
            "option": Option("DEVICE", "A sensor's node, hw:CARD, a FIFO, - for stdin, a file, a folder, or sim.")
        }
    )
    name: str | None = setting("NAME", "The sensor's name in verdicts.", None, "the device's")
    models: list[str] | None = setting(
        "NAME|DIR", "A shipped model or a bundle. Repeat for more.", None, "light models"
    )
    rate: float | None = setting("HZ", "Sample rate, if the source does not state it or offers several.", SIGNAL)
    unit: str | None = setting(
        "UNIT", "The samples' unit, such as g, mg or m/s2, if the source states none.", SIGNAL, "g in a stream"
    )
    sensitivity: float | None = setting("S", "Stored values for each unit, such as counts or volts per g.", SIGNAL)
    channels: list[str | int] | None = setting("NAME", "A channel to read. Repeat for more.", SIGNAL)
    format: str | None = setting("FORMAT", "Raw sample format: f32, f64, s16 or s32, then le or be.", SIGNAL, "f32le")
    interleaved: int | None = setting("N", "Channels in a raw stream or file.", SIGNAL, "1")
    baud: int | None = setting("N", "Serial baud rate.", SIGNAL, "921600")
    interval: str | None = setting("TIME", "Time from one snapshot to the next.", SIGNAL, "10s in a folder")
    date_order: str | None = setting("ORDER", "Order of the dates in snapshots' names: dmy, mdy or ymd.", SIGNAL)
    seed: int | None = setting("N", "The simulator's random seed.", SIGNAL, "0")
    rpm: str | float | None = setting("N|LOW-HIGH", "The shaft's nameplate speed, or its range.", MACHINE, "estimated")
    bearing: list[str | int] | str | int | None = setting(
        "TYPE", "A bearing, such as 6205 or bpfo=3.05,bpfi=4.95. Repeat for more.", MACHINE
    )
    tacho: str | int | None = setting("CHANNEL", "The channel that holds a tachometer's pulses.", MACHINE)
    pulses: int | None = setting("N", "The tachometer's pulses in each turn.", MACHINE, "1")
    rpm_channel: str | int | None = setting("CHANNEL", "The channel that holds the speed in rpm.", MACHINE)
    learn: str | None = setting(
        "TIME", "Running time in which the baseline is learned.", MACHINE, "24h, or a tenth of a recording"
    )
    iso_group: int | None = setting("N", "ISO 20816-3 group: 1 over 300 kW, 2 from 15 kW.", MACHINE)
    support: str | None = setting("KIND", "The machine's support, for the ISO zone: rigid or flexible.", MACHINE)
    velocity_limits: str | None = setting(
        "WARNING,DANGER", "Velocity limits in mm/s, or off.", MACHINE, "the ISO group's, or 7.1,11"
    )
    stopped_below: float | None = setting("G", "The RMS under which the machine is stopped.", MACHINE, "automatic")
    shaft: list[Shaft] | None = None


@dataclass
class Plant:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    sensor: list[Sensor] = field(default_factory=list)
    backend: str | None = setting("NAME", "The back end: auto, tensorrt, torch or onnxruntime.", None, "auto")
    precision: str | None = setting(
        "NAME", "The networks' precision: fp32, fp16 or int8.", None, "the back end's fastest"
    )
    threads: int | None = setting("N", "CPU threads for each network.", None, "1")
    state: str | None = setting(
        "DIR", "Folder for the baseline, alarms and history.", SERVING, "under ~/.local/state for a live sensor"
    )
    state_limit: str | None = setting("SIZE", "Size limit of the state folder.", SERVING, "256MB")
    http: str | int | None = setting(
        "[HOST:]PORT", "Serve the status page and the API.", SERVING, output="http.server:Server"
    )
    mqtt: str | None = setting(
        "URL", "Publish to an MQTT broker: mqtts://HOST[:PORT][/PREFIX].", SERVING, output="mqtt:Publisher"
    )
    notify: list[str] | None = setting(
        "URL",
        "Send alarms to this Apprise URL. Repeat for more.",
        SERVING,
        "$EDGEBEAR_NOTIFY",
        "notifying.sending:Notifications",
    )
    modbus: str | int | None = setting(
        "[HOST:]PORT", "Serve read-only Modbus TCP.", SERVING, output="plc.modbus:ModbusServer"
    )
    opcua: str | int | None = setting("[HOST:]PORT", "Serve read-only OPC UA.", SERVING, output="plc.opcua:OpcUaServer")


def parse_duration_s(text: str) -> float:
    return _parse(text, SECONDS_PER_UNIT, "duration such as 500ms, 10s, 5m or 24h")


def parse_size_bytes(text: str) -> int:
    return round(_parse(text, BYTES_PER_UNIT, "size such as 50MB or 2GB"))


def _parse(text: str, units: dict[str, float], kind: str) -> float:
    match = re.fullmatch(r"(\d{1,15}\.?\d*|\.\d+) ?([a-z]*)", text.strip().lower())
    if not match or match[2] not in units:
        raise EdgebearError(f"{text!r} is not a valid {kind}.")
    return float(match[1]) * units[match[2]]
