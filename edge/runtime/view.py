"""All that an output may know of a running plant. Any thread may use it, and it changes nothing but by a command."""

import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgebear.inference.model import Model
from edgebear.runtime.commands import Command
from edgebear.runtime.loop import Loop
from edgebear.runtime.pipeline import BackendFailure
from edgebear.runtime.result import Result
from edgebear.storage.database import RowKind
from edgebear.storage.waveforms import find_waveform


@dataclass(frozen=True)
class Latest:
    result: Result
    age_s: float


@dataclass(frozen=True)
class SensorStatus:
    name: str
    lost_samples: int
    last_sample_age_s: float


class PlantView:
    def __init__(self, loop: Loop) -> None:
        self._loop, self._history, self._database = loop, loop.pipeline.history, loop.pipeline.database

    @property
    def is_live(self) -> bool:
        return self._loop.is_live

    @property
    def models(self) -> list[Model]:
        return list(dict.fromkeys(model for sensor in self._loop.sensors for model in sensor.profile.models))

    @property
    def backend_failures(self) -> Mapping[str, BackendFailure]:
        return self._loop.pipeline.failures

    @property
    def storage_trouble(self) -> str | None:
        return self._history.trouble

    @property
    def last_turn_age_s(self) -> float:
        return time.monotonic() - self._loop.turned_at_s

    def latest(self) -> list[Latest]:
        """Returns each channel's last result, in the order of the settings."""
        keys = [(sensor.profile.name, channel) for sensor in self._loop.sensors for channel in sensor.channels]
        found, now_s = filter(None, map(self._loop.latest.get, keys)), time.monotonic()
        return [Latest(result, max(now_s - at_s, 0)) for result, at_s in found]

    def sensors(self) -> list[SensorStatus]:
        now_s, statuses = time.monotonic(), []
        for intake in self._loop.intakes:
            last_s = intake.acquisition.last_sample_s
            age_s = float("inf") if last_s is None else now_s - last_s
            statuses.append(SensorStatus(intake.sensor.profile.name, intake.acquisition.lost_samples, age_s))
        return statuses

    def history(
        self, sensor: str | None, channel: str | None, least: RowKind, before: int | None, limit: int
    ) -> list[dict[str, Any]]:
        """Returns stored verdicts, the latest first."""
        profiles = (each.profile for each in self._loop.sensors)
        state_name = next((each.state_name for each in profiles if each.name == sensor), sensor)
        return self._history.rows(state_name, channel, least, before, limit)

    def waveform(self, name: str) -> Path | None:
        return find_waveform(self._database.folder, name)

    def unread_changes(self, reader: str, limit: int) -> list[dict[str, Any]]:
        """Returns the stored changes of status that this reader has not passed on, the oldest first."""
        return self._database.changes_after(self._database.cursors.get(reader, 0), limit)

    def mark_read(self, reader: str, row_id: int) -> None:
        """The reader's place is stored with the next write, or by `store_places`."""
        self._database.cursors[reader] = row_id

    def store_places(self) -> None:
        self._database.commit({})

    def submit(self, command: Command) -> "Future[None]":
        return self._loop.commands.submit(command)
