"""The one place that decides a channel's status. Levels, the diagnosis and users' models only give it evidence."""

from dataclasses import replace
from typing import NamedTuple

from edgebear.config.machine import MachineOptions
from edgebear.dsp.measuring import Measurement
from edgebear.health import gate
from edgebear.health.baseline import Baseline
from edgebear.health.damage import weigh_diagnosis
from edgebear.health.evidence import Observation
from edgebear.health.levels import LevelCheck, LevelFollower
from edgebear.health.life import LAW
from edgebear.health.persistence import RecentLevels
from edgebear.health.shaft_faults import MEANINGS
from edgebear.health.speed_bands import SpeedBand, find_band
from edgebear.health.state import DAMAGE, LEVELS, MODEL, VELOCITY, Cause, ChannelState
from edgebear.health.votes import weigh_vote
from edgebear.verdict import BEARING_PARTS, Alarm, Finding, Levels, Limits, RemainingLife, Speed, Status, rank

CLIPPING = "the signal clips: the sensor's range is too small, or it is loose"
STOPPED = "the machine is not running"
NEW_SCALE = "The --unit or --sensitivity has changed. The levels still match the baseline, so it is kept."


class Condition(NamedTuple):
    status: Status
    reasons: list[str]
    levels: Levels
    alarm: Alarm | None
    findings: list[Finding]
    remaining_life: RemainingLife | None
    limits: Limits | None
    is_running: bool
    """The machine runs and its samples could be read, though they may clip."""
    notice: str | None = None
    speed: Speed | None = None


