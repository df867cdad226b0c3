"""Runs copy-in, features, network and copy-out as one CUDA graph. Each GPU back end supplies the network."""

import logging
import threading
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import cupy
import cupyx
import numpy as np
from cupy.cuda import Stream, runtime

from edgebear.arrays import Floats, Outputs, join, require_finite
from edgebear.dsp.features.cuda import CudaFeatures
from edgebear.errors import first_line
from edgebear.inference.backends.engines import LARGEST_BATCH
from edgebear.inference.bundle import Bundle
from edgebear.system import hardware

log = logging.getLogger(__name__)

# A graph fixes its shapes. Other batches are padded up to one of these, or split.
BATCH_SIZES = (1, 4, 16, LARGEST_BATCH)

Enqueue: TypeAlias = Callable[[Stream], object]
"""Puts work on a stream, without waiting for it."""


@dataclass(frozen=True)
class Lane:
    """This holds the buffers and the graph for one batch size."""

    pinned_windows: Floats
    features: cupy.ndarray
    pinned_outputs: Outputs
    enqueue: Enqueue
    """Owns the device memory whose addresses the graph keeps."""
    launch: Enqueue


class CudaPipeline(ABC):
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        # Features that have no kernel are CuPy calls, which cannot be captured. The graph then holds the network alone.
        self._features = CudaFeatures(bundle.features) if bundle.features.kernel else None
        self._stream = Stream(non_blocking=True)
        self._lanes: dict[tuple[int, int], Lane] = {}
        self._lock = threading.Lock()
        self._largest_batch = LARGEST_BATCH if bundle.manifest.takes_batches else 1
        self.captured = True

    @abstractmethod
    def _bind_network(self, features: cupy.ndarray, pinned_outputs: Outputs) -> Enqueue:
        """Returns the call that computes these outputs from these features."""

    def _capture(self, enqueue: Enqueue) -> Enqueue:
        """Records `enqueue` as a graph, and returns what launches it."""
        stream = Stream(non_blocking=True)
        stream.begin_capture()
        try:
            enqueue(stream)
        finally:
            graph = stream.end_capture()
        launch: Enqueue = graph.launch
        return launch

    @property
    def description(self) -> str:
        gpu = hardware.find_gpu()
        return f"{gpu.name if gpu else 'GPU'}, {'one' if self.captured else 'no'} CUDA graph"

    @contextmanager
    def on_device(self) -> Iterator[Any]:
        with self._lock, self._stream:
            yield cupy

    def infer(self, features: cupy.ndarray) -> Outputs:
        parts = []
        for first in range(0, len(features), self._largest_batch):
            chunk = features[first : first + self._largest_batch]
            lane = self._lane(len(chunk), 0)
            lane.features[: len(chunk)] = chunk
            lane.launch(self._stream)
            parts.append(self._collect(lane, len(chunk)))
        return join(parts)

    def run(self, windows_g: Floats) -> Outputs:
        if not self._features:
            require_finite(windows_g)
            with self.on_device():
                return self.infer(self._bundle.features(cupy.asarray(windows_g)))
        with self._lock:
            if len(windows_g) <= self._largest_batch:
                lane = self._fill(windows_g, 0)
                lane.launch(self._stream)
                return self._collect(lane, len(windows_g))
            # Two lanes take turns, so that the host fills one while the GPU works on the other.
            chunks = np.split(windows_g, range(self._largest_batch, len(windows_g), self._largest_batch))
            lane, parts = self._fill(chunks[0], 0), []
            for index, chunk in enumerate(chunks, 1):
                lane.launch(self._stream)
                running = lane
                try:
                    if index < len(chunks):
                        lane = self._fill(chunks[index], index % 2)
                finally:  # even after an error, no lane may be left running
                    parts.append(self._collect(running, len(chunk)))
            return join(parts)

    def _lane(self, count: int, turn: int) -> Lane:
        key = (BATCH_SIZES[bisect_left(BATCH_SIZES, count)], turn)
        if key not in self._lanes:
            self._lanes[key] = self._open_lane(key[0])
        return self._lanes[key]

    def _fill(self, windows_g: Floats, turn: int) -> Lane:
        lane = self._lane(len(windows_g), turn)
        pinned = lane.pinned_windows[: len(windows_g)]
        pinned[...] = windows_g
        require_finite(pinned)  # while the copy is still in the cache
        return lane

    def _collect(self, lane: Lane, count: int) -> Outputs:
        self._stream.synchronize()
        return {head: pinned[:count].copy() for head, pinned in lane.pinned_outputs.items()}

    def _open_lane(self, size: int) -> Lane:
        manifest, kernel = self._bundle.manifest, self._features
        pinned_windows = cupyx.zeros_pinned((size, manifest.window_samples if kernel else 1), np.float32)
        pinned_outputs = {head.name: cupyx.empty_pinned((size, *head.shape), np.float32) for head in manifest.heads}
        windows = cupy.empty(pinned_windows.shape, np.float32)
        features = cupy.empty((size, *self._bundle.features.shape), np.float32)
        network = self._bind_network(features, pinned_outputs)

        def enqueue(stream: Stream) -> None:
            if kernel:
                # `windows.set` would do, but CuPy refuses it during a capture.
                source, kind = pinned_windows.ctypes.data, runtime.memcpyHostToDevice
                runtime.memcpyAsync(windows.data.ptr, source, windows.nbytes, kind, stream.ptr)
                kernel.enqueue(windows.data.ptr, features, stream)
            network(stream)

        enqueue(self._stream)  # libraries allocate and pick their kernels on a first run, which a capture forbids
        self._stream.synchronize()
        try:
            return Lane(pinned_windows, features, pinned_outputs, enqueue, self._capture(enqueue))
        except RuntimeError as error:
            log.warning("CUDA graph capture failed (%s). Running without it, slower.", first_line(error))
            self.captured = False
            return Lane(pinned_windows, features, pinned_outputs, enqueue, enqueue)


def copy_to_host(pinned: Floats, device_address: int, stream: Stream) -> None:
    runtime.memcpyAsync(pinned.ctypes.data, device_address, pinned.nbytes, runtime.memcpyDeviceToHost, stream.ptr)
