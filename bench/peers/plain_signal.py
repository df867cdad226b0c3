"""The monitor's signal processing from plain library calls, in FP32, with windows and filters made once.

Each function takes `[channels, samples]`. CuPy mirrors NumPy and SciPy, so one text serves both.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.signal

from edgebear.dsp import demodulation, indicators, levels, quality, shaft_lines
from edgebear.dsp.features import Features
from edgebear.dsp.libraries import array_library, fft_library, to_host
from edgebear.dsp.measuring import Measurement
from edgebear.dsp.resampling import PASSBAND
from edgebear.inference import novelty


def measure(samples: Any, rate_hz: int, octaves: tuple[int, int]) -> list[Measurement | str]:
    """Checks and measures one second of each channel, whose spectrum therefore has bins of 1 Hz."""
    xp, layout = array_library(samples), indicators.Layout.at(rate_hz)
    lows, highs = samples.min(axis=1, keepdims=True), samples.max(axis=1, keepdims=True)
    on_rails = xp.maximum((samples == lows).sum(axis=1), (samples == highs).sum(axis=1))
    held = samples[:, : rate_hz // 200 * 200].reshape(len(samples), 200, -1)  # a dropout of 10 ms fills one of these
    drops_out = (held == held[..., :1]).all(axis=2).any(axis=1)

    centred = samples - samples.mean(axis=1, keepdims=True)
    squares = centred * centred
    variances, peaks = squares.mean(axis=1), xp.abs(centred).max(axis=1)
    kurtoses = (squares * squares).mean(axis=1) / variances**2
    power = _hann_power(centred) * (16 / 3 / rate_hz**2)
    levels_db = _levels_db(power, variances, layout)
    lines, is_noise = _shaft_lines(power, octaves), indicators.is_noise(levels_db, layout)
    rows = to_host(xp.stack([variances, peaks, kurtoses, on_rails, drops_out], axis=1)).tolist()
    return [
        "the signal is flat, drops out or is not a number"
        if has_gap or not 0 < variance < math.inf
        else Measurement(
            variance**0.5,
            peak,
            kurtosis,
            levels_db[row],
            bool(is_noise[row]),
            on_rail >= quality.CLIPPED_SHARE * rate_hz,
            lines[row],
        )
        for row, (variance, peak, kurtosis, on_rail, has_gap) in enumerate(rows)
    ]


def _levels_db(power: Any, variances: Any, layout: indicators.Layout) -> Any:
    xp = array_library(power)
    velocities = [
        (power[:, low : high + 1] * (levels.MM_S2_PER_G / (2 * np.pi * xp.arange(low, high + 1))) ** 2).sum(axis=1)
        for low, high in (levels.VELOCITY_BAND_HZ, levels.SLOW_VELOCITY_BAND_HZ)
    ]
    edges = _band_edges(layout)
    widths = xp.asarray(np.diff(edges))
    floors = xp.exp(_band_sums(xp.log(power + 1e-20), edges) / widths) * widths
    parts = (floors * 10 ** (indicators.LOG_BIAS_DB / 10), _band_sums(power, edges))
    bands = [each.reshape(len(power), -1, indicators.PARTS).sum(axis=2) for each in parts]
    orders = xp.full((len(power), len(indicators.ORDER_NAMES)), np.nan)
    return to_host(10 * xp.log10(xp.column_stack([variances, *velocities, *bands, orders])))


def _band_sums(rows: Any, edges: Any) -> Any:
    if (xp := array_library(rows)) is np:
        return np.add.reduceat(rows, edges[:-1], axis=1)
    return xp.diff(xp.cumsum(rows, axis=1, dtype=np.float64)[:, xp.asarray(edges - 1)], axis=1)


def _shaft_lines(power: Any, octaves: tuple[int, int]) -> list[shaft_lines.ShaftLines]:
    """Sums the lines at the harmonics of each trial speed, less those between the harmonics."""
    xp, (speeds_hz, places, weights) = array_library(power), _trials(octaves)
    blocks = min(int(places.max()) + shaft_lines.FLOOR_BINS, power.shape[1]) // shaft_lines.FLOOR_BINS
    low_end, bins = power[:, : blocks * shaft_lines.FLOOR_BINS], np.arange(blocks * shaft_lines.FLOOR_BINS)
    log_medians = xp.log(xp.median(low_end.reshape(len(power), blocks, -1), axis=2) + 1e-30)
    floor = xp.exp(_interpolate(log_medians, bins / shaft_lines.FLOOR_BINS - 0.5)) / math.log(2)
    prominence = low_end / floor
    heights = xp.log(xp.clip(prominence / shaft_lines.NOISE_PROMINENCE, 1, math.exp(shaft_lines.MOST_LEVEL)))
    support = (_interpolate(heights, places) * xp.asarray(weights)).sum(axis=2)
    rows = zip(to_host(support), to_host(prominence), to_host(floor), strict=True)
    return [shaft_lines.ShaftLines(speeds_hz, *row, 1.0) for row in rows]


def cut_windows(ends: Any, from_hz: int, to_hz: int, window_samples: int, signal: Any) -> Any:
    """Resamples the ends of signals to a model's rate, and drops the margins that the filter needs."""
    if from_hz != to_hz:
        up, down = Fraction(to_hz, from_hz).as_integer_ratio()
        taps = array_library(ends).asarray(_low_pass(max(up, down)))
        ends = signal.resample_poly(ends, up, down, axis=1, window=taps)
    first = (ends.shape[1] - window_samples) // 2
    return ends[:, first : first + window_samples]


