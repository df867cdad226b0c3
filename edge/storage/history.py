"""Decides what goes into the database, and when: an alarm at once, and all else in few writes."""

import json
import logging
import math
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from edgebear.errors import EdgebearError
from edgebear.health.state import ChannelState
from edgebear.recording import Excerpt
from edgebear.storage.database import DATABASE_SHARE, Database, HistoryRow, Key, RowKind
from edgebear.storage.waveforms import AlarmWaveforms
from edgebear.verdict import ALARMS, Verdict

log = logging.getLogger(__name__)

ROUTINE_EVERY_S = 60  # of the signal's time
# How long each kind of row may wait to be written. A sensor that flickers must not wear the flash out.
ROUTINE_WAIT_S, CHANGE_WAIT_S, RETRY_S = 300, 3, 2
MOST_WAITING = 2000


@dataclass
class _Track:
    status: str | None
    severity: str | None
    """This is the severity of the last alarm that was listed, while that stands."""
    state: ChannelState | None = None
    milestones: object = None
    routine_at_s: float = -math.inf


class History:
    """Times that are passed in are on the monotonic clock."""

    def __init__(self, database: Database) -> None:
        self.database, self._lock = database, threading.Lock()
        waveform_bytes = (1 - 2 * DATABASE_SHARE) * database.limit_bytes
        self._waveforms = database.folder and AlarmWaveforms(database.folder, waveform_bytes)
        self._tracks: dict[Key, _Track] = {}
        self._waiting: list[HistoryRow] = []
        self._urgent: set[Key] = set()
        self._due_s = self._all_due_s = math.inf
        self._checked_s = -math.inf
        self.trouble: str | None = None

    def add(self, key: Key, verdict: Verdict, state: ChannelState, recent: Excerpt | None, now_s: float) -> None:
        track = self._tracks.get(key) or self._resume(key)
        is_new_alarm = verdict.status in ALARMS and verdict.status != track.severity
        if verdict.status not in ("stopped", "sensor_fault"):
            track.severity = verdict.status
        waveform = self._waveforms and self._waveforms.follow(key, recent, verdict if is_new_alarm else None)

        wait_s = math.inf
        if verdict.status != track.status:
            kind, wait_s = RowKind.ALARM if is_new_alarm else RowKind.CHANGE, CHANGE_WAIT_S
            more = {"previous_status": track.status, "waveform": waveform}
            self._waiting.append(HistoryRow(*key, kind, json.dumps(vars(verdict) | more, default=vars)))
        elif not 0 <= verdict.offset_s - track.routine_at_s < ROUTINE_EVERY_S:
            self._waiting.append(HistoryRow(*key, RowKind.ROUTINE, verdict.to_json()))
            track.routine_at_s = verdict.offset_s
        track.status = verdict.status
        # Without a folder there is no flash to spare.
        is_backed_up = len(self._waiting) >= (MOST_WAITING / 10 if self.database.folder else 1)
        self._schedule(now_s, 0 if is_new_alarm or is_backed_up else wait_s)
        self.keep(key, state, now_s)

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

    def write(self, everything: bool = True, tails: Mapping[Key, bytes] = {}) -> None:
        keys = (self._tracks if everything else self._urgent) if self.database.folder else ()
        states = {key: state for key in keys if (state := self._tracks[key].state) and state.rate_hz}
        with self._lock:
            self.database.commit(states, self._waiting, tails)
            self._waiting, self._urgent, self._due_s, self.trouble = [], set(), math.inf, None
        if everything:
            self._all_due_s, self.database.needs_every_state = math.inf, False

    def rows(
        self, sensor: str | None, channel: str | None, least: RowKind, before: int | None, limit: int
    ) -> list[dict[str, Any]]:
        """Any thread may ask. The latest row comes first, and those that are still to be written have no `id`."""
        with self._lock:
            waiting, written = self._waiting[::-1], self.database.history(sensor, channel, least, before, limit)
        wanted = [
            {"id": None, **json.loads(row.verdict_json)}
            for row in waiting
            if not before and row.kind >= least and sensor in (None, row.sensor) and channel in (None, row.channel)
        ]
        return (wanted + written)[:limit]

    def _schedule(self, now_s: float, wait_s: float) -> None:
        if not self.trouble:
            self._due_s = min(self._due_s, now_s + wait_s)

    def _resume(self, key: Key) -> _Track:
        statuses = [row["status"] for row in self.database.history(*key, RowKind.CHANGE, None, 20)]
        severity = next((status for status in statuses if status not in ("stopped", "sensor_fault")), None)
        track = self._tracks[key] = _Track(next(iter(statuses), None), severity)
        return track
