"""Follows a shaft's speed from second to second, from an instrument, a nameplate or the signal's own lines."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edgebear.config.machine import NAMEPLATE_ERROR, MachineOptions
from edgebear.dsp.shaft_lines import Peak, ShaftLines
from edgebear.verdict import Speed

# These were chosen with the real rigs in view. Noise alone seldom gives the first, and the second names a speed.
HOLDING_SUPPORT, SURE_SUPPORT = 3.0, 5.0
# These are shares of the best support: for any other speed, for the last one to be kept, and for a given one.
RIVAL_SHARE, HOLDING_SHARE, CONTRADICTED_SHARE = 0.85, 0.7, 0.5
FASTEST_RISE = 1.25  # times a stated speed: a faster comb may be its even harmonics alone, or another machine
RELATED_RATIOS, SAME_RATIO = (4 / 3, 3 / 2, 2, 5 / 2, 3), 0.015
LOWEST_FAULT_ORDER = 2.7  # a comb this much faster than a known speed may be a bearing's, and no new speed
REMAINING_SHARE = 0.4  # of a line's power
HALF_ORDERS_SHARE = 0.3  # of the power at the given speed: weaker lines at 0.5x and 1.5x are looseness, and no speed
STEP_PER_READING = 0.07
MAINS_HZ, MAINS_DRIFT = (50, 60), 0.001


@dataclass(frozen=True, slots=True)
class InstrumentSpeed:
    """This is what a tachometer, a speed channel or another program says of one second or snapshot."""

    source: Literal["tacho", "external"]
    profile_hz: NDArray[np.float64]
    """These speeds are evenly spaced over its time."""

    @property
    def mean_hz(self) -> float:
        return float(self.profile_hz.mean())


@dataclass(frozen=True, slots=True)
class LastSpeed:
    speed_hz: float
    line_power: float
    """The shaft's own line had this power, which is 0 if it did not show."""

    def remains_in(self, lines: ShaftLines) -> bool:
        """A line that stays where it was shows the same speed, even if looseness adds a comb at half of it."""
        return 0 < REMAINING_SHARE * self.line_power <= lines.power_at(self.speed_hz)


@dataclass(frozen=True, slots=True)
class Motion:
    """This is what is known of the shaft in one second, snapshot or stretch."""

    speed: Speed | None = None
    shown_hz: float | None = None
    """The signal's own lines show this speed."""
    contradiction: str | None = None
    """This says that they show another speed than the one that was given."""
    instrument: InstrumentSpeed | None = None

    @property
    def measured_hz(self) -> float | None:
        """A nameplate that no line confirms is not a measurement."""
        if self.instrument and self.instrument.source == "tacho" and not self.contradiction:
            return self.instrument.mean_hz or None
        return self.shown_hz or (self.instrument.mean_hz or None if self.instrument else None)

    @property
    def shaft_hz(self) -> float | None:
        """This is the speed to diagnose with, which may be a nameplate that nothing contradicts."""
        if self.contradiction:
            return self.shown_hz
        return self.measured_hz or (self.speed.rpm / 60 or None if self.speed else None)

    @property
    def can_name_parts(self) -> bool:
        """At 66% of the speed, a 6205's BPFI is its BPFO."""
        return self.shaft_hz is not None and not self.contradiction

    def last_share(self, share: float) -> "Motion":
        """Returns the motion of the end of a snapshot that is too long to be diagnosed whole."""
        if share >= 1 or not self.instrument:
            return self
        profile_hz = self.instrument.profile_hz
        return replace(
            self, instrument=replace(self.instrument, profile_hz=profile_hz[int((1 - share) * len(profile_hz)) :])
        )


