"""Launches a feature function's CUDA twin with CuPy."""

import cupy
import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp.features.base import COMPILE_OPTIONS, Features


class CudaFeatures:
    def __init__(self, features: Features) -> None:
        kernel = features.kernel
        assert kernel
        self._shape = features.shape
        self._threads = kernel.threads
        self._kernel = cupy.RawKernel(kernel.source, kernel.name, options=COMPILE_OPTIONS)
        self._kernel.compile()

    def enqueue(self, windows_address: int, features: cupy.ndarray, stream: cupy.cuda.Stream) -> None:
        """The windows lie in device or pinned memory. Allocates nothing and does not wait, so it can be captured."""
        with stream:
            self._kernel((len(features),), (self._threads,), (np.uintp(windows_address), features))

    def __call__(self, windows_g: Floats) -> Floats:
        """From host memory to host memory, like the CPU function."""
        on_device = cupy.asarray(windows_g, np.float32, order="C")
        features = cupy.empty((len(windows_g), *self._shape), np.float32)
        self.enqueue(on_device.data.ptr, features, cupy.cuda.get_current_stream())
        result: Floats = features.get()
        return result
