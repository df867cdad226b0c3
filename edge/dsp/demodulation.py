"""Envelope spectra, which show the rate at which something strikes, and not the ringing that follows.

Every function here takes NumPy or CuPy arrays, and leaves its results where its input was.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import scipy.fft

from edgebear.arrays import Floats
from edgebear.dsp.libraries import array_library, fft_library, to_host

TONE_CAP = 10.0  # times the floor: a few gear and mains tones then hardly beat, while a comb of impacts still does
KNOCK_CAP = 6.0  # times an envelope's mean, so that a few knocks do not raise the floor of its spectrum
KNOCK_PARTS, KNOCK_RISE = (
    16,
    2.0,
)  # a part of a signal with this many times the median RMS is turned down to that median
FLOOR_BINS = 80  # at most so many bins of a plain spectrum share one median
ENVELOPE_FLOOR_BINS = 128
# An envelope spectrum is smoothed to about so many bins up to the highest frequency that is asked for.
# Each is then as wide as slip makes a bearing's line.
ENVELOPE_BINS = 3000
FEWEST_SAMPLES = 4 * ENVELOPE_FLOOR_BINS
LINE_SHARE = 0.8  # of a steady line's power, which its highest bin holds
SLICE_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
PLAIN_SLICES = 3
# In sixteenths of the Nyquist frequency. The last is the whole signal.
BANDS = ((0, 1), (1, 2), (2, 4), (4, 6), (6, 8), (8, 12), (12, 16), (1, 4), (4, 8), (8, 16), (0, 16))
CLEAR_PROMINENCE = 24.0  # noise alone does not reach this
TINY = 1e-30


@dataclass(frozen=True)
class EnvelopeSpectra:
    """What diagnosis reads of some channels. A prominence is power over the floor, so noise alone gives about 1."""

    plain: Floats
    """The prominence of the low end of the signal's own spectrum, shaped (channels, bins)."""
    plain_step_hz: float
    prominence: Floats
    """Of each band's envelope spectrum, shaped (channels, bands, bins). The last band is the whole signal."""
    floor: Floats
    """The squared depth of modulation that a prominence of 1 stands for, for each `ENVELOPE_FLOOR_BINS` bins."""
    step_hz: float
    bands_hz: tuple[tuple[float, float], ...]

    @classmethod
    def joined(cls, parts: Sequence["EnvelopeSpectra"]) -> "EnvelopeSpectra":
        """Puts the channels of one demodulation's results together."""
        if len(parts) == 1:
            return parts[0]
        columns = zip(*((each.plain, each.prominence, each.floor) for each in parts), strict=True)
        plain, prominence, floor = map(array_library(parts[0].plain).concatenate, columns)
        return replace(parts[0], plain=plain, prominence=prominence, floor=floor)

    @property
    def duration_s(self) -> float:
        return 1 / self.plain_step_hz

    def of_channel(self, channel: int) -> "EnvelopeSpectra":
        """Returns one channel's spectra, in the host's memory."""
        plain, prominence, floor = (
            to_host(each[channel : channel + 1]) for each in (self.plain, self.prominence, self.floor)
        )
        return replace(self, plain=plain, prominence=prominence, floor=floor)

    def depths(self, channel: int) -> Floats:
        """Returns one channel's envelope spectra as depths of modulation, shaped (bands, bins)."""
        floor = self.floor[channel].repeat(ENVELOPE_FLOOR_BINS, axis=1)
        depths: Floats = array_library(floor).sqrt(self.prominence[channel] * floor)
        return depths

    def deepest_lines(self, lowest_hz: Sequence[float]) -> Floats:
        """Returns, for each channel, the depth of its deepest clear envelope line above its own lowest frequency."""
        xp, (channels, bands, bins) = array_library(self.floor), self.prominence.shape
        is_above = xp.arange(bins) >= xp.asarray(np.divide(lowest_hz, self.step_hz)[:, None, None])
        highest = (self.prominence * is_above).reshape(channels, bands, -1, ENVELOPE_FLOOR_BINS).max(axis=3)
        depths: Floats = xp.sqrt((highest * (highest >= CLEAR_PROMINENCE) * self.floor).max(axis=(1, 2)))
        return depths


