"""Decides what goes into the database, and when: an alarm at once, and all else in few writes."""

import json
import logging
import math
import sqlite3
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from edgebear.errors import EdgebearError
from edgebear.health.state import ChannelState
from edgebear.recording import Excerpt
from edgebear.storage.alarms import AlarmList, Event, read_alarms
from edgebear.storage.database import (
    ALARMS_SHARE,
    DATABASE_SHARE,
    LISTED_KINDS,
    TRENDS_SHARE,
    Database,
    HistoryRow,
    Key,
    RowKind,
)
from edgebear.storage.trends import Trend, TrendBuffer
from edgebear.storage.waveforms import AlarmWaveforms
from edgebear.verdict import ALARMS, Verdict

log = logging.getLogger(__name__)

ROUTINE_EVERY_S = 60  # of the signal's time
# How long each kind of row may wait to be written. A sensor that flickers must not wear the flash out.
ROUTINE_WAIT_S, CHANGE_WAIT_S, RETRY_S = 300, 3, 2
MOST_WAITING = 2000
FAILED_AFTER_S = 60  # that a sensor has been faulty for longer than it has worked
RELEARNING = "the baseline is being learned again"


@dataclass
class _Track:
    status: str | None
    severity: str | None
    """This is the severity of the last alarm that was listed, while that stands."""
    has_failed: bool
    faulty_s: float
    counted_s: float = 0
    verdict: Verdict | None = None
    answered: Verdict | None = None
    """This is the last verdict as a command has since left it."""
    state: ChannelState | None = None
    milestones: object = None
    routine_at_s: float = -math.inf


