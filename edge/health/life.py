"""Estimates a worn bearing's remaining life from how far its vibration has risen, and how long that took."""

import math
from dataclasses import dataclass

from edgebear.dsp.levels import significant
from edgebear.verdict import RemainingLife

# A smaller rise of the RMS says nothing yet, and a bearing that has passed the greater can stay loud for long.
COUNTED_DB, HALVING_DB = (3.0, 8.0), 2.5


@dataclass(frozen=True)
class Degradation:
    """Its times are the machine's running time since learning began."""

    onset_s: float
    now_s: float
    risen_db: float
    """This is how far the lasting RMS lies over the settled baseline."""

    @property
    def scale_s(self) -> float:
        """A bearing that took long to wear, and long to get this far, has long to go: in a test rig or in a plant."""
        least_db, most_db = COUNTED_DB
        halvings = (min(max(self.risen_db, least_db), most_db) - least_db) / HALVING_DB
        return math.sqrt((self.now_s - self.onset_s) * self.now_s / 4**halvings)


@dataclass(frozen=True)
class Law:
    """It gives the remaining life as multiples of `Degradation.scale_s`, so it has no unit of time of its own."""

    low: float
    median: float
    high: float

    def remaining(self, degradation: Degradation) -> RemainingLife:
        scale_s = degradation.scale_s
        return RemainingLife(*(significant(each * scale_s, 3) for each in (self.low, self.median, self.high)))


# Fitted to seven of PRONOSTIA's runs to failure. `edgebear assess` fits it again, and scores it on each in turn.
LAW = Law(low=0.0373, median=0.877, high=3.23)
