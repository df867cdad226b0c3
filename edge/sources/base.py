"""What every source yields."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from edgebear.health.options import MachineOptions
from edgebear.recording import Recording


@dataclass(frozen=True)
class Block:
    signal: Recording
    first_sample: int
    after_gap: bool = False
    snapshot_covers_s: float | None = None
    """A snapshot stands alone for this much of the machine's time, and gets one verdict however long it is."""


class Source(ABC):
    name: str
    duration_s: float | None = None
    """Of an unbroken stretch of signal, where that is known beforehand."""
    span_s: float | None = None
    """From a replay's start to its end, where that is known beforehand."""
    machine = MachineOptions()
    """What the source itself knows."""
    is_simulated = False

    @abstractmethod
    def blocks(self) -> Iterator[Block]: ...
