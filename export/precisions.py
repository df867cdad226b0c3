"""Puts a precision into an FP32 ONNX graph. Inputs and outputs stay FP32."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from edgebear.arrays import Floats
from edgebear.export import graphs, operators
from edgebear.export.graphs import GraphBuilder
from edgebear.inference.backends.onnxruntime_cpu import open_session
from edgebear.inference.bundle import INPUT_NAME

INT8_STEPS = 127
FP16_LARGEST = 60_000.0  # a little under its limit of 65,504
FP16_SMALLEST = 1e-7  # a divisor's guard that is smaller becomes zero


def layer_name(node: onnx.NodeProto) -> str:
    return node.name or node.output[0]


def measure_peaks(fp32: bytes, inputs: Iterable[Floats]) -> dict[str, float]:
    """Returns the largest size that each floating-point tensor reaches on these batches of features."""
    model, probes = onnx.load_from_string(fp32), GraphBuilder("peak/")
    graph, types = model.graph, graphs.element_types(model)
    computed = [INPUT_NAME, *(name for node in graph.node for name in node.output)]
    names = [name for name in computed if types.get(name) == TensorProto.FLOAT]
    outputs = [probes.add("ReduceMax", probes.add("Abs", name), keepdims=0) for name in names]
    graph.node.extend(probes.nodes)
    graph.output.extend(graphs.tensor_info(name, []) for name in outputs)
    session = open_session(model.SerializeToString(), 1)
    peaks = [session.run(outputs, {INPUT_NAME: batch}) for each in inputs for batch in graphs.batches(model, each)]
    return dict(zip(names, np.max(peaks, axis=0).tolist(), strict=True))


def beyond_fp16(fp32: bytes, peaks: Mapping[str, float]) -> list[str]:
    """Returns the nodes that read or write a value that FP16 cannot hold."""
    graph = onnx.load_from_string(fp32).graph
    unfit = {name for name, peak in peaks.items() if not peak < FP16_LARGEST}
    guards = set()
    for constant in (each for each in graph.initializer if each.data_type == TensorProto.FLOAT):
        peak = np.abs(numpy_helper.to_array(constant)).max(initial=0)
        if FP16_LARGEST < peak < np.inf:
            unfit.add(constant.name)
        elif 0 < peak < FP16_SMALLEST:
            guards.add(constant.name)
    # A guard against division by zero must last until it is used, which may be after a square root.
    for node in graph.node:
        if guards.intersection(node.input):
            unfit.update(guards.intersection(node.input))
            guards.update(node.output if node.op_type in ("Add", "Clip", "Max", "Sqrt", "Expand") else ())
    return [layer_name(node) for node in graph.node if unfit.intersection([*node.input, *node.output])]


def to_fp16(fp32: bytes, kept: Collection[str] = ()) -> bytes:
    """Converts all but the `kept` layers and each head's last operators, whose small values FP16 would lose."""
    model, result = onnx.load_from_string(fp32), GraphBuilder("fp16/")
    types, heads = graphs.element_types(model), {output.name for output in model.graph.output}
    constants = {each.name: each for each in model.graph.initializer}
    halved: set[str] = set()

    @cache
    def in_precision(name: str, is_half: bool) -> str:
        if types.get(name) != TensorProto.FLOAT or (name in halved) == is_half:
            return name
        if name in constants:
            with np.errstate(over="ignore"):
                return result.constant(numpy_helper.to_array(constants[name]).astype(np.float16))
        return result.add("Cast", name, to=TensorProto.FLOAT16 if is_half else TensorProto.FLOAT)

    for node in model.graph.node:
        stays = layer_name(node) in kept or node.name.startswith(graphs.ANSWER) or node.output[0] in heads
        is_half = not stays and node.op_type not in ("Constant", "ConstantOfShape", "Cast", "Range")
        count = 1 if node.op_type == "Resize" else len(node.input)  # its scales are always FP32
        node.input[:count] = [in_precision(name, is_half) for name in node.input[:count]]
        halved.update(node.output if is_half else ())
        result.nodes.append(node)
    return result.replace_nodes(model)


