"""MTL-CNN (Hasan, Islam and Kim, 2022): two shared convolutions, then a branch for each task."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgebear.inference.manifest import Head
from edgebear.trainer.networks.base import Branches, ConvBlock, Network, Tower, same_conv

SHRINKAGE = 16  # of the image's side, by the time that it reaches a tower


class RowPairs(nn.Module):
    """This is a 3 x 3 block that pools by two, with each pair of rows computed at once as twice the channels.

    ONNX Runtime pads eight channels to AVX-512's sixteen, and then pools them in a slower layout.
    """

    def __init__(self, block: ConvBlock) -> None:
        super().__init__()
        weight, bias = block.conv.weight, block.conv.bias
        assert bias is not None
        self.weight = nn.Parameter(torch.cat([functional.pad(weight, (0, 0, row, 1 - row)) for row in (0, 1)]))
        self.bias, self.activation = nn.Parameter(bias.repeat(2)), block.activation

    def forward(self, planes: Tensor) -> Tensor:
        rows = functional.max_pool2d(functional.conv2d(planes, self.weight, self.bias, (2, 1), padding=1), (1, 2))
        pooled: Tensor = self.activation(torch.maximum(*rows.chunk(2, dim=1)))
        return pooled


class MtlCnn(Network):
    has_rewrite = True

    def __init__(self, input_shape: tuple[int, ...], heads: list[Head], hidden: int) -> None:
        super().__init__(heads)
        planes, height, width = input_shape
        self.shared = nn.Sequential(
            ConvBlock(same_conv(planes, 8, 3), pool=2, activation=nn.LeakyReLU()),
            ConvBlock(same_conv(8, 16, 3), pool=2, activation=nn.LeakyReLU()),
        )
        self.branches = Branches(
            nn.Sequential(
                ConvBlock(same_conv(16, 16, 3, stride=2), pool=2, activation=nn.LeakyReLU()),
                nn.Flatten(),
                Tower(16 * (height // SHRINKAGE) * (width // SHRINKAGE), hidden, head, nn.LeakyReLU()),
            )
            for head in heads
        )

    def forward(self, image: Tensor) -> list[Tensor]:
        logits: list[Tensor] = self.branches(self.shared(image))
        return logits

    def probes(self) -> dict[str, nn.Module]:
        return {head.name: tower.activation for head, tower in zip(self.heads, self.towers(), strict=True)}

    def widen(self) -> None:
        first, second = self.shared
        assert isinstance(first, ConvBlock)
        assert isinstance(second, ConvBlock)
        self.shared = nn.Sequential(RowPairs(first), second.conv, second.pool, second.activation)


NETWORK = MtlCnn
