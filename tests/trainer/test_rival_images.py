import numpy as np
import pytest

from edgebear.dsp.features import Mdfvi
from edgebear.trainer.experiments.mtl_cnn import rival_images as rivals

TIME = np.arange(16_384)


def tones(*cycles_per_sample):
    return np.sum([np.sin(2 * np.pi * each * TIME) for each in cycles_per_sample], axis=0, dtype=np.float32)[None]


@pytest.mark.parametrize(
    "image", [rivals.GreyImage(), rivals.WaveletCoefficients(), rivals.TimeFrequencyImages(), rivals.VariationalModes()]
)
def test_gain_and_offset_change_no_image(image):
    windows_g = tones(0.03, 0.2, 0.4) + np.random.default_rng(0).normal(0, 0.3, (2, len(TIME))).astype(np.float32)
    planes = image(windows_g)
    assert (planes.shape, planes.dtype, planes.min(), planes.max()) == ((2, *image.shape), np.float32, 0, 1)
    np.testing.assert_allclose(image(3 * windows_g + 1), planes, atol=2e-3)


@pytest.mark.parametrize("image", [rivals.WaveletCoefficients(), rivals.TimeFrequencyImages()])
@pytest.mark.parametrize("band", [5, 40, 101])
def test_a_tone_lights_its_own_row(image, band):
    for plane in image(tones((band + 0.4) / 256))[0]:
        assert plane.mean(axis=1).argmax() == band


def test_the_grey_image_is_mdfvis_first_plane():
    windows_g = np.random.default_rng(1).normal(size=(2, len(TIME))).astype(np.float32)
    np.testing.assert_allclose(rivals.GreyImage()(windows_g), Mdfvi()(windows_g)[:, :1], atol=1e-5)


def test_each_mode_takes_one_tone():
    modes = rivals.VariationalModes()(tones(1 / 32, 3 / 16, 3 / 8)).reshape(3, -1)
    assert (np.abs(np.fft.rfft(modes))[:, 1:].argmax(axis=1) + 1).tolist() == [512, 3072, 6144]
