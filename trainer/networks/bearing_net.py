"""`bearing-net`, which says of each comb whether a bearing's part made it, and whether that part is damaged."""

import torch
from torch import Tensor, nn

from edgebear.inference.manifest import Head
from edgebear.trainer.networks.base import Network, output_layers

# In deviations of each input. No real machine is quite like a simulated one, so no single input may count for much.
TRAINING_NOISE = 0.3


class BearingNet(Network):
    """The same layers read each comb. Each head then judges its own part's comb, with all the others in view."""

    def __init__(self, input_shape: tuple[int, ...], heads: list[Head], hidden: int, width: int) -> None:
        super().__init__(heads)
        self.combs, self.features = input_shape
        self.width = width
        self.norm: nn.Module = nn.BatchNorm1d(self.features, eps=0.003, momentum=0.01, affine=False)
        self.first = nn.Linear(self.features, hidden)
        self.reader = nn.Sequential(nn.ReLU(), nn.Linear(hidden, width), nn.ReLU())
        self.context = nn.Sequential(nn.Linear(self.combs * width, width // 2), nn.ReLU())
        self.judge = nn.Sequential(nn.Linear(width + width // 2, width), nn.ReLU())
        self.outputs = output_layers(width, heads)

    def forward(self, combs: Tensor) -> list[Tensor]:
        normed = self.norm(combs.reshape(-1, self.features))
        if self.training:
            noise = TRAINING_NOISE * torch.randn_like(combs[:, :1])
            normed = (normed.view_as(combs) + noise).view_as(normed)
        read = self.reader(self.first(normed)).reshape(-1, self.combs * self.width)
        context = self.context(read)
        return [
            output(self.judge(torch.cat((read[:, part * self.width : (part + 1) * self.width], context), dim=1)))
            for part, output in enumerate(self.outputs)
        ]

    def fold_norms(self) -> None:
        if isinstance(self.norm, nn.BatchNorm1d):
            mean, variance = self.norm.get_buffer("running_mean"), self.norm.get_buffer("running_var")
            self.first.weight.div_((variance + self.norm.eps).sqrt())
            self.first.bias.sub_(self.first.weight @ mean)
            self.norm = nn.Identity()


NETWORK = BearingNet
