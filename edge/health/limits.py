"""Compares lasting levels with the baseline, and the velocity with its limits."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from edgebear.dsp.indicators import Decibels, Layout
from edgebear.dsp.levels import significant
from edgebear.health.state import Cause
from edgebear.verdict import ALARMS, Limits, rank

HYSTERESIS_DB = 3.0
DANGER_RMS_DB = 8.0  # 2.5 times, which is two ISO zones
DANGER_BANDS_DB = 3.0  # half of the octaves must have risen this much too: a failing bearing is loud everywhere
DANGER_RMS_ALONE_DB = 14.0
DANGER_EXCESS_DB = 2.0  # some level must be this far over its warning limit, however far the baseline has settled
VELOCITY_HYSTERESIS = 0.9
OVER_THE_NOISE_DB = 4.0
MOST_REASONS = 2


@dataclass(frozen=True, eq=False)
class LevelLimits:
    """These are the limits that follow from a learned baseline."""

    layout: Layout
    loudest_db: Decibels
    settled_db: Decibels

    @cached_property
    def _warning_db(self) -> Decibels:
        return self.layout.allowing_for_speed(self.loudest_db) + self.layout.limits_db

    @cached_property
    def _reference_db(self) -> Decibels:
        """A line that the baseline lacked has risen from the least level that counts, and not from nothing."""
        reference_db, orders = self.loudest_db.copy(), self.layout.orders
        reference_db[orders] = self.layout.allowing_for_speed(self.loudest_db)[orders]
        return reference_db

    @cached_property
    def _rms_g(self) -> list[float]:
        return [significant(10 ** ((self._warning_db[Layout.RMS] + over_db) / 20)) for over_db in (0, DANGER_EXCESS_DB)]

    def excess_db(self, levels_db: Decibels) -> float:
        """Returns how far the worst level lies over its warning limit."""
        return max(-math.inf, *(levels_db - self._warning_db).tolist())  # which passes over NaN

    def is_noisier(self, levels_db: Decibels) -> bool:
        """Says whether an octave has risen with its tones left out, as it does when a bearing wears."""
        return bool(((levels_db - self._warning_db)[self.layout.broadband] >= -HYSTERESIS_DB).any())

    def have_orders_risen(self, levels_db: Decibels) -> bool:
        """Says whether a line of the shaft is near its limit or over it, and has risen more than the noise has."""
        orders, risen_db = self.layout.orders, levels_db - self.loudest_db
        least_db = median(risen_db[self.layout.broadband].tolist()) + OVER_THE_NOISE_DB
        is_over = levels_db[orders] - self._warning_db[orders] >= -HYSTERESIS_DB
        return bool((is_over & (risen_db[orders] >= least_db)).any())

    def shown(self, levels_db: Decibels, in_g: bool) -> Limits:
        warning_g, danger_g = self._rms_g if in_g else (None, None)
        return Limits(warning_g, danger_g, round(-self.excess_db(levels_db), 1))

    def cause(self, levels_db: Decibels, standing: Cause | None) -> Cause | None:
        """A warning needs one level above all that was learned. Danger needs the whole machine louder as well."""
        if (worst_db := self.excess_db(levels_db)) < (least_db := -HYSTERESIS_DB if standing else 0):
            return None
        layout, excess_db = self.layout, (levels_db - self._warning_db).tolist()
        over = sorted((index for index, each in enumerate(excess_db) if each >= least_db), key=lambda i: -excess_db[i])
        rise_db = (levels_db - self._reference_db).tolist()
        rises_db = list({layout.names[index]: rise_db[index] for index in over}.items())[:MOST_REASONS]
        reasons = [f"{name} is {each_db:.0f} dB above the baseline" for name, each_db in rises_db]

        risen_db = (levels_db - self.settled_db).tolist()
        leeway_db = HYSTERESIS_DB if standing and standing.severity == "danger" else 0
        is_widespread = median(risen_db[layout.broadband]) >= DANGER_BANDS_DB - leeway_db
        is_loud = risen_db[Layout.RMS] + leeway_db >= (DANGER_RMS_DB if is_widespread else DANGER_RMS_ALONE_DB)
        if not is_loud or worst_db + leeway_db < DANGER_EXCESS_DB:
            return Cause("warning", reasons)
        overall = f"the machine vibrates {10 ** (risen_db[Layout.RMS] / 20):.1f} times as much as when it was healthy"
        return Cause("danger", [overall, *[each for each in reasons if layout.names[Layout.RMS] not in each][:1]])


def velocity_cause(
    velocity_mm_s: float, limits_mm_s: tuple[float, ...], origins: tuple[str, str], standing: Cause | None
) -> Cause | None:
    """The limits and their origins are those of a warning and of danger."""
    if math.isnan(velocity_mm_s):
        return standing
    if velocity_mm_s <= VELOCITY_HYSTERESIS * min(limits_mm_s):
        return None
    for severity, limit_mm_s, origin in reversed([*zip(ALARMS, limits_mm_s, origins, strict=True)]):
        is_standing = standing and rank(standing.severity) >= rank(severity)
        if velocity_mm_s > limit_mm_s * (VELOCITY_HYSTERESIS if is_standing else 1):
            return Cause(severity, [f"the velocity, {velocity_mm_s:.1f} mm/s, has reached {origin}"])
    return None
