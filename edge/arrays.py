"""Names for the array types that cross module boundaries."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgebear.errors import EdgebearError

LARGEST_ENERGY = 1e30  # beyond this sum of squares, a spectrum's power would overflow FP32

Floats: TypeAlias = NDArray[np.float32]
Rows: TypeAlias = Floats | Sequence[Floats]
Outputs: TypeAlias = dict[str, Floats]
"""Each head has probabilities shaped (windows, labels), or values shaped (windows,)."""


def join(parts: Sequence[Outputs]) -> Outputs:
    return {head: np.concatenate([part[head] for part in parts]) for head in parts[0]}


def require_finite(windows_g: Floats) -> None:
    """A ReLU or a maximum can swallow NaN, and junk would then get a confident label."""
    if not np.vdot(windows_g, windows_g) < LARGEST_ENERGY:
        raise EdgebearError("The samples hold NaN, infinite or absurd values. Check the sensor and its format.")
