"""Finds what some TensorRT would reject, or would accept and then silently run in float."""

from collections.abc import Iterator

import onnx
from onnx import TensorProto, numpy_helper

from edgebear.export.graphs import IR_VERSION, annotated_parts
from edgebear.export.operators import attribute, describe, why_unsupported
from edgebear.export.precisions import output_axis
from edgebear.inference.bundle import INPUT_NAME

OPSETS = (17, 18)


def lint(graph: bytes, precision: str, takes_batches: bool = True) -> list[str]:
    """Returns the problems found. A graph that is fit to write has none."""
    model = onnx.load_from_string(graph)
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return [f"it is not valid ONNX: {str(error).splitlines()[0]}"]
    return [
        *_portability(model, takes_batches),
        *_leaks(model),
        *_precision(model.graph, precision),
        *_quantisers(model.graph),
    ]


def _portability(model: onnx.ModelProto, takes_batches: bool) -> Iterator[str]:
    if model.ir_version > IR_VERSION:
        yield f"IR version {model.ir_version} is newer than {IR_VERSION}"
    for opset in model.opset_import:
        if opset.domain or opset.version not in OPSETS:
            yield f"opset {opset.domain} {opset.version} is not 17 or 18"
    for node in model.graph.node:
        if reason := why_unsupported(node):
            yield f"{describe(node)} is not allowed, as {reason}"
    if [value.name for value in model.graph.input] != [INPUT_NAME]:
        yield f"its one input must be called {INPUT_NAME}"
    for value in (*model.graph.input, *model.graph.output):
        if value.type.tensor_type.elem_type != TensorProto.FLOAT:
            yield f"{value.name} is not FP32"
        if takes_batches and not value.type.tensor_type.shape.dim[0].dim_param:
            yield f"{value.name} has a fixed batch size"


def _leaks(model: onnx.ModelProto) -> Iterator[str]:
    if any(part.metadata_props or part.doc_string for part in annotated_parts(model)):
        yield "it holds an exporter's metadata, which can name files on the machine that made it"


def _precision(graph: onnx.GraphProto, precision: str) -> Iterator[str]:
    types = {weights.data_type for weights in graph.initializer}
    found = "int8" if TensorProto.INT8 in types else "fp16" if TensorProto.FLOAT16 in types else "fp32"
    if found != precision:
        yield f"its weights are {found}, not {precision}"
    if types & {TensorProto.UINT8, TensorProto.DOUBLE}:
        yield "it holds uint8 or float64 values"


def _quantisers(graph: onnx.GraphProto) -> Iterator[str]:
    constants = {weights.name: numpy_helper.to_array(weights) for weights in graph.initializer}
    consumer = {name: node for node in graph.node for name in node.input}
    for node in graph.node:
        if node.op_type not in ("QuantizeLinear", "DequantizeLinear"):
            continue
        source, scale, zero_point = (*node.input, "")[:3]
        if scale not in constants or constants[scale].dtype != "float32":
            yield f"the scale of {source} is not an FP32 constant"
        elif zero_point not in constants or constants[zero_point].dtype != "int8" or constants[zero_point].any():
            yield f"{source} is not quantised to symmetric int8"
        elif constants[scale].size > 1 and source not in constants:
            yield f"the activation {source} has a scale for each channel"
        elif constants[scale].size > 1 and attribute(node, "axis", 1) != output_axis(consumer[node.output[0]]):
            yield f"the scales of {source} are not on its output channels"
