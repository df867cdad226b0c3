"""Runs the user's own graph in plain ONNX Runtime: the reference for parity, and the peer in `bench`."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypeAlias

import numpy as np

from edgebear.arrays import Floats, Outputs
from edgebear.export.importing.outputs import NetworkOutput
from edgebear.inference.backends.onnxruntime_cpu import open_session
from edgebear.inference.manifest import IMPORTED, Part

Run: TypeAlias = Callable[[list[str], Floats], Sequence[Floats]]
"""It gives the named outputs of the user's network for one input."""


@dataclass(frozen=True)
class Interface:
    """It says how the user's network is fed and read. A manifest keeps it as the architecture's arguments."""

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

    def answers(self, run: Run, features: Floats, is_free: bool = False) -> Outputs:
        inputs = features if self.input_scale == 1 else features * np.float32(self.input_scale)
        results = zip(
            self.outputs, self.rows(run, [each.source for each in self.outputs], inputs, is_free), strict=True
        )
        return {name: value for output, rows in results for name, value in output.compute(rows, inputs).items()}

    def rows(self, run: Run, names: list[str], inputs: Floats, is_free: bool = False) -> list[Floats]:
        """Returns these outputs with a row for each window. A network whose batch `is_free` gets them all at once."""
        count = len(inputs)
        if is_free or count == self.batch:
            feed = inputs.reshape((count, *self.input_shape[1:]) if is_free else self.input_shape)
            return [each.reshape(count, -1) for each in run(names, feed)]
        padded = np.resize(inputs, (-(-count // self.batch), self.batch, inputs[0].size))
        parts = (self.rows(run, names, batch) for batch in padded)
        return [np.concatenate(each)[:count] for each in zip(*parts, strict=True)]


class OriginalSession:
    def __init__(self, graph: bytes, threads: int = 1) -> None:
        self._session = open_session(graph, threads)
        (source,) = self._session.get_inputs()
        self._input = source.name
        self.has_free_batch = len(source.shape) > 1 and not isinstance(source.shape[0], int)

    def __call__(self, names: list[str], batch: Floats) -> Sequence[Floats]:
        results: Sequence[Floats] = self._session.run(names, {self._input: batch})
        return results
