"""Networks for the papers' tasks, designed for the edge: few layers, on features that repeat nothing."""

import torch
from torch import Tensor, nn

from edgebear.manifest import Head
from edgebear.trainer.networks.base import Branches, Network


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


def output_layers(inputs: int, heads: list[Head]) -> Branches:
    return Branches(nn.Linear(inputs, head.width) for head in heads)


class LightMtlCnn(Network):
    """Slides one small filter bank along the spectra, then reads off where it answered."""

    def __init__(self, input_shape: tuple[int, ...], heads: list[Head], patch: int, filters: int, hidden: int) -> None:
        super().__init__(heads)
        self.filters = nn.Linear(patch, filters)
        self.shared = nn.Linear(input_shape[0] // patch * filters, hidden)
        self.outputs = output_layers(hidden, heads)

    def forward(self, spectra: Tensor) -> list[Tensor]:
        answers = self.filters(spectra.view(-1, self.filters.in_features)).relu()
        logits: list[Tensor] = self.outputs(self.shared(answers.view(-1, self.shared.in_features)).relu())
        return logits
