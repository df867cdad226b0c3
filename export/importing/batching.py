"""Frees the batch axis of a graph whose exporter wrote the batch size into its constants.

The shapes are worked out again for a larger batch, and the axis that grows is a tensor's batch axis. A reshape can
leave a choice of axis, so the result is only a proposal, which the caller must check.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from edgebear.export import operators
from edgebear.export.graphs import GraphBuilder
from edgebear.export.importing import shapes
from edgebear.export.importing.folding import SOURCE, FlatGraph

GROWTH = 3


@dataclass(frozen=True)
class BatchAxis:
    index: int
    outer: int = 1
    """Where the batch is merged with other axes, this is the size of those that come before it."""


def with_free_batch(flat: FlatGraph) -> GraphBuilder:
    """Returns the nodes for a batch of any size. It raises if it cannot follow the batch through them."""
    return _Batcher(flat).rewrite()


class _Batcher:
    def __init__(self, flat: FlatGraph) -> None:
        self._flat, self._result = flat, GraphBuilder("batch/")
        self._batch, *window = flat.shape(SOURCE)
        self._axes = {SOURCE: BatchAxis(0)}
        self._constants = dict(flat.constants)
        self._grown = {name: flat.types[name] for name in flat.constants}
        self._grown[SOURCE] = helper.make_tensor_type_proto(TensorProto.FLOAT, [GROWTH * self._batch, *window])

    def rewrite(self) -> GraphBuilder:
        for fixed in self._flat.nodes:
            node = NodeProto()
            node.CopyFrom(fixed)
            if node.op_type in ("Reshape", "Flatten"):
                self._reshape(node)
            else:
                self._follow(node)
        return self._result

    def _reshape(self, node: NodeProto) -> None:
        source, output = node.input[0], node.output[0]
        axis, shape = self._axes[source], self._flat.shape(output)
        before = math.prod(self._flat.shape(source)[: axis.index]) * axis.outer
        outers = {index: divmod(before, math.prod(shape[:index])) for index in range(len(shape))}
        fitting = [i for i, (outer, rest) in outers.items() if not rest and shape[i] % (outer * self._batch) == 0]
        # Best is an axis of its own. Between two, attention merges it into the later, but never into the features.
        own = [index for index in fitting if shape[index] == self._batch]
        index = own[0] if own else [each for each in fitting if each < len(shape) - 1 or each == fitting[0]][-1]
        self._axes[output] = BatchAxis(index, outers[index][0])
        self._result.add("Reshape", source, _changed(shape, index, -1), output=output)
        self._grow(output, shape, index, self._flat.types[output].tensor_type.elem_type)

    def _follow(self, node: NodeProto) -> None:
        flat = self._flat
        source = next(name for name in node.input if name in self._axes)
        if node.op_type == "Concat":
            index = self._axes[source].index
            node.input[:] = [self._repeated(name, index) if name in flat.constants else name for name in node.input]
        elif node.op_type in operators.RECURRENT:
            for position, index in ((0, 1), (4, 0), (5, 1), (6, 1)):  # the sequence, its lengths and the first states
                if position < len(node.input) and node.input[position] in flat.constants:
                    node.input[position] = self._repeated(node.input[position], index)
        elif node.op_type == "Resize" and any(node.input[3:]):
            sizes = numpy_helper.to_array(flat.constants[node.input[3]])
            node.input[3] = self._sized(tuple(sizes), 0)
        self._result.nodes.append(node)
        found = shapes.infer(node, flat.opset, self._grown, self._constants)
        self._grown |= found
        for name in filter(None, node.output):
            sizes = np.array([flat.shape(name), shapes.shape_of(found[name])])
            (index,) = np.flatnonzero(sizes[0] != sizes[1]).tolist()
            self._axes[name] = BatchAxis(index, self._axes[source].outer)

    def _repeated(self, constant: str, index: int) -> str:
        """Returns a constant, such as a class token or a first state, once for each window."""
        value = numpy_helper.to_array(self._flat.constants[constant])
        name = self._result.add("Expand", value.take([0], index), self._sized(value.shape, index))
        self._grow(name, value.shape, index, self._flat.constants[constant].data_type)
        return name

    def _sized(self, shape: shapes.Shape, index: int) -> str:
        """Returns a shape tensor that has the batch's size at `index`."""
        parts = [np.array(shape[:index], np.int64), self._batch_size, np.array(shape[index + 1 :], np.int64)]
        name = self._result.add("Concat", *(each for each in parts if len(each)), axis=0)  # type: ignore[arg-type]
        self._constants[name] = numpy_helper.from_array(np.array(_changed(shape, index, GROWTH * self._batch)), name)
        self._grown[name] = shapes.type_of(self._constants[name])
        return name

    @cached_property
    def _batch_size(self) -> str:
        return self._result.add("Slice", self._result.add("Shape", SOURCE), [0], [1])

    def _grow(self, name: str, shape: shapes.Shape, index: int, element_type: int) -> None:
        self._grown[name] = helper.make_tensor_type_proto(element_type, _changed(shape, index, GROWTH * shape[index]))


def _changed(shape: shapes.Shape, index: int, size: int) -> list[int]:
    return [*shape[:index], size, *shape[index + 1 :]]
