"""Stands in for CuPy's pinned host memory."""

import ctypes

import numpy as np
from stand_in_device import Allocation


def empty_pinned(shape, dtype=float):
    allocation = Allocation(int(np.prod(shape)) * np.dtype(dtype).itemsize, is_pinned=True)
    owner = allocation.give_to((ctypes.c_char * len(allocation.content)).from_buffer(allocation.content))
    return np.ndarray(shape, dtype, owner)


def zeros_pinned(shape, dtype=float):
    pinned = empty_pinned(shape, dtype)
    pinned[...] = 0
    return pinned
