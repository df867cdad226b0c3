"""Answers this question: is damage located, and rightly, on machines that the network has never seen and with no
baseline?
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from edgebear.bench.assessment import plain_rule
from edgebear.bench.assessment.plant import Installation
from edgebear.bench.assessment.rigs import RigRecord
from edgebear.bench.assessment.rows import AssessmentRow
from edgebear.config.machine import MachineOptions
from edgebear.dsp.combs import PARTS, FaultOrders
from edgebear.runtime.replaying import Replay

RACES, ELEMENT = PARTS[:2], PARTS[2]
UNKNOWN = ("", "bearing")  # conditions that say neither which part is damaged nor that none is
LEAST_RIGHT, MOST_WRONG = 0.9, 0.01
RIGHT_IN_FIRST_RELEASE = {"CWRU": 20, "harbin": 18, "ims": 0, "xjtu": 45}
# The stated speed's share of the true one, and the seconds that are heard.
CONDITIONS = {"rpm 2% high": (1.02, None), "rpm 2% low": (0.98, None), "first second": (1, 1)}
SIMULATED_S, SIMULATED_DAMAGE = 16, 0.05


@dataclass(frozen=True)
class Named:
    """These are the parts that were named for one record."""

    record: RigRecord
    last: set[str | None]
    ever: set[str | None]

    @property
    def is_right(self) -> bool:
        return self.record.condition in self.last

    @property
    def is_wrong(self) -> bool:
        return bool(self.ever - {self.record.condition, None})


def on_rigs(records: Sequence[RigRecord]) -> Iterator[AssessmentRow]:
    """A part counts as right if the last verdict has it, and as wrong if any verdict has another."""
    known = [record for record in records if record.condition not in UNKNOWN]
    ours, plain = [_by_monitor(record) for record in known], [_by_plain_rule(record) for record in known]
    for rig in dict.fromkeys(record.rig for record in known):
        yield from _rows(rig, *([each for each in named if each.record.rig == rig] for named in (ours, plain)))
    yield from _rows(None, ours, plain)
    for title, (share, seconds) in CONDITIONS.items():
        named = [_by_monitor(record, share, seconds) for record in known if record.bearing]
        races = [each.is_right for each in named if each.record.condition in RACES]
        yield AssessmentRow(f"All rigs, {title}", f"Right race, of {len(races)}", str(sum(races)))
        wrong = sum(each.is_wrong for each in named)
        yield AssessmentRow(f"All rigs, {title}", f"Wrong part or good bearing blamed, of {len(named)}", str(wrong))


def on_simulated(machines: int) -> Iterator[AssessmentRow]:
    for fault in PARTS:
        right = wrong = 0
        for each in map(Installation.draw, range(machines)):
            named = _parts(Replay(each.damaged(fault, SIMULATED_S, SIMULATED_DAMAGE), each.rate_hz), each.options)
            right += named[-1] == fault
            wrong += bool(set(named) - {fault, None})
        data = f"Simulated light {fault.replace('_', '-')} damage"
        yield AssessmentRow(data, f"Right part, of {machines}", str(right))
        yield AssessmentRow(data, f"Wrong part, of {machines}", str(wrong))


def _rows(rig: str | None, ours: Sequence[Named], plain: Sequence[Named]) -> Iterator[AssessmentRow]:
    """Without a rig, these are the rows of all of them together, which most targets are for."""

    def row(
        measure: str, conditions: set[str], counts: str, least: float = 0, most: float | None = None
    ) -> Iterator[AssessmentRow]:
        our_flags, plain_flags = (
            [getattr(each, counts) for each in named if each.record.condition in conditions] for named in (ours, plain)
        )
        if total := len(our_flags):
            count, target, met = sum(our_flags), "", None
            if most is not None:
                target, met = f"{int(most * total)} or fewer", count <= most * total
            elif least:
                target, met = f"{least:.0f} or more", count >= least
            yield AssessmentRow(
                rig or "All rigs", f"{measure}, of {total}", str(count), target, met, str(sum(plain_flags))
            )

    good = {each.record.condition for each in ours} - set(PARTS)
    races = sum(each.record.condition in RACES for each in ours)
    least = RIGHT_IN_FIRST_RELEASE.get(rig, 0) if rig else math.ceil(LEAST_RIGHT * races)
    yield from row("Right race", set(RACES), "is_right", least)
    if rig:
        yield from row("Ball faults found", {ELEMENT}, "is_right")
        yield from row("Ball faults named as a race", {ELEMENT}, "is_wrong", most=0)
    yield from row("Wrong part", set(PARTS), "is_wrong", most=None if rig else MOST_WRONG)
    yield from row("Good bearings blamed", good, "is_wrong", most=None if rig else MOST_WRONG)


def _by_monitor(record: RigRecord, speed_share: float = 1, seconds: int | None = None) -> Named:
    """A rig whose bearing is not known is tried with each in the catalogue."""
    samples, rate_hz = record.read()
    replay, rpm = Replay([samples[: seconds and round(seconds * rate_hz)]], rate_hz), speed_share * record.rpm
    tries = [
        _parts(replay, MachineOptions.with_bearing(rpm, bearing, stopped_below_g=0))  # some rigs have no unit
        for bearing in record.possible_bearings
    ]
    return Named(record, {parts[-1] for parts in tries}, {part for parts in tries for part in parts})


def _by_plain_rule(record: RigRecord) -> Named:
    signal, bearings = record.read(), map(FaultOrders.of, record.possible_bearings)
    parts = {plain_rule.name_part(*signal, record.rpm / 60, bearing) for bearing in bearings}
    return Named(record, parts, parts)


def _parts(replay: Replay, machine: MachineOptions) -> list[str | None]:
    return [verdict.fault.location if verdict.fault else None for verdict in replay.verdicts(machine)]
