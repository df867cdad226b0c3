"""Runs the GPU pipeline with the PyTorch network in the engine's place."""

from dataclasses import dataclass
from functools import partial

import cupy
import torch
from cupy.cuda import MemoryPointer, Stream, UnownedMemory, runtime
from torch import Tensor

from edgebear.arrays import Floats, Outputs
from edgebear.inference.backends.cuda_pipeline import CudaPipeline, Enqueue
from edgebear.inference.bundle import Bundle
from edgebear.trainer.cuda_layers import SideStreams, adapt
from edgebear.trainer.networks import load_network
from edgebear.trainer.networks.base import DTYPES, activate, best_layout, move


class TorchBackend(CudaPipeline):
    def __init__(self, bundle: Bundle, precision: str, threads: int) -> None:
        super().__init__(bundle)
        self._dtype, self._sides = DTYPES[precision], SideStreams()
        self._network = move(load_network(bundle).served().network, "cuda", self._dtype)
        adapt(self._network, self._sides)
        torch.cuda.synchronize()  # the pipeline's stream does not wait for the one that copied the weights

    def _bind_network(self, features: cupy.ndarray, pinned_outputs: Outputs) -> Enqueue:
        network, dtype, sides = self._network, self._dtype, self._sides
        inputs = torch.as_tensor(features, device="cuda")
        # Each head's last kernel writes straight to the host, which spares a copy.
        outputs = [_as_device_tensor(pinned) for pinned in pinned_outputs.values()]

        def enqueue(stream: Stream) -> None:
            with (
                torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)),
                torch.backends.cudnn.flags(True, benchmark=True),
            ):
                logits = network(inputs.to(dtype, memory_format=best_layout(inputs.shape)))
                sides.run([partial(activate, *each) for each in zip(network.heads, logits, outputs, strict=True)])

        return enqueue

    def _capture(self, enqueue: Enqueue) -> Enqueue:
        # PyTorch must own the capture, or its allocator would reuse addresses that the graph holds. On a
        # new stream, even cuBLAS's workspace comes from the graph's own pool.
        graph, stream = torch.cuda.CUDAGraph(), Stream(non_blocking=True)
        with torch.cuda.graph(graph, stream=torch.cuda.ExternalStream(stream.ptr), capture_error_mode="relaxed"):
            enqueue(stream)
        return _Captured(graph, stream).launch


@dataclass(frozen=True)
class _Captured:
    graph: torch.cuda.CUDAGraph
    captured_on: Stream
    """The stream is kept, so that no later one takes its handle and with it the graph's cuBLAS workspace."""

    def launch(self, stream: Stream) -> None:
        # `replay` would use PyTorch's current stream, and switching that costs more than the launch.
        runtime.graphLaunch(self.graph.raw_cuda_graph_exec(), stream.ptr)


def _as_device_tensor(pinned: Floats) -> Tensor:
    memory = UnownedMemory(pinned.ctypes.data, pinned.nbytes, pinned, runtime.getDevice())
    return torch.as_tensor(cupy.ndarray(pinned.shape, pinned.dtype, MemoryPointer(memory, 0)), device="cuda")
