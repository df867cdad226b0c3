"""All that an output may know of a running plant. Any thread may use it, and it changes nothing but by a command."""

import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from edgebear.errors import EdgebearError
from edgebear.inference.model import Model
from edgebear.runtime.commands import Command
from edgebear.runtime.loop import Loop
from edgebear.runtime.pipeline import BackendFailure
from edgebear.runtime.result import Result
from edgebear.runtime.sensor import UNHEARD
from edgebear.storage.alarms import AlarmRecord
from edgebear.storage.database import Key, RowKind
from edgebear.storage.trends import Trend
from edgebear.storage.waveforms import find_waveform

LATE_S, COMMAND_WAIT_S = 10, 10


@dataclass(frozen=True)
class Latest:
    result: Result
    age_s: float
    every_s: float
    """Its verdicts come this far apart."""
    is_stale: bool
    """The next verdict is overdue, or the source has ended."""
    needs_acknowledging: bool
    """The channel has an alarm that nobody has acknowledged, though it may have cleared."""


@dataclass(frozen=True)
class SensorStatus:
    name: str
    lost_samples: int
    last_sample_age_s: float


class PlantView:
    def __init__(self, loop: Loop, pace: float | None = None) -> None:
        self._pace, self._started_s = pace or 1, loop.turned_at_s
        self._loop, self._history, self._database = loop, loop.pipeline.history, loop.pipeline.database

    @property
    def is_live(self) -> bool:
        return self._loop.is_live

    @property
    def state_folder(self) -> Path | None:
        return self._database.folder

    @property
    def models(self) -> list[Model]:
        return list(dict.fromkeys(model for sensor in self._loop.sensors for model in sensor.profile.models))

    @property
    def diagnosing_models(self) -> list[Model]:
        return list(dict.fromkeys(sensor.profile.diagnosing_model for sensor in self._loop.sensors))

    @property
    def backend_failures(self) -> Mapping[str, BackendFailure]:
        return self._loop.pipeline.failures

    @property
    def storage_trouble(self) -> str | None:
        return self._history.trouble

    @property
    def last_turn_age_s(self) -> float:
        return time.monotonic() - self._loop.turned_at_s

    @property
    def heartbeat(self) -> int:
        """This counts the seconds since the start, and stands still when the loop does."""
        return int(self._loop.turned_at_s - self._started_s)

    def latest(self) -> list[Latest]:
        """Returns each channel's last result, in the order of the settings."""
        unseen = {
            (each.sensor, each.channel) for each in self._history.alarms.records.values() if not each.acknowledged
        }
        now_s, found = time.monotonic(), []
        for intake in self._loop.intakes:
            for name, channel in intake.sensor.channels.items():
                if last := self._loop.latest.get((intake.sensor.profile.name, name)):
                    result, age_s = last[0], max(now_s - last[1], 0)
                    if (verdict := self._history.as_answered(channel.key, result.verdict)) is not result.verdict:
                        result = result._replace(verdict=verdict)
                    every_s = result.covers_s / self._pace
                    is_stale = age_s > LATE_S + (0 if intake.acquisition.is_over else every_s)
                    found.append(Latest(result, age_s, every_s, is_stale, channel.key in unseen))
        return found

    def numbered(self) -> dict[int, Latest]:
        """Gives each channel a number for good, in the order of the settings. It waits to hear of every sensor."""
        latest, numbers = self.latest(), self._database.numbers
        keys = [(self._state_name(each.result.verdict.sensor), each.result.verdict.channel) for each in latest]
        speaking = {each.result.verdict.sensor for each in latest}
        if all(each.sensor.profile.name in speaking or each.acquisition.is_over for each in self._loop.intakes):
            new = [key for key in keys if key not in numbers and not _is_absent_but_known(key, numbers)]
            for key in new:  # the first channel of a sensor that was absent takes the number that was held for it
                held = numbers.pop((key[0], UNHEARD), None)
                numbers[key] = len(numbers) if held is None else held
            if new:
                with suppress(EdgebearError):  # the next write stores them
                    self.store_places()
        return {numbers[key]: each for key, each in zip(keys, latest, strict=True) if key in numbers}

    def alarms(self) -> list[AlarmRecord]:
        """Returns the alarms of the present sensors, the latest first."""
        names = {each.profile.state_name: each.profile.name for each in self._loop.sensors}
        records = reversed(self._history.alarms.records.values())
        return [replace(each, sensor=names[each.sensor]) for each in records if each.sensor in names]

    def trend(self, sensor: str, channel: str, span_s: float, end_s: float) -> Trend:
        return self._history.trend((self._state_name(sensor), channel), span_s, end_s)

    def sensors(self) -> list[SensorStatus]:
        now_s, statuses = time.monotonic(), []
        for intake in self._loop.intakes:
            last_s = intake.acquisition.last_sample_s
            age_s = float("inf") if last_s is None else now_s - last_s
            statuses.append(SensorStatus(intake.sensor.profile.name, intake.acquisition.lost_samples, age_s))
        return statuses

    def history(
        self, sensor: str | None, channel: str | None, kind: RowKind, before: int | None, limit: int
    ) -> list[dict[str, Any]]:
        """Returns stored verdicts, the latest first."""
        return self._history.rows(sensor and self._state_name(sensor), channel, kind, before, limit)

    def waveform(self, name: str) -> Path | None:
        return find_waveform(self._database.folder, name)

    def unread_changes(self, reader: str, limit: int) -> list[dict[str, Any]]:
        """Returns the stored changes of status that this reader has not passed on, the oldest first."""
        return self._database.changes_after(self._database.cursors.get(reader, 0), limit)

    def events_after(self, row_id: int, limit: int) -> list[dict[str, Any]]:
        """Returns stored events, the oldest first."""
        return self._database.changes_after(row_id, limit, RowKind.EVENT)

    def place_of(self, reader: str) -> int | None:
        return self._database.cursors.get(reader)

    def mark_read(self, reader: str, row_id: int) -> None:
        """The reader's place is stored with the next write, or by `store_places`."""
        self._database.cursors[reader] = row_id

    def store_places(self) -> None:
        self._database.commit({})

    def submit(self, command: Command) -> "Future[None]":
        return self._loop.commands.submit(command)

    def carry_out(self, command: Command) -> None:
        """Waits until the command is carried out. One that is too late is withdrawn, and so never happens unseen."""
        done = self.submit(command)
        if not wait([done], COMMAND_WAIT_S).done and done.cancel():
            raise EdgebearError("The monitoring loop does not answer, so nothing was changed. Try again.")
        done.result()

    def _state_name(self, sensor: str) -> str:
        return next((each.profile.state_name for each in self._loop.sensors if each.profile.name == sensor), sensor)


def _is_absent_but_known(key: Key, numbers: Mapping[Key, int]) -> bool:
    return key[1] == UNHEARD and any(sensor == key[0] for sensor, _ in list(numbers))
