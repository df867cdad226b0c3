"""Runs a signal that is already in memory through the pipeline, and keeps nothing."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import islice

import numpy as np

from edgebear.arrays import Floats
from edgebear.config.machine import MachineOptions
from edgebear.config.models import DIAGNOSING_MODEL
from edgebear.inference.model import Model, load
from edgebear.recording import Block, Recording
from edgebear.runtime.pipeline import Pipeline, utc_now
from edgebear.runtime.result import Result
from edgebear.runtime.sensor import SensorMonitor
from edgebear.runtime.setup import SensorProfile
from edgebear.storage.database import Database
from edgebear.verdict import Verdict

BATCH_PIECES = 16


@cache
def _shipped_network() -> Model:
    return load(DIAGNOSING_MODEL, "onnxruntime")


class Replay:
    def __init__(self, pieces: Iterable[Floats], rate_hz: float, interval_s: float | None = None) -> None:
        """The pieces are in g, and follow one another. With an interval they are snapshots.

        A second row is the machine's tachometer or speed channel.
        """
        self._pieces, self._rate_hz, self._interval_s = pieces, rate_hz, interval_s

    def verdicts(self, machine: MachineOptions, models: Sequence[Model] = ()) -> Iterator[Verdict]:
        return (result.verdict for result in self.results(machine, models))

    def results(self, machine: MachineOptions, models: Sequence[Model] = ()) -> Iterator[Result]:
        with closing(Database(None)) as database:
            pipeline, blocks = Pipeline(database), self._blocks()
            sensor = SensorMonitor(SensorProfile("replay", "replay", machine, [_shipped_network(), *models]), database)
            while batch := list(islice(blocks, BATCH_PIECES)):
                work = [each for block in batch for each in sensor.take(block)]
                yield from pipeline.process(work, utc_now(), time.monotonic())
            yield from pipeline.process(sensor.finish(), utc_now(), time.monotonic())

    def _blocks(self) -> Iterator[Block]:
        first = 0
        for rows in (np.atleast_2d(np.asarray(piece, np.float32)) for piece in self._pieces):
            yield Block(
                Recording(rows, self._rate_hz, ("x", "speed")[: len(rows)]), first, snapshot_covers_s=self._interval_s
            )
            first += round(self._interval_s * self._rate_hz) if self._interval_s else rows.shape[1]
