"""The one loop: it drives every sensor's monitors, and batches their windows through the models."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone

from edgebear.answers import Witness, answer, declined
from edgebear.channel import Channel
from edgebear.errors import EdgebearError, first_line
from edgebear.familiarity import Normal
from edgebear.feeds import Feed
from edgebear.health.judge import Condition, Judge
from edgebear.health.memory import Memory
from edgebear.health.options import MachineOptions
from edgebear.journal import Journal
from edgebear.levels import Levels
from edgebear.model import Model
from edgebear.monitor import Monitor, Reading
from edgebear.sources import Block
from edgebear.state import State
from edgebear.verdict import ALARMS, Answer, Verdict

log = logging.getLogger(__name__)

TICK_S = 0.05  # in which the windows of several sensors gather into one batch
SILENCE_S = 3.0
STOPPING_S = 0.5
UNHEARD = "all"  # stands for the channels of a sensor that has never been heard


@dataclass(eq=False)
class Post:
    """One sensor, as the loop sees it."""

    name: str
    feed: Feed
    models: Sequence[Model]
    machine: MachineOptions
    state_name: str
    is_simulated: bool = False
    channels: dict[str, Channel] = field(default_factory=dict)
    """Replaced whole, as other threads read it."""
    speaks_by_s: float = field(default_factory=lambda: time.monotonic() + SILENCE_S)
    trouble: str | None = None
    has_answered: bool = False


class Watcher:
    def __init__(self, posts: Sequence[Post], state: State, gives_notices: bool = True) -> None:
        self.posts, self.state, self.journal = posts, state, Journal(state)
        self.models = list(dict.fromkeys(model for post in posts for model in post.models))
        self.turned_at_s = time.monotonic()
        self.failures: dict[str, tuple[float, str]] = {}
        """By model: since when its back end has failed, and how."""
        self._gives_notices, self._said = gives_notices, set[str]()

    @property
    def is_live(self) -> bool:
        return any(post.feed.is_live for post in self.posts)

    def verdicts(self) -> Iterator[Verdict]:
        """Until every source has ended."""
        while posts := [post for post in self.posts if not post.feed.is_over]:
            taken = {post: post.feed.take() for post in posts}
            readings = [(post, reading) for post, blocks in taken.items() for reading in self._read(post, blocks)]
            verdicts = self._conclude(readings)
            self.journal.write_if_due()  # so an alarm is stored before anyone hears of it
            self.turned_at_s = time.monotonic()
            for (post, _), verdict in zip(readings, verdicts, strict=True):
                post.channels[verdict.channel].show(verdict)
            yield from verdicts
            if not any(self._is_behind(post, blocks) for post, blocks in taken.items()):
                time.sleep(TICK_S if self.is_live else 0.001)

    def stop_feeds(self) -> None:
        """Each source restores its device."""
        deadline_s = time.monotonic() + STOPPING_S
        for post in self.posts:
            post.feed.stop()
        for post in self.posts:
            post.feed.join(deadline_s)

    @staticmethod
    def _is_behind(post: Post, blocks: list[Block]) -> bool:
        return post.feed.is_over or sum(block.signal.duration_s for block in blocks) > 0.5 * post.feed.is_live

    def _read(self, post: Post, blocks: list[Block]) -> list[Reading]:
        readings: list[Reading] = []
        try:
            for block in blocks:
                for name in block.signal.channels:
                    readings += self._monitor(post, name, block).feed(block)
                post.trouble = None
        except EdgebearError as error:
            if len(self.posts) == 1:
                raise
            post.trouble = str(error)  # and the other sensors carry on
        if post.feed.is_over:
            return [each for channel in post.channels.values() if channel.monitor for each in channel.monitor.finish()]
        now_s = time.monotonic()
        if readings:
            post.speaks_by_s = now_s + SILENCE_S
        elif post.feed.is_live and now_s > post.speaks_by_s and not self._is_behind(post, blocks * (not post.trouble)):
            post.speaks_by_s = now_s + 1
            return list(self._silence(post))
        return readings

    def _silence(self, post: Post) -> Iterator[Reading]:
        is_arriving = time.monotonic() - (post.feed.last_sample_s or 0) < 1
        flaw = post.trouble or post.feed.trouble or ("samples are being lost" if is_arriving else "no samples come")
        if not post.channels:
            known = [key for key in self.state.channels() if key[0] == post.state_name]
            for key in known or [(post.state_name, UNHEARD)]:
                self._open(post, key[1], self.state.load(key))
        for name, channel in post.channels.items():
            unheard = Reading(name, 0.0, Condition("sensor_fault", [flaw], Levels()))
            yield channel.monitor.refuse(flaw) if channel.monitor else unheard

    def _monitor(self, post: Post, name: str, block: Block) -> Monitor:
        if name not in post.channels or not post.channels[name].monitor:
            signal = block.signal
            post.channels = {other: each for other, each in post.channels.items() if other in signal.channels}
            self._open(post, name, self.state.load((post.state_name, name)) or Memory(signal.rate_hz, signal.in_g))
        monitor = post.channels[name].monitor
        assert monitor is not None
        return monitor

    def _open(self, post: Post, name: str, memory: Memory | None) -> None:
        bundles = [model.bundle for model in post.models]
        monitor = Monitor(name, Judge(post.machine, memory), bundles) if memory else None
        witnesses = [Witness(bundle.manifest.name) for bundle in bundles if bundle.is_users_own]
        post.channels = post.channels | {name: Channel((post.state_name, name), post.machine, monitor, witnesses)}

    def _conclude(self, readings: list[tuple[Post, Reading]]) -> list[Verdict]:
        if not readings:
            return []
        start_s = time.perf_counter()
        by_model = {model: self._ask(model, readings) for model in self.models}
        latency_ms = round(1000 * (time.perf_counter() - start_s), 3)
        now = (
            datetime.fromtimestamp(time.time(), timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        )
        verdicts = []
        for index, (post, reading) in enumerate(readings):
            channel, answers = (
                post.channels[reading.channel],
                {each.name: by_model[each][index] for each in post.models},
            )
            condition = self._weigh(post, channel, reading.condition, answers)
            verdict = Verdict(
                sensor=post.name,
                channel=reading.channel,
                time=now,
                offset_s=reading.offset_s,
                status=condition.status,
                reasons=[*condition.reasons, *filter(None, [*reading.unfit.values(), self.journal.trouble])],
                levels=condition.levels,
                fault=condition.fault,
                remaining_life=condition.remaining_life,
                models=answers,
                backend=self.models[0].backend if self.models else "none",
                latency_ms=latency_ms,
                limits=condition.limits,
                simulated=post.is_simulated,
            )
            post.has_answered = post.has_answered or not answers or any(answers.values())
            channel.hear(reading)
            self.journal.note(channel, verdict)
            verdicts.append(verdict)
        return verdicts

    def _ask(self, model: Model, readings: list[tuple[Post, Reading]]) -> list[Answer | None]:
        """For every reading, though only those of this model's sensors have a window for it."""
        if not any(model.name in each.windows_g or model.name in each.unfit for _, each in readings):
            return [None] * len(readings)
        normals = [self._normal(post, reading, model) for post, reading in readings]
        try:
            answers = answer(model, [reading for _, reading in readings], normals)
        except Exception as error:  # drivers and runtimes each have their own types
            failure = f"the {model.backend} back end fails on {model.name} ({first_line(error)})"
            if not self.is_live:
                raise EdgebearError(f"{failure.capitalize()}. Run `edgebear doctor`.") from error
            if model.name not in self.failures:
                log.error(failure)
                self.failures = self.failures | {model.name: (time.monotonic(), failure)}
            return [declined(model) for _ in readings]
        if model.name in self.failures and any(model.name in reading.windows_g for _, reading in readings):
            self.failures = {name: each for name, each in self.failures.items() if name != model.name}
        return answers

    @staticmethod
    def _normal(post: Post, reading: Reading, model: Model) -> Normal:
        monitor = post.channels[reading.channel].monitor
        if not monitor or model.name not in reading.windows_g:
            return Normal()
        return monitor.judge.memory.normals.setdefault(model.bundle.view, Normal())

    def _weigh(self, post: Post, channel: Channel, condition: Condition, said: dict[str, Answer | None]) -> Condition:
        for witness in channel.witnesses:
            condition = witness.weigh(said[witness.name], condition)
        if (
            self._gives_notices
            and condition.notice
            and (notice := f"{post.name}: {condition.notice}") not in self._said
        ):
            self._said.add(notice)
            log.warning(notice if len(self.posts) > 1 else condition.notice)
        if failures := [self.failures[name][1] for name in said if name in self.failures]:
            status = condition.status if condition.status in ALARMS else "sensor_fault"
            return replace(condition, status=status, reasons=[*failures, *condition.reasons])
        return condition
