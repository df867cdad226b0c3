"""Envelope spectra, which show the rate at which something strikes, and not the ringing that follows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from edgebear.arrays import Floats
from edgebear.spectrum import hann

OVERSAMPLING = 2  # of a spectrum's bins, so that a tone between two of them keeps its height
FLOOR_BINS = 64  # that share one median
TONE_CAP = 10.0  # times the floor: a few gear and mains tones then hardly beat, while a comb of impacts still does
MOST_HALVINGS = 3


@dataclass(frozen=True)
class Lines:
    """A spectrum, against its own noise floor."""

    prominence: Floats
    """Power over the floor, so that noise alone averages 1."""
    amplitudes: Floats
    mean: float
    step_hz: float

    @classmethod
    def of(cls, samples: Floats, duration_s: float, highest_hz: float) -> "Lines":
        count, mean = len(samples), samples.mean()
        step_hz, block = 1 / (OVERSAMPLING * duration_s), OVERSAMPLING * FLOOR_BINS
        spectrum = scipy.fft.rfft((samples - mean) * hann(count), OVERSAMPLING * count)
        amplitudes = np.abs(spectrum[: int(highest_hz / step_hz) + block]) * np.float32(4 / count)
        power = np.square(amplitudes)
        return cls(power * np.float32(np.log(2)) / _floor(power, block), amplitudes, float(mean), step_hz)

    def depth(self, frequency_hz: float) -> float:
        """How deeply an envelope is modulated at this rate. Unlike prominence, it does not grow with the length."""
        return float(self.amplitudes[round(frequency_hz / self.step_hz)]) / self.mean

    def at(self, frequencies_hz: NDArray[np.float64]) -> Floats:
        """0 beyond the spectrum's end."""
        bins = np.rint(frequencies_hz / self.step_hz).astype(np.intp)
        return np.where(bins < len(self.prominence), self.prominence.take(bins, mode="clip"), np.float32(0))

    def highest_between(self, low_hz: float, high_hz: float) -> float:
        return float(self.prominence[round(low_hz / self.step_hz) : round(high_hz / self.step_hz) + 1].max(initial=0))


class Demodulator:
    """Whitens a signal, so that no loud band hides a quiet one that rings, and takes envelopes of its bands."""

    def __init__(self, samples: Floats, rate_hz: float) -> None:
        # A length with small factors, which every band's length then has too.
        unit = 2 << MOST_HALVINGS
        count = unit * scipy.fft.next_fast_len(len(samples) // unit, real=True)
        self.duration_s = count / rate_hz
        self._spectrum = scipy.fft.rfft(samples - samples.mean(), count)[:-1]
        magnitudes = np.abs(self._spectrum)
        self._white = self._spectrum / np.maximum(_floor(magnitudes, FLOOR_BINS), magnitudes / np.float32(TONE_CAP))

    def envelopes(self, narrowest_hz: float, highest_hz: float) -> Iterator[tuple[tuple[float, float], Lines]]:
        """Of the whole band, its halves, its quarters and so on: each band's edges, and its envelope spectrum."""
        for halvings in range(MOST_HALVINGS + 1):
            bands = self._white.reshape(2**halvings, -1)
            width_hz = bands.shape[1] / self.duration_s
            if halvings and width_hz < narrowest_hz:
                return
            # The inverse FFT of a band alone is its analytic signal, shifted down and decimated.
            for index, envelope in enumerate(np.abs(scipy.fft.ifft(bands))):
                yield (index * width_hz, (index + 1) * width_hz), Lines.of(envelope, self.duration_s, highest_hz)

    def plain(self, highest_hz: float) -> Lines:
        """The low end of the signal's own spectrum."""
        bins = scipy.fft.next_fast_len(round(highest_hz * self.duration_s) + FLOOR_BINS, real=True)
        return Lines.of(scipy.fft.irfft(self._spectrum[: bins + 1]), self.duration_s, highest_hz)


def _floor(values: Floats, block: int) -> Floats:
    """The median of each block, with straight lines in between."""
    block = min(block, len(values))
    blocks = values[: len(values) // block * block].reshape(-1, block)
    medians = np.sort(blocks)[:, block // 2]
    centres = block * (np.arange(len(medians)) + 0.5)
    floor: Floats = np.interp(np.arange(len(values)), centres, medians).astype(np.float32)
    return floor + np.finfo(np.float32).tiny
