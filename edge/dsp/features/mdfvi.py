"""MTL-CNN's input: the multi-domain fusion vibration image."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp.features.base import SAMPLES_PER_THREAD, Buffered, Kernel, Writer
from edgebear.dsp.features.fourier import means_magnitudes_hilberts

# A plane that hardly varies (silence, or a pure tone's envelope) stays dark, not stretched into noise.
LEAST_SPAN_SHARE = 1e-2
LEAST_SPAN = 1e-9
SIDES = (32, 64, 128)


@dataclass(frozen=True)
class Mdfvi(Buffered):
    """The signal, its FFT magnitude and its Hilbert envelope, each folded square and scaled to 0..1."""

    needs_g: ClassVar[bool] = False

    side: int = 128

    def __post_init__(self) -> None:
        if self.side not in SIDES:
            raise ValueError("an MDFVI image has a side of 32, 64 or 128")

    @property
    def window_samples(self) -> int:
        return self.side**2

    @property
    def shape(self) -> tuple[int, ...]:
        return (3, self.side, self.side)

    @property
    def band(self) -> float:
        return 1.0

    def writer(self, out: Floats) -> Writer:
        return partial(self._write, out.reshape(len(out), 3, self.window_samples))

    @staticmethod
    def _write(planes: Floats, windows_g: Floats) -> None:
        signal, envelope = planes[:, 0], planes[:, 2]
        means, planes[:, 1], quadrature = means_magnitudes_hilberts(windows_g)
        np.subtract(windows_g, means, out=signal)
        np.square(signal, out=envelope)
        envelope += np.square(quadrature, out=quadrature)
        np.sqrt(envelope, out=envelope)

        low, high = planes.min(axis=2, keepdims=True), planes.max(axis=2, keepdims=True)
        planes -= low
        planes *= 1 / np.maximum(high - low, LEAST_SPAN_SHARE * np.abs(high) + LEAST_SPAN)

    @property
    def kernel(self) -> Kernel:
        constants = {
            "WINDOW_SAMPLES": self.window_samples,
            "LEAST_SPAN_SHARE": LEAST_SPAN_SHARE,
            "LEAST_SPAN": LEAST_SPAN,
        }
        return Kernel("mdfvi", self.window_samples // SAMPLES_PER_THREAD, constants)

    def within(self, samples: int) -> "Mdfvi":
        return Mdfvi(max(side for side in SIDES if side**2 <= samples))
