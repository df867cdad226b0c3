"""Resamples a signal at even angles of its shaft, so that lines which move with the speed stand still."""

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from edgebear.arrays import Floats
from edgebear.dsp.resampling import resample
from edgebear.dsp.spectrum import hann

OVERSAMPLING = 4  # so that a straight line between two samples is true enough at the top of the band
FASTEST_RAMP_PER_S = 0.12  # as a share of the speed
SEARCHED_ORDERS = 14
FLOOR_BINS = 32
FIRST_TURNS = 24  # in a segment of the first search
KNOWN_RAMP_ERROR_PER_S = 0.01
LEAST_GAIN = 1.015  # in sharpness, under which the speed is taken as steady

Doubles = NDArray[np.float64]


def at_steady_speed(samples: Floats, rate_hz: float, speeds: Doubles) -> Floats:
    """`speeds` are evenly spaced over the signal. Returns it as it would have been at their mean, and as long."""
    return _warp(resample(samples, rate_hz, OVERSAMPLING * rate_hz), speeds, len(samples)).astype(np.float32)


def find_ramp(samples: Floats, rate_hz: float, shaft_hz: float, likely_per_s: float | None = None) -> Doubles | None:
    """Returns the relative speeds of the even ramp that makes the lines sharpest, or None if none does better.

    It searches short segments coarsely and then ever longer ones finely, in the signal's low end and in its envelope.
    `shaft_hz` need only be right to a factor of two. With a likely ramp, only those near it are tried.
    """
    duration_s = len(samples) / rate_hz
    slow_hz = min(OVERSAMPLING * SEARCHED_ORDERS * shaft_hz, rate_hz)
    envelope = np.abs(np.diff(samples, prepend=samples[:1]))
    slow = [_whitened(resample(each, rate_hz, slow_hz)) for each in (samples, envelope)]
    segments = max(int(duration_s * shaft_hz / FIRST_TURNS), 1)
    ramp_per_s, reach_per_s = (likely_per_s, KNOWN_RAMP_ERROR_PER_S) if likely_per_s else (0, FASTEST_RAMP_PER_S)
    while True:
        # At this step, the middle of the searched orders is blurred by a bin.
        step_per_s = 2 / (SEARCHED_ORDERS * shaft_hz * (duration_s / segments) ** 2) / (2 if segments == 1 else 1)
        steps = min(int(reach_per_s / step_per_s) + 1, 40)
        trials = ramp_per_s + reach_per_s / steps * np.arange(-steps, steps + 1)
        trials = trials.clip(-1.5 / duration_s, 1.5 / duration_s)  # the speed stays above zero
        sharpness = [_sharpness(slow, _ramp(each, duration_s), segments) for each in trials]
        ramp_per_s, reach_per_s = trials[np.argmax(sharpness)], 1.5 * reach_per_s / steps
        if segments == 1:
            break
        segments //= 2
    is_sharper = max(sharpness) > LEAST_GAIN * _sharpness(slow, np.ones(2), 1)
    return _ramp(ramp_per_s, duration_s) if is_sharper or likely_per_s else None


def _ramp(per_s: float, duration_s: float) -> Doubles:
    return 1 + per_s * duration_s * (np.arange(64) - 31.5) / 64


def _warp(signal: Floats, speeds: Doubles, count: int) -> Doubles:
    """Each speed holds for its own equal share of the signal."""
    turns = np.append(0, np.cumsum(speeds))
    places = np.interp(np.arange(count) * (turns[-1] / count), turns, np.linspace(0, len(signal), len(turns)))
    below = np.minimum(places.astype(np.intp), len(signal) - 2)
    warped: Doubles = signal[below] + (places - below) * (signal[below + 1] - signal[below])
    return warped


def _whitened(signal: Floats) -> Floats:
    """Keeps the lower half of the band, on a flat floor, so that no loud resonance outweighs the lines."""
    spectrum = scipy.fft.rfft(signal - signal.mean())
    bins = len(spectrum) // 2
    blocks = np.array_split(np.abs(spectrum[:bins]), min(FLOOR_BINS, max(bins // 16, 1)))
    floor = np.repeat([np.median(block) for block in blocks], [len(block) for block in blocks]) + 1e-30
    white: Floats = scipy.fft.irfft(spectrum[:bins] / floor, len(signal)).astype(np.float32)
    white /= white.std() + 1e-30
    return white


def _sharpness(signals: list[Floats], speeds: Doubles, segments: int) -> float:
    count = scipy.fft.prev_fast_len(len(signals[0]) // segments, real=True)
    rows = np.array([_warp(each, speeds, segments * count) for each in signals], np.float32).reshape(-1, count)
    power = np.square(np.abs(scipy.fft.rfft(rows * hann(count))))
    power /= power.mean() + 1e-30
    return float(np.mean(power * np.log1p(power)))
