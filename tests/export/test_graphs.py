"""Lint and parity: each must pass the shipped graphs, and catch a graph that is spoiled on purpose."""

import numpy as np
import onnx
import pytest
from helpers import altered_bundle, vibration
from onnx import helper, numpy_helper

from edgebear import EdgebearError
from edgebear.config.models import shipped_models
from edgebear.export import parity, precisions
from edgebear.export.bundling import ScoringData, assemble
from edgebear.export.exporting import export
from edgebear.export.lint import lint
from edgebear.export.scoring import agreement, auroc, score
from edgebear.inference.backends.onnxruntime_cpu import GraphRunner
from edgebear.inference.bundle import PRECISIONS, Bundle
from edgebear.inference.manifest import Head
from edgebear.inference.selfcheck import Checks


def change_initializer(model, name, change):
    (weights,) = [each for each in model.graph.initializer if each.name == name]
    weights.CopyFrom(numpy_helper.from_array(np.asarray(change(numpy_helper.to_array(weights))), name))


def first(model, operator):
    return next(node for node in model.graph.node if node.op_type == operator)


def weight_dequantiser(model):
    return next(node for node in model.graph.node if node.output[0] == first(model, "Gemm").input[1])


def scale_each_channel(model):
    for name in first(model, "QuantizeLinear").input[1:]:
        change_initializer(model, name, lambda value: np.full(1536, value))


SPOILERS = {
    "opset": lambda model: setattr(model.opset_import[0], "version", 19),
    "IR version": lambda model: setattr(model, "ir_version", 11),
    "(Mish) is not allowed": lambda model: setattr(first(model, "Relu"), "op_type", "Mish"),
    "metadata": lambda model: model.graph.node[0].metadata_props.add(key="stack_trace", value="network.py"),
    "fixed batch": lambda model: setattr(model.graph.input[0].type.tensor_type.shape.dim[0], "dim_value", 1),
    "symmetric": lambda model: change_initializer(
        model, first(model, "QuantizeLinear").input[2], lambda z: z + np.int8(3)
    ),
    "uint8": lambda model: change_initializer(model, first(model, "QuantizeLinear").input[2], np.uint8),
    "for each channel": scale_each_channel,
    "output channels": lambda model: weight_dequantiser(model).attribute[0].CopyFrom(helper.make_attribute("axis", 1)),
    "not valid ONNX": lambda model: model.graph.node.pop(),
}


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", shipped_models())
def test_shipped_graphs_are_clean_and_name_no_file(name, precision):
    graph = Bundle.open(name).graph(precision)
    assert lint(graph, precision) == []
    assert b"site-packages" not in graph
    assert b'.py"' not in graph


@pytest.mark.parametrize("complaint", SPOILERS)
def test_lint_catches(complaint):
    model = onnx.load_from_string(Bundle.open("mtl-cnn-lite").graph("int8"))
    SPOILERS[complaint](model)
    assert complaint in " ".join(lint(model.SerializeToString(), "int8"))


def test_lint_catches_the_wrong_precision():
    assert lint(Bundle.open("mtl-cnn-lite").graph("fp32"), "fp16") == ["its weights are fp32, not fp16"]


def overflowing_fp32():
    """The same function as the shipped graph, but with hidden values beyond FP16's range."""
    model = onnx.load_from_string(Bundle.open("mtl-cnn-lite").graph("fp32"))
    _, shared, *outputs = [node for node in model.graph.node if node.op_type == "Gemm"]
    for name in shared.input[1:]:
        change_initializer(model, name, lambda weights: weights * 2**14)
    for node in outputs:
        change_initializer(model, node.input[1], lambda weights: weights / 2**14)
    return model.SerializeToString()


