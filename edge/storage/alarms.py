"""Defines the list of alarms. As ISA-18.2 asks, one stays open until it has both cleared and been acknowledged."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from edgebear.verdict import Severity, Verdict, rank

TABLES = ("CREATE TABLE alarms (id INTEGER PRIMARY KEY, fields TEXT)",)
MOST_ALARMS, ALARM_BYTES = 1000, 1500


class Event(str, Enum):
    """These are what the crew hears of or does. Each is a row of the history."""

    RAISED = "raised"
    WORSENED = "worsened"
    CLEARED = "cleared"
    ACKNOWLEDGED = "acknowledged"
    RELEARNED = "relearned"
    SENSOR_FAILED = "sensor_failed"
    SENSOR_RECOVERED = "sensor_recovered"


@dataclass(frozen=True)
class AlarmRecord:
    """This is one alarm, from when it rose until it cleared. Its attributes are its stored keys."""

    id: int
    sensor: str
    channel: str
    since: str
    severity: Severity
    """This is the last severity that it had."""
    worst: Severity
    reasons: list[str]
    findings: list[dict[str, Any]]
    waveform: str | None = None
    """This file, the reasons and the speed are from when the alarm became as bad as it got."""
    rpm: float | None = None
    acknowledged: str | None = None
    acknowledged_by: str | None = None
    cleared: str | None = None
    relearned: bool = False
    """A person cleared it, by having the baseline learned again."""

    @property
    def is_open(self) -> bool:
        return not (self.cleared and self.acknowledged)


class AlarmList:
    """One thread changes it. The table of records is replaced whole, as other threads read it."""

    def __init__(self, records: Iterable[AlarmRecord], limit_bytes: float) -> None:
        self.records = {each.id: each for each in records}
        self._standing = {(each.sensor, each.channel): each.id for each in self.records.values() if not each.cleared}
        self._most, self._last_id = min(MOST_ALARMS, int(limit_bytes / ALARM_BYTES)), max(self.records, default=0)
        self.unwritten: set[int] = set()

    def follow(self, key: tuple[str, str], verdict: Verdict, waveform: str | None) -> Event | None:
        alarm, record = verdict.alarm, self.records.get(self._standing.get(key, 0))
        if not alarm:
            if record:
                self._put(replace(record, cleared=verdict.time))
            return Event.CLEARED if record else None
        if not record:
            self._last_id += 1
            record = AlarmRecord(self._last_id, *key, alarm.since, alarm.severity, alarm.severity, [], [])
            self._put(_described(record, verdict, waveform))
            return Event.RAISED
        if rank(alarm.severity) > rank(record.severity):
            worse = replace(
                record, severity=alarm.severity, worst=alarm.severity, acknowledged=None, acknowledged_by=None
            )
            self._put(_described(worse, verdict, waveform))
            return Event.WORSENED
        known = {(each["kind"], each["component"]) for each in record.findings}
        # The evidence of a later finding is not in the alarm's waveform.
        later: list[dict[str, Any]] = [
            vars(each) | {"evidence": []} for each in verdict.findings if (each.kind, each.component) not in known
        ]
        if later or alarm.severity != record.severity:
            self._put(replace(record, severity=alarm.severity, findings=record.findings + later))
        return None

    def acknowledge(self, sensor: str, time: str, by: str | None) -> list[tuple[str, str]]:
        """Returns the channels that had an alarm to acknowledge."""
        unseen = [each for each in self.records.values() if each.sensor == sensor and not each.acknowledged]
        for record in unseen:
            self._put(replace(record, acknowledged=time, acknowledged_by=by))
        return sorted({(sensor, record.channel) for record in unseen})

    def clear(self, key: tuple[str, str], time: str) -> None:
        if key in self._standing:
            self._put(replace(self.records[self._standing[key]], cleared=time, relearned=True))

    def write(self, database: sqlite3.Connection) -> None:
        for number in self.unwritten:
            if record := self.records.get(number):
                database.execute("REPLACE INTO alarms VALUES (?, ?)", (number, json.dumps(vars(record))))
            else:
                database.execute("DELETE FROM alarms WHERE id = ?", (number,))

    def _put(self, record: AlarmRecord) -> None:
        records, key = self.records | {record.id: record}, (record.sensor, record.channel)
        if not record.cleared:
            self._standing[key] = record.id
        elif self._standing.get(key) == record.id:
            del self._standing[key]
        self.unwritten.add(record.id)
        if len(records) > self._most and (cleared := [each for each in records.values() if each.cleared]):
            oldest = min(cleared, key=lambda each: (each.is_open, each.id))
            self.unwritten.add(records.pop(oldest.id).id)
        self.records = records


def read_alarms(database: sqlite3.Connection) -> list[AlarmRecord]:
    return [AlarmRecord(**json.loads(text)) for (text,) in database.execute("SELECT fields FROM alarms ORDER BY id")]


def _described(record: AlarmRecord, verdict: Verdict, waveform: str | None) -> AlarmRecord:
    findings = json.loads(json.dumps(verdict.findings, default=vars))
    rpm = verdict.speed.rpm if verdict.speed else None
    return replace(record, reasons=verdict.reasons, findings=findings, waveform=waveform or record.waveform, rpm=rpm)
