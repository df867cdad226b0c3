"""Draws the charts of the status page, and only when someone looks."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from pathlib import Path

import numpy as np

from edgebear.config.machine import MachineOptions
from edgebear.config.signal import SignalOptions
from edgebear.dsp.spectrum import Spectrum
from edgebear.outputs.charts import of_signal, over_time
from edgebear.outputs.charts.axes import Axis, number
from edgebear.outputs.charts.drawing import COLUMNS, Chart
from edgebear.outputs.charts.of_signal import Shown
from edgebear.outputs.text_lines import describe_time
from edgebear.recording import Excerpt
from edgebear.runtime.result import Result
from edgebear.storage.alarms import AlarmRecord
from edgebear.storage.schema import FINDING
from edgebear.storage.trends import Trend, unix_time_s

SHORTEST_SPAN_S = 150


def of_trend(trend: Trend, span_s: float, now_s: float, every_s: float, zone: tzinfo) -> Iterator[Chart]:
    """Verdicts come `every_s`. A history that is younger than the span fills the width."""
    if not len(trend.starts_s):
        return
    first_s = min(max(now_s - span_s, trend.starts_s[0]), now_s - SHORTEST_SPAN_S)
    across, name = Axis.of_clock(first_s, now_s, zone), f"{datetime.fromtimestamp(now_s, zone):%Z}"
    ends_s = np.minimum(trend.starts_s + trend.step_s, now_s)
    timeline = over_time.Timeline(across, name, trend.starts_s, ends_s, trend.step_s + 1.5 * every_s, trend.states)
    for chart in over_time.trends(timeline, trend.means):
        yield chart.note(f"Each point is the mean of {describe_time(trend.step_s)}.")
    if trend.spectra:
        yield over_time.waterfall(timeline, trend.spectra)


def of_latest(result: Result, zone: tzinfo) -> Iterator[Chart]:
    verdict, recent = result.verdict, result.recent
    if not recent or len(recent.pieces[-1]) < of_signal.FEWEST_SAMPLES:
        return

    def shown(excerpt: Excerpt) -> Shown:
        end = datetime.fromtimestamp(unix_time_s(verdict.time) - (recent.end_s - excerpt.end_s), zone)
        covers = f"The {number(excerpt.end_s - excerpt.start_s, 3)} s up to {end:%-d %b %H:%M:%S}."
        rpm = verdict.speed.rpm if verdict.speed else None
        return Shown(excerpt.samples, excerpt.rate_hz, excerpt.in_g, rpm, verdict.findings, covers)

    now = shown(recent)
    yield from _spectra(now, shown(result.diagnosed) if result.diagnosed else now, result.machine)


def of_alarm(alarm: AlarmRecord, path: Path, machine: MachineOptions) -> Iterator[Chart]:
    from edgebear import readers  # not needed until someone opens an alarm

    (signal,) = readers.open_signals(path, SignalOptions())
    recording = signal.whole()
    samples, rate_hz, span_s = recording.samples[0], recording.rate_hz, recording.duration_s
    covers = f"The {number(span_s, 3)} s that were kept when the {alarm.worst} was raised."
    starts = np.arange(0, len(samples), -(-len(samples) // COLUMNS))
    lows, highs = (each.reduceat(samples, starts).astype(float) for each in (np.minimum, np.maximum))
    title = f"Waveform ({'g' if recording.in_g else 'as stored'}) over time (s)"
    yield of_signal.waveform(title, span_s, (starts / rate_hz).astype(np.float32), lows, highs).note(covers)
    shown = Shown(samples, rate_hz, recording.in_g, alarm.rpm, [*map(FINDING.decode, alarm.findings)], covers)
    yield from _spectra(shown, shown, machine)


def _spectra(shown: Shown, diagnosed: Shown, machine: MachineOptions) -> Iterator[Chart]:
    yield of_signal.spectrum(Spectrum.of(shown.samples, shown.rate_hz), shown.in_g, shown.covers)
    yield from of_signal.velocity(shown)
    yield from of_signal.envelope(diagnosed, machine.bearings)
