"""Defines what every source offers."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping
from datetime import datetime
from types import MappingProxyType

from edgebear.config.machine import MachineOptions
from edgebear.recording import Block


class Source(ABC):
    name: str
    duration_s: float | None = None
    """This is the length of an unbroken stretch of signal, where that is known beforehand."""
    span_s: float | None = None
    """This is the time from a replay's start to its end, where that is known beforehand."""
    spans_s: Mapping[str, float] = MappingProxyType({})
    """This gives the same for each channel, where they may differ."""
    interval_s: float | None = None
    """This is the usual time from one snapshot of a series to the next."""
    started: datetime | None = None
    """This is when a series' first snapshot was taken, by its name. It has no time zone, and offsets count from it."""
    machine = MachineOptions()
    """This is what the source itself knows."""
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
    """This says whether the source is opened again after its end."""
