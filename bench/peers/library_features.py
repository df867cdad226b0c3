"""Computes the features from library calls, batched and in FP32. CuPy mirrors SciPy, so one text serves both."""

import math
from dataclasses import dataclass
from typing import Any

from edgebear.dsp.features import (
    Features,
    Mdfvi,
    Raw,
    ReferenceCombs,
    Spectra,
    Spectrogram,
    Standardised,
    mdfvi,
    raw,
    spectra,
    spectrogram,
)


@dataclass
class LibraryFeatures:
    settings: Features
    xp: Any
    fft: Any
    signal: Any

    def __post_init__(self) -> None:
        self.hann = self.signal.get_window("hann", spectrogram.FRAME_SAMPLES).astype("float32")
        self.palette_peaks = self.xp.asarray(spectrogram.PALETTE_PEAKS)

    def __call__(self, windows: Any) -> Any:
        if isinstance(self.settings, Raw):
            return windows
        centred = windows - windows.mean(axis=1, keepdims=True)
        match self.settings:
            case Standardised():
                return centred / (centred.std(axis=1, keepdims=True) + raw.LEAST_DEVIATION)
            case Spectrogram():
                return self._spectrogram(centred, self.settings)
            case Mdfvi():
                return self._mdfvi(centred, self.settings)
            case ReferenceCombs():  # no library has these, and ours are library calls already
                return self.settings(centred)
            case Spectra():
                return self._spectra(centred, self.settings)
        raise NotImplementedError(f"no library form of {self.settings}")

    def _spectrogram(self, windows: Any, settings: Spectrogram) -> Any:
        xp, overlap = self.xp, len(self.hann) - settings.hop
        # A rate of 2 undoes the doubling of a one-sided density, which spares only the first bin.
        density = self.signal.spectrogram(windows, 2, self.hann, noverlap=overlap, detrend=False)[2]
        density[:, 0] *= 2
        decibels = 10 * xp.log10(density.swapaxes(1, 2)[:, None, : settings.frames, : settings.bins] + 1e-20)
        level = xp.clip(
            (decibels - settings.floor_db) / (settings.ceiling_db - settings.floor_db),
            0,
            1 if settings.colour else None,
        )
        if settings.colour:
            tents = spectrogram.PALETTE_HEIGHT - spectrogram.PALETTE_SLOPE * xp.abs(level - self.palette_peaks)
            level = xp.clip(tents, 0, 1)
        return xp.ascontiguousarray(level, "float32")

    def _mdfvi(self, windows: Any, settings: Mdfvi) -> Any:
        xp = self.xp
        planes = xp.stack([windows, xp.abs(self.fft.fft(windows)), xp.abs(self.signal.hilbert(windows))], axis=1)
        low, high = planes.min(axis=2, keepdims=True), planes.max(axis=2, keepdims=True)
        grey = (planes - low) / (high - low + mdfvi.LEAST_SPAN)
        return grey.astype("float32", copy=False).reshape(-1, *settings.shape)

    def _spectra(self, windows: Any, settings: Spectra) -> Any:
        xp = self.xp
        spectrum = self.fft.rfft(windows)[:, 1 : settings.bins + 1]
        envelope = xp.abs(self.fft.ifft(spectrum[:, -settings.ringing_bins :]))
        envelope_spectrum = self.fft.rfft(envelope)[:, 1 : settings.envelope_bins + 1]
        scale = math.sqrt(settings.ringing_bins) / (envelope.sum(axis=1, keepdims=True) + spectra.LEAST_REFERENCE)
        return xp.log(xp.abs(xp.concatenate([spectrum, envelope_spectrum], axis=1)) * scale + spectra.FLOOR)
