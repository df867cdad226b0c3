"""Draws the charts of one channel's analysis."""

from collections.abc import Iterator
from datetime import timezone

import numpy as np

from edgebear.outputs.charts import of_signal, over_time
from edgebear.outputs.charts.axes import Axis, number
from edgebear.outputs.charts.drawing import Chart
from edgebear.outputs.report.analysis import ChannelAnalysis
from edgebear.outputs.text_lines import IN_SECONDS_UNDER_S, describe_offset, time_unit
from edgebear.recording import Excerpt
from edgebear.storage.trends import MEASURES, STATES, measures

SPECTROGRAM_RANGE_DB = 70
SHORTEST_TREND_S, FEWEST_TRACES = 20, 3
GAP_STEPS = 3  # times the usual step between snapshots


def charts(channel: ChannelAnalysis) -> Iterator[Chart]:
    across, unit, first, unit_s = _time_axis(channel)
    moments = channel.moments
    starts, ends = (first + np.array([(each.start_s, each.end_s) for each in moments]) / unit_s).T
    states = {name: np.array([name in (each.severity, each.status) for each in moments]) for name in STATES}
    # A hole in a file is a reading of its own, without levels.
    longest_step = GAP_STEPS * float(np.median(ends - starts)) if channel.is_series else np.inf
    timeline = over_time.Timeline(across, unit, starts, ends, longest_step, states)
    if len(moments) >= (2 if channel.is_series else SHORTEST_TREND_S):
        yield from _trends(channel, timeline)
        if len(channel.outlines) >= FEWEST_TRACES:
            yield over_time.waterfall(timeline, [(first + at_s / unit_s, each) for at_s, each in channel.outlines])
    yield from _of_whole(channel, across, unit)
    if channel.recent:
        yield from of_signal.velocity(_shown(channel, channel.recent))
    if channel.around_verdict:
        yield from of_signal.envelope(_shown(channel, channel.around_verdict), channel.machine.bearings)


def _time_axis(channel: ChannelAnalysis) -> tuple[Axis, str, float, float]:
    """Returns the axis, its unit's name, where the recording begins on it, and its unit in seconds."""
    if channel.started:
        first_s = channel.started.replace(tzinfo=timezone.utc).timestamp()
        return Axis.of_clock(first_s, first_s + channel.span_s, timezone.utc), "the files' dates", first_s, 1
    unit_s, unit = _unit_of(channel.span_s)
    return Axis(0, channel.span_s / unit_s), unit, 0, unit_s


def _unit_of(span_s: float) -> tuple[int, str]:
    return (1, "s") if span_s < IN_SECONDS_UNDER_S else time_unit(span_s)


def _trends(channel: ChannelAnalysis, timeline: over_time.Timeline) -> Iterator[Chart]:
    values = np.array([measures(each.levels, each.rpm, each.limits) for each in channel.moments], float)
    yield from over_time.trends(timeline, dict(zip(MEASURES, values.T, strict=True)))
    if any(each.life for each in channel.moments):
        lives_s = np.array(
            [[*vars(each.life).values()] if each.life else [None] * 3 for each in channel.moments], float
        )
        unit_s, unit = time_unit(float(np.nanmax(lives_s)))
        chart = timeline.chart(f"Remaining life and its 80% interval ({unit})", Axis.around(0, lives_s / unit_s))
        for estimates, kind in zip(lives_s.T / unit_s, ("bound", "curve", "bound"), strict=True):
            timeline.draw(chart, estimates, kind)
        yield chart


def _of_whole(channel: ChannelAnalysis, across: Axis, across_unit: str) -> Iterator[Chart]:
    sketch = channel.waveform
    unit_s, unit = _unit_of(sketch.span_s)
    subject = "The last snapshot" if channel.is_series else "Waveform"
    title = f"{subject} ({'g' if channel.in_g else 'as stored'}) over time ({unit})"
    yield of_signal.waveform(title, sketch.span_s / unit_s, sketch.times_s / unit_s, sketch.lows, sketch.highs)
    if sketch.spectrum:
        covers = f"{'The last snapshot' if channel.is_series else 'The whole recording'}{sketch.spectrum_covers}."
        yield of_signal.spectrum(sketch.spectrum, channel.in_g, covers)
    if np.isfinite(levels_db := channel.spectrogram.levels_db).any():
        top_db = float(np.nanmax(levels_db))
        range_db = max(min(top_db - float(np.nanquantile(levels_db, 0.02)), SPECTROGRAM_RANGE_DB), 1)
        chart = Chart(f"Spectrogram (Hz) over time ({across_unit})", across, Axis(0, channel.rate_hz / 2))
        chart.image(1 + (levels_db - top_db) / range_db, f"\N{MINUS SIGN}{range_db:.0f} dB", "0 dB, the loudest")
        yield chart.note("Where it is blank, there is no usable signal.") if np.isnan(levels_db).any() else chart


def _shown(channel: ChannelAnalysis, excerpt: Excerpt) -> of_signal.Shown:
    if channel.is_series:
        moment = next(each for each in reversed(channel.moments) if each.start_s < excerpt.end_s)
        covers = f"The {number(excerpt.end_s - excerpt.start_s, 3)} s of {channel.when(moment)}."
    else:
        covers = f"From {describe_offset(max(excerpt.start_s, 0))} to {describe_offset(excerpt.end_s)}."
    verdict = channel.verdict
    rpm = verdict.speed.rpm if verdict.speed else None
    return of_signal.Shown(excerpt.samples, excerpt.rate_hz, excerpt.in_g, rpm, verdict.findings, covers)
