"""Goes from a PyTorch network to its FP32 ONNX graph."""

import contextlib
import logging
import warnings
from collections.abc import Iterator

import torch

from edgebear.export.graphs import OPSET, tidy
from edgebear.inference.bundle import INPUT_NAME
from edgebear.trainer.networks.base import Served


def trace(served: Served, input_shape: tuple[int, ...]) -> bytes:
    with quietly():
        program = torch.onnx.export(
            served,
            (torch.zeros(2, *input_shape),),  # a batch of one would be taken for a constant
            input_names=[INPUT_NAME],
            output_names=[head.name for head in served.network.heads],
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    return tidy(program.model_proto)


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """The exporter warns of its own deprecations, and of torchvision's absence."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(level)
