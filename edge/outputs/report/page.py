"""An analysis as one HTML file, which loads nothing and runs no script."""

import io
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from edgebear.outputs.charts import figures
from edgebear.outputs.charts.drawing import Axis, Chart
from edgebear.outputs.report.analysis import Analysis, ChannelAnalysis
from edgebear.outputs.text_lines import time_unit

# From quiet to loud, and ever lighter, so that it also prints in grey.
PALETTE = np.array([(15, 10, 45), (75, 25, 115), (170, 50, 110), (240, 120, 60), (252, 240, 170)])
NO_SIGNAL = (150, 150, 150)
SPECTROGRAM_RANGE_DB = 70
MOST_CHANGES = 40
SHORTEST_TREND_S = 20


def render(analysis: Analysis) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string((files(__package__) / "report.html").read_text("utf-8")).render(
        analysis=analysis,
        style=(files("edgebear.outputs.charts") / "charts.css").read_text("utf-8"),
        made=f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M} UTC by edgebear {version('edgebear')}",
        trends=_trends,
        signal_charts=_signal_charts,
        timedelta=timedelta,
        most_changes=MOST_CHANGES,
    )


def _trends(channel: ChannelAnalysis) -> Iterator[Chart]:
    moments, (unit_s, unit) = channel.moments, time_unit(channel.span_s)
    if len(moments) < (2 if channel.is_series else SHORTEST_TREND_S):
        return
    times, across = np.array([each.offset_s for each in moments]) / unit_s, Axis(0, channel.span_s / unit_s)
    charts = []
    if channel.in_g:
        charts.append(
            figures.rms_trend(across, unit, times, [each.levels.rms_g for each in moments], channel.verdict.limits)
        )
    if any(each.headroom_db is not None for each in moments):
        charts.append(figures.headroom_trend(across, unit, times, [each.headroom_db for each in moments]))
    kurtosis = np.array([each.levels.kurtosis for each in moments], float)
    charts.append(Chart(f"Kurtosis over time ({unit})", across, Axis.around(0, kurtosis)).curve(times, kurtosis))
    if any(each.life for each in moments):
        lives = np.array([[*vars(each.life).values()] if each.life else [None] * 3 for each in moments], float) / unit_s
        chart = Chart(f"Remaining life and its 80% interval ({unit}) over time ({unit})", across, Axis.around(0, lives))
        charts.append(
            chart.curve(times, lives[:, 0], "bound").curve(times, lives[:, 2], "bound").curve(times, lives[:, 1])
        )
    ends_s = [*(change.offset_s for change in channel.changes[1:]), channel.span_s]
    for chart in charts:
        for change, end_s in zip(channel.changes, ends_s, strict=True):
            if change.status in ("warning", "danger", "sensor_fault"):
                chart.shade(change.offset_s / unit_s, end_s / unit_s, change.status)
        yield chart


def _signal_charts(channel: ChannelAnalysis) -> Iterator[Chart]:
    waveform = channel.waveform
    unit_s, unit = time_unit(waveform.span_s)
    subject = "The last snapshot" if channel.is_series else "Waveform"
    title = f"{subject} ({'g' if channel.in_g else 'as stored'}) over time ({unit})"
    chart = Chart(title, Axis(0, waveform.span_s / unit_s), Axis.around(waveform.lows, waveform.highs))
    times = waveform.times_s / unit_s
    # Where a column holds few samples, its range alone would be a dot.
    yield chart.ranges(times, waveform.lows, waveform.highs).curve(times, (waveform.lows + waveform.highs) / 2)
    if waveform.spectrum:
        yield figures.spectrum(waveform.spectrum, channel.in_g)
    if np.isfinite(levels_db := channel.spectrogram.levels_db).any():
        unit_s, unit = time_unit(channel.span_s)
        top_db = float(np.nanmax(levels_db))
        range_db = max(min(top_db - float(np.nanquantile(levels_db, 0.02)), SPECTROGRAM_RANGE_DB), 1)
        title = f"Spectrogram (Hz) over time ({unit}), spanning {range_db:.0f} dB"
        chart = Chart(title, Axis(0, channel.span_s / unit_s), Axis(0, channel.rate_hz / 2))
        yield chart.image(_png(1 + (levels_db - top_db) / range_db))
    if channel.around_verdict and len(samples := channel.around_verdict.samples) >= figures.FEWEST_SAMPLES:
        yield figures.envelope(samples, channel.rate_hz, channel.machine, channel.verdict.fault)


def _png(shares: NDArray[np.floating[Any]]) -> bytes:
    steps = np.linspace(0, len(PALETTE) - 1, 63)
    colours = np.transpose([np.interp(steps, range(len(PALETTE)), each) for each in PALETTE.T])
    image = Image.fromarray(np.nan_to_num(shares[::-1].clip(0, 1) * (len(steps) - 1), nan=len(steps)).astype(np.uint8))
    image.putpalette([*colours.astype(int).ravel().tolist(), *NO_SIGNAL])
    content = io.BytesIO()
    image.save(content, "PNG")
    return content.getvalue()
