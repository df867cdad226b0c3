"""One channel, which prepares its frames for the batched stages and takes their evidence to its state machine."""

import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from edgebear.arrays import Floats
from edgebear.dsp.indicators import Layout
from edgebear.dsp.measuring import Measurement
from edgebear.dsp.orders import order_levels_db
from edgebear.dsp.shaft_lines import FEWEST_BINS, octaves_of
from edgebear.dsp.windows import WindowCutter
from edgebear.health.damage import is_calm
from edgebear.health.evidence import Diagnosis, Observation
from edgebear.health.resting import Rest, marks_db
from edgebear.health.speed import LastSpeed, Motion, follow_speed
from edgebear.health.state import DAMAGE, ChannelState
from edgebear.health.state_machine import Condition, StateMachine
from edgebear.inference.model import Model
from edgebear.inference.novelty import BaselineSignatures
from edgebear.recording import Excerpt
from edgebear.runtime.diagnosing import LookSchedule, Stretch
from edgebear.runtime.framing import Frame, FrameKind
from edgebear.runtime.inferring import Prediction, WindowRequest, can_vote, declined
from edgebear.runtime.result import Result
from edgebear.runtime.setup import SensorProfile
from edgebear.runtime.tail import SHOWN_READINGS, Tail
from edgebear.storage.schema import signature_key
from edgebear.verdict import BEARING_PARTS, Answer, Fault, Verdict

TOO_SHORT = "The signal is too short for damage to be located."
UNCHECKED = "{} was imported without --data, so novelty is not checked: it answers on any signal."


class Reading(NamedTuple):
    """This is one channel's share of a frame, measured and ready for inference."""

    frame: Frame
    measured: Measurement | str
    recent: Excerpt | None = None
    windows: Mapping[str, WindowRequest] = {}
    stretch: Stretch | None = None
    motion: Motion = Motion()


@dataclass(frozen=True, slots=True)
class Turn:
    """This is what all the readings of one batch have in common."""

    time: str
    backend: str
    latency_ms: float
    failures: Mapping[str, str]
    """These say, by model, how its back end fails."""
    trouble: str | None