def signatures_db(windows: Any, features: Features) -> Any:
    """Returns the band levels by which a window is found familiar or not."""
    xp, width = array_library(windows), int(min(features.band, PASSBAND) * windows.shape[1] / 2 / novelty.BANDS)
    power = _hann_power(windows - windows.mean(axis=1, keepdims=True))[:, : novelty.BANDS * width]
    bands = power.reshape(len(windows), novelty.BANDS, width).sum(axis=2)
    levels_db = 10 * xp.log10(bands + novelty.RANGE * bands.mean(axis=1, keepdims=True))
    return to_host(levels_db if features.needs_g else levels_db - levels_db.mean(axis=1, keepdims=True))


@dataclass(frozen=True)
class PlainDemodulation:
    """It whitens a stretch, and takes each slice's envelope from a short inverse FFT, as edgebear does."""

    rate_hz: int
    slices: int

    def __call__(self, samples: Any) -> demodulation.EnvelopeSpectra:
        xp, fft, rows = array_library(samples), fft_library(samples), len(samples)
        parts = (samples - samples.mean(axis=1, keepdims=True)).reshape(rows, demodulation.KNOCK_PARTS, -1)
        sizes = xp.sqrt((parts * parts).mean(axis=2))
        gains = xp.where(sizes > demodulation.KNOCK_RISE * (usual := _floor(sizes, 1)), usual / sizes, np.float32(1))
        spectrum = fft.rfft((parts * gains[..., None]).reshape(rows, -1))[:, :-1]
        slice_bins, step_hz = spectrum.shape[1] // self.slices, self.rate_hz / samples.shape[1]
        low_end = spectrum[:, : demodulation.PLAIN_SLICES * slice_bins + 1]
        windowed = xp.pad(xp.abs(2 * low_end[:, 1:-1] - low_end[:, :-2] - low_end[:, 2:]), ((0, 0), (1, 0)))
        plain = windowed.reshape(rows, -1, demodulation.FLOOR_BINS)
        plain = (plain / _floor(plain, 2)).reshape(rows, -1) ** 2

        blocks = spectrum.reshape(rows, -1, demodulation.FLOOR_BINS)
        magnitudes = xp.abs(blocks)
        white = blocks * (1 / xp.maximum(magnitudes / demodulation.TONE_CAP, _floor(magnitudes, 2)))
        envelopes = xp.abs(fft.ifft(white.reshape(rows, self.slices, slice_bins)))
        envelopes = xp.minimum(envelopes, demodulation.KNOCK_CAP * envelopes.mean(axis=2, keepdims=True))
        envelopes = envelopes / envelopes.mean(axis=2, keepdims=True) - 1
        starts = [(low * self.slices // 16, high * self.slices // 16) for low, high in demodulation.BANDS]
        edges = list(dict.fromkeys((low, max(high, low + 1)) for low, high in starts))
        bands = xp.stack([envelopes[:, low:high].mean(axis=1) for low, high in edges], axis=1)

        # A short stretch is padded, so that a line between two bins keeps its height.
        padding = 2 if step_hz > 0.25 else 1
        power = xp.abs(fft.rfft(bands, padding * slice_bins)) ** 2
        smooth = xp.pad(power[..., 1:-1] + (power[..., :-2] + power[..., 2:]) / 2, ((0, 0), (0, 0), (1, 0)))
        block_bins = demodulation.ENVELOPE_FLOOR_BINS
        blocks = smooth[..., : smooth.shape[2] // block_bins * block_bins].reshape(rows, len(edges), -1, block_bins)
        floor, slice_hz = _floor(blocks, 4), self.rate_hz / 2 / self.slices
        return demodulation.EnvelopeSpectra(
            plain,
            step_hz,
            (blocks / floor).reshape(rows, len(edges), -1),
            floor[..., 0] * ((2 / slice_bins) ** 2 / demodulation.LINE_SHARE / padding),
            step_hz / padding,
            tuple((low * slice_hz, high * slice_hz) for low, high in edges),
        )


def _floor(blocks: Any, stride: int) -> Any:
    """Takes the upper median, as edgebear does. The mean of the middle two can tip a close decision the other way."""
    ordered = array_library(blocks).sort(blocks[..., ::stride])
    return ordered[..., ordered.shape[-1] // 2, None] + 1e-20


def _hann_power(centred: Any) -> Any:
    xp = array_library(centred)
    return xp.abs(fft_library(centred).rfft(centred * xp.asarray(_hann(centred.shape[1])))) ** 2


def _interpolate(rows: Any, places: Any) -> Any:
    xp, places = array_library(rows), places.clip(0, rows.shape[1] - 1.001)
    below = places.astype(np.intp)
    share, left = xp.asarray((places - below).astype(np.float32)), rows.take(xp.asarray(below), axis=1)
    return left + share * (rows.take(xp.asarray(below + 1), axis=1) - left)


@cache
def _hann(count: int) -> Any:
    return scipy.signal.get_window("hann", count).astype(np.float32)


@cache
def _low_pass(factor: int) -> Any:
    """This is the filter that `resample_poly` would otherwise design in each call."""
    return scipy.signal.firwin(20 * factor + 1, 1 / factor, window=("kaiser", 5.0)).astype(np.float32)


@cache
def _band_edges(layout: indicators.Layout) -> Any:
    octaves = pairwise(layout.edges_hz)
    starts = [np.geomspace(low, high, indicators.PARTS, endpoint=False) for low, high in octaves]
    return np.append(starts, layout.edges_hz[-1] + 1).astype(np.intp)


@cache
def _trials(octaves: tuple[int, int]) -> tuple[Any, Any, Any]:
    """Returns the trial speeds, the frequencies that are read for each, and their weights."""
    speeds_hz = 2.0 ** np.arange(*octaves, 1 / shaft_lines.TRIALS_PER_OCTAVE)
    speeds_hz = speeds_hz[speeds_hz >= shaft_lines.FEWEST_BINS]
    places = speeds_hz[:, None] * np.append(shaft_lines.HARMONICS, shaft_lines.HARMONICS - 0.5)
    weights = np.append(shaft_lines.WEIGHTS, -shaft_lines.BETWEEN_WEIGHT * shaft_lines.WEIGHTS)
    is_mains = (np.abs(places[..., None] - shaft_lines.MAINS_LINES_HZ) < 1.5).any(axis=2)
    return speeds_hz.tolist(), places, (weights * np.where(is_mains, shaft_lines.MAINS_WEIGHT, 1)).astype(np.float32)
