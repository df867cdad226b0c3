"""What an assessment reports, and how it replays a signal through all that `run` does."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from edgebear.arrays import Floats
from edgebear.health.options import MachineOptions
from edgebear.model import Model
from edgebear.recording import Recording
from edgebear.sources import Block, Source
from edgebear.state import State
from edgebear.verdict import Verdict
from edgebear.watching import watch

ALARMS = ("warning", "danger")


@dataclass(frozen=True)
class Row:
    data: str
    measure: str
    measured: str
    target: str = ""
    met: bool | None = None


class Replay(Source):
    name = "replay"

    def __init__(self, pieces: Iterable[Floats], rate_hz: float, interval_s: float | None = None) -> None:
        """The pieces follow one another, or with an interval are snapshots."""
        self._pieces, self._rate_hz, self._interval_s = pieces, rate_hz, interval_s

    def blocks(self) -> Iterator[Block]:
        first = 0
        for piece in self._pieces:
            yield Block(Recording(piece[None], self._rate_hz, ("x",)), first, snapshot_covers_s=self._interval_s)
            first += round(self._interval_s * self._rate_hz) if self._interval_s else len(piece)

    def verdicts(self, machine: MachineOptions, models: Sequence[Model] = ()) -> Iterator[Verdict]:
        with closing(State(None)) as state:
            yield from watch(self, models, machine, state)
