"""Lets one function work on NumPy's arrays on the CPU, and on CuPy's on a GPU."""

import sys
from importlib import import_module
from typing import Any

import numpy as np
import scipy.fft

FFT_LANES = 4


def array_library(array: Any) -> Any:
    """Returns `cupy` for one of its arrays, and otherwise `numpy`."""
    cupy = sys.modules.get("cupy")
    return cupy if cupy and isinstance(array, cupy.ndarray) else np


def fft_library(array: Any) -> Any:
    """Returns `scipy.fft`, or CuPy's module with the same functions."""
    return scipy.fft if array_library(array) is np else import_module("cupyx.scipy.fft")


def in_whole_lanes(rows: int) -> int:
    """Rounds a batch's size down to suit SciPy, whose FFTs are over twice as quick when they go four at a time."""
    return max(rows // FFT_LANES, 1) * FFT_LANES


def to_host(array: Any) -> Any:
    """Returns a NumPy array, which means waiting for the GPU if the values are there."""
    return array if array_library(array) is np else array.get()
