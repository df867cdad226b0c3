"""Reads times of day that are written as one number, such as 101559998 for 10:15:59.998."""

import numpy as np
from numpy.typing import NDArray

# What such a number skips, counted in seconds, when a minute, an hour or a day ends, with a date before it or without.
SKIPS = (40, 4040, 764_040, -235_960)
JUDGED_TIMES = 256


class PackedClock:
    """Within a minute such a clock counts like any other, so it is known by its leap from second 59 to second 0."""

    def __init__(self) -> None:
        self._per_second = [1.0, 1e3, 1e6]
        self._last: float | None = None
        self._skipped = 0.0
        self.unit_s: float | None = None
        """It is None until a leap has been seen."""

    def unpacked(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        if self._per_second and times[0] > 2**53:  # with a date before it, 59.999 s may have been rounded up to 60
            times = np.where(times % 100_000 == 60_000, np.nextafter(times, 0), times)
        judged = times[:: max(len(times) // JUDGED_TIMES, 1) | 1]
        self._per_second = [each for each in self._per_second if (judged % (100 * each) < 60 * each).all()]
        last, self._last, skipped = times[0] if self._last is None else self._last, times[-1], self._skipped
        for per_second in self._per_second:
            if last // (100 * per_second) == times[-1] // (100 * per_second):
                continue
            seconds = np.append(last, times).astype(np.int64) // int(per_second)
            leaps = np.diff(seconds) - 1
            is_leap = (seconds[1:] % 100 == 0) & np.isin(leaps, SKIPS)
            if is_leap.any():
                skips = skipped + per_second * np.cumsum(leaps * is_leap)
                self._per_second, self._skipped, self.unit_s = [per_second], skips[-1], 1 / per_second
                return np.asarray(times - skips)
        return times - skipped if skipped else times
