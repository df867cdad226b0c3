"""Defines the options that say how to read a signal."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgebear.config import units
from edgebear.errors import EdgebearError
from edgebear.recording import HIGHEST_RATE_HZ, LOWEST_RATE_HZ, MOST_CHANNELS, Recording, rates_agree

LONGEST_INTERVAL_S = 366 * 86_400
DATE_ORDERS = ("dmy", "mdy", "ymd")
RAW_FORMATS = {
    f"{name}{order_name}": np.dtype(order + code)
    for name, code in {"f32": "f4", "f64": "f8", "s16": "i2", "s32": "i4"}.items()
    for order_name, order in {"le": "<", "be": ">"}.items()
}


@dataclass(frozen=True)
class SignalOptions:
    """These options say what the user knows about a signal that its file or stream may not state."""

    rate_hz: float | None = None
    unit: str | None = None
    """It may be any unit of acceleration, or volts or counts."""
    sensitivity: float | None = None
    """This many stored values make one `unit` of acceleration, or else one g."""
    channels: tuple[str, ...] = ()
    sample_format: str | None = None
    """A stream is f32le without it. A file is taken as raw samples only with it."""
    interleaved_channels: int = 1
    baud: int = 921_600
    interval_s: float | None = None
    """This is the time from one snapshot in a folder to the next."""
    seed: int = 0
    """This is the simulator's random seed."""
    auxiliary_channels: tuple[str, ...] = ()
    """These, such as a tachometer's, are the last rows of each `Recording`: in this order, and never scaled."""
    date_order: str | None = None
    """This is the order of day, month and year in the names of snapshots."""

    def __post_init__(self) -> None:
        if self.unit is not None and not (units.g_per(self.unit) or units.is_of_a_sensor(self.unit)):
            raise EdgebearError(f"Unknown unit {self.unit!r}. Use {', '.join(units.G_PER_UNIT)}, V, mV or counts.")
        if not (1 <= self.interleaved_channels <= MOST_CHANNELS and self.baud > 0 and self.seed >= 0):
            raise EdgebearError(f"Give an --interleaved of 1 to {MOST_CHANNELS}, and a --baud and a --seed above zero.")
        for option, value in (("--sensitivity", self.sensitivity), ("--interval", self.interval_s)):
            if value is not None and not 0 < value < math.inf:
                raise EdgebearError(f"{option} is {value:g}. Give a number above zero.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise EdgebearError(f"Unknown date order {self.date_order!r}. Choose from {', '.join(DATE_ORDERS)}.")
        if self.interval_s and self.interval_s > LONGEST_INTERVAL_S:
            raise EdgebearError("--interval is over the limit of 366 days. Give the time between two snapshots.")

    @property
    def raw_dtype(self) -> np.dtype[Any]:
        if (name := self.sample_format or "f32le") not in RAW_FORMATS:
            raise EdgebearError(f"Unknown format {name!r}. Choose from {', '.join(RAW_FORMATS)}.")
        return RAW_FORMATS[name]

    @property
    def g_per_unit(self) -> float | None:
        """It is None unless the user has named a unit of acceleration."""
        return units.g_per(self.unit) if self.unit else None

    @property
    def scale(self) -> float:
        """The user's unit and sensitivity multiply the stored values by this."""
        return (self.g_per_unit or 1) / (self.sensitivity or 1)

    def rate_of(self, name: str, stated_hz: float | None) -> float:
        """Returns the source's own rate or the user's, which must not disagree."""
        rate_hz = self.rate_hz if stated_hz is None else stated_hz
        if rate_hz is None:
            raise EdgebearError(f"The sample rate of {name} is not known. Give it with --rate.")
        if self.rate_hz is not None and stated_hz is not None and not rates_agree(self.rate_hz, stated_hz):
            raise EdgebearError(f"{name} is sampled at {rate_hz:g} Hz, not {self.rate_hz:g}. Leave out --rate.")
        if not LOWEST_RATE_HZ <= rate_hz <= HIGHEST_RATE_HZ:
            raise EdgebearError(
                f"The sample rate of {name} is {rate_hz:g} Hz. Use {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ:,} Hz."
            )
        return rate_hz

    def pick(self, name: str, offered: list[str]) -> tuple[str, ...]:
        """Returns the wanted accelerations, and then the auxiliary channels."""
        by_folded_name = {channel.casefold(): channel for channel in offered}
        wanted = dict.fromkeys(channel.casefold() for channel in self.channels)
        auxiliary = [channel.casefold() for channel in self.auxiliary_channels]
        if unknown := [channel for channel in (*wanted, *auxiliary) if channel not in by_folded_name]:
            raise EdgebearError(f"{name} has no channel {unknown[0]!r}. Choose from {', '.join(offered)}.")
        if not (accelerations := [channel for channel in wanted or by_folded_name if channel not in auxiliary]):
            raise EdgebearError(f"{name} has no channel left for the vibration. Give another --channel.")
        return tuple(by_folded_name[channel] for channel in (*accelerations, *auxiliary))

    def recording(self, name: str, stored: Mapping[str, NDArray[Any]], stated_rate_hz: float | None) -> Recording:
        """Picks the wanted channels from a sensor's `stored` ones and converts them to g."""
        channels = self.pick(name, list(stored))
        columns = [stored[channel] for channel in channels]
        with np.errstate(over="ignore", invalid="ignore"):  # junk becomes infinite, and is reported as such
            samples = np.array(columns, np.float32)
            if self.scale != 1:
                samples[: len(channels) - len(self.auxiliary_channels)] *= self.scale
        is_acceleration = columns[0].dtype.kind == "f" and (self.unit is None or self.g_per_unit is not None)
        in_g = is_acceleration or self.sensitivity is not None
        return Recording(samples, self.rate_of(name, stated_rate_hz), channels, in_g)
