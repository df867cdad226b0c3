"""Stands in for CuPy: NumPy's functions, on arrays whose values exist only once their stream has been synchronised."""

import sys

import numpy as np

from cupy import cuda
from cupy._arrays import mirror, ndarray, upload
from cupy._kernels import RawKernel

__all__ = ["RawKernel", "cuda", "ndarray"]
__version__ = "13.6.0"
__getattr__ = mirror(np)


def empty(shape, dtype=float):
    return ndarray(shape, dtype)


def empty_like(a, dtype=None):
    return ndarray(a.shape, dtype or a.dtype)


def asarray(a, dtype=None, order=None):
    if isinstance(a, ndarray):
        return a.astype(dtype or a.dtype, order or "K", copy=False)
    return upload(np.asarray(a, dtype))


def array(obj, dtype=None):
    return asarray(obj, dtype).copy()


def asnumpy(a, stream=None):
    return a.get(stream) if isinstance(a, ndarray) else np.asarray(a)


def get_array_module(*arrays):
    return sys.modules[__name__] if any(isinstance(each, ndarray) for each in arrays) else np
