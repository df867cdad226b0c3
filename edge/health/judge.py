"""From one channel's seconds or snapshots to the condition of its machine."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from edgebear.arrays import Floats
from edgebear.config.machine import MachineOptions
from edgebear.dsp import quality
from edgebear.dsp.indicators import Decibels, Indicators, Layout
from edgebear.dsp.levels import measure
from edgebear.dsp.spectrum import Spectrum
from edgebear.health import alarms
from edgebear.health.alarms import Alarm, Severity
from edgebear.health.life import LAW, Degradation
from edgebear.health.locator import Locator
from edgebear.health.memory import Memory
from edgebear.verdict import Fault, Levels, Limits, RemainingLife, Status

FEWEST_READINGS, LONGEST_PERSISTENCE_S = 5, 120
STATUS_OF: dict[int, Status] = {Severity.WARNING: "warning", Severity.DANGER: "danger"}
CLIPPING = "the signal clips: the sensor's range is too small, or it is loose"


@dataclass(frozen=True)
class Condition:
    status: Status
    reasons: list[str]
    levels: Levels
    fault: Fault | None = None
    remaining_life: RemainingLife | None = None
    limits: Limits | None = None
    is_sound: bool = False
    """Whether the machine is running and the signal can be trusted."""
    notice: str | None = None
    """What cannot be done with this signal, to be said once."""


class Judge:
    def __init__(self, options: MachineOptions, memory: Memory) -> None:
        self.memory, self._options = memory, options
        if options.learn_s and not memory.baseline.is_learned:
            memory.baseline.learn_s = options.learn_s
        if not options.zones_mm_s:
            memory.zone = Alarm()
        self.locator = Locator(options, memory.rate_hz, memory.finding)
        self._recent_db: deque[Decibels] = deque()
        self._limits: Limits | None = None

    def refuse(self, flaw: str) -> Condition:
        """For a stretch from which nothing can be read."""
        self.locator.interrupt()
        return self._condition("sensor_fault", flaw, Levels())

    def judge(self, samples: Floats, covers_s: float, is_snapshot: bool = False) -> Condition:
        """`covers_s` is the running time that the samples stand for."""
        memory = self.memory
        if flaw := quality.flaw(samples, memory.rate_hz):
            return self.refuse(flaw)
        spectrum = Spectrum.of(samples, memory.rate_hz)
        levels = measure(samples, spectrum, memory.in_g, self._options.zones_mm_s)
        indicators = Indicators.of(spectrum, levels.rms_g or float(samples.std()), memory.rate_hz)
        clips = quality.clips(samples)
        if self._is_stopped(levels, indicators):
            self.locator.interrupt()
            return self._condition("stopped", "the machine is not running", levels)

        self.locator.hear(samples, is_snapshot)
        notice = self.locator.obstacle
        if memory.baseline.is_learned or not clips:
            self._follow(indicators, covers_s, clips)
        alarm = memory.alarm
        if alarm.severity:
            return self._condition(STATUS_OF[alarm.severity], CLIPPING if clips else None, levels, notice)
        if clips:
            return self._condition("sensor_fault", CLIPPING, levels)
        if memory.baseline.is_learned:
            return self._condition("ok", None, levels, notice)
        share = min(memory.baseline.running_s / memory.baseline.learn_s, 0.99)
        return self._condition("learning", f"this machine's normal is {share:.0%} learned", levels, notice)

    def _is_stopped(self, levels: Levels, indicators: Indicators) -> bool:
        if self._options.stopped_below_g is not None and levels.rms_g is not None:
            return levels.rms_g < self._options.stopped_below_g
        loudest_db = self.memory.baseline.loudest_db
        return quality.is_stopped(levels.rms_g, indicators, loudest_db[Layout.RMS] if loudest_db else None)

    def _follow(self, indicators: Indicators, covers_s: float, clips: bool) -> None:
        memory, baseline = self.memory, self.memory.baseline
        baseline.running_s += covers_s
        if (lasting_db := self._lasting(indicators.levels_db, covers_s)) is None:
            return
        if not clips:
            baseline.take(lasting_db)
            if self._options.zones_mm_s and memory.in_g:
                memory.zone = alarms.from_zone(lasting_db, self._options.zones_mm_s, memory.zone)
        if not baseline.is_learned:
            return
        self._limits = alarms.limits(lasting_db, indicators.layout, baseline, memory.in_g)
        change = alarms.from_change(lasting_db, indicators.layout, baseline, memory.change)
        # Clipping distorts the bands but can only lower the RMS, so it may raise danger, and nothing else.
        if not clips or change.severity == Severity.DANGER:
            memory.change = change
        if memory.change.severity:
            began_s = baseline.running_s - covers_s * len(self._recent_db)  # an alarm lags what caused it
            onset_s = memory.degradation.onset_s if memory.degradation else max(began_s, 0)
            risen_db = float(lasting_db[Layout.RMS] - baseline.settled_db[Layout.RMS])
            memory.degradation = Degradation(onset_s, baseline.running_s, risen_db)
        else:
            memory.degradation = None

    def _lasting(self, levels_db: Decibels, covers_s: float) -> Decibels | None:
        """The median of the latest readings, which no knock moves. None until there are enough of them."""
        baseline, recent_db = self.memory.baseline, self._recent_db
        # A machine that is learned for longer is in less of a hurry: 15 s after a minute, 2 minutes after an hour.
        persistence_s = min(2 * math.sqrt(baseline.learn_s), LONGEST_PERSISTENCE_S)
        readings = max(FEWEST_READINGS, math.ceil(persistence_s / max(covers_s, 1)))
        recent_db.append(levels_db)
        while len(recent_db) > readings:
            recent_db.popleft()
        if len(recent_db) < readings:
            return None
        lasting_db: Decibels = np.sort(recent_db, axis=0)[(len(recent_db) - 1) // 2]
        return lasting_db

    def _condition(self, status: Status, reason: str | None, levels: Levels, notice: str | None = None) -> Condition:
        memory, alarm = self.memory, self.memory.alarm
        reasons = alarm.reasons + ([reason] if reason else [])
        is_hidden = status in ("stopped", "sensor_fault")
        if is_hidden and alarm.severity:
            reasons = [reasons[-1], f"the earlier {STATUS_OF[alarm.severity]} stands", *alarm.reasons]
        is_sound = not is_hidden and reason != CLIPPING
        life = LAW.remaining(memory.degradation) if memory.degradation else None
        return Condition(status, reasons, levels, memory.finding.fault, life, self._limits, is_sound, notice)
