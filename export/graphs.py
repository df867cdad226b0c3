"""Builds, inspects and tidies ONNX graphs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from edgebear.arrays import Floats
from edgebear.inference.bundle import INPUT_NAME
from edgebear.inference.manifest import Head

OPSET = 18
IR_VERSION = 9  # which every TensorRT from 10.3 and every ONNX Runtime from 1.20 reads
ANSWER = "answer/"  # begins the names of nodes that turn a network's outputs into a head's, and stay in FP32
BATCH_WINDOWS = 16


class GraphBuilder:
    """Collects nodes and constants under names that are all different."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        name = f"{self.prefix}constant_{len(self.constants)}"
        self.constants.append(
            numpy_helper.from_array(array.astype(np.float32) if array.dtype == float else array, name)
        )
        return name

    def add(self, operator: str, *inputs: ArrayLike, output: str = "", **attributes: Any) -> str:
        """Adds a node and returns its output's name. An input that is not a name becomes a constant."""
        name = f"{self.prefix}{operator}_{len(self.nodes)}"
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [output or name], name, **attributes))
        return output or name

    def finish(self, input_shape: Sequence[int], heads: Iterable[Head], batch: int | str = "batch") -> bytes:
        """Returns a bundle's FP32 graph, without the nodes and constants that no head needs."""
        outputs = [tensor_info(head.name, [batch, *head.shape]) for head in heads]
        nodes, needed = needed_nodes(self.nodes, [each.name for each in outputs])
        inputs = [tensor_info(INPUT_NAME, [batch, *input_shape])]
        constants = [each for each in self.constants if each.name in needed]
        return tidy(helper.make_model(helper.make_graph(nodes, "network", inputs, outputs, constants)))

    def replace_nodes(self, model: onnx.ModelProto) -> bytes:
        """Returns the graph with these nodes in place of its own."""
        graph, used = model.graph, {name for node in self.nodes for name in node.input}
        constants = [each for each in (*graph.initializer, *self.constants) if each.name in used]
        return tidy(helper.make_model(helper.make_graph(self.nodes, graph.name, graph.input, graph.output, constants)))


def tensor_info(name: str, shape: Sequence[int | str] | None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def needed_nodes(nodes: Sequence[onnx.NodeProto], outputs: Iterable[str]) -> tuple[list[onnx.NodeProto], set[str]]:
    """Returns the nodes that lead to the outputs, and the names of all the tensors that they read."""
    needed, kept = set(outputs), []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            kept.append(node)
            inner = (part for each in node.attribute if each.HasField("g") for part in parts_of(each.g))
            readers = [node, *(part for part in inner if isinstance(part, onnx.NodeProto))]
            needed.update(name for reader in readers for name in reader.input if name)
    return kept[::-1], needed


def element_types(model: onnx.ModelProto) -> dict[str, int]:
    graph = onnx.shape_inference.infer_shapes(model).graph
    types = {each.name: each.type.tensor_type.elem_type for each in (*graph.input, *graph.value_info, *graph.output)}
    return types | {each.name: each.data_type for each in graph.initializer}


def batches(model: onnx.ModelProto, inputs: Floats) -> Iterator[Floats]:
    """Splits the inputs into batches that the graph takes."""
    size = model.graph.input[0].type.tensor_type.shape.dim[0].dim_value or BATCH_WINDOWS
    return (inputs[first : first + size] for first in range(0, len(inputs), size))


def parts_of(message: Any) -> Iterator[Any]:
    """Yields a model and all that it holds, such as nodes and tensors, in branches and functions too."""
    yield message
    for field, value in () if isinstance(message, TensorProto) else message.ListFields():
        if field.message_type and field.name != "type":
            for each in [value] if hasattr(value, "ListFields") else value:
                yield from parts_of(each)


def annotated_parts(model: onnx.ModelProto) -> list[Any]:
    """Returns everything that has `metadata_props` and a `doc_string`."""
    return [part for part in parts_of(model) if hasattr(part, "metadata_props")]


def strip_metadata(model: onnx.ModelProto) -> None:
    """Drops the stack traces, with their absolute paths, that an exporter leaves behind."""
    for part in annotated_parts(model):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")


def tidy(model: onnx.ModelProto) -> bytes:
    """Returns the graph as a bundle keeps it: with no metadata or inferred shapes, and versions that all can read."""
    strip_metadata(model)
    model.graph.ClearField("value_info")
    model.ir_version = IR_VERSION
    model.ClearField("opset_import")
    model.opset_import.append(helper.make_opsetid("", OPSET))
    return bytes(model.SerializeToString())
