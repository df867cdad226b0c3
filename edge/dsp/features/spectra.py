"""The light MTL-CNN's input: a log spectrum followed by a log envelope spectrum."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import scipy.fft

from edgebear.arrays import Floats
from edgebear.dsp.features.base import SAMPLES_PER_THREAD, Kernel

FLOOR = 0.25  # of a typical bin: what lies below it is noise on any real machine
LEAST_REFERENCE = 1e-9  # keeps silence finite
LENGTHS = (1024, 2048, 4096, 8192, 16384)


@dataclass(frozen=True)
class Spectra:
    """Bins 1 to `bins` of the spectrum, then bins 1 to `envelope_bins` of the envelope spectrum.

    The envelope is that of the highest `window_samples / 8` of those bins, where impacts ring and shaft
    tones do not. Both spectra are relative to its mean, so the sensor's gain changes nothing.
    """

    needs_g: ClassVar[bool] = False

    window_samples: int = 4096
    bins: int = 1344
    envelope_bins: int = 192

    def __post_init__(self) -> None:
        if self.window_samples not in LENGTHS:
            raise ValueError("spectra take a power of two from 1,024 to 16,384 samples")
        if not 0 < 2 * self.envelope_bins < self.ringing_bins <= self.bins < self.window_samples // 2:
            raise ValueError("the bins must number 1/8 to 1/2 of the samples, and the envelope's under 1/16")

    @cached_property
    def ringing_bins(self) -> int:
        return self.window_samples // 8

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.bins + self.envelope_bins,)

    @property
    def band(self) -> float:
        return 2 * self.bins / self.window_samples

    @cached_property
    def _reference_weights(self) -> Floats:
        """Take the envelope to the size of a typical bin."""
        return np.full((self.ringing_bins, 1), self.ringing_bins**-0.5, np.float32)

    def __call__(self, windows_g: Floats) -> Floats:
        spectrum = scipy.fft.rfft(windows_g)[:, 1 : self.bins + 1]
        # The inverse FFT of a band alone is its analytic signal, shifted down and decimated.
        envelope = np.abs(scipy.fft.ifft(spectrum[:, -self.ringing_bins :]))
        envelope_spectrum = scipy.fft.rfft(envelope)[:, 1 : self.envelope_bins + 1]

        # For one window, each NumPy call costs more than its arithmetic, so there are as few as can be.
        levels: Floats = np.abs(np.concatenate((spectrum, envelope_spectrum), axis=1))
        levels /= envelope.dot(self._reference_weights) + LEAST_REFERENCE
        levels += FLOOR
        return np.log(levels, out=levels)

    @property
    def kernel(self) -> Kernel:
        constants = {
            "WINDOW_SAMPLES": self.window_samples,
            "BINS": self.bins,
            "RINGING_BINS": self.ringing_bins,
            "ENVELOPE_BINS": self.envelope_bins,
            "FLOOR": FLOOR,
            "LEAST_REFERENCE": LEAST_REFERENCE,
        }
        return Kernel("spectra", self.window_samples // SAMPLES_PER_THREAD, constants)

    def within(self, samples: int) -> "Spectra":
        length = max(each for each in LENGTHS if each <= samples)
        return Spectra(length, *(bins * length // self.window_samples for bins in (self.bins, self.envelope_bins)))