class History:
    """Times that are passed in are on the monotonic clock."""

    def __init__(self, database: Database) -> None:
        self.database, self._lock = database, threading.Lock()
        waveform_bytes = (1 - 2 * DATABASE_SHARE) * database.limit_bytes
        self._waveforms = AlarmWaveforms(database.folder, waveform_bytes) if database.folder else None
        self._database_bytes = DATABASE_SHARE * database.limit_bytes
        self.alarms = AlarmList(database.read(read_alarms), ALARMS_SHARE * self._database_bytes)
        self._trends = TrendBuffer()
        self._tracks: dict[Key, _Track] = {}
        self._waiting: list[HistoryRow] = []
        self._urgent: set[Key] = set()
        self._due_s = self._all_due_s = math.inf
        self._checked_s = -math.inf
        self.trouble: str | None = None

    def add(self, key: Key, verdict: Verdict, state: ChannelState, recent: Excerpt | None, now_s: float) -> None:
        track = self._tracks.get(key) or self._resume(key)
        # A silent sensor's offset stands still, while each of its verdicts is a second.
        covers_s = max(verdict.offset_s - track.counted_s, 1) if track.verdict else 1
        track.counted_s = max(verdict.offset_s, track.counted_s + 1) if track.verdict else verdict.offset_s
        track.verdict, track.answered = verdict, None
        is_new_alarm = verdict.status in ALARMS and verdict.status != track.severity
        if verdict.status not in ("stopped", "sensor_fault"):
            track.severity = verdict.status
        waveform = self._waveforms.follow(key, recent, verdict if is_new_alarm else None) if self._waveforms else None

        wait_s = math.inf
        if verdict.status != track.status:
            kind, wait_s = RowKind.ALARM if is_new_alarm else RowKind.CHANGE, CHANGE_WAIT_S
            more = {"previous_status": track.status, "waveform": waveform}
            self._waiting.append(HistoryRow(*key, kind, json.dumps(vars(verdict) | more, default=vars)))
        elif not 0 <= verdict.offset_s - track.routine_at_s < ROUTINE_EVERY_S:
            self._waiting.append(HistoryRow(*key, RowKind.ROUTINE, verdict.to_json()))
            track.routine_at_s = verdict.offset_s
        track.status = verdict.status
        for event in filter(None, (self.alarms.follow(key, verdict, waveform), _follow_sensor(track, covers_s))):
            self._add_event(key, vars(verdict), event)
            wait_s = 0
        with self._lock:
            self._trends.add(key, verdict, recent)
        # Without a folder there is no flash to spare.
        is_backed_up = len(self._waiting) >= (MOST_WAITING / 10 if self.database.folder else 1)
        self._schedule(now_s, 0 if is_new_alarm or is_backed_up else wait_s)
        self.keep(key, state, now_s)

    def answer(self, event: Event, keys: Sequence[Key], by: str | None, utc: str, now_s: float) -> None:
        """Lists a person's command to the channels of one sensor. Relearning acknowledges too."""
        unseen = self.alarms.acknowledge(keys[0][0], utc, by)
        for key in keys if event is Event.RELEARNED else unseen:
            track = self._tracks.get(key) or self._resume(key)
            if event is Event.RELEARNED:
                self.alarms.clear(key, utc)
            if verdict := track.answered or track.verdict:
                track.answered = _answered(verdict, event)
            for last in [vars(track.answered)] if track.answered else self._stored_as_answered(key, event):
                self._add_event(key, last | {"time": utc, "by": by}, event)
        self._schedule(now_s, 0)

    def as_answered(self, key: Key, verdict: Verdict) -> Verdict:
        """A command shows at once, though the next snapshot may be hours away. Any thread may ask."""
        track = self._tracks.get(key)
        return (track.answered if track and track.verdict is verdict else None) or verdict

    def keep(self, key: Key, state: ChannelState, now_s: float) -> None:
        """Takes a channel's state, which is written at once if an alarm or the baseline has changed."""
        track = self._tracks.get(key) or self._resume(key)
        track.state, self._all_due_s = state, min(self._all_due_s, now_s + ROUTINE_WAIT_S)
        if (milestones := state.milestones) != track.milestones:
            track.milestones = milestones
            self._urgent.add(key)
            self._schedule(now_s, 0)

    def write_if_due(self, now_s: float) -> None:
        """A disk that is full or failing stops no monitoring: what was to be written waits for it."""
        try:
            if now_s - self._checked_s >= RETRY_S:
                self._checked_s = now_s
                self.database.check_file()
            is_all_due = now_s >= self._all_due_s or self.database.needs_every_state
            if now_s >= self._due_s or (is_all_due and not self.trouble):
                self.write(everything=is_all_due)
        except EdgebearError as error:
            if not self.trouble:
                log.error(error)
            self.trouble, self._due_s = "the state cannot be stored: check the disk", now_s + RETRY_S
            with self._lock:
                ranked = sorted(range(len(self._waiting)), key=lambda index: (self._waiting[index].kind, index))
                self._waiting = [self._waiting[index] for index in sorted(ranked[-MOST_WAITING:])]
                self._trends.forget_oldest()

    def write(self, everything: bool = True, tails: Mapping[Key, bytes] = {}) -> None:
        keys = (self._tracks if everything else self._urgent) if self.database.folder else ()
        states = {key: state for key in keys if (state := self._tracks[key].state) and state.rate_hz}
        if self.database.needs_every_state:
            self.alarms.unwritten.update(self.alarms.records)

        def write_more(connection: sqlite3.Connection) -> None:
            self.alarms.write(connection)
            if everything:
                self._trends.write(connection, TRENDS_SHARE * self._database_bytes)

        with self._lock:
            self.database.commit(states, self._waiting, tails, write_more)
            self.alarms.unwritten, self._trends = set(), TrendBuffer() if everything else self._trends
            self._waiting, self._urgent, self._due_s, self.trouble = [], set(), math.inf, None
        if everything:
            self._all_due_s, self.database.needs_every_state = math.inf, False

    def rows(
        self, sensor: str | None, channel: str | None, kind: RowKind, before: int | None, limit: int
    ) -> list[dict[str, Any]]:
        """Any thread may ask. The latest row comes first, and those that are still to be written have no `id`."""
        with self._lock:
            waiting, written = self._waiting[::-1], self.database.history(sensor, channel, kind, before, limit)
        wanted = [
            {"id": None, **json.loads(row.verdict_json)}
            for row in waiting
            if not before
            and row.kind in LISTED_KINDS[kind]
            and sensor in (None, row.sensor)
            and channel in (None, row.channel)
        ]
        return (wanted + written)[:limit]

    def trend(self, key: Key, span_s: float, end_s: float) -> Trend:
        """Any thread may ask for the span that ends at a Unix time."""
        with self._lock:
            return self.database.read(lambda connection: self._trends.read(connection, key, span_s, end_s))

    def _add_event(self, key: Key, verdict: dict[str, Any], event: Event) -> None:
        self._waiting.append(HistoryRow(*key, RowKind.EVENT, json.dumps(verdict | {"event": event}, default=vars)))

    def _stored_as_answered(self, key: Key, event: Event) -> list[dict[str, Any]]:
        """Returns the last stored verdict as the command leaves it, for a channel that has given none in this run."""
        rows = self.database.history(*key, RowKind.ROUTINE, None, 1)
        return [
            {each.name: row[each.name] for each in fields(Verdict) if each.name in row}
            | {"alarm": row.get("alarm") and row["alarm"] | {"acknowledged": True}}
            | (_relearning(row["status"]) if event is Event.RELEARNED else {})
            for row in rows
        ]

    def _schedule(self, now_s: float, wait_s: float) -> None:
        if not self.trouble:
            self._due_s = min(self._due_s, now_s + wait_s)

    def _resume(self, key: Key) -> _Track:
        statuses = [row["status"] for row in self.database.history(*key, RowKind.CHANGE, None, 20)]
        severity = next((status for status in statuses if status not in ("stopped", "sensor_fault")), None)
        events = (row["event"] for row in self.database.history(*key, RowKind.EVENT, None, 20))
        has_failed = next((each for each in events if each.startswith("sensor_")), None) == Event.SENSOR_FAILED
        track = _Track(next(iter(statuses), None), severity, has_failed, FAILED_AFTER_S * has_failed)
        self._tracks[key] = track
        return track


def _follow_sensor(track: _Track, covers_s: float) -> Event | None:
    """A sensor that flickers fails once, and recovers only when it has worked for as long."""
    change_s = covers_s if track.status == "sensor_fault" else -covers_s
    track.faulty_s = min(max(track.faulty_s + change_s, 0), FAILED_AFTER_S)
    if track.faulty_s != (0 if track.has_failed else FAILED_AFTER_S):
        return None
    track.has_failed = not track.has_failed
    return Event.SENSOR_FAILED if track.has_failed else Event.SENSOR_RECOVERED


def _answered(verdict: Verdict, event: Event) -> Verdict:
    if event is Event.RELEARNED:
        return replace(verdict, **_relearning(verdict.status))
    return replace(verdict, alarm=verdict.alarm and replace(verdict.alarm, acknowledged=True))


def _relearning(status: str) -> dict[str, Any]:
    status = status if status in ("stopped", "sensor_fault") else "learning"
    forgotten = dict.fromkeys(("alarm", "fault", "remaining_life", "limits"))
    return {"status": status, "reasons": [RELEARNING], "findings": [], **forgotten}
