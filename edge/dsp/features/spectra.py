"""The light MTL-CNN's input: a log spectrum followed by a log envelope spectrum."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp.features.base import SAMPLES_PER_THREAD, Buffered, Kernel, Writer
from edgebear.dsp.transforms import ifft_into, rfft_into

FLOOR = 0.25  # of a typical bin: what lies below it is noise on any real machine
LEAST_REFERENCE = 1e-9  # keeps silence finite
LENGTHS = (1024, 2048, 4096, 8192, 16384)


@dataclass(frozen=True)
class Spectra(Buffered):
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

    def writer(self, out: Floats) -> Writer:
        count, bins, ringing_bins = len(out), self.bins, self.ringing_bins
        spectrum = np.empty((count, self.window_samples // 2 + 1), np.complex64)
        analytic = np.empty((count, ringing_bins), np.complex64)
        envelope_spectrum = np.empty((count, ringing_bins // 2 + 1), np.complex64)
        wanted, envelope_wanted = spectrum[:, 1 : bins + 1], envelope_spectrum[:, 1 : self.envelope_bins + 1]
        ringing, levels, envelope_levels = wanted[:, -ringing_bins:], out[:, :bins], out[:, bins:]
        # One product takes the envelope to the size of a typical bin, and adds the least reference from a last column.
        padded = np.full((count, ringing_bins + 1), LEAST_REFERENCE * ringing_bins**0.5, np.float32)
        envelope, weights = padded[:, :-1], np.full((ringing_bins + 1, 1), ringing_bins**-0.5, np.float32)
        references, floor = np.empty((count, 1), np.float32), np.array(FLOOR, np.float32)
        divisor = references.squeeze() if count == 1 else references  # NumPy is quickest with a scalar

        def write(windows_g: Floats) -> None:
            rfft_into(windows_g, spectrum)
            ifft_into(ringing, analytic)  # a band alone gives its analytic signal, shifted down and decimated
            np.abs(analytic, envelope)
            rfft_into(envelope, envelope_spectrum)
            np.abs(wanted, levels)
            np.abs(envelope_wanted, envelope_levels)
            padded.dot(weights, references)
            np.divide(out, divisor, out)
            np.add(out, floor, out)
            np.log(out, out)

        return write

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
