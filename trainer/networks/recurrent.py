"""GMM-Net's recurrent rivals."""

from torch import Tensor, nn
from torch.nn import functional

from edgebear.inference.manifest import Head
from edgebear.trainer.networks.base import Branches, Network, Tower
from edgebear.trainer.rivals import Rival

CELLS = {"lstm": nn.LSTM, "gru": nn.GRU}


class Recurrent(Network):
    def __init__(self, input_shape: tuple[int, ...], heads: list[Head], **rival: str | int) -> None:
        super().__init__(heads)
        self.rival = Rival(**rival)  # type: ignore[arg-type]
        self.cell = CELLS[self.rival.cell](self.rival.step_inputs(input_shape), self.rival.units, batch_first=True)
        tower_inputs = self.rival.tower_inputs(input_shape)
        self.head_towers = Branches(Tower(tower_inputs, self.rival.hidden, head) for head in heads)

    def forward(self, spectrogram: Tensor) -> list[Tensor]:
        if self.rival.pixels:
            spectrogram = functional.interpolate(spectrogram, size=self.rival.pixels)
        if self.rival.steps == "planes":
            summary = self.cell(spectrogram.flatten(2))[0].flatten(1)
        else:
            summary = self.cell(spectrogram.transpose(1, 2).flatten(2))[0].mean(1)
        logits: list[Tensor] = self.head_towers(summary)
        return logits


NETWORK = Recurrent
