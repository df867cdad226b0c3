"""Brings one source's blocks to its sensor, and speaks for a live source that has fallen silent."""

from collections.abc import Callable
from typing import TypeAlias

from edgebear.errors import EdgebearError
from edgebear.recording import Block
from edgebear.runtime.pipeline import Work
from edgebear.runtime.sensor import SensorMonitor
from edgebear.sources.acquisition import Acquisition

SILENCE_S = 3.0
BACKLOG_S = 0.5  # with more than this in one turn, more is likely to be waiting

BlockListener: TypeAlias = Callable[[str, Block], object]
"""It gets a sensor's name and each of its blocks, before they are framed."""


class Intake:
    def __init__(self, sensor: SensorMonitor, acquisition: Acquisition, is_alone: bool) -> None:
        """The mistake of a sensor that is alone ends the run. Otherwise the other sensors carry on."""
        self.sensor, self.acquisition, self.is_alone = sensor, acquisition, is_alone
        self.notices: list[str] = []
        self.is_behind = False
        self._speaks_by_s: float | None = None
        self._trouble: str | None = None

    def read(self, replay_blocks: int, now_s: float, listener: BlockListener | None) -> list[Work]:
        acquisition, work = self.acquisition, list[Work]()
        blocks = acquisition.take(replay_blocks)
        self.notices = [notice for block in blocks for notice in block.notices]
        for block in blocks:
            if listener:
                listener(self.sensor.profile.name, block)
            try:
                work += self.sensor.take(block)
                self._trouble = None
            except EdgebearError as error:
                if self.is_alone or not acquisition.is_live:
                    raise
                self._trouble = str(error)
        if acquisition.is_over:
            return self.sensor.finish()
        is_much = not acquisition.is_live or sum(block.signal.duration_s for block in blocks) > BACKLOG_S
        self.is_behind = is_much and bool(blocks) and not self._trouble

        if work or self._speaks_by_s is None:
            self._speaks_by_s = now_s + SILENCE_S
        elif acquisition.is_live and now_s > self._speaks_by_s and not self.is_behind:
            self._speaks_by_s, last_s = now_s + 1, acquisition.last_sample_s
            silence = "samples are being lost" if last_s is not None and now_s - last_s < 1 else "no samples come"
            return self.sensor.miss(self._trouble or acquisition.trouble or silence)
        return work
