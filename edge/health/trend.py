"""Follows the comb of each part of a bearing. A faint one that was always there is no news, and one that grows is."""

import math
from dataclasses import dataclass, field
from statistics import median_high, median_low

GROWTH = 2.0  # times the baseline's depth
LEAST_DEPTH = 0.12  # a good bearing's comb may come and go up to this, as its load changes
HOLDING_SHARE = 0.7  # of the limit: a comb has not gone until it is under this


@dataclass
class CombTrend:
    since_s: float
    """It learns from this running time on, which is later than the levels' if the bearing was named later."""
    baseline_depth: float | None = None
    """This is the greatest lasting depth while it learned."""
    is_learned: bool = False
    depths: list[float] = field(default_factory=list)
    """These are of the latest looks. One is negative where something other than the bearing may have made the comb."""

    def update(self, depth: float, is_own: bool, looks: int, is_due: bool) -> None:
        """The lasting depth is the median of so many `looks`. Learning ends once it `is_due`."""
        self.depths = [*self.depths, depth if is_own else -depth][-looks:]
        if not self.is_learned and len(self.depths) == looks:
            self.baseline_depth = max(self.baseline_depth or 0, median_high(map(abs, self.depths)))
            self.is_learned = is_due

    @property
    def limit(self) -> float:
        return max(GROWTH * (self.baseline_depth or 0), LEAST_DEPTH) if self.is_learned else math.inf

    @property
    def has_grown(self) -> bool:
        return median_low(self.depths) >= self.limit

    @property
    def lingers(self) -> bool:
        return abs(self.depths[-1]) >= HOLDING_SHARE * self.limit
