"""A machine's own normal."""

from dataclasses import dataclass, field

import numpy as np

from edgebear.config.machine import LEARN_S
from edgebear.dsp.indicators import Decibels

MOST_SETTLING_DB = 6.0  # a greater fall is a lighter duty, not running in


@dataclass
class Baseline:
    """It is given only lasting levels, of a running machine. Once learned, it never rises."""

    learn_s: float = LEARN_S
    running_s: float = 0.0
    loudest_db: list[float] = field(default_factory=list)
    """Of each indicator while learning, so that no speed or load seen then is ever a change."""
    settled_db: list[float] = field(default_factory=list)
    """The mean over the quietest period as long as the learning: a new bearing runs in, and gets quieter."""
    period_sum_db: list[float] = field(default_factory=list)
    period_readings: int = 0
    period_start_s: float = 0.0

    @property
    def is_learned(self) -> bool:
        return bool(self.settled_db)

    def take(self, lasting_db: Decibels) -> None:
        if not self.is_learned:
            self.loudest_db = np.fmax(self.loudest_db or lasting_db, lasting_db).tolist()
        sum_db = lasting_db + (self.period_sum_db or 0)
        self.period_sum_db, self.period_readings = sum_db.tolist(), self.period_readings + 1
        if self.running_s - self.period_start_s >= self.learn_s:
            quietest_db = np.fmin(self.settled_db or self.loudest_db, sum_db / self.period_readings)
            self.settled_db = np.maximum(quietest_db, np.array(self.loudest_db) - MOST_SETTLING_DB).tolist()
            self.period_sum_db, self.period_readings, self.period_start_s = [], 0, self.running_s
