"""Defines the light MTL-CNN, designed for the edge: few layers, on features that repeat nothing."""

from torch import Tensor, nn

from edgebear.inference.manifest import Head
from edgebear.trainer.networks.base import Network, output_layers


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


NETWORK = LightMtlCnn
