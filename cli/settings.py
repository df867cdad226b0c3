"""Turns the settings of `Plant` and `Sensor` into the options of each command that takes them."""

import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import Field, fields, replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias, get_args, get_origin

import typer

from edgebear.config.plant import Plant, Sensor
from edgebear.errors import EdgebearError

Command: TypeAlias = Callable[..., None]


def _annotation(setting: Field[Any]) -> Any:
    option = setting.metadata["option"]
    kind: Any = next(iter(get_args(setting.type)), setting.type)
    is_list = get_origin(kind) is list
    flag = "--" + setting.name.replace("_", "-").removesuffix("s" * is_list)
    shown = option.default or False
    info = typer.Option(
        flag, metavar=option.metavar, help=option.help, rich_help_panel=option.panel, show_default=shown
    )
    return Annotated[(list[str] if is_list else kind) | None, info]


OPTIONS = {
    **{each.name: _annotation(each) for each in (*fields(Sensor), *fields(Plant)) if each.metadata},
    "config": Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file of sensors, in place of --device.")
    ],
}


def takes_plant(names_device: bool = False) -> Callable[[Command], Command]:
    """Fills a command's `plant`, `config` and `read_plant`, which reads the config again.

    A command that names the device itself gets a sensor with none.
    """

    def build(given: dict[str, Any]) -> dict[str, Any]:
        if names_device:
            return {"plant": _plant(None, given | {"device": ""})}
        config = given.pop("config", None)
        return {"plant": _plant(config, {**given}), "config": config, "read_plant": lambda: _plant(config, {**given})}

    names = [name for name in OPTIONS if not (names_device and name in ("device", "config"))]
    return functools.partial(_with_options, names=names, filled=("plant", "config", "read_plant"), build=build)


def takes_signal(command: Command) -> Command:
    """Fills a command's `signal`, which says how to read files. A command may have a `rate` of its own instead."""

    def build(given: dict[str, Any]) -> dict[str, Any]:
        from edgebear.config.signal import SignalOptions

        rate_hz, channels = given.pop("rate", None), tuple(given.pop("channels", ()))
        return {"signal": SignalOptions(rate_hz, channels=channels, **given)}

    own = inspect.signature(command).parameters
    names = [name for name in ("rate", "unit", "sensitivity", "channels", "date_order") if name not in own]
    return _with_options(command, names, ("signal",), build)


def _with_options(
    command: Command, names: Iterable[str], filled: tuple[str, ...], build: Callable[[dict[str, Any]], dict[str, Any]]
) -> Command:
    keyword = inspect.Parameter.KEYWORD_ONLY
    own = [each.replace(kind=keyword) for each in inspect.signature(command).parameters.values()]
    shared = [inspect.Parameter(name, keyword, default=None, annotation=OPTIONS[name]) for name in names]

    @functools.wraps(command)
    def with_options(**values: Any) -> None:
        given = {each.name: value for each in shared if (value := values.pop(each.name)) not in (None, [])}
        built = build(given)
        command(**{each.name: built[each.name] for each in own if each.name in built}, **values)

    signature = inspect.Signature([*(each for each in own if each.name not in filled), *shared])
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

    from edgebear.config.plant_file import read

    return replace(read(config), **given)