def follow_speed(
    lines: ShaftLines | None, machine: MachineOptions, instrument: InstrumentSpeed | None, last: LastSpeed | None
) -> Motion:
    """The `last` speed that was measured is kept while its lines remain, whatever others appear."""
    lowest_hz, highest_hz = machine.searched_hz
    if lines and not (len(lines.speeds_hz) and lines.speeds_hz[0] ** 2 <= lowest_hz * highest_hz):
        lines = None  # the slower half of the range would pass for its own harmonics
    near = _near(lines, last.speed_hz, STEP_PER_READING) if lines and last else None
    kept_hz = None
    if lines and last and near and last.remains_in(lines):
        kept_hz = lines.refined_hz(near.speed_hz if near.support >= HOLDING_SUPPORT else last.speed_hz)
    if instrument:
        shown_hz, contradiction = _check(lines, instrument.mean_hz, "the speed input's", machine, kept_hz)
        return Motion(Speed(round(60 * instrument.mean_hz, 1), instrument.source), shown_hz, contradiction, instrument)
    if machine.rpm:
        shown_hz, contradiction = _check(lines, machine.rpm / 60, "the stated", machine, kept_hz)
        return Motion(_estimate(shown_hz) if shown_hz else Speed(machine.rpm, "stated"), shown_hz, contradiction)
    if kept_hz:
        return Motion(_estimate(kept_hz), kept_hz)
    if not lines:
        return Motion()
    peak = lines.best(lowest_hz, highest_hz)
    may_be_fault = near and peak.speed_hz > LOWEST_FAULT_ORDER * near.speed_hz
    if near and near.support >= max(HOLDING_SUPPORT, SURE_SUPPORT if may_be_fault else HOLDING_SHARE * peak.support):
        shown_hz = lines.refined_hz(near.speed_hz)
    else:
        shown_hz = _sure_hz(lines, peak, lowest_hz, highest_hz)
    return Motion(_estimate(shown_hz), shown_hz) if shown_hz else Motion()


def _check(
    lines: ShaftLines | None, given_hz: float, whose: str, machine: MachineOptions, kept_hz: float | None
) -> tuple[float | None, str | None]:
    """Returns the speed that the lines show, near the given one or, with a contradiction, far from it."""
    if kept_hz and abs(kept_hz - given_hz) <= (NAMEPLATE_ERROR + 0.01) * given_hz:
        return kept_hz, None
    if not lines or not lines.speeds_hz[0] <= given_hz <= lines.speeds_hz[-1]:
        return None, None
    near, (lowest_hz, highest_hz) = _near(lines, given_hz, NAMEPLATE_ERROR + 0.01), machine.searched_hz
    highest_hz = highest_hz if near.support < HOLDING_SUPPORT else min(highest_hz, FASTEST_RISE * given_hz)
    best = lines.best(lowest_hz, highest_hz)
    ratio, is_confirmed = near.speed_hz / best.speed_hz, near.support >= SURE_SUPPORT
    # Another comb may be a second shaft's, unless it can account for the lines that seem to confirm the given speed.
    is_related = any(abs(ratio / each - 1) < SAME_RATIO for each in RELATED_RATIOS)
    is_described = any(abs(best.speed_hz / each.ratio / given_hz - 1) <= NAMEPLATE_ERROR for each in machine.shafts)
    least_share = CONTRADICTED_SHARE if is_confirmed and not is_related else RIVAL_SHARE
    halves = lines.power_at(best.speed_hz) + lines.power_at(3 * best.speed_hz)
    is_loose = abs(ratio / 2 - 1) < SAME_RATIO and halves < HALF_ORDERS_SHARE * lines.power_at(near.speed_hz)
    stands = is_described or is_loose or best.support < SURE_SUPPORT or near.support >= least_share * best.support
    if stands or _is_mains(lines.refined_hz(best.speed_hz)):
        return lines.refined_hz(near.speed_hz) if is_confirmed else None, None
    found_hz = _sure_hz(lines, best, lowest_hz, highest_hz)
    shown = f"{60 * found_hz:,.0f} rpm" if found_hz else "another speed"
    return found_hz, f"the signal shows {shown} and not {whose} {60 * given_hz:,.0f} rpm, so no part can be named"


def _near(lines: ShaftLines, speed_hz: float, share: float) -> Peak:
    return lines.best(speed_hz / (1 + share), speed_hz / (1 - share))


def _sure_hz(lines: ShaftLines, peak: Peak, lowest_hz: float, highest_hz: float) -> float | None:
    if peak.support < SURE_SUPPORT or lines.rival_support(peak, lowest_hz, highest_hz) > RIVAL_SHARE * peak.support:
        return None
    speed_hz = lines.refined_hz(peak.speed_hz)
    # With every second or third harmonic alone, the comb is a faster one's, such as a damaged bearing's.
    return speed_hz if math.gcd(*lines.clear_harmonics(speed_hz)) == 1 and not _is_mains(speed_hz) else None


def _is_mains(speed_hz: float) -> bool:
    """An induction motor always turns a little slower than the mains, whose own hum is a comb too."""
    return any(abs(speed_hz / each - 1) <= MAINS_DRIFT for each in MAINS_HZ)


def _estimate(speed_hz: float) -> Speed:
    return Speed(round(60 * speed_hz, 1), "estimated")
