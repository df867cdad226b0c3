"""Goes from a column of times to the rate and the holes, however coarsely the times are rounded."""

import math
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from edgebear.errors import EdgebearError
from edgebear.readers.packed_clock import PackedClock
from edgebear.readers.table import Hole
from edgebear.recording import LOWEST_RATE_HZ, RATE_AGREEMENT

Times: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.int64]

JUDGED_TICKS = 1 << 17  # at once
NEIGHBOURS = 16  # ticks on each side, over which a late stamp catches up and a lost row does not
LOST_PERIODS, JITTER_PERIODS = 0.6, 0.25
MOST_HOLES_SHARE = 0.05
PARTS = 8
LIKELY_RATES_HZ = (LOWEST_RATE_HZ, 256_000)
UNIX_TIMES_S = (1e9, 4e9)
UNITS_S = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
NAMED_HOLES = 5


def roundest(rate_hz: float, error_share: float = 1e-5) -> float:
    """Returns the rate with the fewest digits that a rounded period could have come from."""
    rounded = (float(f"{rate_hz:.{digits}g}") for digits in range(1, 8))
    return next((each for each in rounded if abs(each - rate_hz) <= error_share * rate_hz), rate_hz)


class Clock:
    """Looks only at ticks, the rows whose time differs from the last: rounding moves those by under a period.

    Times are in the column's own unit. A place is what the user knows a row by, such as its line.
    """

    def __init__(self, name: str, place_name: str) -> None:
        self._name, self._place_name = name, place_name
        self._waiting: list[tuple[Times, Rows, Rows]] = []
        self._rows, self._first, self._last = 0, math.nan, math.nan
        self._elapsed, self._periods, self._error = 0.0, 0, 0.0
        self._first_period: float | None = None
        self._holes: list[tuple[Hole, int]] = []
        self._jitter: tuple[float, int] | None = None
        self._flaw: str | None = None
        self._packed = PackedClock()

    def take(self, times: Times, places: Rows) -> None:
        if not len(times):
            return
        if not np.isfinite(times).all():
            place = places[np.isfinite(times).argmin()]
            raise EdgebearError(f"{self._name} has no time at {self._place_name} {place:,}. Mend or remove it.")
        times = self._packed.unpacked(times)
        is_tick = np.diff(times, prepend=self._last) != 0
        if not self._rows:
            self._first, is_tick[0] = times[0], is_tick[:8].all()  # a time that repeats began before the file did
        ticks = np.flatnonzero(is_tick)
        self._waiting.append((times[ticks] - self._first, self._rows + ticks, places[ticks]))
        self._rows, self._last = self._rows + len(times), times[-1]
        if sum(len(times) for times, _, _ in self._waiting) >= JUDGED_TICKS:
            self._judge()

    def finish(self, unit_s: float | None, given_hz: float | None) -> tuple[float | None, list[Hole], list[str]]:
        """Returns the rate if the times tell it, the holes, and notices for the user.

        `given_hz` is a rate known otherwise.
        """
        self._judge()
        if self._flaw:
            uneven = f"The clock of {self._name} is uneven: {self._flaw}."
            if given_hz is None:
                raise EdgebearError(f"{uneven} Split the file there or, if only its times are off, give --rate.")
            return None, [], [f"{uneven} Its rows are read as evenly spaced."]
        if not self._periods:
            return None, [], []
        period = self._elapsed / self._periods
        unit_s = self._packed.unit_s or unit_s or self._unit_s(period, given_hz)
        rate_hz = roundest(1 / (period * unit_s), min(max(self._error / self._elapsed, 1e-6), RATE_AGREEMENT))
        return rate_hz, [hole for hole, _ in self._holes], self._notices(rate_hz, unit_s)

    def _unit_s(self, period: float, given_hz: float | None) -> float:
        rates_hz = {name: 1 / (period * unit_s) for name, unit_s in UNITS_S.items()}
        if given_hz and math.isclose(period, 1):  # it may just count the rows
            return 1 / given_hz
        if given_hz:
            return UNITS_S[min(rates_hz, key=lambda name: abs(math.log(rates_hz[name] / given_hz)))]
        likely = [name for name in UNITS_S if LIKELY_RATES_HZ[0] <= roundest(rates_hz[name]) <= LIKELY_RATES_HZ[1]]
        dated = [name for name in likely if UNIX_TIMES_S[0] < self._first * UNITS_S[name] < UNIX_TIMES_S[1]]
        if dated or (len(likely) == 1 and not math.isclose(period, 1)):
            return UNITS_S[(dated or likely)[0]]
        choices = " or ".join(f"--rate {rates_hz[name]:.6g} if they are in {name}" for name in likely or ["s"])
        raise EdgebearError(f"The times in {self._name} have no unit. Head them like `time (s)`, or give {choices}.")

    def _notices(self, rate_hz: float, unit_s: float) -> list[str]:
        notices, lost_rows = [], 0
        for hole, place in self._holes[:NAMED_HOLES]:
            at_s = (hole.row + lost_rows) / rate_hz
            notices.append(
                f"{self._name} has a hole before {self._place_name} {place:,}, {at_s:.3f} s "
                f"in: {hole.lost_rows:,} sample(s) are missing, or {hole.lost_rows / rate_hz:.3g} s."
            )
            lost_rows += hole.lost_rows
        if len(self._holes) > NAMED_HOLES:
            notices.append(f"{self._name} has {len(self._holes) - NAMED_HOLES:,} more hole(s) after those.")
        if self._jitter:
            notices.append(
                f"The clock of {self._name} is uneven: {self._place_name} {self._jitter[1]:,} is "
                f"{1000 * self._jitter[0] * unit_s:.2g} ms off. Its rows are read as evenly spaced, at {rate_hz:g} Hz."
            )
        return notices

    def _judge(self) -> None:
        if self._flaw or sum(len(times) for times, _, _ in self._waiting) < 2:
            self._waiting = []
            return
        times, rows, places = map(np.concatenate, zip(*self._waiting, strict=True))
        self._waiting = [(times[-1:], rows[-1:], places[-1:])]
        steps, counts = np.diff(times), np.diff(rows)
        if steps.min() < 0:
            self._flaw = f"it runs backwards at {self._place_name} {places[1 + np.argmax(steps < 0)]:,}"
            return
        period = _period(times, rows)
        rounding = 1.0 if counts.max() > 1 else _resolution(steps[-64:], period) / period
        lateness = times / period - rows
        slips, is_hole, is_break = np.diff(lateness), *_breaks(lateness, steps, rounding)
        is_hole = is_hole & (slips * period > np.spacing(abs(self._first)))  # or a float cannot tell it from none
        is_even = ~is_break
        wobble = max(np.abs(slips[is_even]).max(initial=0), rounding * (counts.max() > 1))
        if (change := self._change(slips * is_even, counts, period, wobble, is_hole)) is not None:
            self._flaw = f"its rate changes near {self._place_name} {places[change]:,}"
            return
        for tick in np.flatnonzero(is_hole):
            lost_rows, place = max(1, round(slips[tick])), int(places[tick + 1])
            if tick and is_hole[tick - 1] and counts.max() > 1:  # one hole, with a tick in it
                earlier, place = self._holes.pop()
                self._holes.append((Hole(earlier.row, earlier.lost_rows + lost_rows), place))
            else:
                self._holes.append((Hole(int(rows[tick + 1]), lost_rows), place))
        if wobble > rounding + JITTER_PERIODS and not self._jitter:
            self._jitter = wobble * period, int(places[1 + np.abs(slips * is_even).argmax()])
        self._elapsed += float(steps[is_even].sum())
        self._periods += int(counts[is_even].sum())
        self._error += wobble * period * (1 + 2 * is_break.sum())

    def _change(
        self, slips: Times, counts: Rows, period: float, wobble: float, is_hole: NDArray[np.bool_]
    ) -> int | None:
        """Returns the tick at which the rate changes, if it does."""
        if is_hole.sum() > max(MOST_HOLES_SHARE * len(slips), NAMED_HOLES):
            return int(is_hole.argmax())
        self._first_period = self._first_period or period
        starts = np.unique(np.linspace(0, len(slips), PARTS, endpoint=False, dtype=int))
        drifts, lengths = np.add.reduceat(slips, starts), np.add.reduceat(counts, starts)
        drifts += lengths * (1 - self._first_period / period)
        if (np.abs(drifts) <= RATE_AGREEMENT * lengths + 2 * wobble + 1).all():
            return None
        bend = np.abs(np.cumsum(slips - counts * slips.sum() / counts.sum()))
        return int(bend.argmax()) + 1 if bend.max() > 2 * wobble + 1 else 0


