"""Defines what the user knows about the machine."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from edgebear.config.bearings import Bearing, MountedBearing, parse_mounted_bearing, unknown_bearing_notice
from edgebear.config.plant import Sensor, Shaft, parse_duration_s
from edgebear.errors import EdgebearError

LEARN_S = 24 * 3600.0
SLOWEST_RPM, FASTEST_RPM = 30, 100_000
SLOW_RPM = 720  # below this, the shaft's own line lies at or under the usual velocity band's edge
NAMEPLATE_ERROR = 0.05
SEARCHED_RPM, SEARCHED_NAMEPLATE_SHARES = (480, 3720), (0.3, 2.1)
MOST_BEARINGS, MOST_PULSES = 16, 4096
# ISO 20816-3: the velocities at which zones A, B and C end, by the machine's group and support.
ZONE_LIMITS_MM_S = {
    (1, "rigid"): (2.3, 4.5, 7.1),
    (1, "flexible"): (3.5, 7.1, 11.0),
    (2, "rigid"): (1.4, 2.8, 4.5),
    (2, "flexible"): (2.3, 4.5, 7.1),
}
LENIENT_ZONES_MM_S = max(ZONE_LIMITS_MM_S.values())


@dataclass(frozen=True)
class MachineShaft:
    name: str
    ratio: float = 1.0
    """It turns this many times for each turn of the shaft whose speed is given."""
    teeth: tuple[int, ...] = ()
    vanes: int | None = None


@dataclass(frozen=True)
class MachineOptions:
    rpm: float | None = None
    """This is a nameplate speed."""
    bearings: tuple[MountedBearing, ...] = ()
    learn_s: float | None = None
    """This much running time is learned. None means a day, or less for a replay."""
    iso_group: int | None = None
    support: str | None = None
    stopped_below_g: float | None = None
    """This RMS replaces the monitor's own rules for a stop."""
    rpm_range: tuple[float, float] | None = None
    shafts: tuple[MachineShaft, ...] = ()
    tacho: str | None = None
    pulses: int = 1
    """The tachometer gives this many in each turn."""
    rpm_channel: str | None = None
    own_limits_mm_s: tuple[float, ...] | None = None
    """These are the user's warning and danger limits for the velocity. An empty tuple switches limits off."""
    notices: tuple[str, ...] = ()
    """These name the bearings that were given but are not known."""

    def __post_init__(self) -> None:
        for rpm in (self.rpm, *(self.rpm_range or ())):
            if rpm is not None and not SLOWEST_RPM <= rpm <= FASTEST_RPM:
                raise EdgebearError(f"--rpm is {rpm:g}. Give turns a minute, from {SLOWEST_RPM} to {FASTEST_RPM:,}.")
        if self.learn_s is not None and not 1 <= self.learn_s < math.inf:
            raise EdgebearError(f"--learn is {self.learn_s:g} s. Give a second or more.")
        if self.stopped_below_g is not None and not 0 <= self.stopped_below_g < math.inf:
            raise EdgebearError(f"--stopped-below is {self.stopped_below_g:g}. Give an RMS in g, or 0 for never.")
        if (self.iso_group, self.support) not in (*ZONE_LIMITS_MM_S, (None, None)):
            raise EdgebearError("An ISO zone needs both --iso-group, 1 or 2, and --support, rigid or flexible.")
        if self.tacho and self.rpm_channel:
            raise EdgebearError("Give --tacho or --rpm-channel, and not both.")
        if not 1 <= self.pulses <= (MOST_PULSES if self.tacho else 1):
            raise EdgebearError(f"--pulses is {self.pulses}. Give it with --tacho, from 1 to {MOST_PULSES:,}.")
        if len(self.bearings) > MOST_BEARINGS:
            raise EdgebearError(f"A sensor may have {MOST_BEARINGS} bearings. Give those that are nearest to it.")

    @classmethod
    def with_bearing(
        cls, rpm: float | None, geometry: Bearing, learn_s: float | None = None, **more: Any
    ) -> "MachineOptions":
        return cls(rpm, (MountedBearing.of(geometry),), learn_s, **more)

    @classmethod
    def of(cls, sensor: Sensor) -> "MachineOptions":
        rpm, rpm_range = _parse_rpm(sensor.rpm)
        shafts = sensor.shaft or []
        given = [(str(text), None) for text in _listed(sensor.bearing)]
        mounted = [*given, *((str(text), shaft) for shaft in shafts for text in _listed(shaft.bearing))]
        parsed = [(text, shaft, parse_mounted_bearing(text)) for text, shaft in mounted]
        bearings = [
            replace(bearing, name=f"{shaft.name} {bearing.name}", ratio=shaft.ratio) if shaft else bearing
            for _, shaft, bearing in parsed
            if bearing
        ]
        return cls(
            rpm,
            tuple(dict.fromkeys(bearings)),
            None if sensor.learn is None else parse_duration_s(sensor.learn),
            sensor.iso_group,
            sensor.support,
            sensor.stopped_below,
            rpm_range,
            tuple(map(_shaft, shafts)),
            None if sensor.tacho is None else str(sensor.tacho),
            1 if sensor.pulses is None else sensor.pulses,
            None if sensor.rpm_channel is None else str(sensor.rpm_channel),
            _parse_limits_mm_s(sensor.velocity_limits),
            tuple(unknown_bearing_notice(text) for text, _, bearing in parsed if not bearing),
        )

    @cached_property
    def searched_hz(self) -> tuple[float, float]:
        """The shaft's lines are looked for between these speeds."""
        if self.rpm:
            return SEARCHED_NAMEPLATE_SHARES[0] * self.rpm / 60, SEARCHED_NAMEPLATE_SHARES[1] * self.rpm / 60
        lowest_rpm, highest_rpm = self.rpm_range or SEARCHED_RPM
        return (1 - NAMEPLATE_ERROR) * lowest_rpm / 60, (1 + NAMEPLATE_ERROR) * highest_rpm / 60

    @property
    def auxiliary_channels(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.tacho, self.rpm_channel)))

    @property
    def has_unknown_bearing(self) -> bool:
        return bool(self.notices)

    def is_slow_at(self, rpm: float | None) -> bool:
        """Takes a measured speed, as a drive may run the machine far under its nameplate."""
        given_rpm = self.rpm_range[0] if self.rpm_range else self.rpm
        return min(given_rpm or math.inf, rpm or math.inf) * self._lowest_ratio < SLOW_RPM

    @cached_property
    def _lowest_ratio(self) -> float:
        return min([1, *(each.ratio for each in self.shafts)])

    @cached_property
    def velocity_limits_mm_s(self) -> tuple[float, ...]:
        """These give a warning and danger: the user's own, or else zones C and D of their group or the most lenient."""
        return (self.zones_mm_s or LENIENT_ZONES_MM_S)[1:] if self.own_limits_mm_s is None else self.own_limits_mm_s

    @cached_property
    def velocity_limits_origin(self) -> tuple[str, str]:
        if self.own_limits_mm_s:
            warning, danger = (f"its limit of {each:g} mm/s" for each in self.own_limits_mm_s)
            return warning, danger
        group = "" if self.zones_mm_s else ", even for the largest machines"
        return f"ISO 20816-3 zone C{group}", f"ISO 20816-3 zone D{group}"

    @cached_property
    def notable_mm_s(self) -> float:
        """From this velocity, a finding says what causes it. Most machines are in zone C there."""
        usual_mm_s, warning_mm_s = ZONE_LIMITS_MM_S[1, "rigid"][1], self.velocity_limits_mm_s[0]
        return max(min(warning_mm_s, usual_mm_s), warning_mm_s * usual_mm_s / LENIENT_ZONES_MM_S[1])

    @property
    def zones_mm_s(self) -> tuple[float, float, float] | None:
        return ZONE_LIMITS_MM_S[self.iso_group, self.support] if self.iso_group and self.support else None


