"""Runs NumPy features and ONNX Runtime, on the CPU."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import onnxruntime

from edgebear.arrays import Floats, Outputs, join, require_finite
from edgebear.dsp.features import Features
from edgebear.dsp.features.base import writer_of
from edgebear.dsp.libraries import in_whole_lanes
from edgebear.inference.bundle import INPUT_NAME, Bundle

CHUNK_FEATURES = 100_000  # a larger batch goes through in pieces, whose activations stay in the cache
MOST_BATCH_SIZES = 4  # whose arrays are kept


def open_session(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # it raises its errors too
    # Left to itself, ONNX Runtime unpacks INT8 weights at every call, which bars its fast convolutions, and fuses other
    # layers into integer sums that saturate on x86 processors without VNNI. This has it unpack the weights once.
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class _BoundBatch:
    """The features and the network for a fixed number of windows, on arrays that are made and bound once."""

    def __init__(self, session: onnxruntime.InferenceSession, features: Features, like: Outputs, count: int) -> None:
        self._session, self._binding = session, session.io_binding()
        self._input = np.empty((count, *features.shape), np.float32)
        self._write = writer_of(features, self._input)
        self._outputs = {head: np.empty((count, *output.shape[1:]), np.float32) for head, output in like.items()}
        self._binding.bind_input(INPUT_NAME, "cpu", 0, np.float32, self._input.shape, self._input.ctypes.data)
        for head, output in self._outputs.items():
            self._binding.bind_output(head, "cpu", 0, np.float32, output.shape, output.ctypes.data)

    def run(self, windows_g: Floats) -> Outputs:
        self._write(windows_g)
        self._session.run_with_iobinding(self._binding)
        return {head: output.copy() for head, output in self._outputs.items()}


class GraphRunner:
    """Runs any of edgebear's graphs, whether or not it is in a bundle yet."""

    def __init__(self, graph: bytes, features: Features, threads: int = 1) -> None:
        if b"DequantizeLinear" in graph:  # other graphs are spared the import of onnx
            from edgebear.inference.backends.integer_layers import with_integer_layers

            graph = with_integer_layers(graph)
        self._features = features
        self._session = open_session(graph, threads)
        self._heads = [output.name for output in self._session.get_outputs()]
        self._chunk = threads * in_whole_lanes(CHUNK_FEATURES // int(np.prod(features.shape)))
        if self._session.get_inputs()[0].shape[0] == 1:  # a graph with no free batch axis
            self._chunk = 1
        self._example = self.infer(np.zeros((1, *features.shape), np.float32))
        self._idle: dict[int, _BoundBatch] = {}

    def run(self, windows_g: Floats) -> Outputs:
        count = len(windows_g)
        if count > self._chunk:
            return join([self.run(windows_g[at : at + self._chunk]) for at in range(0, count, self._chunk)])
        require_finite(windows_g)
        # A batch is taken out while it is in use, so that threads neither share its arrays nor wait for each other.
        batch = self._idle.pop(count, None) or _BoundBatch(self._session, self._features, self._example, count)
        outputs = batch.run(windows_g)
        if len(self._idle) >= MOST_BATCH_SIZES:
            self._idle.clear()
        self._idle[count] = batch
        return outputs

    def on_device(self) -> AbstractContextManager[Any]:
        return nullcontext(np)

    def infer(self, features: Floats) -> Outputs:
        return dict(zip(self._heads, self._session.run(self._heads, {INPUT_NAME: features}), strict=True))


class OnnxRuntimeBackend(GraphRunner):
    def __init__(self, bundle: Bundle, precision: str, threads: int) -> None:
        super().__init__(bundle.graph(precision), bundle.features, threads)
        self.description = f"CPU, {threads} thread{'s' * (threads > 1)}"
