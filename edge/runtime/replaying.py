"""Runs a signal that is already in memory through all that `run` does, and keeps nothing."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing

from edgebear.arrays import Floats
from edgebear.config.machine import MachineOptions
from edgebear.inference.model import Model
from edgebear.recording import Block, Recording
from edgebear.runtime.post import Post
from edgebear.runtime.watching import Watcher
from edgebear.sources import Source
from edgebear.sources.acquisition import Feed
from edgebear.storage.database import State
from edgebear.verdict import Verdict


class Replay(Source):
    def __init__(
        self, pieces: Iterable[Floats], rate_hz: float, interval_s: float | None = None, name: str = "replay"
    ) -> None:
        """The pieces are in g, and follow one another. With an interval they are snapshots."""
        self.name, self._pieces, self._rate_hz, self._interval_s = name, pieces, rate_hz, interval_s

    def blocks(self) -> Generator[Block, None, None]:
        first = 0
        for piece in self._pieces:
            yield Block(Recording(piece[None], self._rate_hz, ("x",)), first, snapshot_covers_s=self._interval_s)
            first += round(self._interval_s * self._rate_hz) if self._interval_s else len(piece)

    def verdicts(self, machine: MachineOptions, models: Sequence[Model] = ()) -> Iterator[Verdict]:
        with closing(State(None)) as state:
            post = Post(self.name, Feed(self), models, machine, state, self.name)
            yield from Watcher([post], state, gives_notices=False).verdicts()
