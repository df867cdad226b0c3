"""Reads the dates in the names of a folder's snapshots."""

import calendar
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NAMES = {name[:length]: number for number, name in enumerate(MONTHS, 1) for length in (3, 4, 9)}
_FIELDS = {
    "Y": r"(?P<year>(?:19[89]|20\d)\d)",
    "y": r"(?P<year>\d\d)",
    "M": r"(?P<month>\d\d)",
    "m": r"(?P<month>\d\d?)",
    "D": r"(?P<day>\d\d)",
    "d": r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    "b": rf"(?<![a-z])(?P<month>{'|'.join(_MONTH_NAMES)})(?![a-z])",
    "_": r"[-_. ]",
    "~": r"[-_., ]{0,2}",
    "-": "-",
    "=": "[-_ ]",
    ".": r"\.",
}
_TIME = (
    r"(?:(?:[-_. t]{0,3}|[ _]at[ _])(?P<hour>\d\d|\d(?=\D))(?P<mark>[-_.:h]?)(?P<minute>\d\d)"
    r"(?:(?:(?P=mark)|m)(?P<second>\d\d)(?:[._]?(?P<fraction>\d{3}|\d{6}))?)?(?:[ _]?(?P<half>[ap])m)?)?(?!\d)"
)
# The forms in one row are read alike, so they compete. An earlier row wins over a later one.
FORMS: list[dict[str, Sequence[str]]] = [
    {"ymd": ("Y_m_d", "YMD", "Y~b~d")},
    {"dmy": ("d~b~Y", "b~d~Y")},
    {"dmy": ("d_m_Y", "DMY"), "mdy": ("m=d=Y", "MDY")},
    {"dmy": ("d~b~y",)},
    {"ymd": ("b~Y", "Y~b")},
    {"ymd": ("y-M-D", "y.M.D"), "dmy": ("D-M-y", "D.M.y"), "mdy": ("M-D-y",)},
]
_UNIX_TIME = re.compile(r"(?<!\d)(1[2-9]\d{8})(\d{3})?(?:\d{3}){0,2}(?!\d)")
_ANY_DATE = re.compile(rf"\d{{8}}|\d[-_. ]\d\d?[-_. ]\d|{'|'.join(_MONTH_NAMES)}")


def readings(names: Sequence[str]) -> dict[str, list[datetime | None]]:
    """Returns each name's time under every order of day, month and year that dates the most names, if over half."""
    names = [name.lower() for name in names]
    if 2 * sum(bool(_ANY_DATE.search(name)) for name in names) <= len(names):
        return {}
    for found in _candidates(names):
        counts = {order: sum(map(bool, times)) for order, times in found.items()}
        if 2 * (most := max(counts.values())) > len(names):
            return {order: times for order, times in found.items() if counts[order] == most}
    return {}


def _candidates(names: Sequence[str]) -> Iterator[dict[str, list[datetime | None]]]:
    for row in FORMS:
        yield {order: _times(names, forms) for order, forms in row.items()}
    matches = map(_UNIX_TIME.search, names)
    epoch = datetime(1970, 1, 1)
    yield {
        "ymd": [each and epoch + timedelta(seconds=int(each[1]), milliseconds=int(each[2] or 0)) for each in matches]
    }


def _times(names: Sequence[str], forms: Sequence[str]) -> list[datetime | None]:
    patterns = [re.compile(r"(?<!\d)" + "".join(map(_FIELDS.__getitem__, form)) + _TIME) for form in forms]
    matches = [next(filter(_day, filter(None, (each.search(name) for each in patterns))), None) for name in names]
    dated = list(filter(None, matches))
    # Digits after a date may count the day's files.
    numbers = [int(each["hour"] + each["minute"] + (each["second"] or "")) for each in dated if each["hour"]]
    is_count = bool(numbers) and min(numbers) == 1 and all(b - a == 1 for a, b in pairwise(sorted(set(numbers))))
    has_times = not is_count and all(_time_of_day(each) is not None for each in dated)
    return [
        day + ((_time_of_day(each) if has_times else None) or timedelta()) if each and (day := _day(each)) else None
        for each in matches
    ]


def _day(match: re.Match[str]) -> datetime | None:
    year, month = int(match["year"]), _MONTH_NAMES.get(match["month"]) or int(match["month"])
    year, day = year + 2000 * (year < 100), int(match.groupdict().get("day") or 1)
    return datetime(year, month, day) if 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1] else None


def _time_of_day(match: re.Match[str]) -> timedelta | None:
    hour, minute, second = (int(match[field] or 0) for field in ("hour", "minute", "second"))
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "p")
    if hour > 23 or minute > 59 or second > 59:
        return None
    return timedelta(hours=hour, minutes=minute, seconds=second + float(f"0.{match['fraction'] or 0}"))
