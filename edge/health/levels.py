"""Follows a running machine's levels: it learns the baseline, and raises and clears the levels' share of an alarm."""

from typing import NamedTuple

import numpy as np

from edgebear.config.machine import MachineOptions
from edgebear.dsp.indicators import Decibels, Layout
from edgebear.dsp.measuring import Measurement
from edgebear.health import gate, shaft_faults
from edgebear.health.evidence import Observation
from edgebear.health.life import Degradation
from edgebear.health.limits import DANGER_RMS_ALONE_DB, HYSTERESIS_DB, LevelLimits, velocity_cause
from edgebear.health.persistence import FEWEST_READINGS, persistence_s
from edgebear.health.speed_bands import (
    LEAST_LEARN_SHARE,
    SLOWEST_SHARE,
    excess_at_new_speed_db,
    finish_learning,
    quiet_rms_db,
)
from edgebear.health.state import DAMAGE, LEVELS, VELOCITY, Cause, ChannelState
from edgebear.verdict import Finding, Limits, rank

# Under the quietest duty: from the first the machine may be off, and from the second the baseline does not apply.
QUIET_DB, UNKNOWN_DUTY_DB = 6.0, 10.0
# A step need not wait for a long persistence. Most of the first count end `ok`; most of the second raise a gross one.
PROMPT_READINGS, GROSS_READINGS = 9, 29
NEW_SPEED_DANGER_DB = 6.0  # over the level from which a new speed is not learned


class LevelCheck(NamedTuple):
    doubt: str | None
    """This says why the levels do not show that the machine is healthy. It is None if they do, or if they alarm."""
    can_clear: bool
    """The machine runs as it did when it was learned, so trouble would show."""
    finding: Finding | None = None
    """This explains a velocity that is high, whether or not it is over a limit."""


