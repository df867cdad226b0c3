"""What to watch and whom to tell, in the user's words: `run`'s options, or a file of them. Imports little."""

import re
from dataclasses import dataclass, field
from typing import ClassVar

from edgebear.errors import EdgebearError

SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
BYTES_PER_UNIT = {"kb": 1e3, "mb": 1e6, "gb": 1e9}


@dataclass
class Sensor:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    device: str
    name: str | None = None
    models: list[str] | None = None
    rate: float | None = None
    unit: str | None = None
    sensitivity: float | None = None
    channels: list[str | int] | None = None
    format: str | None = None
    interleaved: int | None = None
    baud: int | None = None
    interval: str | None = None
    seed: int | None = None
    rpm: float | None = None
    bearing: str | int | None = None
    learn: str | None = None
    iso_group: int | None = None
    support: str | None = None
    stopped_below: float | None = None


@dataclass
class Plant:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    sensor: list[Sensor] = field(default_factory=list)
    backend: str | None = None
    precision: str | None = None
    threads: int | None = None
    state: str | None = None
    state_limit: str | None = None
    http: str | int | None = None
    mqtt: str | None = None


def parse_duration_s(text: str) -> float:
    return _parse(text, SECONDS_PER_UNIT, "duration such as 500ms, 10s, 5m or 24h")


def parse_size_bytes(text: str) -> int:
    return round(_parse(text, BYTES_PER_UNIT, "size such as 50MB or 2GB"))


def _parse(text: str, units: dict[str, float], kind: str) -> float:
    match = re.fullmatch(r"(\d{1,15}\.?\d*|\.\d+) ?([a-z]*)", text.strip().lower())
    if not match or match[2] not in units:
        raise EdgebearError(f"{text!r} is no {kind}.")
    return float(match[1]) * units[match[2]]
