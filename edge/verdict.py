"""What edgebear says about one channel at one moment."""

from dataclasses import dataclass, field
from typing import TypeAlias

from edgebear.levels import Levels

Answer: TypeAlias = dict[str, str | float | bool | None]
"""`familiar`, then each head's label or value."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The fields of `run --json`, in order. None means not known."""

    schema: int = 1
    sensor: str
    channel: str
    time: str
    offset_s: float
    status: str | None = None
    reasons: list[str] = field(default_factory=list)
    levels: Levels
    fault: None = None
    remaining_life: None = None
    models: dict[str, Answer | None]
    backend: str
    latency_ms: float
