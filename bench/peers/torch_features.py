"""Computes the features from `torch.stft` and `torch.fft`."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from edgebear.dsp.features import Features, Mdfvi, Spectra, Spectrogram, mdfvi, spectra, spectrogram


def torch_features(settings: Features, device: str) -> Callable[[Tensor], Tensor]:
    match settings:
        case Spectrogram():
            return _spectrogram(settings, device)
        case Mdfvi():
            return _mdfvi(settings, device)
        case Spectra():
            return _spectra(settings)
    raise NotImplementedError(f"no PyTorch form of {settings}")


def _magnitude(spectrum: Tensor) -> Tensor:
    # Inductor fuses arithmetic on real tensors only.
    return torch.view_as_real(spectrum).square().sum(-1).sqrt()


def _spectrogram(settings: Spectrogram, device: str) -> Callable[[Tensor], Tensor]:
    taper, peaks = (torch.from_numpy(each).to(device) for each in (settings.taper, spectrogram.PALETTE_PEAKS))
    hop, level_per_neper = settings.hop, settings.level_per_neper

    def compute(windows: Tensor) -> Tensor:
        centred = windows - windows.mean(1, keepdim=True)
        stft = torch.stft(centred, len(taper), hop, window=taper, center=False, return_complex=True)
        level = (_magnitude(stft).mT[:, None, : settings.frames, : settings.bins].log() * level_per_neper).relu()
        if not settings.colour:
            return level.contiguous()
        return (spectrogram.PALETTE_HEIGHT - spectrogram.PALETTE_SLOPE * (level.clamp(max=1) - peaks).abs()).clamp(0, 1)

    return compute


def _mdfvi(settings: Mdfvi, device: str) -> Callable[[Tensor], Tensor]:
    one_sided = 1 + torch.fft.fftfreq(settings.window_samples, device=device).sign()
    one_sided[settings.window_samples // 2] = 1
    shape = settings.shape

    def compute(windows: Tensor) -> Tensor:
        centred = windows - windows.mean(1, keepdim=True)
        spectrum = torch.fft.fft(centred)
        planes = torch.stack([centred, _magnitude(spectrum), _magnitude(torch.fft.ifft(spectrum * one_sided))], 1)
        low, high = planes.amin(2, keepdim=True), planes.amax(2, keepdim=True)
        return ((planes - low) / (high - low + mdfvi.LEAST_SPAN)).view(-1, *shape)

    return compute


def _spectra(settings: Spectra) -> Callable[[Tensor], Tensor]:
    bins, ringing_bins, envelope_bins = settings.bins, settings.ringing_bins, settings.envelope_bins

    def compute(windows: Tensor) -> Tensor:
        spectrum = torch.fft.rfft(windows)[:, 1 : bins + 1]
        envelope = _magnitude(torch.fft.ifft(spectrum[:, -ringing_bins:]))
        levels = torch.cat([_magnitude(spectrum), _magnitude(torch.fft.rfft(envelope))[:, 1 : envelope_bins + 1]], 1)
        scale = math.sqrt(ringing_bins) / (envelope.sum(1, keepdim=True) + spectra.LEAST_REFERENCE)
        return (levels * scale + spectra.FLOOR).log()

    return compute
