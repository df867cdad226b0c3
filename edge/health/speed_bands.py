"""Keeps a baseline for each speed, and says what the learned speeds let us expect of a new one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from edgebear.dsp.indicators import Layout
from edgebear.health.baseline import Baseline
from edgebear.health.persistence import RecentLevels
from edgebear.health.trend import CombTrend

BAND_REACH = 0.11  # a band takes the speeds within this share of its own, which the limits allow for
KEPT_SHARE = 0.015  # the present band counts as this much nearer, so that a speed at its edge does not keep changing it
SLOWEST_SHARE = 0.9  # of the speed at which trouble was seen: any slower, and it might not show
LEAST_LEARN_SHARE = 0.05  # of --learn, which each speed needs once the machine has run for all of it
STEEPEST_DB = 60  # for each decade of speed: a fan's vibration can go as its speed cubed
# Over what is expected, between two learned speeds and beyond them, from which a new speed is no longer learned.
BETWEEN_DB, BEYOND_DB = 8.0, 10.0


@dataclass
class SpeedBand:
    rpm: float | None = None
    """It is None until a speed has been measured."""
    baseline: Baseline = field(default_factory=Baseline)
    recent: RecentLevels = field(default_factory=RecentLevels)
    combs: dict[str, CombTrend] = field(default_factory=dict)
    """They are listed by `CombReading.name`."""

    def centre_on(self, rpm: float, covers_s: float) -> None:
        """The first speed is often one that a ramp passed through, so the mean is taken until the learning begins."""
        if not self.rpm:
            self.rpm = round(rpm, 1)
        elif not self.baseline.is_learned and not self.baseline.duties:
            self.rpm = round(self.rpm + (rpm - self.rpm) * covers_s / (self.baseline.running_s + covers_s), 1)


def find_band(bands: Sequence[SpeedBand], present: int, rpm: float | None) -> int | None:
    """Returns the nearest band that reaches this speed, a learned one first, or None if the speed is new.

    While the speed is not known, it is taken to be the last one.
    """
    if not rpm or not bands[present].rpm:
        return present
    reaching = [
        (not band.baseline.is_learned, apart, index)
        for index, band in enumerate(bands)
        if (apart := abs(math.log(rpm / (band.rpm or rpm))) - KEPT_SHARE * (index == present)) <= BAND_REACH
    ]
    return min(reaching)[-1] if reaching else None


def finish_learning(finished: Sequence[SpeedBand], bands: Sequence[SpeedBand]) -> None:
    """A speed that was seen briefly may have had only a light load, so its band takes in what its neighbours know."""
    for band in finished:
        band.baseline.finish()
    known = [
        (each.rpm, each.baseline.loudest_db) for each in bands if each.rpm and each.baseline.loudest_db is not None
    ]
    for band in finished:
        for rpm, loudest_db in known:
            if band.rpm and abs(math.log(band.rpm / rpm)) <= 2 * BAND_REACH:  # so the two share some speeds
                band.baseline.allow(loudest_db + _least_change_db(rpm, band.rpm))


def quiet_rms_db(bands: Sequence[SpeedBand], band: SpeedBand | None, rpm: float | None) -> float | None:
    """Returns the least RMS at which the machine is known to run at this speed, or is likely to."""
    if band and band.baseline.is_learned:
        return band.baseline.quiet_rms_db
    rpm = band.rpm if band else rpm
    expected_db = [
        each.baseline.quiet_rms_db + (_least_change_db(each.rpm, rpm) if rpm and each.rpm else 0)
        for each in [each for each in bands if each.baseline.is_learned] or bands
        if each.baseline.quiet_rms_db is not None
    ]
    return min(expected_db, default=None)


def excess_at_new_speed_db(bands: Sequence[SpeedBand], rpm: float, rms_db: float) -> float | None:
    """Returns how far an RMS lies over the most that the learned speeds can explain, or None if there are none."""
    known = sorted(
        (math.log10(each.rpm), float(each.baseline.loudest_db[Layout.RMS]))
        for each in bands
        if each.rpm and each.baseline.loudest_db is not None
    )
    if not known:
        return None
    speed, (speeds, levels_db) = math.log10(rpm), zip(*known, strict=True)
    if speeds[0] <= speed <= speeds[-1]:
        return rms_db - float(np.interp(speed, speeds, levels_db)) - BETWEEN_DB
    expected_db = levels_db[0] if speed < speeds[0] else levels_db[-1] + STEEPEST_DB * (speed - speeds[-1])
    return rms_db - float(expected_db) - BEYOND_DB


def _least_change_db(from_rpm: float, to_rpm: float) -> float:
    """A machine is expected to be no quieter when it is faster, and no more than so much quieter when it is slower."""
    return STEEPEST_DB * min(math.log10(to_rpm / from_rpm), 0)