@dataclass(frozen=True)
class Demodulation:
    """Takes envelope spectra. Channels whose demodulations are equal can go through in one batch.

    The signal is whitened, so that no loud band hides a quiet one that rings, and cut into slices of equal width.
    A band's envelope is the mean of those of its slices, so all bands together cost one inverse FFT of the signal.
    """

    rate_hz: float
    slices: int
    slice_bins: int
    pooled_bins: int
    """How many bins of an envelope spectrum become one. With 0, it is padded to twice as many instead."""

    @classmethod
    def plan(cls, samples: int, rate_hz: float, highest_hz: float) -> "Demodulation":
        """Returns one whose envelope spectra reach `highest_hz`, or else a quarter of the sample rate.

        There must be `FEWEST_SAMPLES` at least.
        """
        most = min(rate_hz / 4 / highest_hz, samples / FEWEST_SAMPLES)
        slices = max(count for count in SLICE_COUNTS if count <= max(most, 1))
        pooled_bins = int(min(highest_hz, rate_hz / 4) * samples / rate_hz / ENVELOPE_BINS)
        return cls(float(rate_hz), slices, _fast_length_within(samples // (2 * slices)), pooled_bins)

    @property
    def samples(self) -> int:
        """How many of the latest samples are read, which is all but a few percent."""
        return 2 * self.slices * self.slice_bins

    def __call__(self, samples: Floats) -> EnvelopeSpectra:
        """Takes unbroken signals of any unit, shaped (channels, samples)."""
        xp, fft = array_library(samples), fft_library(samples)
        samples = samples[:, -self.samples :]
        spectrum = fft.rfft(_with_knocks_turned_down(samples - samples.mean(axis=1, keepdims=True)))[:, :-1]
        spectrum[:, 0] = 0
        plain = _plain_prominence(spectrum[:, : PLAIN_SLICES * self.slice_bins])

        # The inverse FFT of a slice alone is its analytic signal, shifted down and decimated.
        slices = _whiten(spectrum).reshape(len(samples), self.slices, self.slice_bins)
        envelopes = xp.abs(fft.ifft(slices))
        xp.minimum(envelopes, KNOCK_CAP * envelopes.mean(axis=2, keepdims=True), out=envelopes)
        means = envelopes.mean(axis=2, keepdims=True)
        envelopes -= means
        envelopes *= 1 / (means + TINY)
        edges, weights = _bands(self.slices)
        power = self._power(xp.asarray(weights) @ envelopes)

        blocks = power.reshape(*power.shape[:2], -1, ENVELOPE_FLOOR_BINS)
        floor = _medians(blocks, 4) + 1e-12
        blocks *= 1 / floor
        plain_step_hz, slice_hz = self.rate_hz / self.samples, self.rate_hz / 2 / self.slices
        return EnvelopeSpectra(
            plain,
            plain_step_hz,
            blocks.reshape(power.shape),
            floor[..., 0] * ((2 / self.slice_bins) ** 2 / LINE_SHARE / (1 if self.pooled_bins else 2)),
            plain_step_hz * (self.pooled_bins or 0.5),
            tuple((low * slice_hz, high * slice_hz) for low, high in edges),
        )

    def _power(self, envelopes: Floats) -> Floats:
        """Returns power spectra whose bins overlap by half, so that a line between two keeps its height."""
        xp, fft = array_library(envelopes), fft_library(envelopes)
        power = xp.abs(fft.rfft(envelopes, self.slice_bins * (1 if self.pooled_bins else 2)))
        power *= power
        step = self.pooled_bins or 1
        bins = (power.shape[2] // step - 1) // ENVELOPE_FLOOR_BINS * ENVELOPE_FLOOR_BINS
        smooth: Floats = xp.zeros((*power.shape[:2], bins), np.float32)
        # The two ends count half, which centres each new bin on an old one.
        for offset in range(-step, step + 1):
            part = power[:, :, step + offset :: step][:, :, : bins - 1]
            smooth[:, :, 1:] += part / 2 if abs(offset) == step else part
        return smooth


def _with_knocks_turned_down(centred: Floats) -> Floats:
    """Works in place. Whitening goes by blocks of bins, which gives a blow that drowns the rest a train of echoes."""
    xp, length = array_library(centred), centred.shape[1] // KNOCK_PARTS
    parts = centred[:, : KNOCK_PARTS * length].reshape(len(centred), KNOCK_PARTS, length)
    sizes = xp.sqrt(parts[:, :, None, :] @ parts[..., None])[..., 0, 0]
    rises = sizes / (_medians(sizes, 1) + 1e-12 * sizes.max(axis=1, keepdims=True) + TINY)
    gains = 1 / xp.where(rises > KNOCK_RISE, rises, np.float32(1))
    parts *= gains[..., None]
    centred[:, KNOCK_PARTS * length :] *= gains[:, -1:]
    return centred


def _whiten(spectrum: np.ndarray) -> np.ndarray:
    xp = array_library(spectrum)
    blocks = spectrum.reshape(len(spectrum), -1, _block_bins(spectrum.shape[1]))
    magnitudes = xp.abs(blocks)
    floor = _medians(magnitudes, 2) + TINY
    magnitudes *= 1 / TONE_CAP
    xp.maximum(magnitudes, floor, out=magnitudes)
    blocks *= xp.reciprocal(magnitudes, out=magnitudes)
    return blocks


def _plain_prominence(spectrum: np.ndarray) -> Floats:
    xp = array_library(spectrum)
    magnitudes = xp.zeros(spectrum.shape, np.float32)
    magnitudes[:, 1:-1] = xp.abs(2 * spectrum[:, 1:-1] - spectrum[:, :-2] - spectrum[:, 2:])  # as with a Hann window
    blocks = magnitudes.reshape(len(spectrum), -1, _block_bins(spectrum.shape[1]))
    # A noiseless tone has no floor of its own.
    blocks /= _medians(blocks, 2) + (1e-6 * blocks.max(axis=2, keepdims=True) + TINY)
    prominence: Floats = xp.square(blocks).reshape(spectrum.shape)
    return prominence


def _medians(blocks: Floats, stride: int) -> Floats:
    """Returns the median of every `stride`-th value along the last axis, which is kept."""
    ordered: Floats = array_library(blocks).sort(blocks[..., ::stride])
    middle = ordered.shape[-1] // 2
    return ordered[..., middle : middle + 1]


@lru_cache(64)
def _block_bins(bins: int) -> int:
    return next(count for count in range(FLOOR_BINS, 0, -1) if bins % count == 0)


@lru_cache(64)
def _fast_length_within(most: int) -> int:
    return next(count for count in range(most, 0, -1) if scipy.fft.next_fast_len(count, real=True) == count)


@lru_cache(len(SLICE_COUNTS))
def _bands(slices: int) -> tuple[list[tuple[int, int]], Floats]:
    """Returns each band's first slice and the one after its last, and the matrix that averages them."""
    rounded = [(low * slices // 16, max(high * slices // 16, low * slices // 16 + 1)) for low, high in BANDS]
    edges = [*dict.fromkeys(each for each in rounded if each != (0, slices)), (0, slices)]
    weights = [[(low <= index < high) / (high - low) for index in range(slices)] for low, high in edges]
    return edges, np.array(weights, np.float32)
