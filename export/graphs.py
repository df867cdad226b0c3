"""Puts a precision into an FP32 ONNX graph. Inputs and outputs stay FP32."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from edgebear.arrays import Floats
from edgebear.inference.bundle import INPUT_NAME

OPSET = 18
IR_VERSION = 9  # which every TensorRT from 10.3 and every ONNX Runtime from 1.20 reads
WEIGHTED_OPERATORS = ("Conv", "Gemm", "MatMul")


def annotated_parts(model: onnx.ModelProto) -> list[Any]:
    """Everything that has `metadata_props` and a `doc_string`."""
    graph = model.graph
    return [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]


def tidy(model: onnx.ModelProto) -> bytes:
    """Drops what an exporter leaves behind: stack traces with absolute paths, and inferred shapes."""
    for part in annotated_parts(model):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    model.graph.ClearField("value_info")
    model.ir_version = IR_VERSION
    model.ClearField("opset_import")
    model.opset_import.append(helper.make_opsetid("", OPSET))
    return bytes(model.SerializeToString())


def to_fp16(fp32: bytes) -> bytes:
    """All but each head's last operator, its softmax or sigmoid, whose small values FP16 would lose."""
    model = onnx.load_from_string(fp32)
    graph = model.graph
    for weights in graph.initializer:
        if weights.data_type == TensorProto.FLOAT:
            weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights).astype(np.float16), weights.name))

    heads = {output.name for output in graph.output}
    nodes = [helper.make_node("Cast", [INPUT_NAME], ["features_fp16"], to=TensorProto.FLOAT16)]
    for node in graph.node:
        node.input[:] = ["features_fp16" if name == INPUT_NAME else name for name in node.input]
        if node.output[0] in heads:
            logits = f"{node.output[0]}_logits"
            nodes.append(helper.make_node("Cast", [node.input[0]], [logits], to=TensorProto.FLOAT))
            node.input[0] = logits
        nodes.append(node)
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer))
    return tidy(model)


def to_int8(fp32: bytes, calibration: Iterable[Floats]) -> bytes:
    """Symmetric INT8 on the inputs of weighted layers, scaled by batches of real features.

    This is the one form of quantisation that every TensorRT accepts.
    """
    from onnxruntime import quantization  # slow to import

    class Batches(quantization.CalibrationDataReader):  # type: ignore[misc]
        feeds = ({INPUT_NAME: batch} for batch in calibration)

        def get_next(self) -> dict[str, Floats] | None:
            return next(self.feeds, None)

    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "fp32.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(fp32)
        logging.disable(logging.WARNING)  # it advises a pre-processing step that these graphs do not need
        try:
            quantization.quantize_static(
                source,
                result,
                Batches(),
                quant_format=quantization.QuantFormat.QDQ,
                op_types_to_quantize=list(WEIGHTED_OPERATORS),
                nodes_to_exclude=_output_layers(onnx.load_from_string(fp32).graph),
                per_channel=True,
                activation_type=quantization.QuantType.QInt8,
                weight_type=quantization.QuantType.QInt8,
                extra_options={
                    "ActivationSymmetric": True,
                    "WeightSymmetric": True,
                    "QuantizeBias": False,
                    "OpTypesToExcludeOutputQuantization": list(WEIGHTED_OPERATORS),
                },
            )
        finally:
            logging.disable(logging.NOTSET)
        return tidy(onnx.load(result))


def _output_layers(graph: onnx.GraphProto) -> list[str]:
    """Each head's last weighted layer. It is tiny, and rounding there would go straight into the answer."""
    producer = {name: node for node in graph.node for name in node.output}
    layers = []
    for output in graph.output:
        node = producer[output.name]
        while node.op_type not in WEIGHTED_OPERATORS:
            node = producer[node.input[0]]
        layers.append(node.name)
    return layers
