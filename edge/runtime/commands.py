"""What people and programs may ask of a running pipeline. Commands reach it through one queue."""

import queue
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import ClassVar, Protocol

from edgebear.errors import EdgebearError
from edgebear.runtime.channel import Channel
from edgebear.runtime.pipeline import Pipeline, utc_now
from edgebear.runtime.sensor import SensorMonitor
from edgebear.storage.alarms import Event


class Command(Protocol):
    def apply(self, sensors: Sequence[SensorMonitor]) -> Sequence[Channel]:
        """Runs between two batches, and returns the channels whose state it has changed."""


@dataclass(frozen=True)
class CrewCommand:
    """This is a person's answer to a sensor's alarms, which the history keeps."""

    event: ClassVar[Event]
    sensor: str
    by: str | None = None

    def apply(self, sensors: Sequence[SensorMonitor]) -> Sequence[Channel]:
        if not (channels := [*find_sensor(sensors, self.sensor).channels.values()]):
            raise EdgebearError(f"The sensor {self.sensor!r} has given no verdict yet. Try again when it has.")
        return channels


class Acknowledge(CrewCommand):
    event = Event.ACKNOWLEDGED

    def apply(self, sensors: Sequence[SensorMonitor]) -> Sequence[Channel]:
        channels = super().apply(sensors)
        for channel in channels:
            channel.machine.acknowledge()
        return channels


class Relearn(CrewCommand):
    event = Event.RELEARNED

    def apply(self, sensors: Sequence[SensorMonitor]) -> Sequence[Channel]:
        channels = super().apply(sensors)
        for channel in channels:
            channel.relearn()
        return channels


CREW_COMMANDS: dict[str, type[CrewCommand]] = {"acknowledge": Acknowledge, "relearn": Relearn}


@dataclass(frozen=True)
class SetSpeed:
    sensor: str
    rpm: float

    def apply(self, sensors: Sequence[SensorMonitor]) -> Sequence[Channel]:
        find_sensor(sensors, self.sensor).send_speed(self.rpm)
        return ()


def find_sensor(sensors: Sequence[SensorMonitor], name: str) -> SensorMonitor:
    for sensor in sensors:
        if sensor.profile.name == name:
            return sensor
    raise EdgebearError(f"There is no sensor {name!r}. Choose from {', '.join(each.profile.name for each in sensors)}.")


def carry_out(command: Command, sensors: Sequence[SensorMonitor], pipeline: Pipeline, now_s: float) -> None:
    """What the command has changed is stored before this returns."""
    channels = command.apply(sensors)
    for channel in channels:
        pipeline.history.keep(channel.key, channel.machine.state, now_s)
    if isinstance(command, CrewCommand):
        pipeline.history.answer(command.event, [each.key for each in channels], command.by, utc_now(), now_s)
    pipeline.history.write_if_due(now_s)


class CommandQueue:
    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[tuple[Command, Future[None]]] = queue.SimpleQueue()

    def submit(self, command: Command) -> "Future[None]":
        """Any thread, or a signal handler, may call this."""
        done: Future[None] = Future()
        self._queue.put((command, done))
        return done

    def carry_out_all(self, sensors: Sequence[SensorMonitor], pipeline: Pipeline, now_s: float) -> None:
        while not self._queue.empty():
            command, done = self._queue.get()
            if not done.set_running_or_notify_cancel():
                continue
            try:
                carry_out(command, sensors, pipeline, now_s)
                done.set_result(None)
            except EdgebearError as error:
                done.set_exception(error)
