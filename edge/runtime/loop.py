"""The one loop of `run`, `analyze` and `record`. Each turn takes commands and blocks to the pipeline."""

import logging
import time
from collections.abc import Iterator, Sequence

from edgebear.runtime.commands import CommandQueue
from edgebear.runtime.intake import BlockListener, Intake
from edgebear.runtime.pipeline import Pipeline, utc_now
from edgebear.runtime.result import Result
from edgebear.runtime.sensor import SensorMonitor

log = logging.getLogger(__name__)

TICK_S = 0.05  # in which the frames of several sensors gather into one batch
STOPPING_S = 0.5


class Loop:
    def __init__(self, intakes: Sequence[Intake], pipeline: Pipeline) -> None:
        self.intakes, self.pipeline, self.commands = intakes, pipeline, CommandQueue()
        self.latest: dict[tuple[str, str], tuple[Result, float]] = {}
        """This holds each channel's last result, and when it was given on the monotonic clock."""
        self.turned_at_s = time.monotonic()
        self.notices: dict[str, None] = {}
        """These have been said about the signals, in this order."""

    @property
    def sensors(self) -> list[SensorMonitor]:
        return [intake.sensor for intake in self.intakes]

    @property
    def is_live(self) -> bool:
        return any(intake.acquisition.is_live for intake in self.intakes)

    def results(self, replay_blocks: int, listener: BlockListener | None = None) -> Iterator[Result]:
        """Runs until every source has ended."""
        while not all(intake.acquisition.is_over for intake in self.intakes):
            now_s, work = time.monotonic(), []
            self.commands.carry_out_all(self.sensors, self.pipeline, now_s)
            intakes = [intake for intake in self.intakes if not intake.acquisition.is_over]
            for intake in intakes:
                work += intake.read(replay_blocks, now_s, listener)
                self._say_once(intake.sensor.profile.name, intake.notices)
            results = self.pipeline.process(work, utc_now(), now_s, self.is_live)
            self.turned_at_s = time.monotonic()
            for result in results:
                verdict = result.verdict
                self._say_once(verdict.sensor, result.notices)
                self.latest[verdict.sensor, verdict.channel] = result, time.monotonic()
                yield result
            if not any(intake.is_behind for intake in intakes):
                time.sleep(TICK_S if self.is_live else 0.001)

    def wait_until(self, due_s: float) -> None:
        """A paced replay waits here between its verdicts, and still takes commands."""
        while (now_s := time.monotonic()) < due_s:
            self.commands.carry_out_all(self.sensors, self.pipeline, now_s)
            self.turned_at_s = now_s
            time.sleep(min(due_s - now_s, TICK_S))

    def store(self) -> None:
        self.pipeline.history.write(tails={key: tail for each in self.sensors for key, tail in each.tails().items()})

    def stop_sources(self) -> None:
        stop_sources(self.intakes)

    def _say_once(self, sensor: str, notices: Sequence[str]) -> None:
        for notice in notices:
            if (line := f"{sensor}: " * (len(self.intakes) > 1) + notice) not in self.notices:
                self.notices[line] = None
                log.warning("%s", line)


def stop_sources(intakes: Sequence[Intake]) -> None:
    """Each source restores its device."""
    deadline_s = time.monotonic() + STOPPING_S
    for intake in intakes:
        intake.acquisition.stop()
    for intake in intakes:
        intake.acquisition.join(deadline_s)