class Channel:
    def __init__(self, sensor: SensorProfile, name: str, state: ChannelState, tail: Tail) -> None:
        self.name, self.key, self.machine = name, (sensor.state_name, name), StateMachine(sensor.machine, state)
        self._tail, self._is_after_snapshot = tail, False
        self._condition: Condition | None = None
        self._diagnosed: Excerpt | None = None
        self._has_looked = False
        self._answered: set[str] = set()
        self.configure(sensor)

    def configure(self, sensor: SensorProfile) -> None:
        """Takes new settings and models, and keeps the state and the latest samples."""
        state, models = self.machine.state, sensor.models
        self.sensor, self.models, self.machine = sensor, models, StateMachine(sensor.machine, state)
        if state.rest.settings != (settings := zlib.crc32(repr(sensor.machine).encode())):
            state.rest = Rest(settings)
        self.octaves = octaves_of(*sensor.machine.searched_hz)
        self._schedule, rate_hz = LookSchedule(sensor.machine, state.rate_hz or 0), state.rate_hz or 1
        self._voters = frozenset(model.name for model in models if can_vote(model))
        self._unchecked = [UNCHECKED.format(model.name) for model in models if not model.checks_novelty]
        self._cutters = {model.name: WindowCutter(rate_hz, model.rate_hz, model.window_samples) for model in models}
        parts = {model.name: (model.rate_hz, model.bundle.manifest.features) for model in models}
        self._signature_keys = {
            name: signature_key(hz, each.kind, each.arguments) for name, (hz, each) in parts.items()
        }
        self._mismatches = {
            scale: {model.name: reason for model in models if (reason := model.bundle.mismatch(rate_hz, *scale))}
            for scale in ((True, False), (False, True), (False, False))  # in g, with no unit, and in counts or volts
        }
        windows_s = [math.ceil(cutter.wanted_samples / round(rate_hz)) for cutter in self._cutters.values()]
        self._most_pieces = max(SHOWN_READINGS, self._schedule.full_s, *windows_s)

    @property
    def tail(self) -> Tail | None:
        """The next recording carries on from this."""
        return self._tail if self._tail.running_readings and not self._is_after_snapshot else None

    def prepare(self, frame: Frame, samples: Floats, measured: Measurement | str) -> Reading | None:
        """Nothing here depends on the baseline or on an alarm, so any number of frames may be prepared ahead."""
        if isinstance(measured, str) or frame.kind is FrameKind.SNAPSHOT or self._is_after_snapshot:
            self._tail = Tail()
        self._is_after_snapshot = frame.kind is not FrameKind.SECOND
        if isinstance(measured, str):
            self._answered.update(self._cutters if frame.samples.size else ())
            return None if frame.kind is FrameKind.REMAINDER else Reading(frame, measured)

        motion = self._follow_shaft(frame, measured)
        is_still = measured.is_still(frame.in_g, self.sensor.machine, is_turning=bool(motion.measured_hz))
        tail = self._tail = self._tail.followed_by(samples, motion, is_still, self._most_pieces)
        unfit, running = self._cutters if is_still else self._mismatches[frame.in_g, frame.is_unitless], tail.running
        windows = {
            name: WindowRequest(cutter, end)
            for name, cutter in self._cutters.items()
            if name not in unfit and (end := cutter.end_of(running)) is not None
        }
        if frame.kind is FrameKind.REMAINDER and windows.keys() <= self._answered:
            return None
        self._answered.update(windows, unfit)
        recent = Excerpt(tail.pieces[-SHOWN_READINGS:], self.machine.state.rate_hz or 0, frame.in_g, frame.end_s)
        return Reading(frame, measured, recent, windows, self._schedule.due(frame, tail), motion)

    def _follow_shaft(self, frame: Frame, measured: Measurement) -> Motion:
        """Also fills in the levels at the shaft's orders, which need its speed."""
        state = self.machine.state
        motion = follow_speed(measured.lines, self.sensor.machine, frame.instrument, state.last_speed)
        if (speed_hz := motion.measured_hz) and frame.kind is not FrameKind.REMAINDER:
            state.last_speed = LastSpeed(speed_hz, measured.lines.power_at(speed_hz) if measured.lines else 0)
            if measured.lines and speed_hz >= FEWEST_BINS * measured.lines.step_hz:
                measured.levels_db[Layout.at(state.rate_hz).orders] = order_levels_db(measured.lines, speed_hz)
        return motion

    @property
    def is_resting(self) -> bool:
        return self.machine.state.rest.has_begun

    def wants_look(self, reading: Reading) -> bool:
        """The answer is final once every earlier reading has been concluded. Until then it is a forecast."""
        if not reading.stretch:
            return False
        state, marks = self.machine.state, self._marks_db(reading)
        return bool(state.causes or not marks or not reading.stretch.is_full or not state.rest.allows_skipping(marks))

    def _marks_db(self, reading: Reading) -> list[float] | None:
        """Only a stream's clean seconds have any, so that every snapshot is looked at."""
        measured, speed_hz = reading.measured, reading.motion.measured_hz
        if isinstance(measured, str) or measured.clips or reading.frame.kind is not FrameKind.SECOND:
            return None
        return marks_db(measured, Layout.at(self.machine.state.rate_hz), speed_hz and 60 * speed_hz)

    def _follow_rest(self, reading: Reading, was_wanted: bool, diagnosis: Diagnosis | None, is_running: bool) -> None:
        state, marks = self.machine.state, self._marks_db(reading)
        if not marks or not is_running or state.causes:
            state.rest = Rest(state.rest.settings)
            return
        state.rest.add(marks)
        if was_wanted:
            is_weighed = diagnosis is not None and diagnosis.readings <= state.running_readings
            state.rest = state.rest.after_look(bool(diagnosis and is_weighed and is_calm(state, diagnosis)))
        elif reading.stretch:
            state.rest.skip()
            self._has_looked = True  # an earlier look holds

    def conclude(
        self, reading: Reading, predictions: Mapping[str, Prediction], diagnosis: Diagnosis | None, turn: Turn
    ) -> Result:
        frame, state, sensor = reading.frame, self.machine.state, self.sensor
        obstacle = self._schedule.obstacle_in(frame)
        failures = tuple(turn.failures[model.name] for model in sensor.loaded if model.name in turn.failures)
        if frame.kind is not FrameKind.REMAINDER or not self._condition:
            seen = Observation(
                turn.time,
                frame.covers_s,
                reading.measured,
                frame.in_g,
                sensor.scale,
                frame.kind is FrameKind.SNAPSHOT,
                diagnosis,
                not obstacle or not state.rate_hz,
                {name: each.vote for name, each in predictions.items() if name in self._voters},
                self._voters,
                failures,
                reading.motion,
                is_unitless=frame.is_unitless,
            )
            was_wanted, self._condition = self.wants_look(reading), self.machine.update(seen)
            if frame.kind is not FrameKind.REMAINDER:
                self._follow_rest(reading, was_wanted, diagnosis, self._condition.is_running)
        condition = self._condition
        self._has_looked |= diagnosis is not None and condition.is_running
        if not (damage := state.causes.get(DAMAGE)):
            self._diagnosed = None
        elif diagnosis and reading.stretch and damage.finding is diagnosis.finding:
            self._diagnosed = reading.stretch.excerpt

        # A model that nobody chose does not complain in every verdict.
        mismatches = [*self._mismatches[frame.in_g, frame.is_unitless].values()] if condition.is_running else []
        complaints = [*(mismatches if sensor.chose_models else ()), *filter(None, [turn.trouble])]
        notices = [
            *sensor.machine.notices,
            condition.notice,
            obstacle if condition.is_running else None,
            *self._unchecked,
        ]
        notices += [frame.notice if condition.is_running else None]
        notices += [] if sensor.chose_models else [f"{each}, so it gives no answer." for each in mismatches]
        part = next((each for each in condition.findings if each.kind in BEARING_PARTS), None)
        verdict = Verdict(
            sensor=sensor.name,
            channel=self.name,
            time=turn.time,
            offset_s=frame.offset_s,
            status=condition.status,
            reasons=[*condition.reasons, *complaints],
            levels=condition.levels,
            fault=Fault(part.kind, part.evidence) if part else None,
            remaining_life=condition.remaining_life,
            models={model.name: self._answer(model, reading, predictions.get(model.name)) for model in self.models},
            backend=turn.backend,
            latency_ms=turn.latency_ms,
            limits=condition.limits,
            simulated=sensor.is_simulated,
            alarm=condition.alarm,
            speed=condition.speed,
            findings=condition.findings,
        )
        return Result(
            verdict,
            sensor.machine,
            frame.covers_s,
            reading.recent,
            self._diagnosed,
            None if self._has_looked else obstacle or TOO_SHORT,
            state.degradation,
            tuple(filter(None, notices)),
        )

    @property
    def has_run(self) -> bool:
        return bool(self.machine.state.running_s or self.machine.state.causes)

    def relearn(self, rate_hz: float | None = None) -> None:
        self.machine = StateMachine(self.sensor.machine, ChannelState(rate_hz or self.machine.state.rate_hz))
        self._tail = Tail()  # those samples may be of the damage that was repaired
        self.configure(self.sensor)

    def _answer(self, model: Model, reading: Reading, prediction: Prediction | None) -> Answer | None:
        """Adds the window's distance from the baseline, as this model sees both. None means too few samples."""
        assert self._condition
        if (
            not self._condition.is_running
            or model.name in self._mismatches[reading.frame.in_g, reading.frame.is_unitless]
        ):
            return declined(model)
        if not prediction:
            return declined(model) if model.name in reading.windows else None
        state, key = self.machine.state, self._signature_keys[model.name]
        known = state.signatures.get(key) or state.signatures.setdefault(key, BaselineSignatures())
        if not state.is_learned:
            if isinstance(reading.measured, Measurement) and not reading.measured.clips:
                known.learn(prediction.signature_db)
        elif known.likeness:
            return prediction.answer | {"distance": round(known.likeness.distance(prediction.signature_db), 2)}
        return prediction.answer
