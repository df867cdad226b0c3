"""Raises and clears alarms from lasting levels."""

import math
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from edgebear.dsp.indicators import Decibels, Layout
from edgebear.dsp.levels import significant
from edgebear.health.baseline import Baseline
from edgebear.verdict import Limits

HYSTERESIS_DB = 3.0
DANGER_RMS_DB = 8.0  # 2.5 times, which is two ISO zones
DANGER_BANDS_DB = 3.0  # that half of the octaves must have risen too: a failing bearing is loud everywhere
DANGER_RMS_ALONE_DB = 14.0
ZONE_HYSTERESIS = 0.9
MOST_REASONS = 2


class Severity(IntEnum):
    OK = 0
    WARNING = 1
    DANGER = 2


@dataclass
class Alarm:
    severity: int = Severity.OK
    reasons: list[str] = field(default_factory=list)


def from_change(lasting_db: Decibels, layout: Layout, baseline: Baseline, standing: Alarm) -> Alarm:
    """A warning needs one level above all that was learned. Danger needs the whole machine louder as well."""
    loudest_db = np.array(baseline.loudest_db)
    excess_db = _excess_db(lasting_db, layout, baseline)
    over = np.flatnonzero(excess_db >= -HYSTERESIS_DB * (standing.severity >= Severity.WARNING))
    if not len(over):
        return Alarm()
    worst_first = over[np.argsort(-excess_db[over])]
    rises_db = {layout.names[index]: lasting_db[index] - loudest_db[index] for index in worst_first}
    reasons = [f"{name} is {rise_db:.0f} dB above this machine's normal" for name, rise_db in rises_db.items()]

    risen_db = lasting_db - baseline.settled_db
    leeway_db = HYSTERESIS_DB * (standing.severity == Severity.DANGER)
    is_widespread = np.median(risen_db[layout.broadband]) >= DANGER_BANDS_DB - leeway_db
    if risen_db[Layout.RMS] + leeway_db < (DANGER_RMS_DB if is_widespread else DANGER_RMS_ALONE_DB):
        return Alarm(Severity.WARNING, reasons[:MOST_REASONS])
    overall = f"the machine vibrates {10 ** (risen_db[Layout.RMS] / 20):.1f} times as much as when it was sound"
    return Alarm(Severity.DANGER, [overall, *[each for each in reasons if layout.names[Layout.RMS] not in each][:1]])


def from_zone(lasting_db: Decibels, zones_mm_s: tuple[float, float, float], standing: Alarm) -> Alarm:
    """Zone C is unfit for long running, and zone D does damage."""
    velocity_mm_s = 10 ** (lasting_db[Layout.VELOCITY] / 20)
    if math.isnan(velocity_mm_s):
        return standing
    for severity, zone, limit_mm_s in ((Severity.DANGER, "D", zones_mm_s[2]), (Severity.WARNING, "C", zones_mm_s[1])):
        if velocity_mm_s > limit_mm_s * (ZONE_HYSTERESIS if standing.severity >= severity else 1):
            return Alarm(severity, [f"the velocity, {velocity_mm_s:.1f} mm/s, has reached ISO 20816-3 zone {zone}"])
    return Alarm()


def limits(lasting_db: Decibels, layout: Layout, baseline: Baseline, in_g: bool) -> Limits:
    warning_db = baseline.loudest_db[Layout.RMS] + layout.limits_db[Layout.RMS]
    danger_db = baseline.settled_db[Layout.RMS] + DANGER_RMS_DB
    warning_g, danger_g = (significant(10 ** (each / 20)) if in_g else None for each in (warning_db, danger_db))
    return Limits(warning_g, danger_g, round(-float(np.nanmax(_excess_db(lasting_db, layout, baseline))), 1))


def _excess_db(lasting_db: Decibels, layout: Layout, baseline: Baseline) -> Decibels:
    return lasting_db - layout.allowing_for_speed(np.array(baseline.loudest_db)) - layout.limits_db
