"""Runs the user's own graph in plain ONNX Runtime: the reference for parity, and the peer in `bench`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from edgebear.arrays import Floats, Outputs
from edgebear.export.importing.outputs import NetworkOutput
from edgebear.inference.backends.onnxruntime_cpu import open_session
from edgebear.inference.manifest import IMPORTED, Part


@dataclass(frozen=True)
class Interface:
    """It says how the user's graph is fed and read. A manifest keeps it as the architecture's arguments."""

    input_shape: Sequence[int]
    batch: int
    input_scale: float
    outputs: list[NetworkOutput]

    @classmethod
    def of(cls, architecture: Part) -> "Interface":
        outputs: dict[str, Any] = {"outputs": [NetworkOutput(**each) for each in architecture.arguments["outputs"]]}
        return cls(**architecture.arguments | outputs)

    def to_part(self) -> Part:
        return Part(IMPORTED, asdict(self))


class OriginalRunner:
    def __init__(self, graph: bytes, interface: Interface, threads: int = 1, takes_batches: bool = False) -> None:
        """With `takes_batches`, a graph whose batch axis is free gets each batch whole."""
        self._session, self._interface = open_session(graph, threads), interface
        (source,) = self._session.get_inputs()
        self._input = source.name
        self._is_free = takes_batches and len(source.shape) > 1 and not isinstance(source.shape[0], int)

    def run(self, features: Floats) -> Outputs:
        outputs, scale = self._interface.outputs, self._interface.input_scale
        inputs = features if scale == 1 else features * np.float32(scale)
        results = self.rows(inputs, [each.source for each in outputs])
        return {
            name: value
            for output, rows in zip(outputs, results, strict=True)
            for name, value in output.compute(rows, inputs).items()
        }

    def rows(self, inputs: Floats, names: Sequence[str]) -> list[Floats]:
        """Returns these outputs as the graph gives them, with a row for each window."""
        count, shape = len(inputs), self._interface.input_shape
        if self._is_free or count == self._interface.batch:
            feed = inputs.reshape((count, *shape[1:]) if self._is_free else shape)
            return [each.reshape(count, -1) for each in self._session.run(names, {self._input: feed})]
        batch = self._interface.batch
        padded = np.resize(inputs, (-(-count // batch), batch, inputs[0].size))
        return [np.concatenate(each)[:count] for each in zip(*(self.rows(part, names) for part in padded), strict=True)]
