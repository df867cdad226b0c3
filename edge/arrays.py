"""Names for the array types that cross module boundaries."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Outputs: TypeAlias = dict[str, Floats]
"""By head: probabilities shaped (windows, labels), or values shaped (windows,)."""


def join(parts: Sequence[Outputs]) -> Outputs:
    return {head: np.concatenate([part[head] for part in parts]) for head in parts[0]}
