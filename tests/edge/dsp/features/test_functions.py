import numpy as np
import pytest
import scipy.signal
from references import OTHER_FEATURES, SHIPPED_FEATURES, assert_matches_scipy, hard_signals

from edgebear.dsp.features import Mdfvi, Spectra, Spectrogram
from edgebear.dsp.features.base import writer_of
from edgebear.dsp.features.fourier import means_magnitudes_hilberts


def noise(features, seed, count=3):
    return np.random.default_rng(seed).standard_normal((count, features.window_samples), np.float32)


@pytest.mark.parametrize("features", SHIPPED_FEATURES + OTHER_FEATURES, ids=repr)
def test_matches_scipy_in_float64(features):
    windows = hard_signals(features.window_samples)
    assert_matches_scipy(features, windows, features(windows))


@pytest.mark.parametrize("features", SHIPPED_FEATURES, ids=repr)
@pytest.mark.parametrize("seed", range(5))
def test_offset_sign_and_batch_change_nothing(features, seed):
    windows = noise(features, seed)
    before = windows.copy()
    expected = features(windows)
    np.testing.assert_array_equal(windows, before)
    np.testing.assert_allclose(features(windows + np.float32(seed - 1.5)), expected, atol=1e-3)
    np.testing.assert_allclose(features(windows[1:2])[0], expected[1], atol=1e-4)
    np.testing.assert_allclose(features(-windows)[:, -1], expected[:, -1], atol=1e-4)


@pytest.mark.parametrize("features", [Mdfvi(), Spectra()], ids=repr)
@pytest.mark.parametrize("gain", [1e-3, 48, 32768])
def test_diagnosis_features_ignore_gain(features, gain):
    windows = noise(features, 0)
    np.testing.assert_allclose(features(windows * gain), features(windows), atol=1e-4)


@pytest.mark.parametrize("samples", [8, 24, 1024, 16384])
def test_transforms_by_phases_equal_the_whole_ones_at_every_frequency(samples):
    windows = np.random.default_rng(samples).normal(1, 1, (3, samples)) + (-1) ** np.arange(samples)
    means, magnitudes, hilberts = means_magnitudes_hilberts(windows.astype(np.float32))
    np.testing.assert_allclose(means[:, 0], windows.mean(axis=1), atol=1e-5)
    centred = windows - windows.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(magnitudes, np.abs(np.fft.fft(centred)), atol=1e-2)
    np.testing.assert_allclose(hilberts, scipy.signal.hilbert(centred).imag, atol=1e-5)


def test_spectrogram_keeps_amplitude():
    features = Spectrogram(colour=False)
    windows = noise(features, 0)
    rise = np.median(features(10 * windows) - features(windows))
    assert rise * (features.ceiling_db - features.floor_db) == pytest.approx(20, abs=0.01)


def test_a_pure_tone_has_a_dark_envelope_plane():
    tone = np.sin(2 * np.pi * 1000 * np.arange(16384) / 16384).astype(np.float32)
    assert Mdfvi()(tone[None])[0, 2].max() < 1e-3


@pytest.mark.parametrize(
    ("kind", "settings"),
    [(Spectrogram, {"frames": 19}), (Mdfvi, {"side": 256}), (Spectra, {"window_samples": 4000})],
)
def test_settings_that_a_kernel_cannot_run_are_refused(kind, settings):
    with pytest.raises(ValueError, match=r"\d"):
        kind(**settings)


@pytest.mark.parametrize("features", SHIPPED_FEATURES, ids=repr)
@pytest.mark.parametrize("count", [1, 3])
def test_a_writer_keeps_nothing_of_earlier_windows(features, count):
    out = np.empty((count, *features.shape), np.float32)
    write = writer_of(features, out)
    for windows in (48 * noise(features, 0, count), 0 * noise(features, 0, count), noise(features, 1, count)):
        write(windows)
        np.testing.assert_allclose(out, features(windows), atol=1e-5)


@pytest.mark.parametrize("features", [Spectra(), Spectrogram()], ids=repr)
def test_a_scipy_that_has_moved_its_core_gives_the_same(features, monkeypatch):
    monkeypatch.setattr("edgebear.dsp.transforms.core", None)
    windows = hard_signals(features.window_samples)
    assert_matches_scipy(features, windows, features(windows))
