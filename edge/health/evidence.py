"""What the earlier stages tell a channel's state machine about one second or snapshot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edgebear.dsp.measuring import Measurement
from edgebear.health.speed import Motion
from edgebear.verdict import Finding, Severity


@dataclass(frozen=True)
class CombReading:
    """This is what one look showed of one part of a bearing, whether or not it is damaged."""

    part: str
    component: str | None
    depth: float
    """This is how deeply the part's tone and its harmonics modulate the signal."""
    damaged: float
    """This is the probability that the part is damaged."""
    finding: Finding | None
    """This would be reported if the comb had grown. It is None unless the part itself makes the comb."""

    @property
    def name(self) -> str:
        return f"{self.part} {self.component or ''}".strip()


@dataclass(frozen=True)
class Diagnosis:
    """This is what one look at a stretch of signal showed."""

    finding: Finding | None
    readings: int
    """The stretch is made of this many of the latest seconds or snapshots."""
    is_full: bool
    """A stretch that is shorter than usual may find damage, but cannot rule it out."""
    is_doubtful: bool = False
    """Something else can pass for this finding once, so it must be seen twice in a row."""
    has_impacts: bool = False
    """Something strikes regularly. It may be a known damage at another speed, so such a look clears nothing."""
    combs: Sequence[CombReading] = ()
    others: Sequence[Finding] = ()
    """These are findings in other parts of the machine, beside the worst."""
    rpm: float | None = None
    """The stretch's speed was measured as this."""
    names_parts: bool = False
    """The bearings and a speed that is not in doubt were known."""
    advice: str | None = None
    """This says what would name the part, if the finding does not."""
    speed_moved: bool = False
    """The speed moved, with no tachometer to say how. A comb's depth is then not to be trusted alone."""


@dataclass(frozen=True)
class Vote:
    """This is what a user's model made of a signal that was familiar to it."""

    severity: Severity | None = None
    reason: str = ""
    finding: Finding | None = None


class Observation(NamedTuple):
    time: str
    covers_s: float
    """The reading stands for this much of the machine's time."""
    measured: Measurement | str
    """If nothing could be measured, this is the reason."""
    in_g: bool = True
    scale: float = 1.0
    """The user's --unit and --sensitivity multiplied the stored values by this."""
    is_snapshot: bool = False
    diagnosis: Diagnosis | None = None
    can_diagnose: bool = False
    votes: Mapping[str, Vote | None] = {}
    """Each of the user's models that had enough samples has one. It is None for an unfamiliar signal."""
    voters: frozenset[str] = frozenset()
    """These are all of the user's models that are served."""
    failures: tuple[str, ...] = ()
    """These say which parts of edgebear itself could not do their work."""
    motion: Motion = Motion()
    is_unitless: bool = False
    """The samples are a file's fractional numbers, and nothing says what they are in."""

    @property
    def rpm(self) -> float | None:
        """This is the measured speed."""
        speed_hz = self.motion.measured_hz
        return speed_hz and 60 * speed_hz
