"""Draws the trends and the waterfall, which the status page and the report have in common."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgebear.dsp.outline import Outline
from edgebear.outputs.charts.axes import Axis
from edgebear.outputs.charts.drawing import ROW_PX, Chart

MOST_TRACES, TRACE_ROWS, WATERFALL_PX, WATERFALL_RANGE_DB = 24, 3, 170, 60


@dataclass(frozen=True)
class Timeline:
    """These are the times of some readings, in the units of the axis."""

    across: Axis
    unit: str
    starts: NDArray[np.float64]
    ends: NDArray[np.float64]
    longest_step: float
    """Readings that begin farther apart than this have a gap between them."""
    states: Mapping[str, NDArray[np.bool_]]

    @cached_property
    def _after_gaps(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.diff(self.starts) > self.longest_step) + 1

    def chart(self, subject: str, up: Axis) -> Chart:
        chart = Chart(f"{subject} over time ({self.unit})", self.across, up)
        for state, holds in self.states.items():
            joins = holds[1:] & holds[:-1]
            joins[self._after_gaps - 1] = False
            if holds.any():
                firsts, lasts = holds & ~np.append(False, joins), holds & ~np.append(joins, False)
                chart.shade(self.starts[firsts], self.ends[lasts], state)
        return chart.key([state for state, holds in self.states.items() if holds.any()])

    def draw(self, chart: Chart, values: ArrayLike, kind: str = "curve") -> Chart:
        middles, gaps = (self.starts + self.ends) / 2, self._after_gaps
        return chart.curve(
            np.insert(middles, gaps, middles[gaps]), np.insert(np.asarray(values, float), gaps, np.nan), kind
        )

    def draw_limit(self, chart: Chart, values: NDArray[np.float64], kind: str) -> None:
        """A limit holds until the next one, through stops and gaps."""
        is_known = np.isfinite(values)
        if is_known.any():
            xs, ys = np.append(self.starts[is_known], self.across.high), values[is_known]
            chart.limit(xs.repeat(2)[1:-1], ys.repeat(2), kind)


def trends(timeline: Timeline, values: Mapping[str, NDArray[np.float64]]) -> Iterator[Chart]:
    """Takes values by the names of the stored measures, and leaves out the charts of those that are not known."""
    known = {name for name, each in values.items() if np.isfinite(each).any()}
    if known & {"rms_g", "danger_rms_g"}:
        warning_g, danger_g = values["warning_rms_g"], values["danger_rms_g"]
        chart = timeline.chart("RMS (g)", Axis.around(0, values["rms_g"], danger_g))
        # After loud running in, it is always a band that warns first.
        timeline.draw_limit(chart, np.where(warning_g < danger_g, warning_g, np.nan), "warning")
        timeline.draw_limit(chart, danger_g, "danger")
        yield timeline.draw(chart, values["rms_g"])
    if "headroom_db" in known:
        chart = timeline.chart("The level nearest its limit (dB)", Axis.around(2, -values["headroom_db"]))
        chart.limit([timeline.across.low, timeline.across.high], [0, 0], "warning")
        yield timeline.draw(chart, -values["headroom_db"])
    for name, subject in (("velocity_mm_s", "Velocity (mm/s)"), ("rpm", "Speed (rpm)"), ("kurtosis", "Kurtosis")):
        if name in known:
            yield timeline.draw(timeline.chart(subject, Axis.around(0, values[name])), values[name])


def waterfall(timeline: Timeline, spectra: Sequence[tuple[float, Outline]]) -> Chart:
    """Each spectrum stands at its own time, and the latest is at the back."""
    spaced = {round(float(timeline.across.share(time)) * MOST_TRACES): (time, each) for time, each in spectra}
    levels_db = np.array([each.levels_db for _, each in spaced.values()])
    top_db, frequencies_hz = levels_db.max(), spectra[-1][1].frequencies_hz
    range_db = float(np.clip(top_db - np.quantile(levels_db, 0.05), 10, WATERFALL_RANGE_DB))
    title = f"Waterfall of spectra over time ({timeline.unit}) by frequency (Hz)"
    across = Axis.of_decades(frequencies_hz[0], frequencies_hz[-1])
    chart = Chart(title, across, timeline.across, TRACE_ROWS, WATERFALL_PX)
    for time, each in reversed(spaced.values()):
        heights = (1 + (each.levels_db - top_db) / range_db).clip(0, 1)
        chart.ridge(np.log10(each.frequencies_hz), time, TRACE_ROWS * ROW_PX * heights)
    return chart.note(f"The tallest peak is {range_db:.0f} dB above the foot of its trace.")
