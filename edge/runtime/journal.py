"""Decides what goes into the state, and when: an alarm at once, and all else in few writes."""

import json
import logging
import math
import threading
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgebear.arrays import Floats
from edgebear.errors import EdgebearError
from edgebear.recording import Recording
from edgebear.runtime.channel import Channel
from edgebear.storage.database import DATABASE_SHARE, HistoryRow, RowKind, State
from edgebear.storage.waveforms import Waveforms
from edgebear.verdict import ALARMS, Verdict

log = logging.getLogger(__name__)

ROUTINE_EVERY_S = 60  # of the signal's time
# How long each kind of entry may wait to be written. A sensor that flickers must not wear the flash out.
ROUTINE_WAIT_S, CHANGE_WAIT_S, RETRY_S = 300, 3, 2
MOST_WAITING = 2000
READINGS_AFTER_ALARM = 4


@dataclass
class _Track:
    status: str | None
    alarm: str | None
    """The last status that was no stop and no sensor fault."""
    milestones: object
    routine_at_s: float = -math.inf
    waveform: str | None = None
    samples: list[Floats] = field(default_factory=list)
    readings_left: int = 0


class Journal:
    def __init__(self, state: State) -> None:
        self._state = state
        self._waveforms = state.folder and Waveforms(state.folder, (1 - 2 * DATABASE_SHARE) * state.limit_bytes)
        self._tracks: dict[Channel, _Track] = {}
        self.waiting: tuple[HistoryRow, ...] = ()
        """What is not yet in the history."""
        self._due_s, self._lock = math.inf, threading.Lock()
        self.trouble: str | None = None

    def note(self, channel: Channel, verdict: Verdict) -> None:
        track = self._tracks.get(channel) or self._resume(channel)
        milestones = channel.monitor and channel.monitor.judge.memory.milestones
        is_new_alarm = verdict.status in ALARMS and verdict.status != track.alarm
        if verdict.status not in ("stopped", "sensor_fault"):
            track.alarm = verdict.status
        if is_new_alarm or track.readings_left:
            self._keep_waveform(channel, track, verdict if is_new_alarm else None)

        wait_s = 0 if is_new_alarm or milestones != track.milestones else ROUTINE_WAIT_S
        if verdict.status != track.status:
            kind, wait_s = RowKind.ALARM if is_new_alarm else RowKind.CHANGE, min(wait_s, CHANGE_WAIT_S)
            more = {"previous_status": track.status, "waveform": track.waveform if is_new_alarm else None}
            self.waiting += (HistoryRow(*channel.key, kind, json.dumps(vars(verdict) | more, default=vars)),)
        elif not 0 <= verdict.offset_s - track.routine_at_s < ROUTINE_EVERY_S:
            self.waiting += (HistoryRow(*channel.key, RowKind.ROUTINE, verdict.to_json()),)
            track.routine_at_s = verdict.offset_s
        track.status, track.milestones = verdict.status, milestones
        if not self.trouble:
            may_wait = self._state.folder is not None and len(self.waiting) < MOST_WAITING / 10
            if may_wait or self.waiting:  # without a folder there is no flash to spare
                self._due_s = min(self._due_s, time.monotonic() + wait_s * may_wait)

    def write_if_due(self) -> None:
        """A disk that is full or failing stops no monitoring: what was to be written waits for it."""
        if time.monotonic() < self._due_s:
            return
        try:
            self.write()
        except EdgebearError as error:
            if not self.trouble:
                log.error(error)
            self.trouble, self._due_s = "the state cannot be stored: check the disk", time.monotonic() + RETRY_S
            kept = sorted(range(len(self.waiting)), key=lambda index: (self.waiting[index].kind, index))[-MOST_WAITING:]
            self.waiting = tuple(self.waiting[index] for index in sorted(kept))

    def write(self) -> None:
        memories = {channel.key: channel.monitor.judge.memory for channel in self._tracks if channel.monitor}
        with self._lock:
            self._state.commit(memories if self._state.folder else {}, self.waiting)
            self.waiting, self._due_s, self.trouble = (), math.inf, None

    def history(
        self, sensor: str | None, channel: str | None, least: RowKind, before: int | None, limit: int
    ) -> list[dict[str, Any]]:
        """For any thread, the latest first. Those that are still to be written have no `id`."""
        with self._lock:
            waiting, written = self.waiting, self._state.history(sensor, channel, least, before, limit)
        wanted = [
            {"id": None, **json.loads(entry.verdict)}
            for entry in reversed(waiting)
            if not before
            and entry.kind >= least
            and sensor in (None, entry.sensor)
            and channel in (None, entry.channel)
        ]
        return (wanted + written)[:limit]

    def _resume(self, channel: Channel) -> _Track:
        statuses = [row["status"] for row in self._state.history(*channel.key, RowKind.CHANGE, None, 20)]
        alarm = next((status for status in statuses if status not in ("stopped", "sensor_fault")), None)
        track = self._tracks[channel] = _Track(next(iter(statuses), None), alarm, None)
        return track

    def _keep_waveform(self, channel: Channel, track: _Track, alarm: Verdict | None) -> None:
        """It is written with the alarm, and again once a little of what followed is there."""
        if not self._waveforms or not channel.monitor or not channel.recent or (not alarm and len(channel.recent) < 2):
            track.waveform, track.samples, track.readings_left = None, [], 0
            return
        if alarm:
            track.waveform, track.samples = self._waveforms.name(alarm), list(channel.recent)
            track.readings_left = READINGS_AFTER_ALARM
        else:
            track.samples, track.readings_left = [*track.samples, channel.recent[-1]], track.readings_left - 1
        if track.waveform and (alarm or not track.readings_left):
            memory = channel.monitor.judge.memory
            recording = Recording(np.concatenate(track.samples)[None], memory.rate_hz, channel.key[1:], memory.in_g)
            try:
                self._waveforms.write(track.waveform, recording)
            except OSError as error:
                log.error("The waveform of an alarm cannot be stored: %s. Check the disk.", error.strerror)
                track.waveform = None
        if not track.readings_left:
            track.samples = []
