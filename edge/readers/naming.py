"""Finds what a heading or a variable's name says of its column."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgebear.config import units
from edgebear.readers.table import Column, Role

COUNTS = "counts"
IS_A_SPECTRUM = "holds a spectrum, not a waveform. Export the time signal that it was made from."
FEWEST_JUDGED = 16
SECONDS_PER_UNIT = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs", "\ufffds", "usec", "micros", "microsecond", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
}
# `x (g)`, `x [g]`, `x in g`, `x / g`, `x_g`, `x_m_s2`
_UNIT_PLACES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]",
        r"(.+?)(?: in | ?/ ?)(.+)",
        r"([^(\[]+?)[ _]([mcif][mnt]?[/_]s.*)",
    )
]
_SUFFIX = re.compile(r"(.+)[ _](\S+)")
_TIME = re.compile(r"\b(?:t|ts|times?|time ?stamps?|date ?time|elapsed|epoch|zeit|temps|tiempo)\b")
_ACCELERATION = re.compile(
    r"\b(?:acc\w*|vib\w*|beschleunigung|g ?force|[a]?[xyz]|g ?f[xyz]|horizontal|vertical|axial|radial|signal)\b"
)
_ANOTHER = re.compile(
    r"\b(?:abs\w*|magnitude|total|rms|gyr\w*|mag\w*|temp|temperature|rpm|speed|tach\w*|vel\w*|disp\w*|pos\w*|force"
    r"|load|torque|current|pressure|index|idx|id|n|no|nr|row|label|class|unnamed)\b"
)
_SURELY_ACCELERATION = re.compile(r"\b(?:acc\w*|vib\w*|beschleunigung|a ?[xyz]|g ?f[xyz]|g ?force)\b")
_OF_AN_IMU = re.compile(
    r"\b(?:gyr\w*|mag(?:n\w*)?|compass|ang(?:le|ular)?|rot|rotation\w*|omega|roll|pitch|yaw|quat\w*|orient\w*|euler"
    r"|grav\w*)\b"
)
_LETTER_AND_AXIS = re.compile(r"[b-z] ?[xyz](?: \d+)?")  # beside `a_x`, `g_x` is a gyroscope
_SPECTRUM = re.compile(r"\b(?:psd|asd|fft|spectr(?:um|a|al)|autopower)\b")
_FREQUENCY = re.compile(r"f|k?hz|(?:.* )?(?:freq\w*|fréq\w*|frecuencia)(?: .*)?|orders?")


@lru_cache(1024)
def words(name: str) -> str:
    """Splits a name into words, so that `AccelX_1` becomes `accel x 1`."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def names_acceleration(name: str) -> bool:
    return bool(_SURELY_ACCELERATION.search(words(name)))


def is_unit(text: str) -> bool:
    return units.is_unit(text) or text.lower() in SECONDS_PER_UNIT


def are_units(row: Sequence[str]) -> bool:
    return all(is_unit(bare) for cell in row if (bare := cell.strip("()[] -")))


def plain(text: str) -> str:
    """Returns the text with one form of each letter, single spaces, and nothing that a terminal would act on."""
    return "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFKC", text).split())))


@lru_cache(1024)
def column(heading: str, unit: str | None = None) -> Column:
    """`unit` is one that the file states apart from the heading."""
    name, stated = _split_unit(plain(heading))
    unit = plain(unit) if unit else stated
    return Column(name, _role(words(name), unit), unit)


