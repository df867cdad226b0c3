"""Turns one-dimensional convolutions and pools into two-dimensional ones, of height 1.

ONNX Runtime has its blocked, fused kernels for two dimensions alone, and TensorRT adds the axis in any case.
"""

from functools import cache

import onnx
from onnx import helper, numpy_helper

from edgebear.export import operators
from edgebear.export.graphs import GraphBuilder, needed_nodes

HEIGHT_AXIS = 2
ELEMENTWISE = ("Relu", "LeakyRelu", "Elu", "Sigmoid", "Tanh", "HardSigmoid", "HardSwish", "Add", "Mul")
PLANEWISE = ("BatchNormalization", "GlobalAveragePool", "GlobalMaxPool")


def planar(fp32: bytes) -> bytes:
    model, result = onnx.load_from_string(fp32), GraphBuilder("planar/")
    constants = {each.name: each for each in model.graph.initializer}
    planes: dict[str, str] = {}  # the four-dimensional twin of each tensor that has one

    @cache
    def with_height(name: str) -> str:
        if name in constants:
            return result.constant(numpy_helper.to_array(constants[name])[:, :, None])
        return planes.get(name) or result.add("Unsqueeze", name, [HEIGHT_AXIS])

    for node in model.graph.node:
        kind, output = node.op_type, node.output[0]
        is_pool = kind in ("MaxPool", "AveragePool") and len(operators.attribute(node, "kernel_shape")) == 1
        if kind == "Conv" and node.input[1] in constants and len(constants[node.input[1]].dims) == 3:
            count = 2
        elif is_pool or (kind in PLANEWISE and node.input[0] in planes):
            count = 1
        elif kind in ELEMENTWISE and all(name in planes for name in node.input):
            count = len(node.input)
        else:
            result.nodes.append(node)
            continue
        node.input[:count] = map(with_height, node.input[:count])
        for each in node.attribute:
            if each.name in ("kernel_shape", "strides", "dilations"):
                each.ints.insert(0, 1)
            elif each.name == "pads":
                each.CopyFrom(helper.make_attribute("pads", [0, each.ints[0], 0, each.ints[1]]))
        planes[output] = node.output[0] = f"{output}/planar"
        result.nodes.append(node)
        result.add("Squeeze", planes[output], [HEIGHT_AXIS], output=output)
    result.nodes = needed_nodes(result.nodes, [each.name for each in model.graph.output])[0]
    return result.replace_nodes(model)
