"""What every feature function offers, and the description of its CUDA twin."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import ClassVar, Protocol, TypeAlias

import numpy as np

from edgebear.arrays import Floats

SAMPLES_PER_THREAD = 16  # fft.cu holds eight complex values in each thread's registers
COMPILE_OPTIONS = ("--std=c++17",)

Writer: TypeAlias = Callable[[Floats], None]
"""Writes the features of a fixed number of windows into one array. Only one thread may call it at a time."""


@dataclass(frozen=True)
class Kernel:
    """`void name(const float* windows, float* features)`, launched with one block for each window."""

    name: str
    threads: int
    constants: Mapping[str, int | float | Floats]

    @property
    def source(self) -> str:
        """Self-contained CUDA C++, opening with the CPU function's own constants."""
        folder = files("edgebear.dsp.features") / "kernels"
        constants = {"THREADS": self.threads, **self.constants}
        declarations = [_declare(name, value) for name, value in constants.items()]
        return "\n".join(declarations + [(folder / f"{part}.cu").read_text() for part in ("fft", self.name)])


def _declare(name: str, value: int | float | Floats) -> str:
    if isinstance(value, np.ndarray):
        return f"__device__ const float {name}[] = {{{', '.join(f'{item:.9e}f' for item in value.flat)}}};"
    if isinstance(value, int):
        return f"constexpr int {name} = {int(value)};"
    return f"constexpr float {name} = {value:.9e}f;"


class Extractor(Protocol):
    """All that training needs of a feature function."""

    @property
    def window_samples(self) -> int: ...

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one window's features."""

    @property
    def band(self) -> float:
        """The highest frequency that is looked at, as a share of the Nyquist frequency."""

    def __call__(self, windows_g: Floats) -> Floats:
        """Takes contiguous (windows, window_samples) to (windows, *shape). Only `Raw` passes an offset on."""


class Features(Extractor, Protocol):
    """One that can be served."""

    needs_g: ClassVar[bool]
    """Whether the samples' scale matters."""

    @property
    def kernel(self) -> Kernel | None:
        """A function that takes CuPy's arrays as well as NumPy's needs no twin, and has none."""

    def within(self, samples: int) -> "Features":
        """The same, on the longest window of at most so many samples that it can take. ValueError if there is none."""


class Buffered(ABC):
    """This kind of feature function writes into a given array, which spares a server allocations and a copy."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @abstractmethod
    def writer(self, out: Floats) -> Writer:
        """Prepares, once, for as many windows as the contiguous array `out` has rows."""

    def __call__(self, windows_g: Floats) -> Floats:
        out = np.empty((len(windows_g), *self.shape), np.float32)
        self.writer(out)(np.asarray(windows_g, np.float32))
        return out


def writer_of(features: Extractor, out: Floats) -> Writer:
    if isinstance(features, Buffered):
        return features.writer(out)
    return lambda windows_g: np.copyto(out, features(windows_g))