class StateMachine:
    def __init__(self, machine: MachineOptions, state: ChannelState) -> None:
        self.state, self._machine, self._levels = state, machine, LevelFollower(machine, state)
        for band in state.bands if machine.learn_s and not state.is_learned else ():
            band.baseline.learn_s = machine.learn_s or band.baseline.learn_s
        if not machine.velocity_limits_mm_s:  # a person has taken those limits away
            state.causes = {source: cause for source, cause in state.causes.items() if not source.startswith(VELOCITY)}

    def update(self, seen: Observation) -> Condition:
        state, measured = self.state, seen.measured
        if isinstance(measured, str):
            return self._blind(seen, "sensor_fault", measured, Levels())
        levels = measured.levels(seen.in_g, self._machine, seen.rpm or state.band.rpm)
        seen = gate.without_unlikely_speed(state, seen)
        if problem := gate.scale_problem(state, seen, measured):
            return self._blind(seen, "sensor_fault", problem, levels)
        if gate.is_stopped(state, seen, measured, self._machine):
            return self._blind(seen, "stopped", STOPPED, levels)

        notice = NEW_SCALE if state.scale not in (None, seen.scale) and state.running_s else None
        state.in_g, state.is_unitless, state.scale = seen.in_g, seen.is_unitless, seen.scale
        check = self._weigh(seen, measured)
        clipping = [CLIPPING] if measured.clips else []
        status: Status
        if alarm := self._update_alarm(seen.time):
            status, reasons = alarm.severity, [*seen.failures, *self._alarm_reasons(seen), *clipping]
        elif seen.failures or clipping:
            status, reasons = "sensor_fault", [*seen.failures, *clipping]
        elif check.doubt:
            status, reasons = "learning", [check.doubt]
        else:
            status, reasons = "ok", []
        condition = self._condition(status, reasons, levels, True, notice, seen.motion.speed)
        findings = condition.findings
        if check.finding and all(each.kind not in MEANINGS for each in findings):
            findings.append(check.finding)
        reasons += [MEANINGS[each.kind] for each in findings if each.kind in MEANINGS]
        reasons += filter(None, [seen.motion.contradiction])
        return condition

    def acknowledge(self) -> None:
        """This clears nothing. An alarm that gets worse must be acknowledged again."""
        if self.state.alarm:
            self.state.alarm = replace(self.state.alarm, acknowledged=True)

    def _weigh(self, seen: Observation, measured: Measurement) -> LevelCheck:
        state = self.state
        state.running_readings += 1
        self._enter_band(seen.rpm, seen.covers_s)
        check = self._levels.update(seen, measured)
        if seen.diagnosis and seen.diagnosis.readings <= state.running_readings:
            weigh_diagnosis(state, seen.diagnosis, seen.covers_s, check.can_clear)
        # A model knows a healthy machine by itself, and a baseline that is still being learned may be of the damage.
        can_clear = check.can_clear or not (state.is_learned or measured.clips)
        for model, vote in seen.votes.items():
            weigh_vote(state, model, vote, seen.covers_s, can_clear)
        return check

    def _enter_band(self, rpm: float | None, covers_s: float) -> None:
        state = self.state
        if (index := find_band(state.bands, state.band_index, rpm)) is None:
            index = len(state.bands)
            state.bands.append(SpeedBand(baseline=Baseline(state.band.baseline.learn_s)))
        state.band_index = index
        if rpm:
            state.band.centre_on(rpm, covers_s)

    def _blind(self, seen: Observation, status: Status, reason: str, levels: Levels) -> Condition:
        """Nothing is learned from such a reading, and nothing clears."""
        self.state.running_readings = 0
        self._levels.interrupt()
        alarm = self._update_alarm(seen.time)
        standing = [f"the earlier {alarm.severity} stands", *self._alarm_reasons(seen)] if alarm else []
        status = "sensor_fault" if seen.failures else status
        return self._condition(status, [*seen.failures, reason, *standing], levels, is_running=False)

    def _update_alarm(self, time: str) -> Alarm | None:
        state, before = self.state, self.state.alarm
        if not state.causes:
            state.alarm = None
            for band in state.bands if before and state.is_learned else ():
                if not band.baseline.is_learned:  # its latest levels are those of the trouble
                    band.recent = RecentLevels()
        elif (severity := self._worst_first()[0][1].severity) != (before and before.severity):
            is_acknowledged = bool(before and before.acknowledged and rank(severity) < rank(before.severity))
            state.alarm = Alarm(severity, before.since if before else time, is_acknowledged)
        return state.alarm

    def _worst_first(self) -> list[tuple[str, Cause]]:
        return sorted(self.state.causes.items(), key=lambda pair: (-rank(pair[1].severity), pair[0]))

    def _alarm_reasons(self, seen: Observation) -> list[str]:
        reasons = []
        for source, cause in self._worst_first():
            reasons += cause.reasons
            is_named = source == DAMAGE and cause.finding and cause.finding.kind in BEARING_PARTS
            if is_named and not self._machine.bearings:
                reasons.append(_advice("--bearing"))
            elif source == DAMAGE and not seen.can_diagnose:
                reasons.append(_advice("a signal that can be diagnosed"))
            elif source.startswith((LEVELS, VELOCITY)) and source not in map(self.state.source, (LEVELS, VELOCITY)):
                speed = f"{cause.rpm:,.0f} rpm" if cause.rpm else "another speed"
                reasons.append(f"this was seen at {speed}, and can clear only there")
            elif source.startswith(MODEL) and (model := source.removeprefix(MODEL)) not in seen.voters:
                reasons.append(_advice(f"the model {model}"))
        return reasons

    def _condition(
        self,
        status: Status,
        reasons: list[str],
        levels: Levels,
        is_running: bool,
        notice: str | None = None,
        speed: Speed | None = None,
    ) -> Condition:
        state = self.state
        findings = self._findings() if state.causes else []
        life = LAW.remaining(state.degradation) if state.degradation else None
        limits = self._levels.shown_limits
        return Condition(status, reasons, levels, state.alarm, findings, life, limits, is_running, notice, speed)

    def _findings(self) -> list[Finding]:
        found = (each for _, cause in self._worst_first() for each in (cause.finding, *cause.others) if each)
        return list({(each.kind, each.component): each for each in found}.values())


def _advice(needed: str) -> str:
    return f"this cannot be checked without {needed}: give that again, or run `edgebear relearn` after a repair"
