"""Reads the wanted channels of a file, a block at a time."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from edgebear.errors import EdgebearError
from edgebear.readers.table import Table
from edgebear.recording import Block, Recording

MOST_WHOLE_SAMPLES = 1 << 24  # of each channel


@dataclass(frozen=True)
class Signal:
    """These are some channels of one file that share a clock, not yet read."""

    name: str
    table: Table
    indices: list[int]
    channels: tuple[str, ...]
    rate_hz: float
    g_per_value: list[float] | None
    notices: tuple[str, ...]
    is_unitless: bool = False
    """Nothing says what its fractional numbers are in."""
    auxiliary: tuple[tuple[int, str], ...] = ()
    """These are the index and name of each column that follows the channels, unscaled."""
    unit_by_gravity: str | None = None

    @property
    def in_g(self) -> bool:
        return self.g_per_value is not None

    @property
    def span_samples(self) -> int:
        """The span includes the holes."""
        return self.table.rows + sum(hole.lost_rows for hole in self.table.holes)

    @property
    def unbroken_rows(self) -> range:
        """These are the rows of the longest stretch."""
        edges = [0, *(hole.row for hole in self.table.holes), self.table.rows]
        return max((range(*ends) for ends in pairwise(edges)), key=len)

    def only(self, number: int) -> "Signal":
        """Returns one of the channels."""
        one = slice(number, number + 1)
        scales = self.g_per_value and self.g_per_value[one]
        return replace(self, indices=self.indices[one], channels=self.channels[one], g_per_value=scales)

    def blocks(self, most_samples: int) -> Iterator[Block]:
        holes, row, lost_so_far = deque(self.table.holes), 0, 0
        names = (*self.channels, *(name for _, name in self.auxiliary))
        for columns in self.table.pieces([*self.indices, *(index for index, _ in self.auxiliary)]):
            start, end = 0, len(columns[0])
            while start < end:
                lost = holes.popleft().lost_rows if holes and holes[0].row == row else 0
                count = min(most_samples, end - start, holes[0].row - row if holes else end)
                with np.errstate(over="ignore", invalid="ignore"):  # junk becomes infinite, and is reported as such
                    samples = np.array([column[start : start + count] for column in columns], np.float32)
                    if self.g_per_value and set(self.g_per_value) != {1}:
                        samples[: len(self.channels)] *= np.array(self.g_per_value, np.float32)[:, None]
                lost_so_far += lost
                recording = Recording(samples, self.rate_hz, names, self.in_g, self.is_unitless)
                yield Block(recording, row + lost_so_far, lost, notices=() if row else self.notices)
                start, row = start + count, row + count

    def whole(self) -> Recording:
        """Returns the longest unbroken stretch, in memory."""
        if self.table.rows > MOST_WHOLE_SAMPLES:
            raise EdgebearError(
                f"{self.name} has over {MOST_WHOLE_SAMPLES:,} samples, too many for a snapshot. Give it alone."
            )
        if len(pieces := [block.signal for block in self.blocks(self.table.rows)]) == 1:
            return pieces[0]
        samples, rows = np.concatenate([each.samples for each in pieces], axis=1), self.unbroken_rows
        return replace(pieces[0], samples=samples[:, rows.start : rows.stop])
