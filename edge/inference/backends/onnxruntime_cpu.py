"""NumPy features and ONNX Runtime, on the CPU."""

import threading
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import onnxruntime

from edgebear.arrays import Floats, Outputs, join, require_finite
from edgebear.dsp.features import Features
from edgebear.inference.bundle import INPUT_NAME, Bundle

CHUNK_FEATURES = 50_000  # a larger batch goes through in pieces, whose activations stay in the cache
LEAST_CHUNK = 4  # windows: SciPy vectorises FFTs four at a time


def open_session(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # it raises its errors too
    # Without this, INT8 sums saturate on x86 processors that lack VNNI, and the results are wrong.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class GraphRunner:
    """Runs any of edgebear's graphs, whether or not it is in a bundle yet."""

    def __init__(self, graph: bytes, features: Features, threads: int = 1) -> None:
        self._features = features
        self._session = open_session(graph, threads)
        self._heads = [output.name for output in self._session.get_outputs()]
        self._chunk = threads * max(LEAST_CHUNK, CHUNK_FEATURES // int(np.prod(features.shape)))
        if self._session.get_inputs()[0].shape[0] == 1:  # a graph with no free batch axis
            self._chunk = 1

        # Buffers that are bound once save a third of a light network's time on a single window.
        self._lock = threading.Lock()
        self._input = np.zeros((1, *features.shape), np.float32)
        self._outputs = self.infer(self._input)
        self._binding = self._session.io_binding()
        self._binding.bind_input(INPUT_NAME, "cpu", 0, np.float32, self._input.shape, self._input.ctypes.data)
        for head, output in self._outputs.items():
            self._binding.bind_output(head, "cpu", 0, np.float32, output.shape, output.ctypes.data)

    def run(self, windows_g: Floats) -> Outputs:
        if len(windows_g) > self._chunk:
            return join([self.run(windows_g[at : at + self._chunk]) for at in range(0, len(windows_g), self._chunk)])
        require_finite(windows_g)
        if len(windows_g) > 1:
            return self.infer(self._features(windows_g))
        with self._lock:
            self._input[...] = self._features(windows_g)
            self._session.run_with_iobinding(self._binding)
            return {head: output.copy() for head, output in self._outputs.items()}

    def on_device(self) -> AbstractContextManager[Any]:
        return nullcontext(np)

    def infer(self, features: Floats) -> Outputs:
        return dict(zip(self._heads, self._session.run(self._heads, {INPUT_NAME: features}), strict=True))


class OnnxRuntimeBackend(GraphRunner):
    def __init__(self, bundle: Bundle, precision: str, threads: int) -> None:
        super().__init__(bundle.graph(precision), bundle.features, threads)
        self.description = f"CPU, {threads} thread{'s' * (threads > 1)}"
