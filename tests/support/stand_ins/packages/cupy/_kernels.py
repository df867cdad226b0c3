"""A feature kernel is played by the CPU function that it mirrors. `test_kernels.py` holds the two equal."""

import gc

import numpy as np
from stand_in_device import IllegalAccess, at, current_stream

from cupy._arrays import ndarray


class RawKernel:
    def __init__(self, code, name, options=()):
        from edgebear.dsp.features import KINDS

        # All that a kernel is given is its source, so the function that wrote it is looked for among live objects.
        kinds = set(KINDS.values())
        candidates = (each for each in gc.get_objects() if type(each) in kinds and getattr(each, "kernel", None))
        self._twin = next(each for each in candidates if (each.kernel.name, each.kernel.source) == (name, code))
        self._block = (self._twin.kernel.threads,)

    def compile(self):
        pass

    def __call__(self, grid, block, args):
        if tuple(block) != self._block:
            raise IllegalAccess(f"a kernel for blocks of {self._block} threads is launched with {block}")
        (count,), twin = grid, self._twin
        windows_address, features_address = (each.data.ptr if isinstance(each, ndarray) else each for each in args)
        source, windows = at(windows_address, (count, twin.window_samples), np.float32)
        target, features = at(features_address, (count, *twin.shape), np.float32)
        current_stream().enqueue(lambda: np.copyto(features, twin(windows)), [source, target])
