"""Rewrites an INT8 graph, whose form is TensorRT's, so that a CPU runs its convolutions in integers where that pays.

Without VNNI, x86 adds each two products of a byte and a weight in 16 bits. That is exact for bytes from 0 to 127, which
is what symmetric INT8 makes of a ReLU's output. Layers with signed inputs stay in floating point.
"""

from collections import defaultdict
from copy import deepcopy

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import NodeProto, helper, numpy_helper

MOST_STEPS = 127
LEAST_CHANNELS = 8  # with fewer inputs, the integer kernel is the slower one
COARSEST_BIAS_STEP = 1 / 16  # of the output's step
MOST_BIAS_STEPS = 2**30  # leaves half of 32 bits for the sum
SELECTING = ("MaxPool", "Reshape", "Flatten", "Squeeze", "Unsqueeze")  # the same before rounding as after it
SIGN_KEEPING = (*SELECTING, "AveragePool", "QuantizeLinear", "DequantizeLinear")


def with_integer_layers(graph: bytes) -> bytes:
    """Returns a graph with the same answers, but that an integer layer rounds its bias."""
    model = onnx.load_from_string(graph)
    rewriter = _IntegerRewriter(model.graph)
    for node in model.graph.node:
        if node.op_type == "Conv":
            rewriter.convert(node)
        elif node.op_type == "Resize":
            rewriter.round_before_enlarging(node)
    nodes, needed = rewriter.needed_nodes([output.name for output in model.graph.output])
    constants = [numpy_helper.from_array(value, name) for name, value in rewriter.constants.items() if name in needed]
    model.graph.CopyFrom(helper.make_graph(nodes, model.graph.name, model.graph.input, model.graph.output, constants))
    return bytes(model.SerializeToString())


class _IntegerRewriter:
    """Puts chains of new nodes in the place of old ones. What only the old ones read is then left out."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self._makers = {name: node for node in graph.node for name in node.output}
        self._readers: dict[str, list[NodeProto]] = defaultdict(list)
        self._unsigned: set[str] = set()
        for node in graph.node:
            for name in node.input:
                self._readers[name].append(node)
            if node.op_type == "Relu" or (node.op_type in SIGN_KEEPING and node.input[0] in self._unsigned):
                self._unsigned.add(node.output[0])
        self._chains = {tuple(node.output): [node] for node in graph.node}
        self._in_bytes: set[str] = set()
        self._zero, self._most = self._constant(np.uint8(0)), self._constant(np.uint8(MOST_STEPS))

    def convert(self, conv: NodeProto) -> None:
        """Takes a convolution from its input's rounding to the next, if only ReLUs and selections lie between."""
        source, weights = (self._makers.get(name) for name in conv.input[:2])
        between, rounding = self._way_to_rounding(conv)
        if not (source and weights and rounding and source.op_type == weights.op_type == "DequantizeLinear"):
            return
        steps, weight_scales = (self.constants[name] for name in weights.input[:2])
        bias = self.constants.get(conv.input[2]) if any(conv.input[2:]) else np.zeros(len(steps))
        sum_scales = self.constants[source.input[1]] * weight_scales.astype(float)
        if (
            bias is None
            or steps.shape[1] < LEAST_CHANNELS
            or not {conv.input[0], rounding.input[0]} <= self._unsigned
            or sum_scales.max() > COARSEST_BIAS_STEP * self.constants[rounding.input[1]]
            or np.abs(bias / sum_scales).max() > MOST_BIAS_STEPS
        ):
            return

        if source.input[0] not in self._in_bytes:
            first = self._makers[source.input[0]]
            self._make_bytes(first, [helper.make_node("QuantizeLinear", [*first.input[:2], self._zero], [])])
        inputs = [*source.input[:2], self._zero, *weights.input, rounding.input[1], self._zero]
        layer = helper.make_node("QLinearConv", [*inputs, self._constant(np.rint(bias / sum_scales).astype("i4"))], [])
        layer.attribute.extend(conv.attribute)
        self._make_bytes(rounding, [layer, *(node for node in between if node.op_type != "Relu")])

    def round_before_enlarging(self, resize: NodeProto) -> None:
        """Repeating values and rounding them may change places, and there are fewer to round beforehand."""
        between, rounding = self._way_to_rounding(resize)
        modes = {each.s for each in resize.attribute if each.name == "mode"}
        if rounding and not between and modes <= {b"nearest"}:
            for back in self._readers[rounding.output[0]]:
                first = helper.make_node("QuantizeLinear", [resize.input[0], *rounding.input[1:]], [])
                self._replace(back, [first, back, resize])

    def needed_nodes(self, outputs: list[str]) -> tuple[list[NodeProto], set[str]]:
        """Returns the nodes that lead to the outputs, in order, and the names of all that they read."""
        nodes: list[NodeProto] = []
        needed = set(outputs)
        for chain in reversed(self._chains.values()):
            if needed.intersection(chain[-1].output):
                nodes[:0] = chain
                needed.update(name for node in chain for name in node.input)
        return nodes, needed

    def _make_bytes(self, rounding: NodeProto, chain: list[NodeProto]) -> None:
        """Replaces a rounding by a chain that gives unsigned bytes, which stop at 127 as the signed ones did."""
        self._replace(rounding, [*chain, helper.make_node("Clip", ["", "", self._most], [])])
        self._in_bytes.add(rounding.output[0])
        for back in self._readers[rounding.output[0]]:
            back.input[2] = self._zero

    def _replace(self, old: NodeProto, chain: list[NodeProto]) -> None:
        """Each node of the chain reads the one before it, and the last gives the old node's output."""
        output, links = old.output[0], [deepcopy(node) for node in chain]
        names = [*(f"integer/{output}/{index}" for index in range(len(chain) - 1)), output]
        for link, name in zip(links, names, strict=True):
            link.name, link.output[:] = f"{name}/{link.op_type}", [name]
        for link, name in zip(links[1:], names, strict=False):
            link.input[0] = name
        self._chains[output,] = links

    def _way_to_rounding(self, node: NodeProto) -> tuple[list[NodeProto], NodeProto | None]:
        between = []
        while len(readers := self._readers[node.output[0]]) == 1 and readers[0].op_type in ("Relu", *SELECTING):
            between.append(node := readers[0])
        return between, readers[0] if [each.op_type for each in readers] == ["QuantizeLinear"] else None

    def _constant(self, value: ArrayLike) -> str:
        name = f"integer/constant_{len(self.constants)}"
        self.constants[name] = np.asarray(value)
        return name
