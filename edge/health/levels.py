"""Follows a running machine's levels: it learns the baseline, and raises and clears the levels' share of an alarm."""

from dataclasses import dataclass

import numpy as np

from edgebear.config.machine import MachineOptions
from edgebear.dsp.indicators import Decibels, Layout
from edgebear.dsp.measuring import Measurement
from edgebear.health.evidence import Observation
from edgebear.health.life import Degradation
from edgebear.health.limits import DANGER_RMS_ALONE_DB, HYSTERESIS_DB, LevelLimits, zone_cause
from edgebear.health.persistence import FEWEST_READINGS, persistence_s
from edgebear.health.state import DAMAGE, LEVELS, VELOCITY, Cause, ChannelState
from edgebear.verdict import Limits, rank

# Under the quietest duty: from the first the machine may be off, and from the second the baseline does not apply.
QUIET_DB, UNKNOWN_DUTY_DB = 6.0, 10.0
# A step need not wait for a long persistence. Most of the first count end `ok`; most of the second raise a gross one.
PROMPT_READINGS, GROSS_READINGS = 9, 29


@dataclass(frozen=True)
class LevelCheck:
    doubt: str | None
    """This says why the levels do not show that the machine is healthy. It is None if they do, or if they alarm."""
    can_clear: bool
    """The machine runs as it did when it was learned, so trouble would show."""


class LevelFollower:
    def __init__(self, machine: MachineOptions, state: ChannelState) -> None:
        self._machine, self._state = machine, state
        self._limits: LevelLimits | None = None
        self._lasting_db = state.recent.median_db() if state.recent.covers_s else None

    @property
    def shown_limits(self) -> Limits | None:
        limits = self._present_limits()
        return limits.shown(self._lasting_db, self._state.in_g) if limits and self._lasting_db is not None else None

    def update(self, seen: Observation, measured: Measurement) -> LevelCheck:
        state, baseline, recent = self._state, self._state.baseline, self._state.recent
        was_learned, window_s = baseline.is_learned, persistence_s(baseline.learn_s, seen.covers_s)
        if measured.clips and not was_learned:
            return LevelCheck(None, can_clear=False)
        levels_db = measured.levels_db.copy()
        if not self._machine.is_slow:
            levels_db[Layout.SLOW_VELOCITY] = np.nan
        baseline.running_s += seen.covers_s
        recent.add(levels_db, seen.covers_s, window_s)
        self._lasting_db = lasting_db = recent.median_db()

        is_full, stands_alone = recent.span_s >= window_s, len(recent.covers_s) < FEWEST_READINGS
        can_clear = not measured.clips and self._fall_db(min(levels_db[Layout.RMS], lasting_db[Layout.RMS])) < QUIET_DB
        # A neighbour that shakes a machine which was stopped for its alarm must not be learned as one of its duties.
        if is_full and not measured.clips and (can_clear or not state.causes):
            baseline.update(lasting_db, may_finish=not stands_alone or baseline.readings + 1 >= FEWEST_READINGS)
        relief_s = (window_s if seen.is_snapshot else seen.covers_s) if can_clear and is_full else None

        if (zones_mm_s := self._machine.zones_mm_s) and state.in_g and recent.span_s >= FEWEST_READINGS:
            velocity_db = lasting_db[Layout.SLOW_VELOCITY if self._machine.is_slow else Layout.VELOCITY]
            cause = zone_cause(float(velocity_db), zones_mm_s, state.causes.get(VELOCITY))
            self._propose(VELOCITY, None if measured.clips else cause, relief_s, window_s)
        limits = self._present_limits()
        if not limits or (stands_alone and not was_learned):  # a reading proves nothing by matching itself
            return LevelCheck(
                f"the baseline is {min(baseline.running_s / baseline.learn_s, 0.99):.0%} learned", can_clear
            )

        is_long = len(recent.covers_s) > GROSS_READINGS
        prompt_db = recent.median_db(PROMPT_READINGS) if is_long else lasting_db
        is_step = limits.excess_db(prompt_db) >= (HYSTERESIS_DB if is_long else 0)
        if is_step and is_long:
            gross_db = recent.median_db(GROSS_READINGS)
            if gross_db[Layout.RMS] - limits.loudest_db[Layout.RMS] >= DANGER_RMS_ALONE_DB:
                self._lasting_db = lasting_db = gross_db
        cause = limits.cause(lasting_db, state.causes.get(LEVELS))
        # Clipping distorts the bands but can only lower the RMS, so it may raise danger, and nothing else.
        is_believed = recent.span_s >= FEWEST_READINGS and not (measured.clips and cause and cause.severity != "danger")
        self._propose(LEVELS, cause if is_believed else None, None if is_step and not cause else relief_s, window_s)
        self._follow_wear(lasting_db, limits)
        return LevelCheck(self._doubt(prompt_db, limits, is_step), can_clear)

    def interrupt(self) -> None:
        """An alarm clears only after an unbroken healthy run."""
        for source in self._state.causes.keys() & {LEVELS, VELOCITY}:
            self._state.causes[source].relief = 0

    def _propose(self, source: str, cause: Cause | None, relief_s: float | None, window_s: float) -> None:
        """A machine passes through its healthy levels as it coasts down, so a fall must last before it counts."""
        causes = self._state.causes
        if (standing := causes.get(source)) and rank(cause.severity if cause else None) < rank(standing.severity):
            standing.relief = 0 if relief_s is None else standing.relief + relief_s
            if standing.relief < window_s:
                return
        if cause:
            causes[source] = cause
        else:
            causes.pop(source, None)

    def _doubt(self, prompt_db: Decibels, limits: LevelLimits, is_step: bool) -> str | None:
        if is_step and LEVELS not in self._state.causes and (rise := limits.cause(prompt_db, None)):
            return f"{rise.reasons[0]}, which has not yet lasted long enough for an alarm"
        if (fall_db := self._fall_db(prompt_db[Layout.RMS])) >= UNKNOWN_DUTY_DB:
            return f"the machine is {fall_db:.0f} dB quieter than any duty in its baseline, so it cannot be judged"
        return None

    def _fall_db(self, rms_db: float) -> float:
        quiet_db = self._state.baseline.quiet_rms_db
        return 0 if quiet_db is None else float(quiet_db - rms_db)

    def _follow_wear(self, lasting_db: Decibels, limits: LevelLimits) -> None:
        state, now_s = self._state, self._state.baseline.running_s
        # Unbalance and the like add tones, which say nothing of how long a bearing has left.
        if LEVELS not in state.causes or not (
            state.degradation or DAMAGE in state.causes or limits.is_noisier(lasting_db)
        ):
            state.degradation = None
            return
        began_s = max(now_s - state.recent.span_s, 0)  # an alarm lags what caused it
        risen_db = float(lasting_db[Layout.RMS] - limits.settled_db[Layout.RMS])
        state.degradation = Degradation(state.degradation.onset_s if state.degradation else began_s, now_s, risen_db)

    def _present_limits(self) -> LevelLimits | None:
        state, baseline = self._state, self._state.baseline
        if baseline.loudest_db is None or baseline.settled_db is None or not state.rate_hz:
            return None
        if not self._limits or self._limits.settled_db is not baseline.settled_db:
            self._limits = LevelLimits(Layout.at(state.rate_hz), baseline.loudest_db, baseline.settled_db)
        return self._limits
