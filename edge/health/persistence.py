"""The latest readings of a running machine. Their median is its lasting level, which no knock moves."""

import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from edgebear.dsp.indicators import Decibels

USUAL_READINGS, FEWEST_READINGS = 5, 3
LONGEST_PERSISTENCE_S = 120
LONGEST_WAIT_S = 3600  # readings that are far apart are not waited for: each one stands for its own interval


def readings_that_count(covers_s: float) -> int:
    """Returns how many of the latest readings share a decision, where each one stands for `covers_s`."""
    return min(USUAL_READINGS, math.ceil(LONGEST_WAIT_S / max(covers_s, 1)))


@lru_cache(64)
def persistence_s(learn_s: float, covers_s: float) -> float:
    """A machine that is learned for longer is in less of a hurry: 15 s after a minute, 2 minutes after an hour."""
    return max(min(2 * math.sqrt(learn_s), LONGEST_PERSISTENCE_S), readings_that_count(covers_s) * max(covers_s, 1))


@dataclass
class RecentLevels:
    levels_db: Decibels = field(default_factory=lambda: np.empty((0, 0)))
    """It has a row for each reading, the oldest first."""
    covers_s: list[float] = field(default_factory=list)

    @property
    def span_s(self) -> float:
        return sum(self.covers_s)

    def add(self, levels_db: Decibels, covers_s: float, window_s: float) -> None:
        """Keeps just enough readings to fill `window_s`. Each one counts for a second at least."""
        self.covers_s.append(max(covers_s, 1))
        span_s, first = self.span_s, 0
        while first < len(self.covers_s) - 1 and span_s - self.covers_s[first] >= window_s:
            span_s, first = span_s - self.covers_s[first], first + 1
        del self.covers_s[:first]
        self.levels_db = np.concatenate([self.levels_db[first:].reshape(-1, len(levels_db)), levels_db[None]])

    def median_db(self, readings: int = 0) -> Decibels:
        """Takes the lower median of so many of the latest readings, or of all of them."""
        latest_db = self.levels_db[-readings:].copy()
        latest_db.sort(axis=0)
        median_db: Decibels = latest_db[(len(latest_db) - 1) // 2]
        return median_db
