"""Launches a feature function's CUDA twin with CuPy."""

import cupy
import cupyx
import numpy as np

from edgebear.arrays import Floats
from edgebear.errors import JunkSamplesError
from edgebear.features.base import COMPILE_OPTIONS, Features


class CudaFeatures:
    def __init__(self, features: Features) -> None:
        kernel = features.kernel
        self._shape = features.shape
        self._threads = kernel.threads
        self._kernel = cupy.RawKernel(kernel.source, kernel.name, options=COMPILE_OPTIONS)
        self._kernel.compile()
        self._junk = cupyx.zeros_pinned(1, np.int32)  # the kernel writes to it directly

    def enqueue(self, windows_g: cupy.ndarray, features: cupy.ndarray, stream: cupy.cuda.Stream) -> None:
        """Allocates nothing and does not wait, so it can be captured in a graph."""
        with stream:
            self._kernel((len(windows_g),), (self._threads,), (windows_g, features, np.uintp(self._junk.ctypes.data)))

    def refuse_junk(self) -> None:
        """Once the stream is idle: raises if any launch since the last call met NaN or absurd samples."""
        if self._junk[0]:
            self._junk[0] = 0
            raise JunkSamplesError

    def __call__(self, windows_g: Floats) -> Floats:
        """From host memory to host memory, like the CPU function."""
        features = cupy.empty((len(windows_g), *self._shape), np.float32)
        self.enqueue(cupy.asarray(windows_g, np.float32, order="C"), features, cupy.cuda.get_current_stream())
        result: Floats = features.get()
        self.refuse_junk()
        return result