def test_fp16_overflow_is_caught_though_onnx_runtime_hides_it(tmp_path):
    graph = precisions.to_fp16(overflowing_fp32())
    bundle = altered_bundle("mtl-cnn-lite", tmp_path, {"fp16.onnx": graph})
    assert np.isfinite(GraphRunner(graph, bundle.features).run(Checks.of(bundle).windows_g)["fault"]).all()
    with pytest.raises(EdgebearError, match="not written in fp16: fault is off by nan"):
        export(bundle, "fp16", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def assembled(fp32, precision):
    bundle = Bundle.open("mtl-cnn-lite")
    windows_g = vibration(4.096, 12_000).reshape(-1, 4096)
    evidence = ScoringData("simulated", windows_g, windows_g, None)
    return assemble(bundle.manifest, bundle.features, {"fp32.onnx": fp32}, evidence, [precision])


def test_layers_that_would_overflow_stay_in_fp32():
    record = assembled(overflowing_fp32(), "fp16").manifest.graphs["fp16"]
    layers = [node.name for node in onnx.load_from_string(overflowing_fp32()).graph.node if node.op_type == "Gemm"]
    assert set(layers) - set(record.fp32_layers) == {layers[0]}


def with_an_outlier(*layers):
    """The same function as the shipped graph, but for a huge input to these layers that they take no notice of."""
    model = onnx.load_from_string(Bundle.open("mtl-cnn-lite").graph("fp32"))
    nodes, graph = list(model.graph.node), model.graph
    graph.initializer.append(numpy_helper.from_array(np.array([0, 0, 0, 1]), "pads"))
    graph.initializer.append(numpy_helper.from_array(np.float32(1e4), "outlier"))
    for node in [[node for node in nodes if node.op_type == "Gemm"][index] for index in layers]:
        nodes.insert(nodes.index(node), helper.make_node("Pad", [node.input[0], "pads", "outlier"], [f"{node.name}+"]))
        node.input[0] = f"{node.name}+"
        change_initializer(model, node.input[1], lambda weights: np.pad(weights, [(0, 0), (0, 1)]))
    graph.CopyFrom(helper.make_graph(nodes, "g", graph.input, graph.output, graph.initializer))
    return model.SerializeToString(), [node.name for node in nodes if node.op_type == "Gemm"]


@pytest.mark.parametrize("worst", [0, 1])
def test_the_worst_layer_is_kept_out_of_int8(worst):
    fp32, layers = with_an_outlier(worst)
    assert assembled(fp32, "int8").manifest.graphs["int8"].fp32_layers == [layers[worst]]


def test_a_failing_precision_is_left_out_of_a_new_bundle():
    contents = assembled(with_an_outlier(0, 1)[0], "int8")
    assert (list(contents.manifest.graphs), "int8.onnx" in contents.files) == (["fp32"], False)
    assert contents.rejected["int8"].startswith("fault is off by")


@pytest.mark.parametrize(
    ("precision", "windows", "changed", "margin", "failure"),
    [
        ("fp16", 1554, 2, 0.01, None),
        ("fp16", 1554, 2, 1, "0.13 points of agreement"),
        ("fp16", 1554, 20, 0.01, "1.29 points of accuracy"),
        ("fp16", 100_000, 150, 0.01, "0.15 points of accuracy"),
        ("int8", 100_000, 150, 0.01, "recall of rare"),
        ("int8", 20, 1, 0.01, None),
        ("int8", 20, 1, 0.9, "agreement"),
    ],
)
def test_a_loss_counts_only_where_the_test_set_can_measure_it(precision, windows, changed, margin, failure):
    fp32, target = np.tile([1.0, 0], (windows, 1)), np.zeros(windows, int)
    fp32[:changed], target[:changed] = [(1 - margin) / 2, (1 + margin) / 2], 1
    outputs, heads = np.tile([1.0, 0], (windows, 1)), [Head("state", ["usual", "rare"])]
    found = list(parity.data_failures(precision, heads, {"state": outputs}, {"state": fp32}, {"state": target}))
    assert [failure in each for each in found] == [True] * bool(failure)


@pytest.mark.parametrize("targets", [{}, {"hours": np.full(9, 500.0)}])
@pytest.mark.parametrize(("error", "fails"), [(10, False), (12, True), (np.nan, True)])
def test_a_value_is_judged_by_its_own_scale(error, fails, targets):
    fp32 = np.full(9, 500.0)
    found = parity.data_failures("int8", [Head("hours", scale=500)], {"hours": fp32 + error}, {"hours": fp32}, targets)
    assert bool(list(found)) == fails


def test_auroc_of_a_worked_example():
    assert auroc(np.array([1, 2, 3, 2, 4]), np.array([False, False, False, True, True])) == (1.5 + 3) / 6


def test_scores_of_a_worked_example():
    heads = [Head("class", ["a", "b", "unused"]), Head("value")]
    outputs = {"class": np.eye(3)[[0, 0, 1, 1]], "value": np.array([0, 0.5, 1, 1])}
    scores = score(heads, outputs, {"class": np.array([0, 1, 1, 1]), "value": np.ones(4)})
    assert scores["class"] == pytest.approx({"accuracy": 0.75, "f1": (2 / 3 + 4 / 5) / 2})
    assert scores["value"] == {"mse": 1.25 / 4}


def test_a_changed_answer_counts_as_much_as_the_reference_was_sure():
    reference = {"class": np.array([[0.9, 0.1], [0.5, 0.5], [0.2, 0.8], [1, 0]])}
    scores = agreement([Head("class", ["a", "b"])], {"class": np.eye(2)[[1, 1, 1, 0]]}, reference)
    assert scores == {"class": {"agreement": pytest.approx(1 - 0.8 / 4)}}
