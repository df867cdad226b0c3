"""Lets the diagnosis rest while a healthy machine stays exactly as it was. Any change brings a look at once."""

from dataclasses import dataclass, field
from math import log10

from edgebear.dsp.indicators import Layout
from edgebear.dsp.measuring import Measurement

CALM_LOOKS = 5  # in a row, before any stretch is passed over
LONGEST_REST_S = 60
# A steady machine's means over a stretch hold to a tenth of this.
CHANGE_DB = 0.4
# On these scales, a change is 5% of the kurtosis or 1% of the speed.
KURTOSIS_DB_PER_DECADE, SPEED_DB_PER_DECADE = 20, 100


def marks_db(measured: Measurement, layout: Layout, rpm: float | None) -> list[float]:
    """Returns what is watched for a change: the RMS, the upper octaves' noise, the kurtosis and the speed."""
    levels_db = measured.levels_db.tolist()
    shape_db = KURTOSIS_DB_PER_DECADE * log10(measured.kurtosis), SPEED_DB_PER_DECADE * log10(rpm or 1)
    return [levels_db[Layout.RMS], *levels_db[layout.ringing], *shape_db]


@dataclass
class Rest:
    settings: int = 0
    """This is a checksum of the options with which the looks were taken."""
    calm_looks: int = 0
    looked_db: list[float] = field(default_factory=list)
    """These are the mean marks of the last stretch that was looked at."""
    rested_s: int = 0
    sum_db: list[float] = field(default_factory=list)
    """These are the summed marks of the `seconds` that have passed in the present stretch."""
    seconds: int = 0

    @property
    def has_begun(self) -> bool:
        return self.calm_looks >= CALM_LOOKS

    def add(self, second_db: list[float]) -> None:
        self.sum_db, self.seconds = self._sum_with(second_db), self.seconds + 1

    def allows_skipping(self, last_second_db: list[float]) -> bool:
        """Says whether the stretch that ends with this second may go without a look."""
        is_due = not self.has_begun or self.rested_s + self.seconds + 1 >= LONGEST_REST_S
        return not is_due and not self._has_changed(self._sum_with(last_second_db), self.seconds + 1)

    def skip(self) -> None:
        self.rested_s, self.sum_db, self.seconds = self.rested_s + self.seconds, [], 0

    def after_look(self, is_calm: bool) -> "Rest":
        is_steady = is_calm and not self._has_changed(self.sum_db, self.seconds)
        calm_looks = min(self.calm_looks + 1, CALM_LOOKS) if is_steady else 0
        return Rest(self.settings, calm_looks, [each / self.seconds for each in self.sum_db])

    def _sum_with(self, second_db: list[float]) -> list[float]:
        return [a + b for a, b in zip(self.sum_db, second_db, strict=True)] if self.seconds else second_db

    def _has_changed(self, sum_db: list[float], seconds: int) -> bool:
        return any(abs(a / seconds - b) >= CHANGE_DB for a, b in zip(sum_db, self.looked_db, strict=False))
