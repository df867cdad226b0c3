"""Reads a plant from TOML or from keywords, and writes it as TOML."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from numbers import Real
from pathlib import Path
from typing import Any

import tomli
import tomli_w
from pydantic import TypeAdapter, ValidationError

from edgebear.config.models import is_shipped
from edgebear.config.plant import ALSA_PREFIXES, Plant, Sensor, Shaft
from edgebear.errors import EdgebearError

PLANT = TypeAdapter(Plant)
JOINED_BY = {"rpm": "-", "velocity_limits": ","}
DURATIONS, LISTS = ("learn", "interval"), ("channels", "models")


def read(path: Path) -> Plant:
    """Paths in it are relative to its own folder."""
    try:
        plant = _validated(tomli.loads(path.read_text(encoding="utf-8-sig")))
    except EdgebearError as error:
        raise EdgebearError(f"{path}: {error}") from error
    except ValueError as error:
        raise EdgebearError(f"{path} is not TOML in UTF-8: {error}.") from error
    if not plant.sensor:
        raise EdgebearError(f"{path} names no sensor. Add a [[sensor]] table with a device.")
    return anchored(plant, path.parent)


def from_keywords(options: Mapping[str, Any], allowed: Sequence[str], **fixed: Any) -> Plant:
    """Makes a plant of one sensor from a Python caller's keywords, which may be named as keys or as options."""
    given = dict(fixed)
    for name, value in options.items():
        key = name if name in allowed else f"{name}s"
        if key not in allowed:
            raise EdgebearError(f"The option {name!r} is not known. {_suggestion(name, allowed)}")
        if isinstance(value, Path) or (key in DURATIONS and isinstance(value, Real)):
            value = str(value)
        value = list(value) if isinstance(value, tuple) else value
        if key in JOINED_BY and isinstance(value, list):
            value = JOINED_BY[key].join(map(str, value))
        given[key] = [value] if key in LISTS and isinstance(value, str | int) else value
    of_sensor = {each.name: given.pop(each.name) for each in fields(Sensor) if each.name in given}
    try:
        return _validated(given | {"sensor": [of_sensor]})
    except EdgebearError as error:
        raise EdgebearError(f"The option {str(error).replace(' of sensor 1', '')}") from error


def to_toml(plant: Plant) -> str:
    return tomli_w.dumps(
        asdict(plant, dict_factory=lambda pairs: {key: each for key, each in pairs if each is not None})
    )


def anchored(plant: Plant, folder: Path) -> Plant:
    """Makes each relative path absolute, starting from `folder`. Links are not resolved."""

    def anchor(path: str) -> str:
        return str((folder / Path(path).expanduser()).absolute())

    def of_sensor(sensor: Sensor) -> Sensor:
        is_path = sensor.device not in ("sim", "-") and not sensor.device.startswith(ALSA_PREFIXES)
        models = sensor.models and [model if is_shipped(model) else anchor(model) for model in sensor.models]
        return replace(sensor, device=anchor(sensor.device) if is_path else sensor.device, models=models)

    return replace(plant, sensor=[*map(of_sensor, plant.sensor)], state=plant.state and anchor(plant.state))


def _validated(table: dict[str, Any]) -> Plant:
    try:
        return PLANT.validate_python(table)
    except ValidationError as error:
        problems = error.errors()
        problem = next((each for each in problems if each["type"] == "unexpected_keyword_argument"), problems[0])
        raise EdgebearError(_explain(problem["loc"], problem["type"], problem["msg"])) from error


def _explain(place: tuple[int | str, ...], kind: str, message: str) -> str:
    in_sensor = len(place) > 2 and isinstance(place[1], int)
    key, where = (str(place[2]), f" of sensor {int(place[1]) + 1}") if in_sensor else (str(place[0]), "")
    if place[2:3] == ("shaft",) and len(place) > 4:
        key, where = str(place[4]), f" of shaft {int(place[3]) + 1}{where}"
        if kind == "unexpected_keyword_argument":
            return f"the key {key!r}{where} is not known. {_suggestion(key, [each.name for each in fields(Shaft)])}"
    if kind != "unexpected_keyword_argument":
        return f"{key!r}{where} is wrong: {message.lower()}."
    known, others = (
        [each.name for each in fields(table)] for table in ((Sensor, Plant) if in_sensor else (Plant, Sensor))
    )
    if key in others:
        return f"the key {key!r}{where} belongs {'above the first' if in_sensor else 'in a'} [[sensor]] table."
    return f"the key {key!r}{where} is not known. {_suggestion(key, known)}"


def _suggestion(key: str, known: Sequence[str]) -> str:
    likely = difflib.get_close_matches(key, known, n=1)
    return f"Write {likely[0]!r}." if likely else f"Use {', '.join(known)}."
