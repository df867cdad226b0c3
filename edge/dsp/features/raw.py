"""The samples themselves, for networks that learn their own filters."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp.features.base import Kernel

FEWEST_SAMPLES, MOST_SAMPLES = 128, 1 << 18
THREADS = 256
LEAST_DEVIATION = 1e-9  # keeps silence finite


@dataclass(frozen=True)
class Samples:
    window_samples: int

    def __post_init__(self) -> None:
        if not FEWEST_SAMPLES <= self.window_samples <= MOST_SAMPLES:
            raise ValueError(f"a window has {FEWEST_SAMPLES} to {MOST_SAMPLES:,} samples")

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.window_samples,)

    @property
    def band(self) -> float:
        return 1.0

    def _kernel(self, standardises: bool) -> Kernel:
        constants = {"WINDOW_SAMPLES": self.window_samples, "LEAST_DEVIATION": LEAST_DEVIATION}
        return Kernel("raw", THREADS, constants | {"STANDARDISES": standardises})


@dataclass(frozen=True)
class Raw(Samples):
    """The samples are passed on as they are, in g and with any offset."""

    needs_g: ClassVar[bool] = True

    def __call__(self, windows_g: Floats) -> Floats:
        return windows_g

    @property
    def kernel(self) -> Kernel:
        return self._kernel(standardises=False)

    def within(self, samples: int) -> "Raw":
        return Raw(min(samples, self.window_samples))


@dataclass(frozen=True)
class Standardised(Samples):
    """Each window has its own mean taken off, and is divided by its own standard deviation."""

    needs_g: ClassVar[bool] = False

    def __call__(self, windows_g: Floats) -> Floats:
        # Without its first sample, a constant window is exactly zero, and rounding is not magnified into a signal.
        centred = windows_g - windows_g[:, :1]
        centred -= centred.sum(axis=1, keepdims=True) / np.float32(self.window_samples)
        energies = centred[:, None, :] @ centred[:, :, None]
        centred /= np.sqrt(energies[:, 0] / np.float32(self.window_samples)) + np.float32(LEAST_DEVIATION)
        return centred

    @property
    def kernel(self) -> Kernel:
        return self._kernel(standardises=True)

    def within(self, samples: int) -> "Standardised":
        return Standardised(min(samples, self.window_samples))
