"""Networks from both of PyTorch's exporters, and graphs that are odd or harmful on purpose."""

import random
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
import torch
from helpers import vibration, write_wav
from onnx import numpy_helper
from torch import nn
from users_networks import NETWORKS, SAMPLES, make, save_onnx

import edgebear
from edgebear import EdgebearError
from edgebear.dsp.features import Mdfvi, Spectra, Spectrogram
from edgebear.export.importing import loading
from edgebear.inference.backends import engines
from edgebear.inference.bundle import PRECISIONS
from edgebear.inference.selfcheck import deviation
from edgebear.system import hardware

WINDOWS_G = vibration(1, 10 * SAMPLES).reshape(-1, SAMPLES) + np.float32(0.1)
OLD = {"dynamo": False}
FREE_BATCH = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}, **OLD}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def imported(path="net.onnx", **options):
    return edgebear.import_model(path, rate=12_000, out="bundle", **options)


def recording():
    return write_wav("pump.wav", vibration(2, 12_000), 12_000)


@torch.no_grad()
def pytorchs_answers(network, shape, inputs=WINDOWS_G):
    outputs = [network(torch.tensor(each).view(1, *shape)) for each in inputs]
    first = torch.cat([(each[0] if isinstance(each, tuple) else each).view(1, -1) for each in outputs])
    if isinstance(outputs[0], tuple):
        return {"label": first.numpy(), "value": torch.cat([each[1] for each in outputs]).numpy()[:, 0]}
    if first.shape[1] == SAMPLES:
        return {"anomaly_score": np.square(first.numpy() - inputs).mean(axis=1)}
    return {"label": first.softmax(1).numpy()}