def _parse_rpm(given: str | float | None) -> tuple[float | None, tuple[float, float] | None]:
    """Returns a nameplate speed, or a range."""
    if given is None:
        return None, None
    try:
        speeds = [float(each) for each in re.split(r"(?<=[\d.])\s*[-\u2013]\s*", str(given))]
    except ValueError:
        speeds = []
    if len(speeds) == 1:
        return speeds[0], None
    if len(speeds) != 2 or not speeds[0] < speeds[1]:
        raise EdgebearError(f"--rpm is {given}. Give a speed such as 1480, or a range such as 600-1500.")
    return None, (speeds[0], speeds[1])


def _parse_limits_mm_s(given: str | None) -> tuple[float, ...] | None:
    if given is None or given.strip().lower() == "off":
        return None if given is None else ()
    try:
        warning, danger = map(float, given.split(","))
    except ValueError:
        warning = danger = math.nan
    if not 0 < warning < danger < math.inf:
        raise EdgebearError(f"--velocity-limits is {given}. Give two rising limits in mm/s, such as 4.5,7.1, or off.")
    return warning, danger


def _shaft(given: Shaft) -> MachineShaft:
    counts = [*_listed(given.teeth), *_listed(given.vanes)]
    if not 0.001 <= given.ratio <= 1000 or not all(0 < count < 10_000 for count in counts):
        raise EdgebearError(
            f"The shaft {given.name!r} needs a ratio from 0.001 to 1,000, and teeth and vanes above zero."
        )
    return MachineShaft(given.name, given.ratio, tuple(_listed(given.teeth)), given.vanes)


def _listed(given: Any) -> list[Any]:
    return [] if given is None else given if isinstance(given, list) else [given]
