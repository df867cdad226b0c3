"""The rewritten graph must answer as the INT8 graph does when each of its nodes is run as written."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from edgebear.export import precisions
from edgebear.export.graphs import GraphBuilder
from edgebear.inference.backends.integer_layers import with_integer_layers
from edgebear.inference.backends.onnxruntime_cpu import open_session
from edgebear.inference.bundle import INPUT_NAME, Bundle
from edgebear.inference.manifest import Head

SHAPE, CHANNELS = (2, 8, 8), 16
HEAD = Head("fault", ["a", "b", "c"])


def inputs(seed):
    return np.random.default_rng(seed).standard_normal((4, *SHAPE), np.float32)


def int8_network(
    activation="Relu", pool="MaxPool", resize="nearest", is_residual=False, change=lambda weights: weights
):
    random, build = np.random.default_rng(0), GraphBuilder("")

    def layer(source, channels, change=lambda weights: weights):
        weights = change(random.normal(0, 0.1, (CHANNELS, channels, 3, 3)))
        return build.add(activation, build.add("Conv", source, weights, random.normal(0, 0.3, CHANNELS), pads=[1] * 4))

    first = layer(build.add("Resize", INPUT_NAME, "", [1.0, 1.0, 2.0, 2.0], mode=resize), SHAPE[0])
    second = layer(first, CHANNELS, change)
    second = build.add("Add", first, second) if is_residual else second
    third = layer(build.add(pool, second, kernel_shape=[2, 2], strides=[2, 2]), CHANNELS)
    hidden = build.add("Gemm", build.add("Flatten", third), random.normal(0, 0.03, (CHANNELS * 64, 8)))
    build.add("Gemm", hidden, random.normal(0, 1, (8, 3)), output=HEAD.name)
    fp32 = build.finish(SHAPE, [HEAD])
    peaks = precisions.measure_peaks(fp32, [inputs(0)])
    return precisions.to_int8(fp32, peaks, precisions.weighted_layers(fp32, "int8"))


def count_integer_layers(graph):
    return [node.op_type for node in onnx.load_from_string(graph).graph.node].count("QLinearConv")


def scale_first_channel(factor):
    return lambda weights: np.concatenate([factor * weights[:1], weights[1:]])


@pytest.mark.parametrize("gain", [1, 30], ids=["as calibrated", "clipping"])
@pytest.mark.parametrize(
    ("form", "integer_layers"),
    [
        pytest.param({}, 2, id="plain"),
        pytest.param({"pool": "AveragePool"}, 2, id="averaged"),
        pytest.param({"resize": "linear"}, 2, id="interpolated"),
        pytest.param({"change": lambda weights: np.full_like(weights, 0.01)}, 2, id="largest sums"),
        pytest.param({"activation": "LeakyRelu"}, 0, id="signed"),
        pytest.param({"is_residual": True}, 0, id="residual"),
        pytest.param({"change": scale_first_channel(0)}, 1, id="bias too coarse"),
        pytest.param({"change": scale_first_channel(1e-9)}, 1, id="bias too large"),
    ],
)
def test_integer_layers_keep_the_answers(form, integer_layers, gain):
    graph, feed = int8_network(**form), {INPUT_NAME: gain * inputs(1)}
    model = onnx.load_from_string(graph)
    model.opset_import[0].version = 19  # the first whose DequantizeLinear the evaluator has
    (expected,), rewritten = ReferenceEvaluator(model).run(None, feed), with_integer_layers(graph)
    onnx.checker.check_model(rewritten, full_check=True)
    assert count_integer_layers(rewritten) == integer_layers
    (actual,) = open_session(rewritten, 1).run(None, feed)
    np.testing.assert_allclose(actual, expected, atol=0.01 * np.abs(expected).max())


def test_gmm_nets_heaviest_layers_run_in_integers():
    assert count_integer_layers(with_integer_layers(Bundle.open("gmm-net").graph("int8"))) == 7
