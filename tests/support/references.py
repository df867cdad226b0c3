"""The feature functions as SciPy computes them in float64, and signals that strain them."""

import numpy as np
import scipy.signal

from edgebear.dsp.features import Mdfvi, Raw, Spectra, Spectrogram, Standardised

SHIPPED_FEATURES = [Spectrogram(), Spectrogram(frames=16, bins=112, colour=False), Mdfvi(), Spectra()]
RAW_FEATURES = [Raw(1001), Standardised(1001)]
OTHER_FEATURES = [
    Spectrogram(window_samples=1001, frames=6, bins=77, floor_db=-60, ceiling_db=10),
    Mdfvi(side=32),
    Mdfvi(side=64),
    Spectra().within(10_000),
    Spectra().within(20_000),
    Spectra(window_samples=2048, bins=672, envelope_bins=96),
    Spectra(window_samples=1024, bins=511, envelope_bins=63),
]


def hard_signals(samples):
    """Noise, silence, a constant, 48 g clipped noise, impacts on gravity's offset, a faint tone in noise."""
    noise = np.random.default_rng(samples).standard_normal((4, samples))
    index = np.arange(samples)
    impacts = 1 + 0.05 * noise[2] + 5 * np.exp(-(index % 211) / 15) * np.sin(1.7 * index)
    faint = 0.01 * np.sin(0.3 * index) + 0.002 * noise[3]
    signals = [noise[0], 0 * index, 0 * index + 1, np.clip(30 * noise[1], -48, 48), impacts, faint]
    return np.array(signals, np.float32)


def spectrogram(features, window):
    _, _, density = scipy.signal.spectrogram(
        window, window="hann", nperseg=256, noverlap=256 - features.hop, detrend=False, return_onesided=False
    )
    decibels = 10 * np.log10(density.T[: features.frames, : features.bins] + 1e-300)
    level = np.maximum(decibels - features.floor_db, 0) / (features.ceiling_db - features.floor_db)
    if not features.colour:
        return level[None]
    corners = np.array([-3, -1, 1, 3]) / 8
    return np.stack([np.interp(level.clip(0, 1), peak + corners, [0, 1, 1, 0]) for peak in (0.75, 0.5, 0.25)])


def mdfvi(features, window):
    planes = np.stack([window, np.abs(scipy.fft.fft(window)), np.abs(scipy.signal.hilbert(window))])
    grey = (planes - planes.min(axis=1, keepdims=True)) / (np.ptp(planes, axis=1, keepdims=True) + 1e-12)
    return grey.reshape(features.shape)


def spectra(features, window):
    spectrum = scipy.fft.rfft(window)[: features.bins + 1]
    ringing = np.arange(len(spectrum)) > features.bins - len(window) // 8
    envelope = 4 * np.abs(scipy.signal.hilbert(scipy.fft.irfft(spectrum * ringing, n=len(window))))[::8]
    levels = np.abs([*spectrum[1:], *scipy.fft.rfft(envelope)[1 : features.envelope_bins + 1]])
    return np.log(levels * np.sqrt(len(envelope)) / (envelope.sum() + 1e-9) + 0.25)


def standardised(features, window):
    return window / (window.std() or 1)


def assert_matches_scipy(features, windows, computed):
    references = {Spectrogram: spectrogram, Mdfvi: mdfvi, Spectra: spectra, Standardised: standardised}
    if isinstance(features, Raw):
        expected = windows
    else:
        expected = [references[type(features)](features, each - each.mean()) for each in windows.astype(np.float64)]
    assert computed.dtype == np.float32
    np.testing.assert_allclose(computed, expected, atol=5e-4, rtol=0)
