"""Resamples a signal at even angles of its shaft, so that lines which move with the speed stand still."""

from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from edgebear.arrays import Floats
from edgebear.dsp.resampling import resample
from edgebear.dsp.spectrum import hann
from edgebear.dsp.transforms import rfft

OVERSAMPLING = 4  # so that a straight line between two samples is true enough at the top of the band
FASTEST_RAMP_PER_S = 0.12  # as a share of the speed
SEARCHED_ORDERS = 14
FLOOR_BINS = 32
FIRST_TURNS = 24  # in a segment of the first search
KNOWN_RAMP_ERROR_PER_S = 0.01
LEAST_GAIN = 1.015  # in sharpness, under which the speed is taken as steady
CACHED_VALUES = 1 << 15  # are read at once, so that they stay in the processor's cache

Doubles = NDArray[np.float64]


def at_steady_speed(samples: Floats, rate_hz: float, speeds: Doubles) -> Floats:
    """`speeds` are evenly spaced over the signal. Returns it as it would have been at their mean, and as long."""
    fine, steadied = resample(samples, rate_hz, OVERSAMPLING * rate_hz), np.empty(len(samples), np.float32)
    turns = np.append(0, np.cumsum(speeds))  # each speed holds for its own equal share of the signal
    edges = np.linspace(0, len(fine), len(turns))
    for first in range(0, len(samples), CACHED_VALUES):
        part = steadied[first : first + CACHED_VALUES]
        part[:] = _read(fine, np.interp(np.arange(first, first + len(part)) * (turns[-1] / len(samples)), turns, edges))
    return steadied


def find_ramp(samples: Floats, rate_hz: float, shaft_hz: float, likely_per_s: float | None = None) -> Doubles | None:
    """Returns the relative speeds of the even ramp that makes the lines sharpest, or None if none does better.

    It searches short segments coarsely and then ever longer ones finely, in the signal's low end and in its envelope.
    `shaft_hz` need only be right to a factor of two. With a likely ramp, only those near it are tried.
    """
    duration_s = len(samples) / rate_hz
    slow_hz = min(OVERSAMPLING * SEARCHED_ORDERS * shaft_hz, rate_hz)
    envelope = np.abs(np.diff(samples, prepend=samples[:1]))
    slow = np.array([_whitened(resample(each, rate_hz, slow_hz)) for each in (samples, envelope)])
    segments = max(int(duration_s * shaft_hz / FIRST_TURNS), 1)
    ramp_per_s, reach_per_s = (likely_per_s, KNOWN_RAMP_ERROR_PER_S) if likely_per_s else (0, FASTEST_RAMP_PER_S)
    while True:
        # At this step, the middle of the searched orders is blurred by a bin.
        step_per_s = 2 / (SEARCHED_ORDERS * shaft_hz * (duration_s / segments) ** 2) / (2 if segments == 1 else 1)
        steps = min(int(reach_per_s / step_per_s) + 1, 40)
        trials = ramp_per_s + reach_per_s / steps * np.arange(-steps, steps + 1)
        trials = trials.clip(-1.5 / duration_s, 1.5 / duration_s)  # the speed stays above zero
        sharpness = _sharpness(slow, trials * duration_s, segments)
        ramp_per_s, reach_per_s = trials[np.argmax(sharpness)], 1.5 * reach_per_s / steps
        if segments == 1:
            break
        segments //= 2
    is_sharper = sharpness.max() > LEAST_GAIN * _sharpness(slow, np.zeros(1), 1)[0]
    return _ramp(ramp_per_s, duration_s) if is_sharper or likely_per_s else None


def _ramp(per_s: float, duration_s: float) -> Doubles:
    return 1 + per_s * duration_s * (np.arange(64) - 31.5) / 64


def _read(signals: Floats, places: NDArray[np.floating[Any]]) -> Floats:
    """Reads between the samples of the last axis, along straight lines."""
    whole = np.minimum(np.floor(places), signals.shape[-1] - 2)
    below, shares = whole.astype(np.intp), (places - whole).astype(np.float32, copy=False)
    before = signals.take(below, axis=-1)
    read: Floats = before + shares * (signals.take(below + 1, axis=-1) - before)
    return read


def _whitened(signal: Floats) -> Floats:
    """Keeps the lower half of the band, on a flat floor, so that no loud resonance outweighs the lines."""
    spectrum = scipy.fft.rfft(signal - signal.mean())
    bins = len(spectrum) // 2
    blocks = np.array_split(np.abs(spectrum[:bins]), min(FLOOR_BINS, max(bins // 16, 1)))
    floor = np.repeat([np.sort(block)[len(block) // 2] for block in blocks], [len(block) for block in blocks]) + 1e-30
    white: Floats = scipy.fft.irfft(spectrum[:bins] / floor, len(signal)).astype(np.float32)
    white /= white.std() + 1e-30
    return white


def _sharpness(signals: Floats, rises: Doubles, segments: int) -> Floats:
    """Scores some even ramps. Each rises over the signals by this share of its mean speed."""
    length = signals.shape[1]
    count, size = scipy.fft.prev_fast_len(length // segments, real=True), max(CACHED_VALUES // length, 2)
    turns, scores = np.linspace(0, 1, segments * count, endpoint=False, dtype=np.float32), []
    for first in range(0, len(rises), size):
        rise = rises[first : first + size, None].astype(np.float32)
        start = 1 - rise / 2
        # This solves turns = start * time + rise * time ** 2 / 2, where both run from 0 to 1.
        places = 2 * length * turns / (start + np.sqrt(start**2 + 2 * rise * turns))
        rows = _read(signals, places).reshape(len(signals), len(rise), segments, count)
        power = np.square(np.abs(rfft(rows * hann(count)))).swapaxes(0, 1).reshape(len(rise), -1)
        power /= power.mean(axis=1, keepdims=True) + 1e-30
        scores.append(np.mean(power * np.log(1 + power), axis=1))
    return np.concatenate(scores)
