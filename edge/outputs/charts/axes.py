"""Defines an axis's range and its ticks. There are few enough of them to fit on a phone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

import numpy as np
from dateutil import rrule
from numpy.typing import ArrayLike, NDArray

MOST_TICKS = 5
CLOCK_STEPS = (
    (rrule.SECONDLY, "bysecond", 1, (1, 2, 5, 10, 15, 30), range(60), "%H:%M:%S"),
    (rrule.MINUTELY, "byminute", 60, (1, 2, 5, 10, 15, 30), range(60), "%H:%M"),
    (rrule.HOURLY, "byhour", 3600, (1, 2, 3, 6, 12), range(24), "%H:%M"),
    (rrule.DAILY, "", 86_400, (1, 2, 4, 7, 14), range(0), "%-d %b"),
    (rrule.MONTHLY, "bymonth", 2_630_000, (1, 2, 3, 6, 12), range(1, 13), "%b %Y"),
    (rrule.YEARLY, "", 31_560_000, (2, 5, 10, 100, 10_000), range(0), "%Y"),
)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    labels: Sequence[tuple[float, str]] = ()
    """These take the place of round numbers."""

    @classmethod
    def around(cls, *values: ArrayLike) -> "Axis":
        known = np.concatenate([np.ravel(np.asarray(each, float)) for each in values])
        known = known[np.isfinite(known)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0, 1)
        return cls(low, low + 1.05 * (high - low or abs(low) or 1))

    @classmethod
    def of_clock(cls, first_s: float, last_s: float, zone: tzinfo) -> "Axis":
        """Takes Unix times, and puts the ticks at round local times."""
        frequency, unit, count, values, form = next(
            (frequency, unit, count, values, form)
            for frequency, unit, unit_s, counts, values, form in CLOCK_STEPS
            for count in counts
            if (last_s - first_s) / (count * unit_s) <= MOST_TICKS - 0.5
        )
        first, last = (datetime.fromtimestamp(each, zone) for each in (first_s, last_s))
        start = first.replace(hour=0, minute=0, second=0, microsecond=0)
        start = start.replace(month=1, day=1) if frequency in (rrule.MONTHLY, rrule.YEARLY) else start
        start = first.replace(second=0, microsecond=0) if frequency == rrule.SECONDLY else start
        every = {unit: values[::count]} if unit else {"interval": count}
        ticks = rrule.rrule(frequency, start, **every).between(first, last, inc=True)  # type: ignore[arg-type]
        forms = ["%-d %b" if form == "%H:%M" and not (tick.hour or tick.minute) else form for tick in ticks]
        return cls(
            first_s, last_s, [(tick.timestamp(), f"{tick:{each}}") for tick, each in zip(ticks, forms, strict=True)]
        )

    @classmethod
    def of_decades(cls, low: float, high: float) -> "Axis":
        """Returns an axis for the logarithms of values between these."""
        powers = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
        return cls(math.log10(low), math.log10(high), [(each, number(10.0**each)) for each in powers])

    def share(self, values: ArrayLike) -> NDArray[np.float64]:
        return np.asarray((np.asarray(values, float) - self.low) / (self.high - self.low or 1)).clip(0, 1)

    def ticks(self) -> Sequence[tuple[float, str]]:
        rough = (self.high - self.low or 1) / (MOST_TICKS + 0.5)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough)
        values = (step * each for each in range(math.ceil(self.low / step), math.floor(self.high / step) + 1))
        return self.labels or [(value, number(value, 6)) for value in values]


def number(value: float, digits: int = 4) -> str:
    """Writes a number for people, with an exponent only where it would not otherwise fit."""
    if value and not 1e-5 <= abs(value) < 1e7:
        return f"{value:.2g}"
    return (
        f"{value:,.0f}"
        if abs(value) >= 10 ** (digits - 1)
        else f"{float(f'{value:.{digits}g}'):,.10f}".rstrip("0").rstrip(".")
    )
