"""All that one channel's monitor must know after a restart."""

from dataclasses import dataclass, field
from typing import Any

from edgebear.health.alarms import Alarm, Severity
from edgebear.health.baseline import Baseline
from edgebear.health.life import Degradation
from edgebear.health.locator import Finding, describe
from edgebear.inference.novelty import Normal
from edgebear.verdict import Fault


@dataclass
class Memory:
    rate_hz: float
    in_g: bool
    baseline: Baseline = field(default_factory=Baseline)
    change: Alarm = field(default_factory=Alarm)
    zone: Alarm = field(default_factory=Alarm)
    finding: Finding = field(default_factory=Finding)
    degradation: Degradation | None = None
    normals: dict[str, Normal] = field(default_factory=dict)
    """By what a model reads."""

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Memory":
        fault, degradation = fields["finding"]["fault"], fields["degradation"]
        nested: dict[str, Any] = {
            "baseline": Baseline(**fields["baseline"]),
            "change": Alarm(**fields["change"]),
            "zone": Alarm(**fields["zone"]),
            "finding": Finding(fault and Fault.from_fields(fault), fields["finding"]["misses"]),
            "degradation": degradation and Degradation(**degradation),
            "normals": {name: Normal(**normal) for name, normal in fields["normals"].items()},
        }
        return cls(**fields | nested)

    @property
    def alarm(self) -> Alarm:
        fault = self.finding.fault
        located = Alarm(Severity.WARNING, [describe(fault)]) if fault else Alarm()
        worst_first = sorted((located, self.change, self.zone), key=lambda alarm: -alarm.severity)
        return Alarm(worst_first[0].severity, [reason for alarm in worst_first for reason in alarm.reasons])

    @property
    def milestones(self) -> tuple[object, ...]:
        """What must be stored as soon as it changes."""
        fault = self.finding.fault
        return self.baseline.is_learned, self.change.severity, self.zone.severity, fault and fault.location
