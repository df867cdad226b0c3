"""Does the diagnosis hold at a speed that is misstated, moving or not given?

No real recording at a changing speed was at hand, so steady ones are warped in time. That moves their resonances too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import scipy.signal

from edgebear.arrays import Floats
from edgebear.bench.assessment.rigs import RigRecord
from edgebear.bench.assessment.rows import AssessmentRow
from edgebear.config.bearings import MountedBearing
from edgebear.config.machine import MachineOptions
from edgebear.runtime.replaying import Replay
from edgebear.verdict import BEARING_PARTS, Verdict

RACES = BEARING_PARTS[:2]
NAMEPLATE_SHARES = (0.4, 0.5, 0.57, 0.66, 0.76, 0.9)  # among them those at which one part's tone is another's
RANGE, PLACES_IN_RANGE = (0.4, 1.05), (0.45, 0.7, 1.0)
RAMP_PER_S, OVERSAMPLING = 0.04, 4
LINE_REACH, LINE_PROMINENCE = 0.06, 30


def on_misstated_speeds(records: Sequence[RigRecord]) -> Iterator[AssessmentRow]:
    faulty = [each for each in records if each.condition in BEARING_PARTS and each.bearing]
    wrong = noticed = 0
    for record in faulty:
        signal = record.read()
        for share in NAMEPLATE_SHARES:
            verdicts = _verdicts(signal, replace(_machine(record), rpm=record.rpm / share))
            wrong += any(each.fault and each.fault.location != record.condition for each in verdicts)
            noticed += bool(verdicts[-1].findings)
    data, count = "Faults at 40-90% of the stated speed", len(faulty) * len(NAMEPLATE_SHARES)
    yield AssessmentRow(data, f"Wrong part, of {count}", str(wrong), "0", not wrong)
    yield AssessmentRow(data, f"Damage found, of {count}", str(noticed))


def on_ramps(records: Sequence[RigRecord]) -> Iterator[AssessmentRow]:
    steady = with_tacho = with_range = wrong = 0
    for index, record in enumerate(each for each in records if each.condition in RACES and each.bearing):
        (samples, rate_hz), machine = record.read(), _machine(record)
        if _part(_verdicts((samples, rate_hz), replace(machine, rpm=record.rpm))) != record.condition:
            continue
        warped, turns = ramp(samples, rate_hz, true_speed_hz(samples, rate_hz, record.rpm), RAMP_PER_S * (-1) ** index)
        pulses = (turns % 1 < 0.1).astype(np.float32)
        by_tacho = _part(_verdicts((np.stack([warped, pulses]), rate_hz), replace(machine, tacho="tacho")))
        by_range = _part(_verdicts((warped, rate_hz), replace(machine, rpm_range=_range(record.rpm / 0.75))))
        steady += 1
        with_tacho += by_tacho == record.condition
        with_range += by_range == record.condition
        wrong += bool({by_tacho, by_range} - {record.condition, None})
    data = "Race faults warped to ramps of 4% a second"
    for given, right, least in (("a tachometer", with_tacho, 0.95), ("only a range", with_range, 0.85)):
        measure = f"Right with {given}, of the {steady} that are right when steady"
        yield AssessmentRow(data, measure, str(right), f"{least:.0%} or more", right >= least * steady)
    yield AssessmentRow(data, "Wrong part", str(wrong))


def on_ranges(records: Sequence[RigRecord]) -> Iterator[AssessmentRow]:
    """The true speed lies low, midway and high in the range, for a third of the records each."""
    errors = []
    for index, record in enumerate(records):
        samples, rate_hz = record.read()
        machine = MachineOptions(stopped_below_g=0, rpm_range=_range(record.rpm / PLACES_IN_RANGE[index % 3]))
        speed = _verdicts((samples[: round(4 * rate_hz)], rate_hz), machine)[-1].speed
        errors.append(abs(speed.rpm / 60 / true_speed_hz(samples, rate_hz, record.rpm) - 1) if speed else np.nan)
    right, wrong = np.mean(np.array(errors) <= 0.01), np.mean(np.array(errors) > 0.01)
    data = f"Speed from a range of 40-105%, {len(errors)} records"
    yield AssessmentRow(data, "Within 1% of the true line", f"{right:.1%}", "85% or more", bool(right >= 0.85))
    yield AssessmentRow(data, "Wrong speed", f"{wrong:.1%}", "3% or less", bool(wrong <= 0.03))


def with_nothing_given(records: Sequence[RigRecord]) -> Iterator[AssessmentRow]:
    def found(record: RigRecord, only_last: bool) -> bool:
        verdicts = _verdicts(record.read(), MachineOptions(stopped_below_g=0))[-only_last:]
        return any(finding.kind == "bearing" for each in verdicts for finding in each.findings)

    noticed = [found(each, only_last=True) for each in records if each.condition in RACES]
    blamed = [found(each, only_last=False) for each in records if each.condition not in ("", "bearing", *BEARING_PARTS)]
    measure, met = f"Race faults noticed, of {len(noticed)}", sum(noticed) >= 0.75 * len(noticed)
    yield AssessmentRow("Nothing given", measure, str(sum(noticed)), "75% or more", met)
    measure, met = f"Good bearings blamed, of {len(blamed)}", sum(blamed) <= 0.02 * len(blamed)
    yield AssessmentRow("Nothing given", measure, str(sum(blamed)), "2% or less", met)


def true_speed_hz(samples: Floats, rate_hz: float, rpm: float) -> float:
    """Returns the highest line near the published speed, or that speed where there is no clear line."""
    frequencies_hz, power = scipy.signal.periodogram(samples, rate_hz, "hann", 8 * len(samples))
    apart = np.abs(frequencies_hz / (rpm / 60) - 1)
    index = np.argmax(power * (apart <= LINE_REACH))
    is_clear = power[index] >= LINE_PROMINENCE * np.median(power[apart <= 0.5]) and apart[index] < 0.95 * LINE_REACH
    return float(frequencies_hz[index]) if is_clear else rpm / 60


def ramp(samples: Floats, rate_hz: float, speed_hz: float, per_s: float) -> tuple[Floats, Floats]:
    """Returns a steady recording as if its speed changed evenly about its own, and the shaft's turns at each sample."""
    time_s = np.arange(len(samples)) / rate_hz
    played_s = time_s * (1 + per_s * (time_s - time_s[-1]) / 2)
    fine = scipy.signal.resample_poly(samples - samples.mean(), OVERSAMPLING, 1)
    warped = np.interp(played_s * OVERSAMPLING * rate_hz, np.arange(len(fine)), fine)
    return warped.astype(np.float32), (played_s * speed_hz).astype(np.float32)


def _machine(record: RigRecord) -> MachineOptions:
    """Some rigs have no unit, so no level may stand for a stop."""
    return MachineOptions(bearings=(MountedBearing.of(record.bearing),) if record.bearing else (), stopped_below_g=0)


def _range(nameplate_rpm: float) -> tuple[float, float]:
    return max(RANGE[0] * nameplate_rpm, 30), RANGE[1] * nameplate_rpm


def _verdicts(signal: tuple[Floats, float], machine: MachineOptions) -> list[Verdict]:
    return list(Replay([signal[0]], signal[1]).verdicts(machine))


def _part(verdicts: Sequence[Verdict]) -> str | None:
    return verdicts[-1].fault.location if verdicts[-1].fault else None
