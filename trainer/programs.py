"""Defines a `torch.export` program as a network to import."""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch.utils._pytree import tree_leaves

from edgebear.arrays import Floats, Outputs
from edgebear.export.graphs import OPSET
from edgebear.export.importing.original import Interface
from edgebear.trainer.tracing import quietly


class Program:
    def __init__(self, path: Path) -> None:
        with quietly():
            self._program = torch.export.load(path)
        self._output_names: list[str] = []

    def to_onnx(self) -> onnx.ModelProto:
        with quietly():
            exported = torch.onnx.export(self._program, opset_version=OPSET, dynamo=True, verbose=False)
        assert exported is not None
        model: onnx.ModelProto = exported.model_proto
        self._output_names = [each.name for each in model.graph.output]
        return model

    @torch.no_grad()
    def answers(self, interface: Interface, features: Floats) -> Outputs:
        """Returns PyTorch's own answers, for the ONNX graph to be held to."""
        with quietly():
            module = self._program.module()

        def run(names: list[str], batch: Floats) -> list[Floats]:
            results = dict(zip(self._output_names, tree_leaves(module(torch.tensor(batch))), strict=True))
            return [np.asarray(results[name]) for name in names]

        return interface.answers(run, features)
