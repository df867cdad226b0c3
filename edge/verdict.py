"""Defines what edgebear says about one channel at one moment."""

import json
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Status: TypeAlias = Literal["learning", "ok", "warning", "danger", "stopped", "sensor_fault"]
Severity: TypeAlias = Literal["warning", "danger"]
ALARMS: tuple[Severity, ...] = ("warning", "danger")
BEARING_PARTS = ("outer_race", "inner_race", "rolling_element")
Answer: TypeAlias = dict[str, str | float | bool | dict[str, float] | None]
"""A model's answer holds `familiar`, then each head's label or value, then `distance`, `probability` and `version`."""


@dataclass(frozen=True)
class Levels:
    rms_g: float | None = None
    peak_g: float | None = None
    crest_factor: float | None = None
    kurtosis: float | None = None
    """Kurtosis is 3 for Gaussian noise, and more where there are impacts."""
    velocity_rms_mm_s: float | None = None
    iso_zone: str | None = None


@dataclass(frozen=True)
class Tone:
    frequency_hz: float
    order: float | None
    """This is in turns of the shaft, if its speed is known."""
    prominence_db: float
    """This is its height over the spectrum's floor."""


@dataclass(frozen=True)
class Evidence:
    band_hz: tuple[int, int]
    """The envelope of this band shows the tones or, for a fault of the shaft, its velocity does."""
    tone: Tone | None
    """It is None where the whole band has risen, with no tone."""
    harmonics: list[Tone]
    sidebands: list[Tone]


@dataclass(frozen=True)
class Finding:
    """This is one thing that is wrong with the machine."""

    kind: str
    component: str | None = None
    confidence: float | None = None
    evidence: list[Evidence] = field(default_factory=list)
    """It is empty where a user's model named the kind."""


@dataclass(frozen=True)
class Fault:
    """This repeats the worst finding that names a part of a bearing."""

    location: str
    evidence: list[Evidence]


@dataclass(frozen=True)
class Alarm:
    """An alarm stands until the machine is seen to be healthy, or until a person has the sensor relearned."""

    severity: Severity
    since: str
    acknowledged: bool = False


@dataclass(frozen=True)
class Speed:
    rpm: float
    source: Literal["stated", "estimated", "tacho", "external"]


@dataclass(frozen=True)
class RemainingLife:
    """The remaining life is in running time. The truth should lie between the ends four times in five."""

    low_s: float
    median_s: float
    high_s: float


@dataclass(frozen=True)
class Limits:
    warning_rms_g: float | None
    danger_rms_g: float | None
    """This RMS gives danger if most bands have risen with it."""
    headroom_db: float
    """This is how far the level that is nearest its limit lies under it."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """These are the keys of `run --json`, in order. None means that a value is not known."""

    schema: int = 1
    sensor: str
    channel: str
    time: str
    offset_s: float
    status: Status
    reasons: list[str] = field(default_factory=list)
    levels: Levels
    fault: Fault | None
    remaining_life: RemainingLife | None
    models: dict[str, Answer | None]
    backend: str
    latency_ms: float
    limits: Limits | None = None
    simulated: bool = False
    alarm: Alarm | None = None
    speed: Speed | None = None
    findings: list[Finding] = field(default_factory=list)

    def to_json(self) -> str:
        return json.dumps(self, default=vars, allow_nan=False)


def rank(severity: str | None) -> int:
    """Orders severities: no alarm is 0, a warning 1 and danger 2."""
    return {"warning": 1, "danger": 2}.get(severity or "", 0)
