"""GMM-Net's input: a Hann power spectrogram on a fixed decibel scale."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp.features.base import SAMPLES_PER_THREAD, Buffered, Kernel, Writer
from edgebear.dsp.transforms import rfft_into

FRAME_SAMPLES = 256
# The jet palette: red, green and blue are each a tent of this height, cut to 0..1.
PALETTE_PEAKS = np.array([0.75, 0.5, 0.25], np.float32).reshape(3, 1, 1)
PALETTE_HEIGHT, PALETTE_SLOPE = 1.5, 4.0


@dataclass(frozen=True)
class Spectrogram(Buffered):
    """Shaped (planes, frames, bins), from 0 at `floor_db` to 1 at `ceiling_db`, where a palette ends.

    White noise of 1 g RMS reads 0 dB. The range is fixed, as scaling each image by itself would throw
    away the amplitude that tells a worn bearing from a sound one.
    """

    needs_g: ClassVar[bool] = True

    window_samples: int = 2560
    frames: int = 32
    bins: int = 128
    colour: bool = True
    floor_db: float = -45.0
    ceiling_db: float = 35.0

    def __post_init__(self) -> None:
        if self.frames not in range(2, 65, 2) or not 0 < self.bins <= FRAME_SAMPLES // 2 or self.hop < 1:
            raise ValueError("a spectrogram has an even number of frames up to 64, and up to 128 bins")

    @cached_property
    def hop(self) -> int:
        return (self.window_samples - FRAME_SAMPLES) // (self.frames - 1)

    @property
    def shape(self) -> tuple[int, ...]:
        return (3 if self.colour else 1, self.frames, self.bins)

    @property
    def band(self) -> float:
        return 2 * self.bins / FRAME_SAMPLES

    @cached_property
    def taper(self) -> Floats:
        """The Hann window, scaled so that a magnitude of 1 lies at the floor."""
        hann = np.sin(np.pi * np.arange(FRAME_SAMPLES) / FRAME_SAMPLES) ** 2
        return np.asarray(hann / np.linalg.norm(hann) / 10 ** (self.floor_db / 20), np.float32)

    @cached_property
    def level_per_neper(self) -> float:
        return 20 / math.log(10) / (self.ceiling_db - self.floor_db)

    @cached_property
    def _mean_weights(self) -> Floats:
        return np.full((self.window_samples, 1), 1 / self.window_samples, np.float32)

    def writer(self, out: Floats) -> Writer:
        count = len(out)
        means, centred = np.empty((count, 1), np.float32), np.empty((count, self.window_samples), np.float32)
        shape = (count, 1, self.frames, FRAME_SAMPLES)
        strides = (centred.strides[0], 0, self.hop * centred.itemsize, centred.itemsize)
        frames, tapered = np.ndarray(shape, np.float32, centred, strides=strides), np.empty(shape, np.float32)
        spectra = np.empty((*shape[:-1], FRAME_SAMPLES // 2 + 1), np.complex64)
        wanted = spectra[..., : self.bins]
        level = np.empty(wanted.shape, np.float32) if self.colour else out
        # NumPy is quickest when nothing is strided or broadcast, so even the constants have the full shape.
        tapers, ones = np.tile(self.taper, (*shape[:-1], 1)), np.ones_like(level)
        level_per_neper = np.array(self.level_per_neper, np.float32)

        def write(windows_g: Floats) -> None:
            np.subtract(windows_g, windows_g.dot(self._mean_weights, means), centred)
            np.copyto(tapered, frames)
            rfft_into(np.multiply(tapered, tapers, tapered), spectra)
            np.abs(wanted, level)
            np.log(np.maximum(level, ones, out=level), level)
            np.multiply(level, level_per_neper, level)
            if self.colour:
                tents = PALETTE_HEIGHT - PALETTE_SLOPE * np.abs(np.minimum(level, ones) - PALETTE_PEAKS)
                tents.clip(0.0, 1.0, out)

        return write

    @property
    def kernel(self) -> Kernel:
        constants: dict[str, int | float | Floats] = {
            "WINDOW_SAMPLES": self.window_samples,
            "FRAME_SAMPLES": FRAME_SAMPLES,
            "FRAMES": self.frames,
            "HOP": self.hop,
            "BINS": self.bins,
            "PLANES": self.shape[0],
            "TAPER": self.taper,
            "LEVEL_PER_NEPER": self.level_per_neper,
            "PALETTE_PEAKS": PALETTE_PEAKS,
            "PALETTE_HEIGHT": PALETTE_HEIGHT,
            "PALETTE_SLOPE": PALETTE_SLOPE,
        }
        return Kernel("spectrogram", self.frames * FRAME_SAMPLES // SAMPLES_PER_THREAD, constants)

    def within(self, samples: int) -> "Spectrogram":
        lengths = range(4 * FRAME_SAMPLES, self.window_samples + 1, FRAME_SAMPLES)
        return replace(self, window_samples=max(each for each in lengths if each <= samples))
