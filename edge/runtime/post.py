"""One sensor as the loop sees it: blocks in, and readings out, even while it is silent."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from edgebear.config.machine import MachineOptions
from edgebear.errors import EdgebearError
from edgebear.health.judge import Condition, Judge
from edgebear.health.memory import Memory
from edgebear.inference.model import Model
from edgebear.recording import Block
from edgebear.runtime.answers import Witness
from edgebear.runtime.channel import Channel
from edgebear.runtime.monitor import Monitor, Reading
from edgebear.sources.acquisition import Feed
from edgebear.storage.database import State
from edgebear.verdict import Levels

SILENCE_S = 3.0
BACKLOG_S = 0.5  # more than this in one turn, and more is likely to be waiting
UNHEARD = "all"  # stands for the channels of a sensor that has never been heard

Heard: TypeAlias = list[tuple[Channel, Reading]]


@dataclass(eq=False)
class Post:
    name: str
    feed: Feed
    models: Sequence[Model]
    machine: MachineOptions
    state: State
    state_name: str
    is_simulated: bool = False
    is_alone: bool = True
    """If so, its mistake ends the run. Otherwise the other sensors carry on."""
    channels: dict[str, Channel] = field(default_factory=dict)
    """Replaced whole, as other threads read it."""
    listener: Callable[[Block], object] = lambda block: None
    """Gets every sample, in the loop."""
    notices: list[str] = field(default_factory=list)
    """Of the last turn."""
    is_behind: bool = False
    has_answered: bool = False
    _speaks_by_s: float = field(default_factory=lambda: time.monotonic() + SILENCE_S)
    _trouble: str | None = None

    def read(self, replay_blocks: int) -> Heard:
        blocks, heard = self.feed.take(replay_blocks), Heard()
        self.notices = [notice for block in blocks for notice in block.notices]
        self.is_behind = not self.feed.is_live or sum(block.signal.duration_s for block in blocks) > BACKLOG_S
        for block in blocks:
            self.listener(block)
        try:
            for block in blocks:
                heard += self._read_block(block)
                self._trouble = None
        except EdgebearError as error:
            if self.is_alone or not self.feed.is_live:
                raise
            self._trouble = str(error)
        if self.feed.is_over:
            return [(each, last) for each in self.channels.values() if each.monitor for last in each.monitor.finish()]
        self.is_behind = self.is_behind and bool(blocks) and not self._trouble

        now_s = time.monotonic()
        if heard:
            self._speaks_by_s = now_s + SILENCE_S
        elif self.feed.is_live and now_s > self._speaks_by_s and not self.is_behind:
            self._speaks_by_s = now_s + 1
            return self._silence()
        return heard

    def _read_block(self, block: Block) -> Heard:
        signal, heard = block.signal, Heard()
        if self.feed.is_live and self.channels.keys() - signal.channels:  # those were a guess, while it was absent
            self.channels = {name: each for name, each in self.channels.items() if name in signal.channels}
        for name in signal.channels:
            if name not in self.channels:
                self._open(name, self.state.load((self.state_name, name)) or Memory(signal.rate_hz, signal.in_g))
            channel = self.channels[name]
            assert channel.monitor
            heard += [(channel, reading) for reading in channel.monitor.feed(block)]
        return heard

    def _silence(self) -> Heard:
        last_s = self.feed.last_sample_s
        is_arriving = last_s is not None and time.monotonic() - last_s < 1
        flaw = self._trouble or self.feed.trouble or ("samples are being lost" if is_arriving else "no samples come")
        if not self.channels:
            known = [name for sensor, name in self.state.channels() if sensor == self.state_name]
            for name in known or [UNHEARD]:
                self._open(name, self.state.load((self.state_name, name)))
        unheard = Reading(UNHEARD, 0.0, Condition("sensor_fault", [flaw], Levels()))
        return [(each, each.monitor.refuse(flaw) if each.monitor else unheard) for each in self.channels.values()]

    def _open(self, name: str, memory: Memory | None) -> None:
        bundles = [model.bundle for model in self.models]
        monitor = Monitor(name, Judge(self.machine, memory), bundles) if memory else None
        witnesses = [Witness(bundle.manifest) for bundle in bundles if bundle.is_users_own]
        self.channels = self.channels | {name: Channel((self.state_name, name), self.machine, monitor, witnesses)}
