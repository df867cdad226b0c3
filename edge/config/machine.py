"""What the user knows about the machine."""

import math
from dataclasses import dataclass

from edgebear.config.bearings import Bearing
from edgebear.errors import EdgebearError

LEARN_S = 24 * 3600.0
SLOWEST_RPM, FASTEST_RPM = 30, 100_000
SLOW_RPM = 720  # below this, the shaft's own line lies at or under the usual velocity band's edge
# ISO 20816-3: the velocities at which zones A, B and C end, by the machine's group and support.
ZONE_LIMITS_MM_S = {
    (1, "rigid"): (2.3, 4.5, 7.1),
    (1, "flexible"): (3.5, 7.1, 11.0),
    (2, "rigid"): (1.4, 2.8, 4.5),
    (2, "flexible"): (2.3, 4.5, 7.1),
}


@dataclass(frozen=True)
class MachineOptions:
    rpm: float | None = None
    bearing: Bearing | None = None
    learn_s: float | None = None
    """This much running time is learned. None means a day, or less for a replay."""
    iso_group: int | None = None
    support: str | None = None
    stopped_below_g: float | None = None
    """This RMS replaces the monitor's own rules for a stop."""
    bearing_name: str | None = None
    """This is the bearing as the user gave it."""

    def __post_init__(self) -> None:
        if self.rpm is not None and not SLOWEST_RPM <= self.rpm <= FASTEST_RPM:
            raise EdgebearError(f"--rpm is {self.rpm:g}. Give turns a minute, from {SLOWEST_RPM} to {FASTEST_RPM:,}.")
        if self.learn_s is not None and not 1 <= self.learn_s < math.inf:
            raise EdgebearError(f"--learn is {self.learn_s:g} s. Give a second or more.")
        if self.stopped_below_g is not None and not 0 <= self.stopped_below_g < math.inf:
            raise EdgebearError(f"--stopped-below is {self.stopped_below_g:g}. Give an RMS in g, or 0 for never.")
        if (self.iso_group, self.support) not in (*ZONE_LIMITS_MM_S, (None, None)):
            raise EdgebearError("An ISO zone needs both --iso-group, 1 or 2, and --support, rigid or flexible.")

    @property
    def is_slow(self) -> bool:
        return self.rpm is not None and self.rpm < SLOW_RPM

    @property
    def zones_mm_s(self) -> tuple[float, float, float] | None:
        return ZONE_LIMITS_MM_S[self.iso_group, self.support] if self.iso_group and self.support else None
