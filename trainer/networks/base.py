"""Defines what all the networks share: convolution blocks, a tower for each head, and the form that is served."""

import copy
from collections.abc import Iterator, Sequence
from typing import Literal, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from edgebear.inference.manifest import Head

DTYPES = {"fp32": torch.float32, "fp16": torch.float16}
AnyModule = TypeVar("AnyModule", bound=nn.Module)
Size = int | tuple[int, int]


class ConvBlock(nn.Module):
    """A block is convolution, batch norm, an activation and max-pooling."""

    def __init__(self, conv: nn.Conv2d, pool: Size | None = None, activation: nn.Module | None = None) -> None:
        super().__init__()
        self.conv = conv
        self.norm: nn.Module = nn.BatchNorm2d(conv.out_channels)
        self.activation = activation or nn.ReLU()
        self.pool = nn.MaxPool2d(pool) if pool else nn.Identity()

    def forward(self, planes: Tensor) -> Tensor:
        normed = self.norm(self.conv(planes))
        # The order changes no result. Pooling first trains faster, but engines fuse an activation that comes first.
        pooled: Tensor = self.activation(self.pool(normed)) if self.training else self.pool(self.activation(normed))
        return pooled

    def fold_norm(self) -> None:
        if isinstance(self.norm, nn.BatchNorm2d):
            self.conv, self.norm = fuse_conv_bn_eval(self.conv, self.norm), nn.Identity()


def same_conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)


class Branches(nn.ModuleList):
    """Holds modules that each read the same input, and so could run side by side."""

    def forward(self, shared: Tensor) -> list[Tensor]:
        return [branch(shared) for branch in self]


def output_layers(inputs: int, heads: list[Head]) -> Branches:
    return Branches(nn.Linear(inputs, head.width) for head in heads)


class Tower(nn.Module):
    """These are one head's own layers, from a vector to its logits."""

    def __init__(self, inputs: int, hidden: int, head: Head, activation: nn.Module | None = None) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs, hidden)
        self.activation = activation or nn.ReLU()
        self.output = nn.Linear(hidden, head.width)

    def forward(self, vector: Tensor) -> Tensor:
        logits: Tensor = self.output(self.activation(self.hidden(vector)))
        return logits


class Network(nn.Module):
    """`forward` maps features to a list with each head's logits."""

    has_rewrite = False

    def __init__(self, heads: list[Head]) -> None:
        super().__init__()
        self.heads = heads

    def towers(self) -> Iterator[Tower]:
        return (module for module in self.modules() if isinstance(module, Tower))

    def probes(self) -> dict[str, nn.Module]:
        """Layers whose outputs are worth a figure, by name."""
        return {}

    def fold_norms(self) -> None:
        for module in list(self.modules()):
            if isinstance(module, ConvBlock):
                module.fold_norm()

    def rewrite(self) -> None:
        """Changes this network into a faster one that computes the same."""

    def widen(self) -> None:
        """Makes the rewrites from which only the ONNX graph gains: layers that fill a CPU's vectors.

        Batch norm is gone by then.
        """

    def unroll(self) -> None:
        """Gives up any shortcut that training takes, to compute just as the paper describes."""

    @torch.no_grad()
    def served(self, form: Literal["torch", "onnx", "published"] = "torch") -> "Served":
        """Returns a copy for inference.

        The published form is the one that others would run, with no rewrite of ours.
        """
        network = copy.deepcopy(self).eval()
        if form == "published":
            network.unroll()
        else:
            network.rewrite()
        network.fold_norms()
        if form == "onnx":
            network.widen()
        return Served(network).eval().requires_grad_(False)


class Served(nn.Module):
    """Takes and gives FP32 whatever the weights are: probabilities, or a value from 0 to 1, for each head."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        logits = self.network(features.to(next(self.parameters()).dtype))
        return tuple(activate(head, each.float()) for head, each in zip(self.network.heads, logits, strict=True))


def activate(head: Head, logits: Tensor, out: Tensor | None = None) -> Tensor:
    """The outputs are computed in FP32, which keeps the small probabilities that FP16 would lose."""
    if head.labels:
        return torch.softmax(logits, 1, torch.float32, out=out)
    return torch.sigmoid(logits.squeeze(1).float(), out=out)


def best_layout(batch_shape: Sequence[int]) -> torch.memory_format:
    """Convolutions over several planes are fastest with the planes last, on a CPU and on a GPU."""
    return torch.channels_last if len(batch_shape) == 4 and batch_shape[1] > 1 else torch.contiguous_format


def move(module: AnyModule, device: torch.device | str, dtype: torch.dtype = torch.float32) -> AnyModule:
    """Changes the network in place, to the layout that `best_layout` gives the inputs."""
    module.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return module
