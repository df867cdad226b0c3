"""The options that say how to read a signal."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgebear.config.units import G_PER_UNIT
from edgebear.errors import EdgebearError
from edgebear.recording import HIGHEST_RATE_HZ, LOWEST_RATE_HZ, MOST_CHANNELS, Recording, rates_agree


@dataclass(frozen=True)
class SignalOptions:
    """What the user knows about a signal that its file or stream may not say."""

    rate_hz: float | None = None
    unit: str | None = None
    sensitivity: float | None = None
    """Stored values for each `unit`: counts for integer samples."""
    channels: tuple[str, ...] = ()
    sample_format: str = "f32le"
    interleaved_channels: int = 1
    baud: int = 921_600
    interval_s: float | None = None
    """From one snapshot in a folder to the next."""
    seed: int = 0
    """Of the simulator."""

    def __post_init__(self) -> None:
        if self.unit not in (None, *G_PER_UNIT):
            raise EdgebearError(f"Unknown unit {self.unit!r}. Use {' or '.join(G_PER_UNIT)}.")
        if not (1 <= self.interleaved_channels <= MOST_CHANNELS and self.baud > 0 and self.seed >= 0):
            raise EdgebearError(f"Give an --interleaved of 1 to {MOST_CHANNELS}, and a --baud and a --seed above zero.")
        for option, value in (("--sensitivity", self.sensitivity), ("--interval", self.interval_s)):
            if value is not None and not 0 < value < math.inf:
                raise EdgebearError(f"{option} is {value:g}. Give a number above zero.")

    @property
    def scale(self) -> float:
        """The user's unit and sensitivity multiply the stored values by this."""
        return G_PER_UNIT[self.unit or "g"] / (self.sensitivity or 1)

    def rate_of(self, name: str, stated_hz: float | None) -> float:
        """The source's own rate or the user's, which must not disagree."""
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
        by_folded_name = {channel.casefold(): channel for channel in offered}
        wanted = dict.fromkeys(channel.casefold() for channel in self.channels)
        if unknown := [channel for channel in wanted if channel not in by_folded_name]:
            raise EdgebearError(f"{name} has no channel {unknown[0]!r}. Choose from {', '.join(offered)}.")
        return tuple([by_folded_name[channel] for channel in wanted] or offered)

    def recording(self, name: str, stored: Mapping[str, NDArray[Any]], stated_rate_hz: float | None) -> Recording:
        """Picks the wanted channels from a sensor's `stored` ones and converts them to g."""
        channels = self.pick(name, list(stored))
        columns = [stored[channel] for channel in channels]
        with np.errstate(over="ignore", invalid="ignore"):  # junk becomes infinite, and is reported as such
            samples = np.array(columns, np.float32)
            samples *= self.scale
        in_g = columns[0].dtype.kind == "f" or self.sensitivity is not None
        return Recording(samples, self.rate_of(name, stated_rate_hz), channels, in_g)
