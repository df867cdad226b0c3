"""All that decides a channel's verdicts. Every field is stored, so a restart changes nothing."""

from dataclasses import dataclass, field

from edgebear.health.baseline import Baseline
from edgebear.health.evidence import Vote
from edgebear.health.life import Degradation
from edgebear.health.persistence import RecentLevels
from edgebear.health.trend import CombTrend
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


@dataclass
class ChannelState:
    rate_hz: float | None = None
    """It is None until the first samples come."""
    in_g: bool = True
    scale: float | None = None
    """The user's --unit and --sensitivity multiplied the baseline's samples by this."""
    baseline: Baseline = field(default_factory=Baseline)
    recent: RecentLevels = field(default_factory=RecentLevels)
    running_readings: int = 0
    """The machine has run for this many readings in a row."""
    causes: dict[str, Cause] = field(default_factory=dict)
    alarm: Alarm | None = None
    votes: dict[str, list[Vote | None]] = field(default_factory=dict)
    last_look: str | None = None
    """This is the kind of damage that the last full stretch showed, "" for none, and None before the first."""
    combs: dict[str, CombTrend] = field(default_factory=dict)
    """They are listed by `CombReading.name`."""
    degradation: Degradation | None = None
    signatures: dict[str, BaselineSignatures] = field(default_factory=dict)
    """The baseline as the models see it, by what they read."""

    @property
    def milestones(self) -> tuple[object, ...]:
        """These must be stored as soon as they change."""
        causes = [(name, cause.severity, cause.finding and cause.finding.kind) for name, cause in self.causes.items()]
        return self.baseline.is_learned, self.alarm, self.scale, *causes
