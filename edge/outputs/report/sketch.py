"""Sums one channel's samples up for its charts as they pass, in memory that does not grow with the recording."""

from typing import Any

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from edgebear.arrays import Floats
from edgebear.dsp.outline import Outline
from edgebear.dsp.quality import LARGEST_SAMPLE
from edgebear.dsp.spectrum import Spectrum, hann

WAVEFORM_COLUMNS, SPECTROGRAM_COLUMNS = 600, 400
MOST_SPECTRA = 120  # that are averaged
SPIKE_SHARE = 0.8  # of the energy
FRAME_S, FRAME_SAMPLES = 0.02, (16, 512)


class WaveformSketch:
    """This holds the extremes in each column, and the mean spectrum."""

    def __init__(self, span_samples: int, rate_hz: float) -> None:
        self.span_s, self._rate_hz = span_samples / rate_hz, rate_hz
        self._width = -(-span_samples // WAVEFORM_COLUMNS)
        self.lows, self.highs = np.full((2, -(-span_samples // self._width)), np.nan)
        self._pending: Floats = np.empty(0, np.float32)
        self._sum: Spectrum | None = None
        self.outlines: list[tuple[float, Outline]] = []
        """These are the spectra that were averaged, each with its time."""
        self._spectra, self._next_spectrum_s = 0, 0.0

    @property
    def times_s(self) -> Floats:
        return np.asarray((np.arange(len(self.lows)) + 0.5) * self._width / self._rate_hz, np.float32)

    @property
    def spectrum_covers(self) -> str:
        return f", as the mean of {self._spectra} of its seconds" if self._spectra > 1 else ""

    @property
    def spectrum(self) -> Spectrum | None:
        if self._sum:
            return Spectrum(self._sum.power / np.float32(self._spectra), self._sum.step_hz)
        return Spectrum.of(self._pending, self._rate_hz) if len(self._pending) > 1 else None

    def add(self, samples: Floats, first_sample: int) -> None:
        starts = np.unique(np.append(0, np.arange(-first_sample % self._width, len(samples), self._width)))
        columns = np.minimum((first_sample + starts) // self._width, len(self.lows) - 1)
        self.lows[columns] = np.fmin(self.lows[columns], np.fmin.reduceat(samples, starts))
        self.highs[columns] = np.fmax(self.highs[columns], np.fmax.reduceat(samples, starts))
        second = round(self._rate_hz)
        for start in range(0, len(samples), second):
            piece, at_s = samples[start : start + second], (first_sample + start) / self._rate_hz
            if at_s < self._next_spectrum_s or not are_usable(piece):
                continue
            if len(piece) < second:
                self._pending = max(self._pending, piece, key=len)
                continue
            lines = Spectrum.of(piece, self._rate_hz)
            self.outlines.append((at_s, Outline.of(lines)))
            self._sum = Spectrum(lines.power + self._sum.power, lines.step_hz) if self._sum else lines
            self._spectra, self._next_spectrum_s = self._spectra + 1, at_s + self.span_s / MOST_SPECTRA


class SpectrogramSketch:
    """This holds mean power by time and frequency. A series of snapshots has up to a column for each."""

    def __init__(self, span_samples: int, rate_hz: float, snapshot_samples: int | None, interval_samples: int) -> None:
        wanted = min(FRAME_S * rate_hz, (snapshot_samples or span_samples) / 4)
        self._frame = int(np.clip(2 ** round(np.log2(max(wanted, 1))), *FRAME_SAMPLES))
        self._is_series, self._span = snapshot_samples is not None, span_samples
        columns = round(span_samples / (interval_samples if self._is_series else self._frame))
        self._sums = np.zeros((min(max(columns, 1), SPECTROGRAM_COLUMNS), self._frame // 2 + 1))
        self._counts = np.zeros(len(self._sums))

    @property
    def levels_db(self) -> Floats:
        """The array is shaped (frequencies, times), and is NaN where there was no signal."""
        with np.errstate(invalid="ignore"):
            return np.asarray(10 * np.log10(self._sums.T / self._counts + 1e-30), np.float32)

    def add(self, samples: Floats, first_sample: int) -> None:
        if len(samples) < self._frame:
            return
        starts = np.linspace(0, len(samples) - self._frame, -(-len(samples) // self._frame) + 1, dtype=int)
        frames = sliding_window_view(samples, self._frame)[starts]
        is_usable = are_usable(frames)
        if not len(starts := starts[is_usable]):
            return
        frames = frames[is_usable]
        power = np.square(np.abs(scipy.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * hann(self._frame))))
        # A frame counts where it starts and where it ends, so that no column between two blocks stays empty.
        for places in [0 * starts + 1] if self._is_series else [starts, starts + self._frame - 1]:
            columns = np.minimum((first_sample + places) * len(self._sums) // self._span, len(self._sums) - 1)
            touched, firsts, counts = np.unique(columns, return_index=True, return_counts=True)
            self._sums[touched] += np.add.reduceat(power, firsts)
            self._counts[touched] += counts


def are_usable(samples: Floats) -> Any:
    """Says of each row whether it has a spectrum worth drawing: it is not flat, and no one sample is all of it."""
    with np.errstate(all="ignore"):
        swings = np.abs(samples - samples.mean(axis=-1, keepdims=True))
        peak = swings.max(axis=-1)
        is_spike = np.square(peak) > SPIKE_SHARE * np.einsum("...i,...i", swings, swings)
        return (np.ptp(samples, axis=-1) > 0) & (peak < LARGEST_SAMPLE) & ~is_spike
