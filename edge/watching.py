"""The loop that drives the monitors, and batches their windows through the models."""

import logging
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timezone

from edgebear.answers import Witness, answer
from edgebear.errors import EdgebearError
from edgebear.familiarity import Normal
from edgebear.health.judge import Judge
from edgebear.health.memory import Memory
from edgebear.health.options import LEARN_S, MachineOptions
from edgebear.model import Model
from edgebear.monitor import Monitor, Reading
from edgebear.sources import Block, Source
from edgebear.state import State
from edgebear.verdict import Verdict

log = logging.getLogger(__name__)

SAVE_EVERY_S = 60
REPLAY_LEARN_SHARE, LEAST_REPLAY_LEARN_S = 0.1, 600


def watch(
    source: Source, models: Sequence[Model], machine: MachineOptions, state: State
) -> Generator[Verdict, None, None]:
    """Verdicts until the source ends. Closing this stores the state."""
    too_short = _too_short(source, models)
    watcher, answered = _Watcher(source, models, _completed(machine, source, state), state), False
    try:
        for readings in watcher.readings():
            for verdict in watcher.verdicts(readings):
                answered = answered or not models or any(verdict.models.values())
                yield verdict
    finally:
        watcher.save()
    if not answered:
        raise too_short


def paced(verdicts: Iterator[Verdict], speed: float) -> Iterator[Verdict]:
    """Holds a replay back to `speed` times real time."""
    start_s = time.monotonic()
    for verdict in verdicts:
        time.sleep(max(0, start_s + verdict.offset_s / speed - time.monotonic()))
        yield verdict


def _too_short(source: Source, models: Sequence[Model]) -> EdgebearError:
    """Raises at once where the source's length is known. Otherwise returns what to raise if no model answers."""
    if not models:
        return EdgebearError(f"{source.name} holds no samples.")
    window_s, name = min((model.window_samples / model.rate_hz, model.name) for model in models)
    error = EdgebearError(
        f"{source.name} is too short: {name} needs {window_s:.2f} s of unbroken signal. "
        "Give a longer recording, or another --model."
    )
    if source.duration_s is not None and source.duration_s < window_s:
        raise error
    return error


def _completed(machine: MachineOptions, source: Source, state: State) -> MachineOptions:
    """With what the source knows of its machine. A replay that keeps no state has only itself to learn from."""
    known = source.machine
    learn_s = machine.learn_s or known.learn_s
    if not learn_s and source.span_s and not state.folder:
        learn_s = min(max(REPLAY_LEARN_SHARE * source.span_s, LEAST_REPLAY_LEARN_S), LEARN_S)
    return replace(machine, rpm=machine.rpm or known.rpm, bearing=machine.bearing or known.bearing, learn_s=learn_s)


class _Watcher:
    def __init__(self, source: Source, models: Sequence[Model], machine: MachineOptions, state: State) -> None:
        self._source, self._models, self._machine, self._state = source, models, machine, state
        self._monitors: dict[str, Monitor] = {}
        self._memories: dict[str, Memory] = {}
        self._witnesses: dict[str, list[Witness]] = {}
        self._said: set[str] = set()
        self._saved_milestones: list[object] = []
        self._saved_at_s = time.monotonic()

    def readings(self) -> Iterator[list[Reading]]:
        for block in self._source.blocks():
            yield [each for channel in block.signal.channels for each in self._monitor(channel, block).feed(block)]
        yield [reading for monitor in self._monitors.values() for reading in monitor.finish()]

    def verdicts(self, readings: list[Reading]) -> Iterator[Verdict]:
        start_s = time.perf_counter()
        by_model = {model.name: answer(model, readings, self._normals(model, readings)) for model in self._models}
        latency_ms = round(1000 * (time.perf_counter() - start_s), 3)
        # An alarm is stored before anyone hears of it.
        if self._milestones() != self._saved_milestones or time.monotonic() - self._saved_at_s > SAVE_EVERY_S:
            self.save()

        now = datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        for index, reading in enumerate(readings):
            condition, answers = reading.condition, {name: each[index] for name, each in by_model.items()}
            for witness in self._witnesses[reading.channel]:
                condition = witness.weigh(answers[witness.name], condition)
            if condition.notice and condition.notice not in self._said:
                self._said.add(condition.notice)
                log.warning(condition.notice)
            yield Verdict(
                sensor=self._source.name,
                channel=reading.channel,
                time=now,
                offset_s=reading.offset_s,
                status=condition.status,
                reasons=[*condition.reasons, *filter(None, reading.unfit.values())],
                levels=condition.levels,
                fault=condition.fault,
                remaining_life=condition.remaining_life,
                models=answers,
                backend=self._models[0].backend if self._models else "none",
                latency_ms=latency_ms,
                simulated=self._source.is_simulated,
            )

    def save(self) -> None:
        if self._state.folder:
            self._state.save(self._memories)
        self._saved_milestones, self._saved_at_s = self._milestones(), time.monotonic()

    def _milestones(self) -> list[object]:
        return [memory.milestones for memory in self._memories.values()]

    def _monitor(self, channel: str, block: Block) -> Monitor:
        if channel not in self._monitors:
            memory = self._state.load(channel) or Memory(block.signal.rate_hz, block.signal.in_g)
            judge, bundles = Judge(self._machine, memory), [model.bundle for model in self._models]
            self._memories[channel], self._monitors[channel] = memory, Monitor(channel, judge, bundles)
            self._witnesses[channel] = [Witness(each.manifest.name) for each in bundles if each.is_users_own]
        return self._monitors[channel]

    def _normals(self, model: Model, readings: list[Reading]) -> list[Normal]:
        return [self._memories[each.channel].normals.setdefault(model.bundle.view, Normal()) for each in readings]