def assert_matches(bundle, expected, windows_g=WINDOWS_G):
    answers = edgebear.load(bundle.folder, "onnxruntime", "fp32").predict(windows_g)
    assert answers.keys() == expected.keys()
    for head, each in expected.items():
        np.testing.assert_allclose(answers[head], each, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
@pytest.mark.parametrize("name", NETWORKS)
def test_a_fixed_batch_of_one_gives_pytorchs_answers_and_engines(name, exporter, need):
    network, shape = make(name)
    oldest = {"opset_version": 14 if name == "transformer" else 11, **OLD}
    save_onnx(network, shape, "net.onnx", **oldest if exporter == "torchscript" else {"external_data": True})
    assert Path("net.onnx.data").exists() == (exporter == "dynamo")
    bundle = imported(data=recording())
    assert (bundle.manifest.takes_batches, bundle.is_users_own, *bundle.manifest.graphs) == (True, True, *PRECISIONS)
    assert_matches(bundle, pytorchs_answers(network, shape))
    assert not [path for path in bundle.folder.iterdir() if b"users_networks.py" in path.read_bytes()]

    need(hardware.tensorrt_module() == "tensorrt_rtx", "the package tensorrt-rtx-cu13, as the only TensorRT")
    for precision in PRECISIONS if exporter == "dynamo" else ["int8"]:
        assert engines.build_engine(bundle.graph(precision))


@pytest.mark.parametrize("options", [FREE_BATCH, {"batch": 4, **OLD}, {"opset_version": 20, **OLD}], ids=range(3))
@pytest.mark.parametrize("name", ["gru", "transformer", "resnet"])
def test_other_batches_and_opsets(name, options):
    network, shape = make(name)
    bundle = imported(save_onnx(network, shape, "net.onnx", **options))
    assert bundle.manifest.takes_batches
    assert_matches(bundle, pytorchs_answers(network, shape))


def test_a_program_is_imported_with_a_word_on_trust(caplog):
    network, shape = make("resnet")
    torch.export.save(torch.export.export(network, (torch.zeros(1, *shape),)), "net.pt2")
    assert_matches(imported("net.pt2"), pytorchs_answers(network, shape))
    assert "can run any code" in caplog.text


class Wrapped(nn.Module):
    def __init__(self, before, inner):
        super().__init__()
        self.before, self.inner = before, inner

    def forward(self, samples):
        return self.inner(self.before(samples))


def mixing():
    """Standardises over the whole batch, which is right only for a batch of one."""
    return Wrapped(lambda samples: (samples - samples.mean()) / samples.std(), make("wdcnn")[0]).eval()


def test_a_network_that_would_mix_a_batch_takes_one_window_at_a_time(need):
    network, windows_g = mixing(), WINDOWS_G * np.arange(1, 11, dtype=np.float32)[:, None]
    bundle = imported(save_onnx(network, (1, SAMPLES), "net.onnx", **FREE_BATCH), data=recording())
    assert (bundle.manifest.takes_batches, *bundle.manifest.graphs) == (False, *PRECISIONS)
    assert_matches(bundle, pytorchs_answers(network, (1, SAMPLES), windows_g), windows_g)
    need(hardware.tensorrt_module() == "tensorrt_rtx", "the package tensorrt-rtx-cu13, as the only TensorRT")
    assert engines.build_engine(bundle.graph("fp16"))


@pytest.mark.parametrize(("features", "mixes"), [("raw", False), ("standardised", False), ("raw", True)])
def test_raw_windows_take_the_same_cuda_graph(features, mixes, stand_in_gpu):
    network = mixing() if mixes else make("wdcnn")[0]
    bundle = imported(save_onnx(network, (1, SAMPLES), "net.onnx", **OLD), features=features)
    model, batch = edgebear.load(bundle.folder, "tensorrt", "fp32"), np.tile(WINDOWS_G, (7, 1))
    expected = edgebear.load(bundle.folder, "onnxruntime").predict(batch)["label"]
    for count in (1, 3, 70):
        assert deviation(model.predict(batch[:count])["label"], expected[:count]) < 1e-4
    assert "one CUDA graph" in model.runner.description


@pytest.mark.parametrize(
    ("options", "shape", "prepare"),
    [
        ({"features": "standardized"}, (SAMPLES, 1), lambda x: (x - x.mean(1)[:, None]) / x.std(1)[:, None]),
        ({"input_scale": 9.80665}, (SAMPLES,), lambda x: x * np.float32(9.80665)),
        ({"features": "spectra"}, (1, 768), Spectra().within(SAMPLES)),
        ({"features": "spectrogram", "window": SAMPLES}, (1, 16, 64), Spectrogram(SAMPLES, 16, 64, colour=False)),
        ({"features": "mdfvi"}, (3, 32, 32), Mdfvi(32)),
        ({"features": Spectra(SAMPLES, 512, 100)}, (612,), Spectra(SAMPLES, 512, 100)),
    ],
    ids=range(6),
)
def test_each_kind_of_input(options, shape, prepare):
    network = nn.Sequential(nn.Flatten(), nn.Linear(np.prod(shape), 3))
    bundle = imported(save_onnx(network, shape, "net.onnx", **OLD), **options)
    windows_g = np.ascontiguousarray(WINDOWS_G[:, : bundle.manifest.window_samples])
    assert_matches(bundle, pytorchs_answers(network, shape, prepare(windows_g)), windows_g)


def written(body, signature="(float[1, 256] x) => (float[1, 3] y)", opset=18, functions=""):
    """Writes a graph from ONNX's own text form. `z` holds the first three samples."""
    start = "zero = Constant<value = int64[1] {0}>() one = Constant<value = int64[1] {1}>() "
    start += "three = Constant<value = int64[1] {3}>() z = Slice(x, zero, three, one)"
    header = f'<ir_version: 9, opset_import: ["": {opset}, "own": 1]>'
    onnx.save(onnx.parser.parse_model(f"{header} g {signature} {{ {start} {body} }} {functions}"), "net.onnx")


def function(name, body):
    return f'<domain: "own", opset_import: ["": 18, "own": 1]> {name} (a) => (b) {{ {body} }}'


LONE = "(float[1, 256] x) => (float[1] y)"
FIRST = "first = ReduceMax<keepdims = 0>(z, one)"


@pytest.mark.parametrize(
    ("body", "signature", "options", "expected"),
    [
        ("y = Sigmoid(z)", None, {"labels": ["a", "b", "c"]}, {"a": 0.5, "b": 0.7311, "c": 0.2689}),
        ("y = Identity(z)", None, {"outputs": ["t=values"]}, {"t_0": 0, "t_1": 1, "t_2": -1}),
        (f"{FIRST} y = Neg(first)", LONE, {"labels": ["good", "bad"]}, {"label": [0.7311, 0.2689]}),
        (f"{FIRST} y = Sigmoid(first)", LONE, {"labels": ["good", "bad"]}, {"label": [0.2689, 0.7311]}),
        (f"{FIRST} y = Neg(first)", LONE, {"labels": ["hours"]}, {"hours": -1}),
        (
            f"{FIRST} wear = Neg(first) best = ArgMax<axis = 1>(z) hidden = Concat<axis = 1>(x, x)",
            "(float[1, 256] x) => (float[1] wear, int64[1, 1] best, float[1, 512] hidden)",
            {},
            {"wear": -1},
        ),
    ],
    ids=range(6),
)
def test_each_kind_of_output(body, signature, options, expected):
    written(body, *filter(None, [signature]))
    answers = edgebear.load(imported(**options).folder).predict(np.resize([0, 1, -1], 256))
    assert answers.keys() == expected.keys()
    for head, value in expected.items():
        np.testing.assert_allclose(answers[head], value, atol=1e-4)


def test_functions_and_branches_on_shapes_are_written_out():
    branches = "then_branch = t () => (float[1, 3] p) { p = own.Twice(z) }, "
    branches += "else_branch = e () => (float[1, 3] q) { q = RandomNormalLike(z) }"
    body = f"size = Shape<start = 1>(z) fits = Equal(size, three) y = If<{branches}>(fits)"
    written(body, functions=function("Twice", "b = Add(a, a)"))
    answers = edgebear.load(imported(outputs=["values"]).folder).predict(np.arange(256))
    assert list(answers.values()) == [0, 2, 4]


ENDLESS = (
    "yes = Constant<value = bool {1}>() y = Loop<body = b (int64 i, bool c, float[1, 3] v) => (bool d, float[1, 3] w) "
    '{ d = Identity(c) w = Neg(v) }>("", yes, z)'
)
HUGE = "big = Constant<value = int64[2] {%d, %d}>() lots = ConstantOfShape(big)"
BOMB = " ".join(function(f"F{n}", f"c = own.F{n + 1}(a) b = own.F{n + 1}(c)") for n in range(25))


@pytest.mark.parametrize(
    ("graph", "options", "cause"),
    [
        ({"body": "[odd] y = Det(z)"}, {}, r"node 'odd' \(Det\): TensorRT 10.3 lacks"),
        ({"body": "[fourier] y = DFT(z)"}, {}, "node 'fourier' .* no Fourier transform"),
        ({"body": "y = MaxPool<kernel_shape = [2], dilations = [2]>(z)"}, {}, "dilated pooling"),
        ({"body": "y = own.Plugin(z)"}, {}, r"\(Plugin\): TensorRT 10.3 lacks the operators of own"),
        ({"body": "y = RandomNormalLike(z)"}, {}, "random answers"),
        ({"body": "s = Cast<to = 7>(z) t = Squeeze(s) y = Expand(z, t)"}, {}, "depends on the signal"),
        ({"body": ENDLESS}, {}, "may never end"),
        ({"body": f"{HUGE % (10**6, 10**6)} y = Add(z, lots)"}, {}, "1,000,000,000,000 values"),
        ({"body": f"{HUGE % (3000, 3000)} y = MatMul(lots, lots)"}, {}, "limit of 10,000,000,000 operations"),
        ({"body": "y = own.F(z)", "functions": function("F", "b = own.F(a)")}, {}, "calls itself|[Cc]ycle"),
        ({"body": "y = own.F0(z)", "functions": BOMB + function("F25", "b = Neg(a)")}, {}, "over 500 nodes"),
        ({"body": "y = MatMul(z, z)"}, {}, r"\(MatMul\): its inputs do not fit"),
        ({"body": "y = Log(z)"}, {}, "NaN or infinite"),
        ({"body": "y = Neg(z)", "opset": 10}, {}, "opset 10"),
        ({"signature": "(float[1, 256] x, float[1] rpm) => (float[1, 3] y)"}, {}, "2 inputs"),
        ({"signature": "(double[1, 256] x) => (double[1, 3] y)"}, {}, "in FP32"),
        ({"signature": "(float[1, 3, 256] x) => (float[1, 3] y)"}, {}, "samples of one channel"),
        ({"signature": "(float[1, 3, 32, 32] x) => (float[1, 3] y)"}, {}, "--features"),
        ({"signature": "(float[1, 1536] x) => (float[1, 3] y)"}, {}, "raw or spectra"),
        ({"signature": "(float[b, n] x) => (float[b, 3] y)"}, {}, "--window"),
        ({}, {"window": 512}, "Leave out --window"),
        ({}, {"features": "mel"}, "Unknown features"),
        ({}, {"features": "mdfvi"}, "does not fit mdfvi"),
        ({}, {"labels": ["a", "b"]}, "2 labels .* 3 output"),
        ({}, {"labels": ["a", "b", "A"]}, "repeated"),
        ({}, {"outputs": ["probabilities"]}, "is not probabilities"),
        ({}, {"outputs": ["logits", "skip"]}, "1 output"),
        ({}, {"outputs": ["skip"]}, "no output to use"),
        ({}, {"outputs": ["version=logits"]}, "cannot be called 'version'"),
        ({}, {"healthy": ["fine"]}, "No class is called 'fine'"),
        ({}, {"danger": ["wear>1"]}, r"fits no head. Write it as label=0\|1\|2"),
        ({}, {"data": "nowhere"}, "no file or folder nowhere"),
    ],
    ids=lambda each: each[:20] if isinstance(each, str) else "",
)
def test_a_refusal_names_its_cause(graph, options, cause, monkeypatch):
    monkeypatch.setattr(loading, "MOST_NODES", 500)
    written(**{"body": "y = Neg(z)"} | graph)
    with pytest.raises(EdgebearError, match=cause) as refusal:
        imported(**options)
    assert "\n" not in str(refusal.value)
    assert not Path("bundle").exists()


def test_a_skipped_output_never_runs():
    written(f"{ENDLESS} other = Neg(z)", "(float[1, 256] x) => (float[1, 3] y, float[1, 3] other)")
    original = onnx.load_from_string(imported(outputs=["skip", "logits"]).read("plain.onnx"))
    assert "Loop" not in {node.op_type for node in original.graph.node}


def test_a_window_of_any_length_takes_the_users():
    written("y = Neg(z)", "(float[b, n] x) => (float[b, 3] y)")
    assert imported(window=300).manifest.window_samples == 300


@pytest.mark.parametrize(
    ("location", "length", "cause"),
    [
        ("../private.bin", 12, "outside its folder"),
        ("{}/private.bin", 12, "outside its folder"),
        ("link.bin", 12, "outside its folder"),
        ("absent.bin", 12, "missing"),
        ("weights.bin", 24, "cut off"),
        ("weights.bin", 10**12, "over the limit"),
    ],
)
def test_external_weights_are_read_from_the_files_own_folder_alone(location, length, cause, tmp_path):
    written("y = Mul(z, w)")
    model, folder = onnx.load("net.onnx"), Path("network")
    folder.mkdir()
    for path in (Path("private.bin"), folder / "weights.bin"):
        path.write_bytes(np.ones(3, np.float32).tobytes())
    (folder / "link.bin").symlink_to(tmp_path / "private.bin")
    weights = numpy_helper.from_array(np.ones(3, np.float32), "w")
    weights.ClearField("raw_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    for key, value in (("location", location.format(tmp_path)), ("length", str(length))):
        weights.external_data.add(key=key, value=value)
    model.graph.initializer.append(weights)
    (folder / "net.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(EdgebearError, match=cause):
        imported(folder / "net.onnx")


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [
        ("a.onnx", 0, "damaged"),
        ("a.onnx", 10**9, "limit"),
        ("a.pt2", 99, "damaged"),
        ("a.pth", 99, "torch.onnx.export"),
    ],
)
def test_a_file_that_holds_no_network(name, size, cause):
    with Path(name).open("wb") as file:
        file.truncate(size)
    with pytest.raises(EdgebearError, match=cause):
        imported(name)


def test_a_damaged_file_is_imported_or_refused_in_one_line():
    content = Path(save_onnx(*make("gru"), "net.onnx", **OLD)).read_bytes()
    chance, refusals = random.Random(0), []
    for number in range(60):
        damaged = bytearray(content)
        damaged[chance.randrange(1500)] = chance.choice([0, 1, 2, 127, 255])
        Path("net.onnx").write_bytes(damaged)
        try:
            edgebear.import_model("net.onnx", rate=12_000, out=str(number))
        except EdgebearError as error:
            refusals.append(str(error))
    assert len(refusals) > 30
    assert not [each for each in refusals if "\n" in each]
