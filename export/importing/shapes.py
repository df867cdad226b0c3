"""Works out the shapes of a node's outputs, and how much work it is, without running it."""

import math
from collections.abc import Mapping
from typing import TypeAlias

import onnx
from onnx import NodeProto, TensorProto, TypeProto, helper

from edgebear.export import operators

LARGEST_SHAPE_TENSOR = 1024  # values: a larger constant holds weights, which no shape depends on

Shape: TypeAlias = tuple[int, ...]


def type_of(constant: TensorProto) -> TypeProto:
    return helper.make_tensor_type_proto(constant.data_type, constant.dims)


def shape_of(kind: TypeProto) -> Shape:
    return tuple(each.dim_value for each in kind.tensor_type.shape.dim)


def is_known(kind: TypeProto | None) -> bool:
    if kind is None or not kind.tensor_type.HasField("shape"):
        return False
    return all(each.HasField("dim_value") and each.dim_value >= 0 for each in kind.tensor_type.shape.dim)


def infer(
    node: NodeProto, opset: int, types: Mapping[str, TypeProto], constants: Mapping[str, TensorProto]
) -> dict[str, TypeProto]:
    small = {
        name: constants[name]
        for name in node.input
        if name in constants and math.prod(constants[name].dims) <= LARGEST_SHAPE_TENSOR
    }
    schema, inputs = onnx.defs.get_schema(node.op_type, opset), {name: types[name] for name in node.input if name}
    imports = [helper.make_opsetid("", opset)]
    return onnx.shape_inference.infer_node_outputs(schema, node, inputs, small, opset_imports=imports)


def operations(node: NodeProto, types: Mapping[str, TypeProto]) -> int:
    """Returns roughly how many multiplications or other steps the node takes."""
    inputs, outputs = ([shape_of(types[name]) for name in names if name] for names in (node.input, node.output))
    sizes, size = [math.prod(each) for each in inputs], sum(map(math.prod, outputs))
    match node.op_type:
        case "Conv":
            return size * math.prod(inputs[1][1:])
        case "ConvTranspose":
            return sizes[0] * math.prod(inputs[1][1:])
        case "MatMul":
            return size * inputs[0][-1]
        case "Gemm":
            return size * inputs[0][0 if operators.attribute(node, "transA", 0) else 1]
        case "Einsum":
            return size + math.isqrt(size * math.prod(sizes))
        case kind if kind in operators.RECURRENT:
            return math.prod(inputs[0][:2]) * (sizes[1] + sizes[2])
    reach: int = math.prod(operators.attribute(node, "kernel_shape", [operators.attribute(node, "size", 1)]))
    return max(size * reach, sizes[0] if sizes else 0)
