"""Defines the images that the MTL-CNN paper compares MDFVI with. It gives none of their settings, so these are ours."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pywt
from scipy.signal import ShortTimeFFT
from scipy.signal.windows import hann

from edgebear.arrays import Floats

SIDE = 128
RANGE_DB = 60  # of a time-frequency image, down from its peak
WINDOWS_KEPT = 2400  # all of a case study's, as each of its runs decomposes the same ones


@dataclass(frozen=True)
class RivalImage:
    """As in MDFVI, 16,384 samples lose their mean and become 128 x 128 planes, each scaled to 0..1."""

    @property
    def window_samples(self) -> int:
        return SIDE**2

    @property
    def shape(self) -> tuple[int, ...]:
        return (1, SIDE, SIDE)

    @property
    def band(self) -> float:
        return 1.0

    def planes(self, centred_g: Floats) -> Floats:
        raise NotImplementedError

    def __call__(self, windows_g: Floats) -> Floats:
        planes = self.planes(windows_g - windows_g.mean(axis=1, keepdims=True)).reshape(-1, *self.shape)
        planes = planes - planes.min(axis=(2, 3), keepdims=True)
        return np.ascontiguousarray(planes / planes.max(axis=(2, 3), keepdims=True).clip(1e-9), np.float32)


@dataclass(frozen=True)
class GreyImage(RivalImage):
    """GI is the signal itself, folded."""

    def planes(self, centred_g: Floats) -> Floats:
        return centred_g


@dataclass(frozen=True)
class WaveletCoefficients(RivalImage):
    """WC is the magnitudes of a wavelet packet's coefficients, with a row for each of 128 bands."""

    wavelet: str = "db4"

    def planes(self, centred_g: Floats) -> Floats:
        packet = pywt.WaveletPacket(centred_g, self.wavelet, mode="periodization", axis=1)
        bands = packet.get_level(SIDE.bit_length() - 1, order="freq")
        magnitudes: Floats = np.abs(np.stack([band.data for band in bands], axis=1))
        return magnitudes


@dataclass(frozen=True)
class TimeFrequencyImages(RivalImage):
    """TFI is a log spectrogram for each length of frame, with a row for each of 128 bands."""

    frame_samples: tuple[int, ...] = (128, 256, 512)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.frame_samples), SIDE, SIDE)

    def planes(self, centred_g: Floats) -> Floats:
        images = []
        for length in self.frame_samples:
            transform = ShortTimeFFT(hann(length, sym=False), hop=SIDE, fs=1, mfft=max(length, 2 * SIDE))
            power = transform.spectrogram(centred_g, p0=0, p1=SIDE, k_offset=SIDE // 2, padding="even")[:, :-1]
            images.append(power.reshape(len(power), SIDE, -1, SIDE).mean(axis=2))
        power = np.stack(images, axis=1)
        floor = power.max(axis=(2, 3), keepdims=True) * 10 ** (-RANGE_DB / 10) + np.finfo(np.float32).tiny
        levels: Floats = np.log(np.maximum(power, floor))
        return levels


@dataclass(frozen=True)
class VariationalModes(RivalImage):
    """VMD is the signal's modes from the lowest up, each folded."""

    modes: int = 3
    bandwidth_penalty: float = 2000

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.modes, SIDE, SIDE)

    def planes(self, centred_g: Floats) -> Floats:
        return np.stack([_decompose(self, window.tobytes()) for window in centred_g])


@lru_cache(WINDOWS_KEPT)
def _decompose(image: VariationalModes, window: bytes) -> Floats:
    from sktime.libs.vmdpy import VMD  # takes a second to import

    samples = np.frombuffer(window, np.float32)
    # Its tolerance is absolute, so the scale must be fixed.
    modes, _, centres = VMD(samples / samples.std(), image.bandwidth_penalty, 0, image.modes, False, 1, 1e-2)
    return np.asarray(modes[np.argsort(centres[-1])], np.float32)
