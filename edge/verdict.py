"""What edgebear says about one channel at one moment."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

Status: TypeAlias = Literal["learning", "ok", "warning", "danger", "stopped", "sensor_fault"]
ALARMS = ("warning", "danger")
Answer: TypeAlias = dict[str, str | float | bool | None]
"""`familiar`, then each head's label or value, then `distance`."""


@dataclass(frozen=True)
class Levels:
    rms_g: float | None = None
    peak_g: float | None = None
    crest_factor: float | None = None
    kurtosis: float | None = None
    """3 for Gaussian noise, and more where there are impacts."""
    velocity_rms_mm_s: float | None = None
    iso_zone: str | None = None


@dataclass(frozen=True)
class Tone:
    frequency_hz: float
    order: float
    """In turns of the shaft, at the stated speed."""
    prominence_db: float
    """Over the envelope spectrum's floor."""


@dataclass(frozen=True)
class Evidence:
    band_hz: tuple[int, int]
    """Whose envelope shows the tones."""
    tone: Tone
    harmonics: list[Tone]
    sidebands: list[Tone]


@dataclass(frozen=True)
class Fault:
    location: str
    evidence: list[Evidence]
    """Empty where a network named the location."""

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Fault":
        def evidence(each: dict[str, Any]) -> Evidence:
            harmonics, sidebands = ([Tone(**tone) for tone in each[kind]] for kind in ("harmonics", "sidebands"))
            return Evidence(tuple(each["band_hz"]), Tone(**each["tone"]), harmonics, sidebands)

        return cls(fields["location"], [evidence(each) for each in fields["evidence"]])


@dataclass(frozen=True)
class RemainingLife:
    """In running time. The truth should lie between the ends four times in five."""

    low_s: float
    median_s: float
    high_s: float


@dataclass(frozen=True)
class Limits:
    warning_rms_g: float | None
    danger_rms_g: float | None
    """Where the RMS gives danger, if there is a warning and most bands have risen."""
    headroom_db: float
    """How far the level that is nearest its limit lies under it."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The fields of `run --json`, in order. None means not known."""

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

    def to_json(self) -> str:
        return json.dumps(self, default=vars, allow_nan=False)
