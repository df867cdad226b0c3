"""What every source yields."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from edgebear.recording import Recording


@dataclass(frozen=True)
class Block:
    signal: Recording
    first_sample: int
    after_gap: bool = False
    is_snapshot: bool = False
    """It stands alone, and gets one verdict however long it is."""


class Source(Protocol):
    name: str
    duration_s: float | None
    """Of an unbroken stretch of signal, where that is known beforehand."""

    def blocks(self) -> Iterator[Block]: ...
