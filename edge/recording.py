"""Defines a signal in memory, and a block of one as a source yields it."""

import math
from dataclasses import dataclass

import numpy as np

from edgebear.arrays import Floats

MOST_CHANNELS = 256
LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 10, 1_000_000
RATE_AGREEMENT = 0.01  # a logger's own clock is off by less than this share


@dataclass(frozen=True)
class Recording:
    samples: Floats
    """The samples are shaped (channels, samples). They are in g if `in_g`, and otherwise in the file's own unit."""
    rate_hz: float
    channels: tuple[str, ...]
    in_g: bool = True
    is_unitless: bool = False
    """These are a file's fractional numbers as stored. Unlike counts or volts, they may well be in g."""

    @property
    def duration_s(self) -> float:
        return float(self.samples.shape[1] / self.rate_hz)


@dataclass(frozen=True)
class Block:
    """A Block is what a source yields."""

    signal: Recording
    first_sample: int = 0
    """A live source leaves this to its acquisition, which knows of the gaps."""
    lost_samples: int = 0
    """These samples were lost just before this block. A source that knows only that some were lost says 1."""
    snapshot_covers_s: float | None = None
    """A snapshot stands alone for this much of the machine's time, and gets one verdict however long it is."""
    notices: tuple[str, ...] = ()
    """These notices about the source are shown to the user once."""


def rates_agree(one_hz: float, other_hz: float) -> bool:
    return math.isclose(one_hz, other_hz, rel_tol=RATE_AGREEMENT)


@dataclass(frozen=True, slots=True)
class Excerpt:
    """This is an unbroken stretch of one channel, in the seconds or the snapshot that it came in."""

    pieces: tuple[Floats, ...]
    rate_hz: float
    in_g: bool
    end_s: float
    """This is where it ends, in the signal's own time."""

    @property
    def samples(self) -> Floats:
        return np.concatenate(self.pieces)

    @property
    def start_s(self) -> float:
        return self.end_s - sum(map(len, self.pieces)) / self.rate_hz
