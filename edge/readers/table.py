"""Defines what a format's reader gives: tables of numbers as the file stores them, read a piece at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgebear.errors import EdgebearError
from edgebear.recording import MOST_CHANNELS

FEWEST_SAMPLES = 32  # a shorter vector is a setting
PIECE_VALUES = 1 << 20
MOST_HELD_VALUES = 1 << 27  # of a file that cannot be read in pieces

Role: TypeAlias = Literal["signal", "unknown", "spare", "time", "spectrum"]
"""A signal is read by default, and a spare column only if it is asked for. A spectrum is never read."""


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    unit: str | None = None
    """The unit is spelled as in the file. Integers that have none are counts."""
    counts_per_g: float | None = None
    """This is a calibration that the file states."""


@dataclass(frozen=True)
class Hole:
    row: int
    """This is the first row after the hole."""
    lost_rows: int


@dataclass(frozen=True)
class Table:
    """A table holds columns that share a clock."""

    columns: Sequence[Column]
    rows: int
    pieces: Callable[[Sequence[int]], Iterator[Sequence[NDArray[Any]]]]
    """This takes some columns' indices and gives their values, from the first row to the last."""
    rate_hz: float | None = None
    holes: Sequence[Hole] = ()
    notices: Sequence[str] = ()
    refusal: str | None = None
    """This says why it cannot be read, which matters only if one of its columns is wanted."""

    def with_column_of(self, other: "Table", index: int) -> "Table":
        """Adds another table's column, which starts at the same moment. Each row gets its latest value."""
        step = other.rate_hz / self.rate_hz if other.rate_hz and self.rate_hz else other.rows / self.rows
        added = len(self.columns)

        def pieces(chosen: Sequence[int]) -> Iterator[list[NDArray[Any]]]:
            own, coming = [each for each in chosen if each != added], other.pieces([index])
            held, held_from, row = np.empty(0), 0, 0
            for columns in self.pieces(own):
                if not (count := len(columns[0])):
                    continue
                wanted = np.minimum((np.arange(row, row + count) * step).astype(int), other.rows - 1) - held_from
                while len(held) <= wanted[-1]:
                    held = np.append(held, next(coming)[0])
                yield [held[wanted] if each == added else columns[own.index(each)] for each in chosen]
                held, held_from, row = held[wanted[-1] :], held_from + wanted[-1], row + count

        return replace(self, columns=[*self.columns, other.columns[index]], pieces=pieces)


def refuse_too_many_channels(file: object, count: int) -> None:
    if count > MOST_CHANNELS:
        raise EdgebearError(f"{file} has over the limit of {MOST_CHANNELS} channels. Give fewer in each file.")


def refuse_too_many_values(file: object, count: int) -> None:
    if count > MOST_HELD_VALUES:
        raise EdgebearError(f"{file} holds over {MOST_HELD_VALUES:,} values. Split it, or save it as WAV or NPY.")


def slices(rows: int, columns: int) -> Iterator[slice]:
    step = max(PIECE_VALUES // columns, 1)
    return (slice(first, first + step) for first in range(0, rows, step))
