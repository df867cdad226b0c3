"""Time stamps as seconds. Few rows differ before their seconds, so only those few are parsed as dates."""

import math
import re
from datetime import datetime, timezone

import numpy as np
import pyarrow
from dateutil import parser
from numpy.typing import NDArray
from pyarrow import compute

PARTS = r"^(?P<minute>.*?\d:\d\d):(?P<second>\d\d(?:[.,:]\d+)?)(?P<zone>(?: ?[a-zA-Z]+| ?[+-][\d:]+)*) *$"
DAY_S = 86_400
# Built from its bytes, as `pyarrow.scalar` would import pandas.
NO_SECONDS = pyarrow.StringArray.from_buffers(1, *map(pyarrow.py_buffer, (np.array([0, 3], np.int32), b":00")))[0]


class Stamps:
    """Counts from the first stamp's minute. One that cannot be read is NaN."""

    def __init__(self) -> None:
        self._last: tuple[list[datetime], float] | None = None

    def seconds(self, stamps: pyarrow.Array) -> NDArray[np.float64]:
        parts = compute.extract_regex(stamps, PARTS)
        if parts.null_count:
            return np.where(np.array(parts.is_valid().to_pylist()), 0, np.nan)
        minute, second, zone = parts.flatten()
        runs = compute.run_end_encode(compute.binary_join_element_wise(minute, zone, NO_SECONDS))
        minutes_s = [self._minute_s(text) for text in runs.values.to_pylist()]
        seconds = np.from_dlpack(
            compute.replace_substring(compute.replace_substring(second, ":", "."), ",", ".").cast(pyarrow.float64())
        )
        return np.asarray(np.repeat(minutes_s, np.diff(np.from_dlpack(runs.run_ends), prepend=0)) + seconds)

    def _minute_s(self, text: str) -> float:
        try:
            readings = [_parse(text, is_day_first) for is_day_first in (False, True)]
        except (ValueError, OverflowError):
            return math.nan
        earlier, earlier_s = self._last or (readings, 0.0)
        # Whether 01/02 is in January shows only at midnight, and then the nearer reading is the right one.
        step_s = min(((now - then).total_seconds() for now in readings for then in earlier), key=abs)
        if step_s < -DAY_S / 2 and re.match(r" *\d+:", text):  # midnight, with no date
            step_s += DAY_S
        self._last = readings, earlier_s + step_s
        return earlier_s + step_s


def _parse(text: str, is_day_first: bool) -> datetime:
    # A zone's name is left out, as only the steps matter. An offset is kept, for the change to summer time.
    moment = parser.parse(
        text, default=datetime(2000, 1, 1), dayfirst=is_day_first, tzinfos=lambda _, offset_s: offset_s or 0
    )
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc)
