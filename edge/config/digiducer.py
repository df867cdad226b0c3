"""Reads the calibration that a Digiducer states, in its USB product name and in the `CAL1` chunk of its WAV files."""

import re
from dataclasses import dataclass

from edgebear.config.signal import SignalOptions
from edgebear.config.units import G_PER_UNIT
from edgebear.errors import EdgebearError

# The model, in a WAV file the serial number, and then one word: format, serial number, two sensitivities and a date.
_STATEMENT = re.compile(
    r"(?P<model>(?:333D|485B|633A|SDC0)\w\w) +(?:\w{6} +)?"
    r"(?:[01]\w{6}(?P<per_m_s2>\d{10})|(?P<format>[23])\w{6}(?P<per_volt>\d{14}))",
    re.ASCII,
)
FORMAT_3_GAIN = 20  # it counts for each 50 mV
MISTAKEN_RATIO = 3  # above that of a sensor's two gains, and well below that of a g to a m/s2
AGREEMENT = 0.1
LEAST_MV_PER_G = 0.5  # below that of any accelerometer that is fit for a bearing


@dataclass(frozen=True)
class Calibration:
    """Sensitivities are in 24-bit counts, with one for each channel."""

    model: str
    counts_per_g: tuple[float, ...] = ()
    """An accelerometer, such as the 333D01, states these."""
    counts_per_volt: tuple[float, ...] = ()
    """An IEPE input, such as the 485B39, states these. It does not know the accelerometer that is plugged into it."""

    def check(self, options: SignalOptions) -> None:
        """Refuses a `--sensitivity` that can only be in another unit."""
        if (given := _counts_per_g(options)) is None:
            return
        stated, typed = self.counts_per_g, f"--sensitivity {options.sensitivity:g}"
        if stated and not min(stated) / MISTAKEN_RATIO < given < max(stated) * MISTAKEN_RATIO:
            ratios = [max(each / given, given / each) for each in stated]
            ratio = min(ratios, key=lambda each: abs(each * G_PER_UNIT["m/s2"] - 1))  # of the channel that was meant
            error = f"{ratio:,.1f} times too {'high' if given < min(stated) else 'low'}"
            raise EdgebearError(
                f"{typed} is taken as counts per {options.unit or 'g'}, and this {self.model} would read {error}. "
                "Leave it out, as the sensor states its own calibration."
            )
        if self.counts_per_volt and 1000 * given < LEAST_MV_PER_G * self.counts_per_volt[0]:
            raise EdgebearError(f"{typed} is too small to be in counts. {self._voltage_advice}")

    def notices(self, options: SignalOptions, channels: tuple[int, ...]) -> tuple[str, ...]:
        """Returns what a user should hear about the scale of these channels, which are counted from 0."""
        given = _counts_per_g(options)
        if self.counts_per_volt:
            if given is None:
                return (self._voltage_advice,)
            return (f"--sensitivity means an accelerometer of {1000 * given / self.counts_per_volt[0]:.4g} mV/g.",)
        return tuple(
            f"--sensitivity is used, though this {self.model} states {self.counts_per_g[index]:,.0f} counts per g for "
            f"channel {index + 1}. Leave it out to use the sensor's own calibration."
            for index in channels
            if given and abs(given / self.counts_per_g[index] - 1) > AGREEMENT
        )

    @property
    def _voltage_advice(self) -> str:
        counts = self.counts_per_volt[0]
        return (
            f"This {self.model} gives {counts:,.0f} counts per volt. For levels in g with an accelerometer of "
            f"100 mV/g, give --sensitivity {counts / 10:.0f}, and scale that for any other."
        )


def parse_calibration(text: str) -> Calibration | None:
    """Returns None for a text that states no calibration."""
    if not (found := _STATEMENT.search(text)):
        return None
    digits = found["per_m_s2"] or found["per_volt"]
    counts = int(digits[: len(digits) // 2]), int(digits[len(digits) // 2 :])
    if not all(counts):
        return None
    if found["per_m_s2"]:
        return Calibration(found["model"], counts_per_g=tuple(each / G_PER_UNIT["m/s2"] for each in counts))
    gain = FORMAT_3_GAIN if found["format"] == "3" else 1
    return Calibration(found["model"], counts_per_volt=tuple(gain * each for each in counts))


def _counts_per_g(options: SignalOptions) -> float | None:
    return options.sensitivity and 1 / options.scale
