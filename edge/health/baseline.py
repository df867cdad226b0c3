"""What a machine's levels were when it was healthy."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from edgebear.config.machine import LEARN_S
from edgebear.dsp.indicators import Decibels, Layout

MOST_SETTLING_DB = 6.0  # a greater fall is a lighter duty, not running in
DUTY_STEP_DB = 2.0
QUIET_SHARE = 0.1  # of the readings: fewer are the machine's starts and stops
# What is this much louder than usual, and is over this soon, is a disturbance and not one of the machine's duties.
DISTURBANCE_DB, DISTURBANCE_SHARE, DISTURBANCE_READINGS = 15.0, 0.45, 600


@dataclass
class Tally:
    """This sums up some lasting levels."""

    readings: int
    sum_db: Decibels
    loudest_db: Decibels

    @classmethod
    def of(cls, tallies: Iterable["Tally"]) -> "Tally":
        return reduce(cls.__add__, tallies)

    def __add__(self, other: "Tally | None") -> "Tally":
        if not other:
            return self
        loudest_db = np.fmax(self.loudest_db, other.loudest_db)
        return Tally(self.readings + other.readings, self.sum_db + other.sum_db, loudest_db)

    @property
    def mean_db(self) -> Decibels:
        return self.sum_db / self.readings


@dataclass
class Baseline:
    """It takes only the lasting levels of a running machine. Once it is learned, it never rises."""

    learn_s: float = LEARN_S
    running_s: float = 0.0
    duties: dict[int, Tally] = field(default_factory=dict)
    """While learning, the levels are kept apart by their RMS, in steps of DUTY_STEP_DB."""
    quiet_rms_db: float | None = None
    """This is the RMS of the quietest duty."""
    loudest_db: Decibels | None = None
    """These are the highest levels of any duty, so that no speed or load that was learned is ever a change."""
    settled_db: Decibels | None = None
    """This is the mean of the quietest period as long as the learning, as a new bearing runs in and gets quieter."""
    period: Tally | None = None
    period_start_s: float = 0.0

    @property
    def is_learned(self) -> bool:
        return self.settled_db is not None

    def update(self, lasting_db: Decibels) -> None:
        reading, is_due = Tally(1, lasting_db, lasting_db), self.running_s - self.period_start_s >= self.learn_s
        if self.loudest_db is None or self.settled_db is None:
            step = round(lasting_db[Layout.RMS] / DUTY_STEP_DB)
            self.duties[step] = reading + self.duties.get(step)
            self.quiet_rms_db = self._rms_db_at(QUIET_SHARE)
            return
        self.period = reading + self.period
        if is_due:
            quietest_db = np.fmin(self.settled_db, self.period.mean_db)
            self.settled_db = np.maximum(quietest_db, self.loudest_db - MOST_SETTLING_DB)
            self.period, self.period_start_s = None, self.running_s

    @property
    def readings(self) -> int:
        return sum(tally.readings for tally in self.duties.values())

    def finish(self) -> None:
        """Ends the learning."""
        usual_db, tallies = self._rms_db_at(0.5), list(self.duties.values())
        usual = Tally.of(tally for tally in tallies if tally.mean_db[Layout.RMS] < usual_db + DISTURBANCE_DB)
        is_disturbance = self.readings - usual.readings <= min(DISTURBANCE_SHARE * self.readings, DISTURBANCE_READINGS)
        learned = usual if is_disturbance else Tally.of(tallies)
        self.loudest_db = learned.loudest_db
        self.settled_db = np.maximum(np.fmin(learned.loudest_db, learned.mean_db), self.loudest_db - MOST_SETTLING_DB)
        self.duties, self.period_start_s = {}, self.running_s

    def allow(self, healthy_db: Decibels) -> None:
        """Counts these levels among the duties that have just been learned."""
        assert self.loudest_db is not None
        assert self.settled_db is not None
        self.loudest_db = np.where(np.isnan(self.loudest_db), np.nan, np.fmax(self.loudest_db, healthy_db))
        self.settled_db = np.maximum(self.settled_db, self.loudest_db - MOST_SETTLING_DB)

    def _rms_db_at(self, share: float) -> float:
        """Returns the RMS that this share of the readings so far did not exceed."""
        left = share * self.readings
        for step in sorted(self.duties):
            if (left := left - self.duties[step].readings) <= 0:
                break
        return float(self.duties[step].sum_db[Layout.RMS] / self.duties[step].readings)
