"""Turns windows of samples into network inputs. Training and serving call these same functions."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, cast

from edgebear.features.base import Extractor, Features, Kernel
from edgebear.features.mdfvi import Mdfvi
from edgebear.features.spectra import Spectra
from edgebear.features.spectrogram import Spectrogram
from edgebear.manifest import Part

__all__ = ["Extractor", "Features", "Kernel", "Mdfvi", "Spectra", "Spectrogram", "build", "describe"]

KINDS: dict[str, Callable[..., Features]] = {"spectrogram": Spectrogram, "mdfvi": Mdfvi, "spectra": Spectra}


def build(part: Part) -> Features:
    return KINDS[part.kind](**part.arguments)


def describe(features: Extractor) -> Part:
    """With every setting spelled out, so that a later change of a default leaves stored bundles alone."""
    kind = next(kind for kind, make in KINDS.items() if make is type(features))
    return Part(kind, asdict(cast(Any, features)))
