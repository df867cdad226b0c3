"""Reads and writes a plant as TOML."""

import difflib
from dataclasses import asdict, fields, replace
from pathlib import Path

import tomli
import tomli_w
from pydantic import TypeAdapter, ValidationError

from edgebear.config.models import is_shipped
from edgebear.config.plant import ALSA_PREFIXES, Plant, Sensor
from edgebear.errors import EdgebearError


def read(path: Path) -> Plant:
    """Paths in it are relative to its own folder."""
    try:
        plant = TypeAdapter(Plant).validate_python(tomli.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        problems = error.errors()
        problem = next((each for each in problems if each["type"] == "unexpected_keyword_argument"), problems[0])
        raise EdgebearError(f"{path}: {_explain(problem['loc'], problem['type'], problem['msg'])}") from error
    except ValueError as error:
        raise EdgebearError(f"{path} is not TOML in UTF-8: {error}.") from error
    if not plant.sensor:
        raise EdgebearError(f"{path} names no sensor. Add a [[sensor]] table with a device.")
    return anchored(plant, path.parent)


def to_toml(plant: Plant) -> str:
    return tomli_w.dumps(
        asdict(plant, dict_factory=lambda pairs: {key: each for key, each in pairs if each is not None})
    )


def anchored(plant: Plant, folder: Path) -> Plant:
    """With each path made absolute, from `folder`. A link stays a link."""

    def anchor(path: str) -> str:
        return str((folder / Path(path).expanduser()).absolute())

    def of_sensor(sensor: Sensor) -> Sensor:
        is_path = sensor.device not in ("sim", "-") and not sensor.device.startswith(ALSA_PREFIXES)
        models = sensor.models and [model if is_shipped(model) else anchor(model) for model in sensor.models]
        return replace(sensor, device=anchor(sensor.device) if is_path else sensor.device, models=models)

    return replace(plant, sensor=[*map(of_sensor, plant.sensor)], state=plant.state and anchor(plant.state))


def _explain(place: tuple[int | str, ...], kind: str, message: str) -> str:
    in_sensor = len(place) > 2 and isinstance(place[1], int)
    key, where = (str(place[2]), f" of sensor {int(place[1]) + 1}") if in_sensor else (str(place[0]), "")
    if kind != "unexpected_keyword_argument":
        return f"{key!r}{where} is wrong: {message.lower()}."
    known, others = (
        [each.name for each in fields(table)] for table in ((Sensor, Plant) if in_sensor else (Plant, Sensor))
    )
    if key in others:
        return f"the key {key!r}{where} belongs {'above the first' if in_sensor else 'in a'} [[sensor]] table."
    likely = difflib.get_close_matches(key, known, n=1)
    return f"the key {key!r}{where} is not known. " + (
        f"Write {likely[0]!r}." if likely else f"Use {', '.join(known)}."
    )
