"""Remaining life as a time, from how far the vibration has risen since degradation began, and how long that took."""

import math
from dataclasses import dataclass

from edgebear.dsp.levels import significant
from edgebear.verdict import RemainingLife


@dataclass(frozen=True)
class Degradation:
    """Times are the machine's running time since learning began."""

    onset_s: float
    now_s: float
    risen_db: float
    """The lasting RMS, over the settled normal."""

    @property
    def pace_s(self) -> float:
        """A bearing that took long to wear, and long to get this far, has long to go: in a test rig or in a plant."""
        return math.sqrt((self.now_s - self.onset_s) * self.now_s)


@dataclass(frozen=True)
class Law:
    """The remaining life, as multiples of the pace. It has no unit, so it fixes no scale of time."""

    low: float
    median: float
    high: float
    halving_db: float
    """The rise that halves them."""

    def remaining(self, degradation: Degradation) -> RemainingLife:
        scale_s = degradation.pace_s * 0.5 ** (max(degradation.risen_db, 0) / self.halving_db)
        return RemainingLife(*(significant(each * scale_s, 3) for each in (self.low, self.median, self.high)))


# Fitted to seven of PRONOSTIA's runs to failure. `edgebear assess` fits it again, and scores it on each in turn.
LAW = Law(low=0.265, median=2.39, high=8.02, halving_db=2.87)
