"""Brings a source's blocks to the loop. A live source is read on a thread of its own, which waits for nothing."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from itertools import islice

from edgebear.errors import EdgebearError
from edgebear.recording import Block
from edgebear.sources import LiveSource, Source
from edgebear.sources.gaps import LossCounter

BACKLOG_S = 30
RETRY_S = 0.5
MOST_TAKEN_VALUES = 300_000  # in one turn: a larger batch is hardly faster, and takes more memory
REPLAY_SPEED, REPLAY_LEAD_S = 2, 5  # how far ahead of the clock a pipe must be to be taken for a replay
PACE_MEMORY_S = 0.5


class Acquisition:
    """A replay is read as fast as the loop wants it."""

    is_live = False
    trouble: str | None = None
    lost_samples = 0
    last_sample_s: float | None = None
    """It is on the monotonic clock."""
    _error: Exception | None = None

    def __init__(self, source: Source) -> None:
        self._blocks, self.is_over = source.blocks(), False

    def take(self, replay_blocks: int) -> list[Block]:
        """Returns a replay's next blocks, or up to about a second of what a live sensor has sent."""
        if self._error:
            raise self._error
        blocks: list[Block] = []
        try:
            for block in islice(self._blocks, replay_blocks):
                blocks.append(block)
                if block.signal.samples.size * len(blocks) > MOST_TAKEN_VALUES:
                    break
        except EdgebearError as error:  # the files before a damaged one get their verdicts first
            self._error = error
        self.is_over, self.last_sample_s = not blocks and not self._error, time.monotonic()
        return blocks

    def stop(self) -> None:
        self._blocks.close()

    def join(self, deadline_s: float) -> None:
        pass


class Pace:
    """Tells a recording that is poured through a pipe from a sensor that starts with a backlog."""

    def __init__(self) -> None:
        self.signal_s = self._waited_s = self._recent_signal_s = self._recent_waited_s = 0.0

    def add(self, signal_s: float, waited_s: float) -> None:
        waited_s *= bool(self.signal_s)  # the writer may take its time to start
        fading = math.exp(-waited_s / PACE_MEMORY_S)
        self.signal_s, self._waited_s = self.signal_s + signal_s, self._waited_s + waited_s
        self._recent_signal_s = fading * self._recent_signal_s + signal_s
        self._recent_waited_s = fading * self._recent_waited_s + waited_s

    def is_replay(self, lead_s: float) -> bool:
        """A replay has been fast since it began, and still is."""
        is_ahead = self.signal_s > lead_s + REPLAY_SPEED * self._waited_s
        return is_ahead and self._recent_signal_s > REPLAY_SPEED * self._recent_waited_s


class LiveAcquisition(Acquisition):
    def __init__(self, reopen: Callable[[], Source], wait_for_device: bool) -> None:
        """A sensor that has once worked is waited for whenever it fails, and with `wait_for_device` from the start."""
        self.is_live, self.is_over, self._reopen, self._wait_for_device = True, False, reopen, wait_for_device
        self._queue: deque[Block] = deque()
        self._changed, self._stopping = threading.Condition(), threading.Event()
        self._queued_s, self._position, self._dropped = 0.0, 0, 0
        self._counter = LossCounter()
        self._thread = threading.Thread(target=self._run, name="acquisition", daemon=True)
        self._thread.start()

    def take(self, replay_blocks: int) -> list[Block]:
        has_ended, taken_s, most_s = not self._thread.is_alive(), 0.0, 1 if self.is_live else replay_blocks
        blocks: list[Block] = []
        with self._changed:
            while self._queue and (not blocks or taken_s + self._queue[0].signal.duration_s <= most_s):
                blocks.append(self._queue.popleft())
                taken_s += blocks[-1].signal.duration_s
            self._queued_s -= taken_s
            self._changed.notify()
        self.is_over = has_ended and not blocks
        if self.is_over and self._error:
            raise self._error
        return blocks

    def stop(self) -> None:
        self._stopping.set()

    def join(self, deadline_s: float) -> None:
        """Gives the source time to restore its device."""
        self._thread.join(max(0, deadline_s - time.monotonic()))

    def _run(self) -> None:
        while not self._stopping.is_set():
            source = None
            try:
                source = self._reopen()
                if not isinstance(source, LiveSource):
                    raise EdgebearError(f"{source.name} has become a recording. Start edgebear again.")
                self._read(source)
                self.trouble, error = "the sensor has gone", None
            except Exception as failure:  # whatever a driver raises, the sensor may yet come back
                self.trouble, error = f"the sensor cannot be read: {failure}", failure
            has_worked, can_return = (
                self.last_sample_s is not None,
                not isinstance(source, LiveSource) or source.can_return,
            )
            if not can_return or (not self._wait_for_device and (not self.is_live or (error and not has_worked))):
                self._error = error
                return
            self.is_live = True
            self._stopping.wait(RETRY_S)

    def _read(self, source: LiveSource) -> None:
        has_returned, pace, asked_s = self.last_sample_s is not None, Pace(), time.monotonic()
        try:
            with closing(source.blocks()) as blocks:
                for block in blocks:
                    if self._stopping.is_set():
                        return
                    now_s = time.monotonic()
                    if block.signal.duration_s:
                        if has_returned and not pace.signal_s:
                            block = replace(block, lost_samples=max(block.lost_samples, 1))
                        self.last_sample_s, self.trouble = now_s, None
                    pace.add(block.signal.duration_s, now_s - asked_s)
                    self.is_live = not (source.is_pipe and pace.is_replay(REPLAY_LEAD_S))
                    self._counter.add(block, now_s)
                    self._put(source, now_s if self.is_live else math.inf)
                    asked_s = time.monotonic()
        finally:
            # A short recording ends before it can get far ahead.
            self.is_live = not (source.is_pipe and not has_returned and pace.is_replay(0))
            self._put(source, math.inf)

    def _put(self, source: LiveSource, now_s: float) -> None:
        """When the queue is full, a pipe's writer can be made to wait, and a sensor cannot."""
        for block in self._counter.release(now_s, source.jitter_s if self.is_live else math.inf):
            count = block.signal.samples.shape[1]
            self.lost_samples += block.lost_samples
            self._position += block.lost_samples + count
            with self._changed:
                while self._queued_s > BACKLOG_S and source.is_pipe and not self._stopping.is_set():
                    self._changed.wait(0.1)
                if self._queued_s > BACKLOG_S:
                    self.lost_samples += count
                    self._dropped += block.lost_samples + count
                    continue
                lost, self._dropped = block.lost_samples + self._dropped, 0
                self._queue.append(replace(block, first_sample=self._position - count, lost_samples=lost))
                self._queued_s += block.signal.duration_s
