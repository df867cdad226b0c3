"""The options that describe a plant, declared once for every command that takes them."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from edgebear.cli import options
from edgebear.errors import EdgebearError
from edgebear.plant import Plant, Sensor

SIGNAL, MACHINE, SERVING = options.SIGNAL, "Machine", "Serving"


def _option(kind: Any, metavar: str, text: str, panel: str | None = None, default: str = "", name: str = "") -> Any:
    option = typer.Option(*filter(None, [name]), metavar=metavar, help=text, rich_help_panel=panel)
    option.show_default = default or False
    return Annotated[kind | None, option]


OPTIONS = {
    "device": _option(str, "DEVICE", "A sensor's node, hw:CARD, a FIFO, - for stdin, a file, a folder, or sim."),
    "config": _option(Path, "FILE", "A TOML file of several sensors, in place of --device."),
    "name": _option(str, "NAME", "The sensor's, in verdicts.", default="the device's"),
    "models": _option(
        list[str],
        "NAME|DIR",
        "A shipped model or a bundle's folder. Repeat for more.",
        None,
        "the light ones",
        "--model",
    ),
    "backend": _option(str, "NAME", "auto, tensorrt, torch or onnxruntime.", default="auto"),
    "precision": options.Precision,
    "threads": _option(int, "N", "CPU threads for each network.", default="1"),
    "rate": options.Rate,
    "unit": options.Unit,
    "sensitivity": options.Sensitivity,
    "channels": options.Channels,
    "format": _option(str, "FORMAT", "Of raw samples: f32, f64, s16 or s32, then le or be.", SIGNAL, "f32le"),
    "interleaved": _option(int, "N", "Channels in a raw stream.", SIGNAL, "1"),
    "baud": _option(int, "N", "Of a serial port.", SIGNAL, "921600"),
    "interval": _option(str, "TIME", "Between a folder's snapshots.", SIGNAL, "10s"),
    "seed": _option(int, "N", "Of the simulator.", SIGNAL, "0"),
    "rpm": _option(float, "N", "The shaft's speed, to within 2%.", MACHINE),
    "bearing": _option(
        str, "TYPE", "Such as 6205, or balls=9,ball_mm=7.94,pitch_mm=39.04. With --rpm, damage is located.", MACHINE
    ),
    "learn": _option(str, "TIME", "Running time in which its normal is learned.", MACHINE, "24h; less for a replay"),
    "iso_group": _option(int, "N", "Of ISO 20816-3: 1 over 300 kW, 2 from 15 kW.", MACHINE),
    "support": _option(str, "KIND", "rigid or flexible, for the ISO zone.", MACHINE),
    "stopped_below": _option(float, "G", "The RMS under which it is not running.", MACHINE, "automatic"),
    "state": _option(str, "DIR", "Keeps the normal, alarms and history.", SERVING, "for a sensor, in ~/.local/state"),
    "state_limit": _option(str, "SIZE", "Of that folder.", SERVING, "256MB"),
    "http": _option(str, "[HOST:]PORT", "Serve a status page and an API. Beyond loopback it needs a token.", SERVING),
    "mqtt": _option(str, "URL", "Publish to mqtts://HOST[:PORT][/PREFIX], or to mqtt:// with no TLS.", SERVING),
}


def takes_plant(command: Callable[..., None]) -> Callable[..., None]:
    """Puts all these options in the place of a command's first two parameters, the plant and its file."""
    shared = [
        inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=annotation)
        for name, annotation in OPTIONS.items()
    ]

    @functools.wraps(command)
    def with_options(**values: Any) -> None:
        given = {name: value for name in OPTIONS if (value := values.pop(name)) not in (None, [])}
        config = given.pop("config", None)
        command(_plant(config, given), config, **values)

    signature = inspect.Signature([*shared, *list(inspect.signature(command).parameters.values())[2:]])
    with_options.__signature__ = signature  # type: ignore[attr-defined]
    with_options.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
    return with_options


def _plant(config: Path | None, given: dict[str, Any]) -> Plant:
    of_sensor = {each.name: given.pop(each.name) for each in fields(Sensor) if each.name in given}
    if config is None:
        if "device" not in of_sensor:
            raise EdgebearError("Name what to watch, with --device or --config.")
        return Plant([Sensor(**of_sensor)], **given)
    if of_sensor:
        raise EdgebearError(f"With --config, {next(iter(of_sensor))!r} belongs in each [[sensor]] table of that file.")

    from edgebear.config import read

    return replace(read(config), **given)
