"""Decides which events are worth a message, so that an alarm that comes and goes floods nobody."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from edgebear.storage.alarms import Event
from edgebear.storage.trends import unix_time_s
from edgebear.verdict import rank

QUIET_S = 3600

Row: TypeAlias = dict[str, Any]
"""This is an event as the history holds it."""


@dataclass
class _Told:
    level: int = 0
    eased_at_s: float | None = None
    held: Row | None = None


class Damper:
    """Bad news goes at once. So does good news, unless there was some in the last hour: then it must last an hour.

    The crew therefore never believes that a machine is better than it is.
    """

    def __init__(self) -> None:
        self._told: dict[tuple[str, str, bool], _Told] = {}

    def is_news(self, row: Row) -> bool:
        event, at_s = Event(row["event"]), unix_time_s(row["time"])
        if event is Event.ACKNOWLEDGED:
            return False
        is_of_sensor = event in (Event.SENSOR_FAILED, Event.SENSOR_RECOVERED)
        level = int(event is Event.SENSOR_FAILED) if is_of_sensor else rank(row["alarm"] and row["alarm"]["severity"])
        told = self._told.setdefault((row["sensor"], row["channel"], is_of_sensor), _Told())
        told.held = None
        if level > told.level:
            told.level = level
            return True
        if level or not told.level:
            return False
        if event is not Event.RELEARNED and told.eased_at_s is not None and abs(at_s - told.eased_at_s) < QUIET_S:
            told.held = row
            return False
        told.level, told.eased_at_s = 0, at_s
        return True

    def release(self, now_s: float) -> list[Row]:
        """Returns the good news that has lasted until this Unix time."""
        released = []
        for told in self._told.values():
            if told.held and abs(now_s - unix_time_s(told.held["time"])) >= QUIET_S:
                released.append(told.held)
                told.level, told.eased_at_s, told.held = 0, unix_time_s(told.held["time"]) + QUIET_S, None
        return sorted(released, key=lambda row: row["id"] or 0)
