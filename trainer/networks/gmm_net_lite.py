"""Defines the light GMM-Net, designed for the edge: few layers, on features that repeat nothing."""

import torch
from torch import Tensor, nn

from edgebear.inference.manifest import Head
from edgebear.trainer.networks.base import Network, output_layers


class LightGmmNet(Network):
    """Averages the spectrogram over time, which steadies each bin, and reads that with two small layers."""

    def __init__(self, input_shape: tuple[int, ...], heads: list[Head], width: int, hidden: int) -> None:
        super().__init__(heads)
        self.norm: nn.Module = nn.BatchNorm1d(input_shape[-1], affine=False)
        self.first = nn.Linear(input_shape[-1], width)
        self.second = nn.Linear(width, hidden)
        self.outputs = output_layers(hidden, heads)

    def forward(self, spectrogram: Tensor) -> list[Tensor]:
        spectrum = self.norm(spectrogram.mean((1, 2)))
        logits: list[Tensor] = self.outputs(self.second(self.first(spectrum).relu()).relu())
        return logits

    def fold_norms(self) -> None:
        norm, first = self.norm, self.first
        assert isinstance(norm, nn.BatchNorm1d)
        assert norm.running_var is not None
        first.bias.copy_(first(norm(torch.zeros(1, first.in_features)))[0])
        first.weight.mul_((norm.running_var + norm.eps).rsqrt())
        self.norm = nn.Identity()


NETWORK = LightGmmNet
