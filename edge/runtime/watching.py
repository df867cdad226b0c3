"""The one loop: it takes every sensor's readings, batches their windows through the models, and gives verdicts."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timezone

from edgebear.errors import EdgebearError, first_line
from edgebear.health.judge import Condition
from edgebear.inference.model import Model
from edgebear.runtime.answers import answer, declined
from edgebear.runtime.channel import Channel
from edgebear.runtime.journal import Journal
from edgebear.runtime.monitor import Reading
from edgebear.runtime.post import Heard, Post
from edgebear.storage.database import State
from edgebear.verdict import ALARMS, Answer, Verdict

log = logging.getLogger(__name__)

TICK_S = 0.05  # in which the windows of several sensors gather into one batch
STOPPING_S = 0.5


class Watcher:
    def __init__(self, posts: Sequence[Post], state: State, gives_notices: bool = True) -> None:
        self.posts, self.state, self.journal = posts, state, Journal(state)
        self.models = list(dict.fromkeys(model for post in posts for model in post.models))
        self.turned_at_s = time.monotonic()
        self.failures: dict[str, tuple[float, str]] = {}
        """By model: since when its back end has failed, and how."""
        self.notices: dict[str, None] = {}
        """What has been said about the signals, in order."""
        self._gives_notices = gives_notices

    @property
    def is_live(self) -> bool:
        return any(post.feed.is_live for post in self.posts)

    def verdicts(self, replay_blocks: int = 1) -> Iterator[Verdict]:
        """Until every source has ended."""
        while posts := [post for post in self.posts if not post.feed.is_over]:
            by_post = {post: post.read(replay_blocks) for post in posts}
            for post in posts:
                self._say_once(post, *post.notices)
            concluded = list(self._conclude(by_post)) if any(by_post.values()) else []
            self.journal.write_if_due()  # so an alarm is stored before anyone hears of it
            self.turned_at_s = time.monotonic()
            for channel, verdict in concluded:
                channel.show(verdict)
                yield verdict
            if not any(post.is_behind for post in posts):
                time.sleep(TICK_S if self.is_live else 0.001)

    def stop_feeds(self) -> None:
        """Each source restores its device."""
        deadline_s = time.monotonic() + STOPPING_S
        for post in self.posts:
            post.feed.stop()
        for post in self.posts:
            post.feed.join(deadline_s)

    def _conclude(self, by_post: dict[Post, Heard]) -> Iterator[tuple[Channel, Verdict]]:
        start_s = time.perf_counter()
        by_model = {
            model: iter(self._ask(model, [each for post in by_post if model in post.models for each in by_post[post]]))
            for model in self.models
        }
        latency_ms = round(1000 * (time.perf_counter() - start_s), 3)
        now = datetime.fromtimestamp(time.time(), timezone.utc).isoformat(timespec="milliseconds")
        for post, heard in by_post.items():
            for channel, reading in heard:
                answers = {model.name: next(by_model[model]) for model in post.models}
                condition = self._weigh(channel, reading, answers)
                verdict = Verdict(
                    sensor=post.name,
                    channel=reading.channel,
                    time=now.replace("+00:00", "Z"),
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
                self._say_once(post, condition.notice)
                post.has_answered = post.has_answered or not answers or any(answers.values())
                channel.hear(reading)
                self.journal.note(channel, verdict)
                yield channel, verdict

    def _ask(self, model: Model, heard: Heard) -> list[Answer | None]:
        """A back end that fails ends a replay. A live sensor's levels and alarms do without it."""
        readings = [reading for _, reading in heard]
        try:
            answers = answer(model, readings, [channel.normal(model.bundle) for channel, _ in heard])
        except Exception as error:  # drivers and runtimes each have their own types
            failure = f"the {model.backend} back end fails on {model.name} ({first_line(error)})"
            if not self.is_live:
                raise EdgebearError(f"T{failure[1:]}. Run `edgebear doctor`.") from error
            if model.name not in self.failures:
                log.error(failure)
                self.failures = self.failures | {model.name: (time.monotonic(), failure)}
            return [declined(model) for _ in readings]
        if model.name in self.failures and any(model.name in reading.windows_g for reading in readings):
            self.failures = {name: each for name, each in self.failures.items() if name != model.name}
        return answers

    def _weigh(self, channel: Channel, reading: Reading, answers: dict[str, Answer | None]) -> Condition:
        condition = reading.condition
        for witness in channel.witnesses:
            condition = witness.weigh(answers[witness.name], condition)
        if failures := [self.failures[name][1] for name in answers if name in self.failures]:
            status = condition.status if condition.status in ALARMS else "sensor_fault"
            return replace(condition, status=status, reasons=[*failures, *condition.reasons])
        return condition

    def _say_once(self, post: Post, *notices: str | None) -> None:
        for notice in (f"{post.name}: " * (not post.is_alone) + each for each in notices if each):
            if self._gives_notices and notice not in self.notices:
                self.notices[notice] = None
                log.warning("%s", notice)
