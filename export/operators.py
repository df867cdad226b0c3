"""Defines the ONNX operators that TensorRT 10.3, which JetPack 6 has, can run inside a CUDA graph.

The facts are from the checkers and the changelog of its parser, onnx/onnx-tensorrt.
"""

from typing import Any

from onnx import NodeProto, helper

WEIGHTED = ("Conv", "Gemm", "MatMul")
RECURRENT = ("GRU", "LSTM", "RNN")
POOLS = ("AveragePool", "LpPool", "MaxPool")
SUPPORTED = {
    *WEIGHTED,
    *RECURRENT,
    *POOLS,
    *("ConvTranspose", "Einsum", "GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool", "GridSample", "Resize"),
    *("BatchNormalization", "InstanceNormalization", "LayerNormalization", "LpNormalization", "LRN"),
    *("Add", "Sub", "Mul", "Div", "Mod", "Pow", "Max", "Min", "Mean", "Sum", "CumSum"),
    *("Abs", "Neg", "Sign", "Ceil", "Floor", "Round", "Clip", "Reciprocal", "Sqrt", "Exp", "Log", "Erf"),
    *("Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh", "Asin", "Acos", "Atan", "Asinh", "Acosh", "Atanh"),
    *("Relu", "LeakyRelu", "PRelu", "ThresholdedRelu", "Elu", "Selu", "Celu", "Shrink", "Softplus", "Softsign"),
    *("Sigmoid", "HardSigmoid", "HardSwish", "Softmax", "LogSoftmax", "Hardmax", "ArgMax", "ArgMin", "TopK"),
    *("ReduceMean", "ReduceSum", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceL1", "ReduceL2"),
    *("ReduceLogSum", "ReduceLogSumExp", "ReduceSumSquare"),
    *("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "And", "Or", "Xor", "Not", "IsInf", "IsNaN"),
    *("Concat", "Expand", "Flatten", "Pad", "Reshape", "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"),
    *("Gather", "GatherElements", "GatherND", "ScatterND", "OneHot", "Trilu", "Where", "ReverseSequence"),
    *("DepthToSpace", "SpaceToDepth", "Shape", "Size", "Range", "Constant", "ConstantOfShape", "Identity"),
    *("Cast", "QuantizeLinear", "DequantizeLinear"),
}
WHY_NOT = {
    **dict.fromkeys(("DFT", "STFT"), "TensorRT 10.3 has no Fourier transform"),
    **dict.fromkeys(("Loop", "Scan"), "a loop may never end"),
    **dict.fromkeys(("If", "NonZero", "NonMaxSuppression"), "a CUDA graph cannot change its work with the signal"),
    **dict.fromkeys(
        ("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike", "Dropout"),
        "its random answers cannot be checked",
    ),
}
REMEDIES = {
    **dict.fromkeys(("DFT", "STFT"), ("Take it out of the network, and train on edgebear's --features.",)),
    "Dropout": ("Call eval() on the network before exporting it.",),
}
RESIZE_MODES = (b"half_pixel", b"pytorch_half_pixel", b"asymmetric", b"align_corners")


def attribute(node: NodeProto, name: str, default: Any = None) -> Any:
    return next((helper.get_attribute_value(each) for each in node.attribute if each.name == name), default)


def describe(node: NodeProto) -> str:
    return f"the node {node.name or next(iter(node.output), '')!r} ({node.op_type})"


def why_unsupported(node: NodeProto) -> str | None:
    kind = node.op_type
    if node.domain or kind not in SUPPORTED:
        return WHY_NOT.get(kind, "TensorRT 10.3 lacks that operator")
    activations = attribute(node, "activations", [])
    half = len(activations) // 2
    lacking = {
        "dilated pooling": kind in POOLS and set(attribute(node, "dilations", [1])) != {1},
        "pooling indices": kind == "MaxPool" and any(node.output[1:]),
        "training mode": kind.endswith("Normalization") and any(node.output[1:]),
        "norms other than L1 and L2": kind in ("LpNormalization", "LpPool") and attribute(node, "p", 2) not in (1, 2),
        "coupled input and forget gates": attribute(node, "input_forget", 0),
        "other activations in reverse": attribute(node, "direction") == b"bidirectional"
        and activations[:half] != activations[half:],
        "batch-first recurrent layers": kind in RECURRENT and attribute(node, "layout", 0),
        "antialiasing": attribute(node, "antialias", 0),
        "this way of resizing": attribute(node, "coordinate_transformation_mode", b"half_pixel") not in RESIZE_MODES
        or attribute(node, "keep_aspect_ratio_policy", b"stretch") != b"stretch",
        "capital letters in an equation": any(chr(each).isupper() for each in attribute(node, "equation", b"")),
    }
    return next((f"TensorRT 10.3 does not support {what}" for what, is_used in lacking.items() if is_used), None)
