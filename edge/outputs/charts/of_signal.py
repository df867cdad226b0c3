"""Draws the waveform and the spectra of a stretch of signal, which the status page and the report have in common."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgebear.arrays import Floats
from edgebear.config.bearings import MountedBearing
from edgebear.dsp import demodulation
from edgebear.dsp.indicators import describe_band
from edgebear.dsp.levels import MM_S2_PER_G
from edgebear.dsp.spectrum import Spectrum
from edgebear.outputs.charts.axes import Axis, number
from edgebear.outputs.charts.drawing import Chart
from edgebear.verdict import BEARING_PARTS, Finding, Tone

FEWEST_SAMPLES = 64
SPECTRUM_RANGE_DB = 90
SHOWN_HARMONICS, UNMARKED_HZ, MOST_MARKED_BEARINGS = 3, 500.0, 3
SHOWN_ORDERS, VELOCITY_HZ, VELOCITY_TURNS = 10.5, 1000.0, 50
OUTLIER_RATIO, MOST_OUTLIERS = 10, 3
HANN_LINES = 1.5  # over which a tone's power is spread
LINE_NAMES = {"outer_race": ("BPFO", 1), "inner_race": ("BPFI", 1), "rolling_element": ("BSF", 2)}
TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True)
class Shown:
    """This is a stretch of signal, with what is known of the machine while it was taken."""

    samples: Floats
    rate_hz: float
    in_g: bool
    rpm: float | None
    findings: Sequence[Finding]
    covers: str
    """This says in words which seconds they are."""


def waveform(title: str, span: float, times: ArrayLike, lows: NDArray[np.float64], highs: NDArray[np.float64]) -> Chart:
    """Takes the extremes of each column. A few that would flatten the rest run off the scale."""
    is_known = np.isfinite(lows) & np.isfinite(highs)
    reaches = np.where(is_known, np.fmax(np.abs(lows), np.abs(highs)), 0)
    largest = np.sort(reaches)[::-1][: MOST_OUTLIERS + 1]
    jumps = np.flatnonzero((largest[:-1] > OUTLIER_RATIO * largest[1:]) & (largest[1:] > 0))
    is_off = reaches >= (largest[jumps[-1]] if len(jumps) else np.inf)
    lows, highs = (np.where(is_known, each, np.nan) for each in (lows, highs))
    chart = Chart(title, Axis(0, span), Axis.around(lows[~is_off], highs[~is_off]))
    # Where a column holds few samples, its range alone would be a dot.
    chart.ranges(times, lows, highs).curve(times, np.where(is_off, np.nan, (lows + highs) / 2))
    return (
        chart.note(f"{is_off.sum()} spike(s) run off the scale, up to {number(largest[0])}.") if is_off.any() else chart
    )


def spectrum(lines: Spectrum, in_g: bool, covers: str) -> Chart:
    levels_db = 10 * np.log10(lines.power + np.float32(1e-30))
    levels_db = np.maximum(levels_db, max(levels_db.max() - SPECTRUM_RANGE_DB, np.quantile(levels_db, 0.02)))
    frequencies_hz = lines.step_hz * np.arange(len(levels_db))
    title = f"Spectrum ({'dB re 1 g' if in_g else 'dB'}) by frequency (Hz)"
    return (
        Chart(title, Axis(0, frequencies_hz[-1]), Axis.around(levels_db)).curve(frequencies_hz, levels_db).note(covers)
    )


def velocity(shown: Shown) -> Iterator[Chart]:
    """It is in orders where the speed is known. Only the last turns are used, as a drifting speed would blur it."""
    shaft_hz = shown.rpm / 60 if shown.rpm else None
    samples = shown.samples[-round(shown.rate_hz * max(VELOCITY_TURNS / shaft_hz if shaft_hz else 2, 1)) :]
    if len(samples) < FEWEST_SAMPLES:
        return
    lines, unit_hz = Spectrum.of(samples, shown.rate_hz), shaft_hz or 1
    listed = [tone.order for each in shown.findings if each.kind not in BEARING_PARTS for tone in _tones(each)]
    orders = [each for each in listed if each and shaft_hz]
    highest = min(
        max([SHOWN_ORDERS, *(1.1 * each for each in orders)]) if shaft_hz else VELOCITY_HZ, shown.rate_hz / 2 / unit_hz
    )
    # Integration blows the noise of the lowest lines up.
    first = max(round(min(0.3 * unit_hz if shaft_hz else 5, 5) / lines.step_hz), 2)
    frequencies_hz = lines.step_hz * np.arange(first, min(round(highest * unit_hz / lines.step_hz), len(lines.power)))
    if len(frequencies_hz) < 4:
        return
    power = lines.power[first : first + len(frequencies_hz)].astype(float)
    amplitudes = MM_S2_PER_G * np.sqrt(HANN_LINES * power) / (2 * np.pi * frequencies_hz)
    amplitudes *= 1 if shown.in_g else 100 / (amplitudes.max() or 1)
    unit = "mm/s RMS" if shown.in_g else "% of its peak"
    title = f"Velocity spectrum ({unit}) by {'order' if shaft_hz else 'frequency (Hz)'}"
    chart = Chart(title, Axis(0, highest), Axis.around(0, amplitudes), label_rows=bool(shaft_hz))
    for order in range(1, SHOWN_HARMONICS + 1) if shaft_hz else ():
        chart.upright(order, f"{order}{TIMES}", 0, "order")
    _ring(chart, orders, frequencies_hz / unit_hz, amplitudes)
    speed = (
        f"One order is {number(unit_hz)} Hz, at {number(60 * unit_hz)} rpm." if shaft_hz else "The speed is not known."
    )
    part = f" The last {number(len(samples) / shown.rate_hz, 2)} s are used." * (len(samples) < len(shown.samples))
    yield chart.curve(frequencies_hz / unit_hz, amplitudes).note(f"{shown.covers}{part} {speed}")


def envelope(shown: Shown, bearings: Sequence[MountedBearing]) -> Iterator[Chart]:
    """It is of the band in which damage was found, or else of the one with the clearest tone."""
    if len(shown.samples) < demodulation.FEWEST_SAMPLES:
        return
    found = next((each for each in shown.findings if each.kind in (*BEARING_PARTS, "bearing") and each.evidence), None)
    listed_hz = [tone.frequency_hz for tone in _tones(found)] if found else []
    # The evidence may be older than the verdict, and so of another speed.
    tone = found.evidence[0].tone if found else None
    shaft_hz = tone.frequency_hz / tone.order if tone and tone.order and shown.rpm else (shown.rpm or 0) / 60
    marked = sorted(bearings, key=lambda each: not found or each.name != found.component)[:MOST_MARKED_BEARINGS]
    marks = [
        (order * shaft_hz, index, part)
        for index, each in enumerate(marked)
        for part, order in each.fault_orders.items()
    ]
    marks = sorted(marks, reverse=True) if shaft_hz else []  # so that no first label crosses another's line
    wanted_hz = 1.08 * max([SHOWN_HARMONICS * marks[0][0] if marks else UNMARKED_HZ, *listed_hz])

    spectra = demodulation.Demodulation.plan(len(shown.samples), shown.rate_hz, wanted_hz)(shown.samples[None])
    if found:
        band = int(np.abs(np.subtract(spectra.bands_hz, found.evidence[0].band_hz)).sum(axis=1).argmin())
    else:
        band = int(spectra.prominence[0].max(axis=1).argmax())
    percent = 100 * spectra.depths(0)[band, : math.ceil(wanted_hz / spectra.step_hz) + 1]
    frequencies_hz = spectra.step_hz * np.arange(len(percent))
    percent[frequencies_hz < (shaft_hz / 4 or 3)] = 0  # a level that drifts would tower over every line
    title = f"Envelope spectrum of {describe_band(*spectra.bands_hz[band])} (%) by frequency (Hz)"
    names: list[str] = []
    chart = Chart(title, Axis(0, frequencies_hz[-1]), Axis.around(0, percent), len(marks))
    for row, (mark_hz, index, part) in enumerate(marks):
        (name, multiple), suffix = LINE_NAMES[part], f" {'ABC'[index]}" * (len(marked) > 1)
        name = f"{multiple}{TIMES}" * (multiple > 1) + name + suffix
        is_found = found and found.kind == part and not index
        for harmonic in range(1, max(SHOWN_HARMONICS, round(max(listed_hz) / mark_hz) if is_found else 0) + 1):
            chart.upright(harmonic * mark_hz, f"{harmonic * multiple}{TIMES}" if harmonic > 1 else name, row, part)
        names.insert(0, f"{name} is the {part.replace('_', ' ')}, at {number(mark_hz)} Hz.")
    names += [f"{'ABC'[index]} is {each.name}." for index, each in enumerate(marked) if marks and len(marked) > 1]
    _ring(chart, listed_hz, frequencies_hz, percent)
    rings = ["Rings mark the evidence."] * bool(listed_hz)
    yield chart.curve(frequencies_hz, percent).note(" ".join([shown.covers, *names, *rings]))


def _tones(finding: Finding) -> list[Tone]:
    return [tone for each in finding.evidence for tone in (each.tone, *each.harmonics) if tone]


def _ring(chart: Chart, places: Sequence[float], xs: NDArray[np.floating[Any]], ys: NDArray[np.floating[Any]]) -> None:
    for place in places:
        if place <= xs[-1]:
            nearest = int(np.abs(xs - place).argmin())
            chart.ring(place, float(ys[max(nearest - 2, 0) : nearest + 3].max()))
