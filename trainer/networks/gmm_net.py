"""GMM-Net (Wu and Chen, 2023): three convolutional experts, a gate that mixes them, and two towers."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgebear.inference.manifest import Head
from edgebear.trainer.networks.base import Branches, ConvBlock, Network, Tower, same_conv

IMAGE_PIXELS = 512
STRIDE = 4
EXPERT_KERNELS = ((4, 3), (8, 5), (12, 7))  # of each expert's first two layers
EXPERT_FEATURES = 24 * 16  # channels by frequency bands
GATE_FEATURES = 64


class ImageConv(nn.Conv2d):
    """This is a first layer, with a stride of 4 over the 512 x 512 image.

    That image is enlarged from at most 128 x 128 values, so each aligned 4 x 4 tile has one colour.
    Summing the kernel's weights over each tile gives the same result from an image with one pixel for
    each tile, in a fraction of the work.
    """

    def __init__(self, planes: int, channels: int, kernel: int) -> None:
        super().__init__(planes, channels, kernel, STRIDE, padding=(kernel - STRIDE) // 2, bias=False)

    def tile_weight(self) -> Tensor:
        to_whole_tiles = [-int(self.padding[0]) % STRIDE] * 4
        return functional.avg_pool2d(functional.pad(self.weight, to_whole_tiles), STRIDE, divisor_override=1)

    def forward(self, image: Tensor) -> Tensor:
        if image.shape[-1] == IMAGE_PIXELS:
            return super().forward(image)
        weight = self.tile_weight()
        return functional.conv2d(image, weight, self.bias, padding=weight.shape[-1] // 2)

    def on_tiles(self) -> nn.Conv2d:
        weight = self.tile_weight()
        conv = same_conv(self.in_channels, self.out_channels, weight.shape[-1])
        conv.weight = nn.Parameter(weight)
        return conv.eval()


def expert(planes: int, first_kernel: int, second_kernel: int) -> nn.Sequential:
    return nn.Sequential(
        ConvBlock(ImageConv(planes, 8, first_kernel), pool=2),
        ConvBlock(same_conv(8, 16, second_kernel, stride=2)),
        # Time is averaged, not max-pooled: when something happens is chance, and a mean is steadier.
        nn.AvgPool2d((4, 1)),
        ConvBlock(same_conv(16, 32, 3), pool=(1, 2)),
        ConvBlock(same_conv(32, 24, 3)),
        nn.AvgPool2d((8, 1)),
        nn.Flatten(),
    )


def gate(planes: int) -> nn.Sequential:
    return nn.Sequential(
        ConvBlock(ImageConv(planes, 8, STRIDE), pool=8),
        ConvBlock(same_conv(8, 16, 3), pool=8),
        nn.Flatten(),
        nn.Linear(GATE_FEATURES, len(EXPERT_KERNELS)),
        nn.ReLU(),
        nn.Softmax(1),
    )


class GmmNet(Network):
    """Takes the coloured spectrogram, and enlarges it to the paper's image as its first step.

    The heads share one gate, or have one each. With none, the experts count equally.
    """

    has_rewrite = True

    def __init__(self, input_shape: tuple[int, ...], heads: list[Head], hidden: int, gates: int = 1) -> None:
        super().__init__(heads)
        planes = input_shape[0]
        self.pixels, self.gates = IMAGE_PIXELS // STRIDE, gates
        self.readers = Branches(
            [*(gate(planes) for _ in range(gates)), *(expert(planes, *kernels) for kernels in EXPERT_KERNELS)]
        )
        self.head_towers = Branches(Tower(EXPERT_FEATURES, hidden, head) for head in heads)

    def forward(self, spectrogram: Tensor) -> list[Tensor]:
        readings = self.readers(functional.interpolate(spectrogram, size=(self.pixels, self.pixels)))
        opinions = torch.stack(readings[self.gates :], dim=1)
        mixtures = [(shares.unsqueeze(2) * opinions).sum(1) for shares in readings[: self.gates]] or [opinions.mean(1)]
        if len(mixtures) > 1:
            return [tower(mixture) for tower, mixture in zip(self.head_towers, mixtures, strict=True)]
        logits: list[Tensor] = self.head_towers(mixtures[0])
        return logits

    def probes(self) -> dict[str, nn.Module]:
        return {"gate": self.readers[0]} if self.gates == 1 else {}

    def rewrite(self) -> None:
        for block in list(self.modules()):
            if isinstance(block, ConvBlock) and isinstance(block.conv, ImageConv):
                block.conv = block.conv.on_tiles()

    def unroll(self) -> None:
        self.pixels = IMAGE_PIXELS


NETWORK = GmmNet
