"""Varies training windows as sensors and plants will."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from edgebear.arrays import Floats
from edgebear.dsp.resampling import resample
from edgebear.trainer.designs import Recipe

RESPONSE_BANDS = 128
STORED_NOISE_SAMPLES = 1 << 23


def add_noise(windows_g: Floats, snr_db: float | Floats, random: np.random.Generator) -> Floats:
    """Adds white noise, `snr_db` below each window's own power."""
    return _mix(windows_g, snr_db, random.standard_normal(windows_g.shape, np.float32))


def _mix(windows_g: Floats, snr_db: float | Floats, noise: Floats) -> Floats:
    noisy: Floats = windows_g + (windows_g.std(axis=1) * 10 ** (-snr_db / 20))[:, None] * noise
    return noisy


def through_resampler(windows_g: Floats) -> Floats:
    """Returns what `run` makes of the same vibration from a faster sensor: it loses the very top of the band."""
    return np.stack([resample(resample(window, 1, 2), 2, 1) for window in windows_g])


def vary_response(windows_g: Floats, deviation_db: float, random: np.random.Generator) -> Floats:
    spectrum = scipy.fft.rfft(windows_g)
    gains = 10 ** (deviation_db / 20 * random.standard_normal((len(windows_g), RESPONSE_BANDS + 1), np.float32))
    nearest_band = np.linspace(0, RESPONSE_BANDS, spectrum.shape[1]).round().astype(int)
    spectrum *= gains.repeat(np.bincount(nearest_band, minlength=RESPONSE_BANDS + 1), axis=1)
    varied: Floats = scipy.fft.irfft(spectrum, windows_g.shape[1], overwrite_x=True)
    return varied


class Augmenter:
    def __init__(self, windows_g: Floats, recipe: Recipe, seed: int) -> None:
        self._windows_g = windows_g
        self._filtered_g = through_resampler(windows_g) if recipe.filtered_share else windows_g
        self._recipe = recipe
        self._random = np.random.default_rng(seed)
        # Fresh noise for each window would take a fifth of the training's time.
        store = self._random.standard_normal(STORED_NOISE_SAMPLES if recipe.noise_snr_db else 0, np.float32)
        self._noises = sliding_window_view(store, min(len(store), windows_g.shape[1]))

    def draw(self, indices: list[int]) -> Floats:
        recipe, random = self._recipe, self._random
        filtered = random.random(len(indices)) < recipe.filtered_share
        windows_g = self._windows_g[indices]
        windows_g[filtered] = self._filtered_g[np.array(indices)[filtered]]
        if recipe.shift:
            windows_g = np.roll(windows_g, random.integers(windows_g.shape[1]), axis=1)
        if recipe.response_db:
            windows_g = vary_response(windows_g, recipe.response_db, random)
        if recipe.noise_snr_db:
            noisy = random.random(len(indices)) < recipe.noisy_share
            snr_db = random.uniform(*recipe.noise_snr_db, noisy.sum()).astype(np.float32)
            noises = self._noises[random.integers(len(self._noises), size=len(snr_db))]
            windows_g[noisy] = _mix(windows_g[noisy], snr_db, noises)
        return windows_g