def _period(times: Times, rows: Rows) -> float:
    """The median over short spans passes over holes, and the mean of what it leaves is exact."""
    span, steps, counts = max(min(2 * NEIGHBOURS, len(times) // 8), 1), np.diff(times), np.diff(rows)
    rough = np.median((times[span:] - times[:-span]) / (rows[span:] - rows[:-span]))
    slips = np.abs(steps / rough - counts)
    is_usual = slips <= max(1.5, 4 * np.median(slips))
    return float(steps[is_usual].sum() / counts[is_usual].sum())


def _resolution(steps: Times, period: float) -> float:
    """Returns the last decimal place of the times, where that is near a period."""
    place = 10 ** math.floor(math.log10(period * 1.05))
    return min(place, period) if np.allclose(steps / place, np.rint(steps / place), 0, 0.02) else 0


def _breaks(lateness: Times, steps: Times, rounding: float) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Returns which steps are holes, and which are holes or a change of rounding.

    `lateness` and `rounding` are in periods.
    """
    slips, is_hole = np.diff(lateness), np.zeros(len(steps), bool)
    if slips.max() < JITTER_PERIODS:
        return is_hole, is_hole
    least = sliding_window_view(np.pad(lateness, NEIGHBOURS - 1, "edge"), NEIGHBOURS).min(axis=1)
    lasting = least[NEIGHBOURS:] - least[:-NEIGHBOURS]
    limit = max(LOST_PERIODS, 8 * float(np.median(np.abs(lasting))))
    ticks = np.flatnonzero((lasting > limit) & (slips > JITTER_PERIODS))
    # A small slip counts only with neighbours on both sides, and far from any other.
    is_plain = slips[ticks] > limit + 2 * np.quantile(np.abs(slips), 0.9)
    is_clear = (np.diff(ticks, prepend=0) >= NEIGHBOURS) & (ticks < len(steps) - NEIGHBOURS)
    is_clear &= (
        np.append(ticks[is_plain], 2 * len(steps))[np.searchsorted(ticks[is_plain], ticks)] - ticks >= NEIGHBOURS
    )
    ticks = ticks[is_plain | is_clear]
    if rounding < LOST_PERIODS:
        is_hole[ticks] = True
        return is_hole, is_hole

    # A rate that is nearly round slips by one row at even intervals.
    single = ticks[lasting[ticks] < 1.5]
    if len(gaps := np.diff(single)) > 1 and np.median(np.abs(gaps / np.median(gaps) - 1)) < 0.1:
        ticks = np.setdiff1d(ticks, single)
    is_hole[ticks] = True
    # Times with a fixed number of digits get coarser as they grow.
    before, after = steps.take(ticks - 2, mode="clip"), steps.take(ticks + 2, mode="clip")
    is_break = is_hole.copy()
    is_hole[ticks[(after > 1.4 * before) & (steps[ticks] <= 1.01 * after)]] = False
    return is_hole, is_break
