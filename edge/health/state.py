"""All that decides a channel's verdicts. Every field is stored, so a restart changes nothing."""

from dataclasses import dataclass, field

from edgebear.health.evidence import Vote
from edgebear.health.life import Degradation
from edgebear.health.resting import Rest
from edgebear.health.speed import LastSpeed
from edgebear.health.speed_bands import SpeedBand
from edgebear.inference.novelty import BaselineSignatures
from edgebear.verdict import Alarm, Finding, Severity

# These name the sources of evidence. A user's model is MODEL followed by its name.
LEVELS, VELOCITY, DAMAGE, MODEL = "levels", "velocity", "damage", "model "


@dataclass
class Cause:
    """This is one source's share of an alarm."""

    severity: Severity
    reasons: list[str]
    finding: Finding | None = None
    relief: float = 0
    """This much evidence has spoken against it since it was last seen: seconds for levels, and looks for damage."""
    rpm: float | None = None
    """It was last seen at this speed."""
    others: list[Finding] = field(default_factory=list)
    """These are findings in other parts of the machine, beside the worst."""


@dataclass
class ChannelState:
    rate_hz: float | None = None
    """It is None until the first samples come."""
    in_g: bool = True
    is_unitless: bool = False
    scale: float | None = None
    """The user's --unit and --sensitivity multiplied the baseline's samples by this."""
    last_speed: LastSpeed | None = None
    bands: list[SpeedBand] = field(default_factory=lambda: [SpeedBand()])
    band_index: int = 0
    running_readings: int = 0
    """The machine has run for this many readings in a row."""
    causes: dict[str, Cause] = field(default_factory=dict)
    alarm: Alarm | None = None
    votes: dict[str, list[Vote | None]] = field(default_factory=dict)
    last_look: str | None = None
    """This is the kind of damage that the last full stretch showed, "" for none, and None before the first."""
    has_impacts: bool = False
    """Something struck regularly in that stretch."""
    rest: Rest = field(default_factory=Rest)
    degradation: Degradation | None = None
    signatures: dict[str, BaselineSignatures] = field(default_factory=dict)
    """The baseline as the models see it, by what they read."""

    @property
    def band(self) -> SpeedBand:
        """This is the band of the present speed, or of the last one that was known."""
        return self.bands[self.band_index]

    @property
    def is_learned(self) -> bool:
        """Some speed has a baseline."""
        return self.band.baseline.is_learned or any(band.baseline.is_learned for band in self.bands)

    @property
    def running_s(self) -> float:
        return sum(band.baseline.running_s for band in self.bands)

    @property
    def has_risen(self) -> bool:
        """A level stands over its baseline at some speed."""
        return any(source.startswith(LEVELS) for source in self.causes)

    def source(self, kind: str) -> str:
        """Names LEVELS or VELOCITY at the present speed."""
        return f"{kind} {self.band_index}" if self.band_index else kind

    @property
    def milestones(self) -> tuple[object, ...]:
        """These must be stored as soon as they change."""
        causes = [(name, cause.severity, cause.finding and cause.finding.kind) for name, cause in self.causes.items()]
        return sum(band.baseline.is_learned for band in self.bands), self.alarm, self.scale, *causes