class LevelFollower:
    """It works on the band of the present speed, so an alarm clears only at the speed where it rose."""

    def __init__(self, machine: MachineOptions, state: ChannelState) -> None:
        self._machine, self._state = machine, state
        self._rpm: float | None = None
        self._limits: LevelLimits | None = None
        self._lasting_db = state.band.recent.median_db() if state.band.recent.covers_s else None

    @property
    def shown_limits(self) -> Limits | None:
        limits = self._present_limits()
        return limits.shown(self._lasting_db, self._state.in_g) if limits and self._lasting_db is not None else None

    def update(self, seen: Observation, measured: Measurement) -> LevelCheck:
        state, band = self._state, self._state.band
        baseline, recent, self._rpm = band.baseline, band.recent, seen.rpm and round(seen.rpm, 1)
        was_learned, window_s = baseline.is_learned, persistence_s(baseline.learn_s, seen.covers_s)
        if measured.clips and not state.is_learned:
            return LevelCheck(None, can_clear=False)
        levels_db = measured.levels_db.copy()
        if not self._machine.is_slow_at(band.rpm):
            levels_db[Layout.SLOW_VELOCITY] = np.nan
        baseline.running_s += seen.covers_s
        recent.add(levels_db, seen.covers_s, window_s)
        self._lasting_db = lasting_db = recent.median_db()

        is_full, stands_alone = recent.span_s >= window_s, len(recent.covers_s) < FEWEST_READINGS
        is_quiet = self._fall_db(min(levels_db[Layout.RMS], lasting_db[Layout.RMS])) >= QUIET_DB
        can_clear = not measured.clips and not (is_quiet and gate.trusts_quiet_level(state))
        relief_s = (window_s if seen.is_snapshot else seen.covers_s) if can_clear and is_full else None
        finding = self._follow_velocity(seen, measured, relief_s, window_s)
        is_plausible = was_learned or self._check_new_speed(measured, relief_s, window_s)
        if is_full and not measured.clips and is_plausible and self._may_learn(can_clear):
            baseline.update(lasting_db)
            self._finish_learning(stands_alone)
        limits = self._present_limits()
        if not limits or (stands_alone and not was_learned):  # a reading proves nothing by matching itself
            return LevelCheck(self._unlearned(), can_clear, finding)
        return LevelCheck(self._compare(seen, measured, limits, relief_s, window_s), can_clear, finding)

    def interrupt(self) -> None:
        """An alarm clears only after an unbroken healthy run."""
        for source, cause in self._state.causes.items():
            if source.startswith((LEVELS, VELOCITY)):
                cause.relief = 0

    def _follow_velocity(
        self, seen: Observation, measured: Measurement, relief_s: float | None, window_s: float
    ) -> Finding | None:
        state, machine, lasting_db = self._state, self._machine, self._lasting_db
        if not (limits_mm_s := machine.velocity_limits_mm_s) or not state.in_g or lasting_db is None:
            return None
        index = Layout.SLOW_VELOCITY if machine.is_slow_at(state.band.rpm) else Layout.VELOCITY
        source, velocity_mm_s = state.source(VELOCITY), 10 ** (float(lasting_db[index]) / 20)
        # Once the levels have risen, what was added tells more than they do themselves.
        finding = (
            self._name(seen, measured, None) if velocity_mm_s >= machine.notable_mm_s and not state.has_risen else None
        )
        if state.band.recent.span_s >= FEWEST_READINGS:
            cause = velocity_cause(velocity_mm_s, limits_mm_s, machine.velocity_limits_origin, state.causes.get(source))
            self._propose(source, None if measured.clips else cause, relief_s, window_s)
        return finding

    def _check_new_speed(self, measured: Measurement, relief_s: float | None, window_s: float) -> bool:
        """Returns whether the levels may be learned. Damage would otherwise pass for healthy at each new speed."""
        state, lasting_db, rpm = self._state, self._lasting_db, self._state.band.rpm
        if not rpm or lasting_db is None or not state.is_learned:
            return True
        excess_db, source = (
            excess_at_new_speed_db(state.bands, rpm, float(lasting_db[Layout.RMS])),
            state.source(LEVELS),
        )
        cause, is_over = None, excess_db is not None and excess_db >= -HYSTERESIS_DB * (source in state.causes)
        if is_over and state.band.recent.span_s >= min(window_s, GROSS_READINGS):
            reason = f"the machine is far louder at {rpm:,.0f} rpm than the speeds in its baseline can explain"
            cause = Cause("danger" if (excess_db or 0) >= NEW_SPEED_DANGER_DB else "warning", [reason])
        self._propose(source, cause, relief_s, window_s)
        return not is_over and self._fall_db(lasting_db[Layout.RMS]) < UNKNOWN_DUTY_DB

    def _may_learn(self, can_clear: bool) -> bool:
        """While an alarm stands, neither a new speed nor a neighbour that shakes the stopped machine is learned."""
        state = self._state
        is_new_speed = state.is_learned and not state.band.baseline.is_learned
        return not state.causes or (can_clear and not is_new_speed)

    def _finish_learning(self, stands_alone: bool) -> None:
        state = self._state
        if state.band.baseline.is_learned and len(state.bands) == 1:
            return
        if state.running_s < state.band.baseline.learn_s:
            return
        finished = [
            band
            for band in state.bands
            if band.baseline.running_s >= LEAST_LEARN_SHARE * band.baseline.learn_s
            and not band.baseline.is_learned
            and band.baseline.readings >= (FEWEST_READINGS if stands_alone else 1)
        ]
        if finished:
            finish_learning(finished, state.bands)

    def _unlearned(self) -> str:
        state, band = self._state, self._state.band
        if not state.is_learned:
            return f"the baseline is {min(state.running_s / band.baseline.learn_s, 0.99):.0%} learned"
        assert self._lasting_db is not None
        return self._too_quiet(self._lasting_db) or f"the baseline at {band.rpm or 0:,.0f} rpm is not learned yet"

    def _compare(
        self, seen: Observation, measured: Measurement, limits: LevelLimits, relief_s: float | None, window_s: float
    ) -> str | None:
        """Returns why `ok` has not been earned, if it has not."""
        state, recent, source = self._state, self._state.band.recent, self._state.source(LEVELS)
        assert self._lasting_db is not None
        is_long = len(recent.covers_s) > GROSS_READINGS
        prompt_db = recent.median_db(PROMPT_READINGS) if is_long else self._lasting_db
        is_step = limits.excess_db(prompt_db) >= (HYSTERESIS_DB if is_long else 0)
        if is_step and is_long:
            gross_db = recent.median_db(GROSS_READINGS)
            if gross_db[Layout.RMS] - limits.loudest_db[Layout.RMS] >= DANGER_RMS_ALONE_DB:
                self._lasting_db = gross_db
        if cause := limits.cause(self._lasting_db, state.causes.get(source)):
            cause.finding = self._name(seen, measured, limits)
        # Clipping distorts the bands but can only lower the RMS, so it may raise danger, and nothing else.
        is_believed = recent.span_s >= FEWEST_READINGS and not (measured.clips and cause and cause.severity != "danger")
        self._propose(source, cause if is_believed else None, None if is_step and not cause else relief_s, window_s)
        self._follow_wear(self._lasting_db, limits)
        if is_step and source not in state.causes and (rise := limits.cause(prompt_db, None)):
            return f"{rise.reasons[0]}, which has not yet lasted long enough for an alarm"
        return self._too_quiet(prompt_db)

    def _name(self, seen: Observation, measured: Measurement, limits: LevelLimits | None) -> Finding | None:
        """Says what the rise over the baseline points to or, with no `limits`, the levels themselves."""
        state, lasting_db, speed_hz = self._state, self._lasting_db, seen.motion.measured_hz
        if DAMAGE in state.causes or lasting_db is None or not state.rate_hz:  # a damaged bearing shakes all of it
            return None
        layout, finding = Layout.at(state.rate_hz), None
        if speed_hz and measured.lines and (not limits or limits.have_orders_risen(lasting_db)):
            baseline_db = limits.loudest_db if limits else None
            finding = shaft_faults.name_by_orders(layout, lasting_db, baseline_db, measured.lines, speed_hz)
        if limits and not finding and state.last_look == "" and not state.has_impacts:
            finding = shaft_faults.name_lubrication(layout, lasting_db, limits.loudest_db)
        return finding

    def _propose(self, source: str, cause: Cause | None, relief_s: float | None, window_s: float) -> None:
        """A machine passes through its healthy levels as it coasts down, so a fall must last before it counts."""
        causes = self._state.causes
        if (standing := causes.get(source)) and rank(cause.severity if cause else None) < rank(standing.severity):
            is_slower = self._rpm and standing.rpm and self._rpm < SLOWEST_SHARE * standing.rpm
            standing.relief = 0 if relief_s is None or is_slower else standing.relief + relief_s
            if standing.relief < window_s:
                return
        if cause:
            causes[source], cause.rpm = cause, self._rpm
        else:
            causes.pop(source, None)

    def _too_quiet(self, levels_db: Decibels) -> str | None:
        if (fall_db := self._fall_db(levels_db[Layout.RMS])) >= UNKNOWN_DUTY_DB:
            return f"the machine is {fall_db:.0f} dB quieter than any duty in its baseline, so it cannot be judged"
        return None

    def _fall_db(self, rms_db: float) -> float:
        quiet_db = quiet_rms_db(self._state.bands, self._state.band, None)
        return 0 if quiet_db is None else float(quiet_db - rms_db)

    def _follow_wear(self, lasting_db: Decibels, limits: LevelLimits) -> None:
        state, now_s = self._state, self._state.running_s
        if state.source(LEVELS) not in state.causes:
            state.degradation = state.degradation if state.has_risen else None
        # Unbalance and the like add tones, which say nothing of how long a bearing has left.
        elif state.degradation or DAMAGE in state.causes or limits.is_noisier(lasting_db):
            began_s = max(now_s - state.band.recent.span_s, 0)  # an alarm lags what caused it
            risen_db = float(lasting_db[Layout.RMS] - limits.settled_db[Layout.RMS])
            onset_s = state.degradation.onset_s if state.degradation else began_s
            state.degradation = Degradation(onset_s, now_s, risen_db)

    def _present_limits(self) -> LevelLimits | None:
        state, baseline = self._state, self._state.band.baseline
        if baseline.loudest_db is None or baseline.settled_db is None or not state.rate_hz:
            return None
        if not self._limits or self._limits.settled_db is not baseline.settled_db:
            self._limits = LevelLimits(Layout.at(state.rate_hz), baseline.loudest_db, baseline.settled_db)
        return self._limits
