"""The charts of the status page, drawn only when someone looks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from edgebear.dsp.spectrum import Spectrum
from edgebear.outputs.charts import figures
from edgebear.outputs.charts.drawing import Axis, Chart
from edgebear.runtime.result import Result

TREND_ROWS = 1440


def of(result: Result, history: list[dict[str, Any]]) -> Iterator[Chart]:
    verdict, recent = result.verdict, result.recent
    trend = [(row["time"], row["levels"]["rms_g"], (row["limits"] or {}).get("headroom_db")) for row in history[::-1]]
    trend.append((verdict.time, verdict.levels.rms_g, verdict.limits and verdict.limits.headroom_db))
    times, rms_g, headroom_db = zip(*trend, strict=True)
    # The trend goes by rows, a minute apart, so a clock that has jumped cannot fold it.
    rows, last = np.arange(len(trend)), max(len(trend) - 1, 1)
    across = Axis(0, last, [(0, times[0][:16].replace("T", " ")), (last, times[-1][:16].replace("T", " "))])
    if any(rms_g):
        yield figures.rms_trend(across, "UTC", rows, rms_g, verdict.limits)
    if verdict.limits:
        yield figures.headroom_trend(across, "UTC", rows, headroom_db)
    if recent and len(recent.pieces[-1]) >= figures.FEWEST_SAMPLES:
        yield figures.spectrum(Spectrum.of(recent.pieces[-1], recent.rate_hz), recent.in_g)
        shown = result.diagnosed or recent
        yield figures.envelope(shown.samples, shown.rate_hz, result.machine, verdict.fault)
