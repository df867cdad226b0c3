"""Turns windows of samples into network inputs. Training and serving call these same functions."""

from collections.abc import Callable

from edgebear.dsp.features.base import Extractor, Features, Kernel
from edgebear.dsp.features.combs import ReferenceCombs
from edgebear.dsp.features.mdfvi import Mdfvi
from edgebear.dsp.features.raw import Raw, Standardised
from edgebear.dsp.features.spectra import Spectra
from edgebear.dsp.features.spectrogram import Spectrogram

__all__ = [
    "Extractor",
    "Features",
    "Kernel",
    "Mdfvi",
    "Raw",
    "ReferenceCombs",
    "Spectra",
    "Spectrogram",
    "Standardised",
]

KINDS: dict[str, Callable[..., Features]] = {
    "raw": Raw,
    "standardised": Standardised,
    "spectrogram": Spectrogram,
    "mdfvi": Mdfvi,
    "spectra": Spectra,
    "combs": ReferenceCombs,
}