def fp16_as_on_a_gpu(fp16: bytes) -> bytes:
    """Returns an FP32 graph that rounds every FP16 result, where ONNX Runtime would hide rounding and overflow."""
    model, result = onnx.load_from_string(fp16), GraphBuilder("rounded/")
    types = graphs.element_types(model)
    for constant in model.graph.initializer:
        if constant.data_type == TensorProto.FLOAT16:
            constant.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(constant).astype("f4"), constant.name))
    for node in model.graph.node:
        halves = [name for name in node.output if types.get(name) == TensorProto.FLOAT16]
        node.output[:] = [f"unrounded/{name}" if name in halves else name for name in node.output]
        if halves and node.op_type == "Cast":
            result.add("Cast", node.input[0], output=node.output[0], to=TensorProto.FLOAT)
        else:
            result.nodes.append(node)
        for name in halves:
            half = result.add("Cast", f"unrounded/{name}", to=TensorProto.FLOAT16)
            result.add("Cast", half, output=name, to=TensorProto.FLOAT)
            model.graph.output.append(graphs.tensor_info(name, None))  # so that no optimiser drops the two casts
    return result.replace_nodes(model)


def weighted_layers(fp32: bytes, precision: str) -> list[str]:
    """Returns the layers with weights that take this precision.

    INT8 spares each head's last one, unless no other is left. It is tiny, and its rounding would go into the answer.
    """
    graph = onnx.load_from_string(fp32).graph
    ranks = {each.name: len(each.dims) for each in graph.initializer}
    layers: list[str] = []
    last_layers: dict[str, set[str]] = {}  # by tensor
    for node in graph.node:
        found = set[str]().union(*(last_layers.get(name, ()) for name in node.input))
        if node.op_type in operators.WEIGHTED and node.input[0] not in ranks and node.input[1] in ranks:
            found = {layer_name(node)}
            layers += found if node.op_type == "Conv" or ranks[node.input[1]] == 2 else ()
        last_layers |= dict.fromkeys(node.output, found)
    spared = set[str]().union(*(last_layers[output.name] for output in graph.output if precision == "int8"))
    return [name for name in layers if name not in spared] or layers


def to_int8(fp32: bytes, peaks: Mapping[str, float], layers: Collection[str]) -> bytes:
    """Puts symmetric INT8 on the inputs of these layers, which is the one form that every TensorRT accepts."""
    model, result = onnx.load_from_string(fp32), GraphBuilder("int8/")
    constants = {each.name: each for each in model.graph.initializer}

    @cache
    def quantised(name: str) -> str:
        scale, zero = result.constant(peaks[name] / INT8_STEPS or 1.0), result.constant(np.int8(0))
        return result.add("DequantizeLinear", result.add("QuantizeLinear", name, scale, zero), scale, zero)

    # An average cannot be taken after rounding, as a maximum can. Only with its input in INT8 too can the
    # convolution before it give integers.
    convolved = {node.input[0] for node in model.graph.node if node.op_type == "Conv" and layer_name(node) in layers}
    from_layers: set[str] = set()
    for node in model.graph.node:
        if layer_name(node) in layers or (node.op_type == "Relu" and node.input[0] in from_layers):
            from_layers.add(node.output[0])
        if node.op_type == "AveragePool" and node.input[0] in from_layers and node.output[0] in convolved:
            node.input[0] = quantised(node.input[0])
        if layer_name(node) in layers:
            weights, axis = numpy_helper.to_array(constants[node.input[1]]), output_axis(node)
            largest = np.abs(weights).max(axis=tuple(set(range(weights.ndim)) - {axis}), keepdims=True)
            scales = np.where(largest > 1e-30, largest / INT8_STEPS, 1).astype(np.float32)
            steps, zeros = np.round(weights / scales).astype(np.int8), np.zeros(scales.size, np.int8)
            node.input[0] = quantised(node.input[0])
            node.input[1] = result.add("DequantizeLinear", steps, scales.ravel(), zeros, axis=axis)
        result.nodes.append(node)
    return result.replace_nodes(model)


def output_axis(layer: onnx.NodeProto) -> int:
    """Returns the axis of a layer's weights that counts its output channels."""
    return 0 if layer.op_type == "Conv" or operators.attribute(layer, "transB", 0) else 1
