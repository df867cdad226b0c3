"""Are changes of speed told from damage, and are the faults that are not a bearing's named rightly?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from edgebear import readers
from edgebear.arrays import Floats
from edgebear.bench.assessment.rigs import RigRecord
from edgebear.bench.assessment.rows import AssessmentRow
from edgebear.config.machine import MachineOptions, MachineShaft
from edgebear.errors import EdgebearError
from edgebear.runtime.replaying import Replay
from edgebear.sources.simulation import Duty, Machine, Simulation
from edgebear.trainer.datasets import DATA_SETS
from edgebear.verdict import BEARING_PARTS, Verdict

RATE_HZ, LEARN_S = 8000, 600
FAN = Machine(rpm=1480, tones_g=((1, 0.04), (2, 0.015), (7, 0.06), (14, 0.02)), vanes=7, sensor_noise_g=0.001)
GIVEN = {"a range": MachineOptions(learn_s=LEARN_S, rpm_range=(590, 1550)), "nothing": MachineOptions(learn_s=LEARN_S)}
BLAME = {"bearing", *BEARING_PARTS}
GEARBOX = (MachineShaft("input shaft", teeth=(32,)),)


def fan(speeds: Sequence[float], gain: float = 1, seed: int = 0) -> Iterator[Floats]:
    """Yields a second at each share of the fan's full speed. All of its vibration goes about as that cubed."""
    simulation = Simulation(FAN, RATE_HZ, seed)
    return (np.float32(gain) * simulation.advance(RATE_HZ, 0, Duty(each, 30 * math.log10(each))) for each in speeds)


def on_fans() -> Iterator[AssessmentRow]:
    sweep = np.interp(np.arange(LEARN_S + 60), (0, LEARN_S / 2, LEARN_S, LEARN_S + 60), (0.4, 1, 0.4, 0.6)).tolist()
    for given, machine in GIVEN.items():
        data = f"A simulated fan, with {given} given"
        faster = _verdicts(fan([0.6] * LEARN_S + np.linspace(0.6, 1, 10).tolist() + [1] * 200), machine)
        yield _none_row(data, "Seconds in alarm, learned at 60% and run at 100%", [each.alarm for each in faster])
        slower = _verdicts(fan([1] * LEARN_S + np.linspace(1, 0.4, 20).tolist() + [0.4] * 100), machine)
        yield _none_row(data, "Seconds stopped, at 40%", [each.status == "stopped" for each in slower])
        failing = _verdicts(chain(fan(sweep), fan([0.6] * 300, gain=4, seed=1)), machine)
        delay_s = next((index + 1 - len(sweep) for index, each in enumerate(failing) if each.alarm), None)
        measure = "Seconds to an alarm, learned over 40-100% and four times as loud at 60%"
        yield AssessmentRow(data, measure, str(delay_s or "never"), "300 or less", bool(delay_s and delay_s > 0))


def on_uestc(data: Path | None) -> Iterator[AssessmentRow]:
    try:
        folder = DATA_SETS["uestc"].locate(data)
    except EdgebearError:  # it is not needed for the rest
        return
    paths = [path for rpm in (800, 1200) for path in folder.glob(f"**/healthy_{rpm}.wav")]
    if len(paths) != 2:
        return
    slow, fast = map(readers.read, paths)
    for given, machine in GIVEN.items():
        verdicts = Replay([slow.samples[0], fast.samples[0]], slow.rate_hz).verdicts(replace(machine, learn_s=8))
        measure = "Seconds in alarm, learned at 800 rpm and run at 1,200"
        yield _none_row(f"UESTC, with {given} given", measure, [each.alarm for each in verdicts])


def on_other_faults(records: Sequence[RigRecord]) -> Iterator[AssessmentRow]:
    by_rig = {rig: [each for each in records if each.rig == rig] for rig in ("limerick", "rotor", "gearbox", "field")}
    if limerick := by_rig["limerick"]:
        kinds = [_kinds(_alone(each, MachineOptions(each.rpm))) for each in limerick]
        yield from _unbalance_rows("limerick, from the speed alone", limerick, kinds)
    if rotor := by_rig["rotor"]:
        healthy = [each for each in rotor if each.condition == "healthy"]
        learned, held_out = healthy[::2], [*healthy[1::2], *(each for each in rotor if each not in healthy)]
        # Each is put after the learned files alone, for long enough to be a lasting level.
        machine = MachineOptions(rotor[0].rpm, learn_s=10 * len(learned), stopped_below_g=0, own_limits_mm_s=())
        signals = [each.read()[0] for each in learned]
        kinds = [
            _kinds(_verdicts([*signals, *[each.read()[0]] * 2], machine, rotor[0].read()[1])[-1:]) for each in held_out
        ]
        yield from _unbalance_rows("rotor, after half of its healthy files", held_out, kinds)
    for record in by_rig["field"]:
        found = _kinds(_alone(record, MachineOptions(record.rpm, stopped_below_g=0, own_limits_mm_s=())))
        yield AssessmentRow("field", f"Found in {record.path.stem}", ", ".join(sorted(found)) or "nothing")
    if gearbox := by_rig["gearbox"]:
        kinds = [_kinds(_alone(each, MachineOptions(each.rpm, shafts=GEARBOX, own_limits_mm_s=()))) for each in gearbox]
        yield _none_row("gearbox", f"Good bearings blamed, of {len(gearbox)}", [each & BLAME for each in kinds])
        for condition, title in (("gear", "broken teeth"), ("healthy", "healthy gears")):
            flags = ["gear" in found for each, found in zip(gearbox, kinds, strict=True) if each.condition == condition]
            yield AssessmentRow("gearbox", f"Gear damage named, of {len(flags)} {title}", str(sum(flags)))


def _unbalance_rows(data: str, records: Sequence[RigRecord], kinds: Sequence[set[str]]) -> Iterator[AssessmentRow]:
    named = [
        (record.condition == "unbalance", "unbalance" in found) for record, found in zip(records, kinds, strict=True)
    ]
    right, others = [flag for is_so, flag in named if is_so], [flag for is_so, flag in named if not is_so]
    met = sum(right) >= 0.75 * len(right)
    yield AssessmentRow(data, f"Unbalance named, of {len(right)}", str(sum(right)), "75% or more", met)
    yield _none_row(data, f"Unbalance named in other conditions, of {len(others)}", others)
    wrong = sum(bool(found - {record.condition}) for record, found in zip(records, kinds, strict=True))
    yield AssessmentRow(data, f"Any other fault named wrongly, of {len(records)}", str(wrong))


def _none_row(data: str, measure: str, flags: Sequence[object]) -> AssessmentRow:
    count = sum(map(bool, flags))
    return AssessmentRow(data, measure, str(count), "0", not count)


def _alone(record: RigRecord, machine: MachineOptions) -> list[Verdict]:
    samples, rate_hz = record.read()
    return _verdicts([samples], machine, rate_hz)


def _verdicts(
    pieces: Iterator[Floats] | Sequence[Floats], machine: MachineOptions, rate_hz: float = RATE_HZ
) -> list[Verdict]:
    return list(Replay(pieces, rate_hz).verdicts(machine))


def _kinds(verdicts: Sequence[Verdict]) -> set[str]:
    return {finding.kind for verdict in verdicts for finding in verdict.findings}
