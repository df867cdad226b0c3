"""Defines the shapes of GMM-Net's recurrent rivals, so that their sizes are known without torch."""

from dataclasses import asdict, dataclass
from typing import Literal

from edgebear.inference.manifest import Head, Part

GATES = {"lstm": 4, "gru": 3}


@dataclass(frozen=True)
class Rival:
    cell: str
    hidden: int
    """Each tower has this many units."""
    steps: Literal["planes", "frames"] = "planes"
    pixels: int = 0
    """This is the side that the planes are enlarged to, if at all. That repeats values, so it adds only weights."""
    units: int = 100

    @property
    def architecture(self) -> Part:
        return Part("recurrent", asdict(self))

    def step_inputs(self, input_shape: tuple[int, ...]) -> int:
        planes, frames, bins = input_shape
        return self.pixels**2 or (frames if self.steps == "planes" else planes) * bins

    def tower_inputs(self, input_shape: tuple[int, ...]) -> int:
        return self.units * input_shape[0] if self.steps == "planes" else self.units

    def parameters(self, input_shape: tuple[int, ...], heads: list[Head]) -> int:
        cell = GATES[self.cell] * self.units * (self.step_inputs(input_shape) + self.units + 2)
        hidden = (self.tower_inputs(input_shape) + 1) * self.hidden
        return cell + sum(hidden + (self.hidden + 1) * head.width for head in heads)


# The paper gives only file sizes, 420,546 and 318,105 KiB. These shapes match them within 0.01%.
RIVALS = {
    "lstm": Rival("lstm", hidden=4556, pixels=512),
    "gru": Rival("gru", hidden=4556, pixels=512),
    "frame-gru": Rival("gru", hidden=64, steps="frames"),
}
