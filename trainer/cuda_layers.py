"""Forms of the layers that suit a CUDA graph, where each kernel in a chain costs a few microseconds."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from cupy.cuda import Stream
from torch import Tensor, nn

from edgebear.trainer.networks.base import Branches, ConvBlock


class SideStreams:
    """Runs calls side by side. Captured, they become parallel branches of the graph."""

    def __init__(self) -> None:
        # Our own streams: PyTorch's are pooled, and would share cuBLAS's workspace with other graphs.
        self._streams: dict[tuple[int, int], Stream] = {}

    def run(self, calls: Sequence[Callable[[], Tensor]]) -> list[Tensor]:
        main = torch.cuda.current_stream()
        sides = [self._side(main.cuda_stream, index) for index in range(1, len(calls))]
        for side in sides:
            side.wait_stream(main)
        results = []
        for call, stream in zip(calls, [main, *sides], strict=True):
            with torch.cuda.stream(stream):
                results.append(call())
        for side in sides:
            main.wait_stream(side)
        return results

    def _side(self, main: int, index: int) -> torch.cuda.Stream:
        if (main, index) not in self._streams:
            self._streams[main, index] = Stream(non_blocking=True)
        return torch.cuda.ExternalStream(self._streams[main, index].ptr)


class ParallelBranches(nn.Module):
    def __init__(self, branches: Branches, streams: SideStreams) -> None:
        super().__init__()
        self.branches, self._streams = branches, streams

    def forward(self, shared: Tensor) -> list[Tensor]:
        return self._streams.run([partial(branch, shared) for branch in self.branches])


class FusedConvBlock(nn.Module):
    """This needs a block whose batch norm is folded away."""

    def __init__(self, block: ConvBlock) -> None:
        super().__init__()
        self.conv, self.activation, self.pool = block.conv, block.activation, block.pool

    def forward(self, planes: Tensor) -> Tensor:
        weight, bias, stride, padding = self.conv.weight, self.conv.bias, self.conv.stride, self.conv.padding
        assert bias is not None
        assert isinstance(padding, tuple)
        if isinstance(self.activation, nn.ReLU):
            pooled: Tensor = self.pool(torch.cudnn_convolution_relu(planes, weight, bias, stride, padding, (1, 1), 1))
        else:  # cuDNN fuses no other. Neither a bias nor a rising activation moves a maximum, so pool first.
            pooled = self.activation(
                self.pool(torch.conv2d(planes, weight, None, stride, padding)) + bias[:, None, None]
            )
        return pooled


def adapt(module: nn.Module, streams: SideStreams) -> None:
    """Swaps the layers under `module`, in place."""
    for name, child in list(module.named_children()):
        adapt(child, streams)
        if isinstance(child, Branches):
            setattr(module, name, ParallelBranches(child, streams))
        elif isinstance(child, ConvBlock):
            setattr(module, name, FusedConvBlock(child))
