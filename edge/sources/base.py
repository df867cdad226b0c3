"""What every source yields."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass

from edgebear.health.options import MachineOptions
from edgebear.recording import Recording


@dataclass(frozen=True)
class Block:
    signal: Recording
    first_sample: int = 0
    """A live source leaves this to its feed, which knows of the gaps."""
    lost_samples: int = 0
    """Just before this block. A source that knows only that some were lost says 1."""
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
    def blocks(self) -> Generator[Block, None, None]: ...


class LiveSource(Source):
    """Samples come in their own time. While none do, it yields an empty block a few times a second."""

    jitter_s = 0.05
    """Samples that stay this much later than those before them follow a gap."""
    is_pipe = False
    """A recording may be poured through it, faster than real time."""
    can_return = True
    """After its end."""
