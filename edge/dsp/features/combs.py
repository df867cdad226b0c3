"""`bearing-net`'s input for a window of one fixed machine, on which it is checked, scored and timed."""

from dataclasses import dataclass
from typing import ClassVar

from edgebear.arrays import Floats
from edgebear.config.bearings import parse_bearing
from edgebear.dsp.combs import FEATURES, PARTS, RANKS, FaultOrders, find_combs, plan_demodulation


@dataclass(frozen=True)
class ReferenceCombs:
    """The diagnosis calls the same two steps, with each sensor's own rate, speed and bearing."""

    needs_g: ClassVar[bool] = False

    window_samples: int = 16_384
    rate_hz: int = 12_000
    rpm: float = 1797.0
    bearing: str = "6205"

    @property
    def shape(self) -> tuple[int, ...]:
        return RANKS * len(PARTS), FEATURES

    @property
    def band(self) -> float:
        return 1.0

    @property
    def kernel(self) -> None:
        """It has no CUDA twin, as the function itself takes CuPy's arrays."""
        return None

    def __call__(self, windows_g: Floats) -> Floats:
        orders, shaft_hz, count = FaultOrders.of(parse_bearing(self.bearing)), self.rpm / 60, len(windows_g)
        spectra = plan_demodulation(self.window_samples, self.rate_hz, shaft_hz, [orders])(windows_g)
        combs = find_combs(spectra, range(count), [shaft_hz] * count, [orders] * count)
        return combs.features.reshape(count, *self.shape)

    def within(self, samples: int) -> "ReferenceCombs":
        raise ValueError("bearing-net is trained on simulated machines alone")
