"""Envelope spectra, which show the rate at which something strikes, and not the ringing that follows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from edgebear.arrays import Floats
from edgebear.dsp.spectrum import hann

OVERSAMPLING = 2  # of a spectrum's bins, so that a tone between two of them keeps its height
FLOOR_BINS = 64  # that share one median
TONE_CAP = 10.0  # times the floor: a few gear and mains tones then hardly beat, while a comb of impacts still does
BAND_COUNTS = (1, 2, 4, 8)


@dataclass(frozen=True)
class Lines:
    """A spectrum. An envelope's amplitudes are shares of its mean, so they are depths of modulation."""

    amplitudes: Floats
    step_hz: float

    @classmethod
    def of_each(cls, signals: Floats, duration_s: float, highest_hz: float) -> list["Lines"]:
        """The rows have no mean."""
        count, step_hz = signals.shape[1], 1 / (OVERSAMPLING * duration_s)
        spectra = scipy.fft.rfft(signals * hann(count), OVERSAMPLING * count)
        kept = spectra[:, : int(highest_hz / step_hz) + OVERSAMPLING * FLOOR_BINS]
        return [cls(row, step_hz) for row in np.abs(kept) * np.float32(4 / count)]

    @cached_property
    def prominence(self) -> Floats:
        """Power over the floor, so that noise alone averages 1."""
        block = min(OVERSAMPLING * FLOOR_BINS, len(self.amplitudes))
        medians = _medians(self.amplitudes, block)
        floor = np.interp(np.arange(len(self.amplitudes)), block * (np.arange(len(medians)) + 0.5), medians)
        return np.asarray(np.log(2) * np.square(self.amplitudes / floor), np.float32)

    def at(self, frequencies_hz: NDArray[np.float64] | float) -> Floats:
        """The prominence, which is 0 beyond the spectrum's end."""
        bins = np.rint(frequencies_hz / self.step_hz).astype(np.intp)
        return np.where(bins < len(self.prominence), self.prominence.take(bins, mode="clip"), np.float32(0))

    def around(self, frequency_hz: float, reach_hz: float = 0) -> slice:
        return slice(
            round((frequency_hz - reach_hz) / self.step_hz), round((frequency_hz + reach_hz) / self.step_hz) + 1
        )


class Demodulator:
    """Whitens a signal, so that no loud band hides a quiet one that rings, and takes envelopes of its bands."""

    def __init__(self, samples: Floats, rate_hz: float) -> None:
        # A length with small factors, and a whole number of the floor's blocks and of the bands.
        unit = 2 * FLOOR_BINS
        count = unit * scipy.fft.next_fast_len(-(-len(samples) // unit), real=True)
        self.duration_s = count / rate_hz
        self._spectrum = scipy.fft.rfft(samples - samples.mean(), count)[:-1]
        magnitudes = np.abs(self._spectrum)
        floor = _medians(magnitudes, FLOOR_BINS).repeat(FLOOR_BINS)
        self._white = self._spectrum * (1 / np.maximum(floor, magnitudes / np.float32(TONE_CAP)))

    def envelopes(self, highest_hz: float) -> Iterator[tuple[tuple[float, float], Lines]]:
        """Each band's edges and envelope spectrum, for the two finest divisions that are as wide as `highest_hz`."""
        whole_hz = len(self._white) / self.duration_s
        for count in [count for count in BAND_COUNTS if count == 1 or whole_hz / count >= highest_hz][-2:]:
            # The inverse FFT of a band alone is its analytic signal, shifted down and decimated.
            envelopes = np.abs(scipy.fft.ifft(self._white.reshape(count, -1)))
            swings = envelopes / (envelopes.mean(axis=1, keepdims=True) + np.finfo(np.float32).tiny) - 1
            for index, lines in enumerate(Lines.of_each(swings, self.duration_s, highest_hz)):
                yield (index * whole_hz / count, (index + 1) * whole_hz / count), lines

    def plain(self, highest_hz: float) -> Lines:
        """The low end of the signal's own spectrum."""
        bins = scipy.fft.next_fast_len(round(highest_hz * self.duration_s) + FLOOR_BINS, real=True)
        return Lines.of_each(scipy.fft.irfft(self._spectrum[None, : bins + 1]), self.duration_s, highest_hz)[0]


def _medians(values: Floats, block: int) -> Floats:
    """Of each whole block, and never 0."""
    medians: Floats = np.sort(values[: len(values) // block * block].reshape(-1, block))[:, block // 2]
    return medians + np.finfo(np.float32).tiny