def _split_unit(heading: str) -> tuple[str, str | None]:
    for match in filter(None, (place.fullmatch(heading) for place in _UNIT_PLACES)):
        if is_unit(match[2].strip()):
            return match[1].rstrip(" ,") or heading, match[2].strip()
    if suffixed := _SUFFIX.fullmatch(heading):
        name, unit = suffixed.groups()
        is_time = unit.lower() in SECONDS_PER_UNIT and _TIME.search(words(name))
        # A last letter may be a sensor's name, as in `accel_a` and `accel_v`.
        if is_time or units.g_per(unit) or (len(unit) > 1 and units.is_unit(unit)):
            return name, unit
    # `x [m/s2] DE`, `x (g pk)`. What has a slash is a unit even if it is not known, and must not pass for g.
    if inner := re.search(r"[^\s(\[]*/s[^\s)\],]*|(?<=[(\[])m?g\b", heading, re.IGNORECASE):
        return heading, inner[0]
    if (units.g_per(heading) and heading.lower() != "gs") or re.fullmatch(r"(?i)m?volts?|mv", heading):
        return heading, heading
    if bracketed := re.fullmatch(r"(.+?)\s*[(\[]([^()\[\]]*(?:[/^*]|[^\x00-\x7f])[^()\[\]]*)[)\]]", heading):
        return heading, bracketed[2]
    return heading, next((word for word in words(heading).split() if word in SECONDS_PER_UNIT and len(word) > 1), None)


def _role(name: str, unit: str | None) -> Role:
    if unit and unit.lower() in SECONDS_PER_UNIT and not re.search(r"\b(?:acc|vib)", name):
        return "time"
    if _SPECTRUM.search(name) or (unit and units.is_of_a_spectrum(unit)):
        return "spectrum"
    is_of_an_imu = _OF_AN_IMU.search(name) and (not _SURELY_ACCELERATION.search(name) or "angular" in name)
    # Gauss are written G, and gravity is in g, but so is the vibration of a pitch bearing.
    if is_of_an_imu and (not (unit and units.g_per(unit)) or re.search(r"\b(?:gyr|mag|compass|grav)", name)):
        return "spare"
    if unit and units.g_per(unit):
        return "spare" if re.search(r"\b(?:abs\w*|magnitude|total)\b", name) else "signal"
    if _TIME.search(name) and not _ACCELERATION.search(name):
        return "time"
    if (unit and units.is_another_quantity(unit)) or _ANOTHER.search(name.replace("g force", "")):
        return "spare"
    return "signal" if _ACCELERATION.search(name) else "unknown"


def by_values(columns: Sequence[Column], first_values: Sequence[NDArray[Any]]) -> list[Column]:
    """Adds what the numbers themselves say: a vibration never only rises, and whole numbers are counts."""
    if not any(each.role == "time" for each in columns) and any(map(_is_frequency_axis, columns, first_values)):
        return [replace(each, role="spectrum") for each in columns]
    result: list[Column] = []
    has_accelerometer = any(each.role == "signal" and names_acceleration(each.name) for each in columns)
    for each, values in zip(columns, first_values, strict=True):
        if has_accelerometer and not each.unit and _LETTER_AND_AXIS.fullmatch(words(each.name)):
            each = replace(each, role="spare")
        if each.role in ("unknown", "signal") and len(columns) > 1 and _only_rises(values):
            counts_rows = bool((np.diff(values) == 1).all())
            result.append(replace(each, role="spare" if counts_rows else "time", unit=None))
        elif each.role != "time" and not each.unit and _is_whole(values):
            result.append(replace(each, unit=COUNTS))
        else:
            result.append(each)
    return result


def _is_frequency_axis(column: Column, values: NDArray[Any]) -> bool:
    name = words(column.name)
    is_named = _FREQUENCY.fullmatch(name) or (
        (column.unit or "").lower() in ("hz", "khz") and not _ANOTHER.search(name)
    )
    return bool(is_named and len(values) > 2 and (values[1:] > values[:-1]).all())


def _only_rises(values: NDArray[Any]) -> bool:
    known = values[np.isfinite(values)].astype(float)
    return (
        len(known) > FEWEST_JUDGED
        and known[-1] > known[0]
        and np.mean(np.diff(known) < 0) < np.mean(np.diff(known) > 0) / 100
    )


def _is_whole(values: NDArray[Any]) -> bool:
    known = values[np.isfinite(values)]
    return values.dtype.kind in "iu" or bool(len(known) and (known == np.rint(known)).all() and np.ptp(known) > 0)
