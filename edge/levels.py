"""The overall figures that an analyst reads first."""

import math
from dataclasses import dataclass

import numpy as np

from edgebear.arrays import Floats


@dataclass(frozen=True)
class Levels:
    rms_g: float | None = None
    peak_g: float | None = None
    kurtosis: float | None = None
    """3 for Gaussian noise, and more where there are impacts."""
    velocity_rms_mm_s: float | None = None
    iso_zone: str | None = None


def measure(samples: Floats, in_g: bool) -> Levels:
    """About the mean, so that gravity counts for nothing."""
    squares = samples.astype(np.float64)
    squares -= squares.mean()
    variance = np.square(squares, out=squares).mean()
    kurtosis = significant(np.einsum("i,i", squares, squares) / len(squares) / variance**2) if variance else None
    if not in_g:
        return Levels(kurtosis=kurtosis)
    return Levels(significant(math.sqrt(variance)), significant(math.sqrt(squares.max())), kurtosis)


def significant(value: float) -> float:
    return float(f"{value:.4g}")
