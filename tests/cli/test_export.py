import json
import re
import shlex
from pathlib import Path

import pytest
from helpers import altered_bundle, copy_bundle, vibration, write_wav

import edgebear
from edgebear.config.models import shipped_models
from edgebear.inference.bundle import Bundle
from edgebear.system import hardware


def printed_command(finished):
    assert finished.status == 0, finished.err
    (line,) = [line for line in finished.out.splitlines() if line.lstrip().startswith("Run")]
    return shlex.split(line)[2:]


def test_without_tensorrt_it_writes_the_graphs_and_says_so(cli, monkeypatch):
    monkeypatch.setattr(hardware, "tensorrt_module", lambda: None)
    finished = cli("export", "--precision", "fp16")
    assert finished.out.count("will be built on the device") == len(shipped_models())
    written = {path.name: path.read_bytes() for path in Path("exported").iterdir()}
    assert written == {f"{name}.fp16.onnx": Bundle.open(name).graph("fp16") for name in shipped_models()}


def test_an_engine_built_without_a_gpu_is_labelled_and_cached(cli, need, engine_cache):
    need(hardware.tensorrt_module() == "tensorrt_rtx", "the package tensorrt-rtx-cu13, as the only TensorRT")
    finished = cli("export", "gmm-net-lite", "--precision", "int8", "--out", "a b")
    suited_to = json.loads(Path("a b/gmm-net-lite.int8.engine.json").read_text())["suited_to"]
    assert "8.6" in suited_to
    assert "no Jetson" in suited_to
    assert suited_to in finished.out
    (cached,) = engine_cache.iterdir()
    assert cached.read_bytes().endswith(Path("a b/gmm-net-lite.int8.engine").read_bytes())
    assert len(cli(*printed_command(finished), "--json").verdicts) == 120


def test_data_calibrates_a_new_bundle_that_the_printed_command_runs(cli):
    path = write_wav("pump.wav", vibration(6, 25_600, damage=0), 25_600)
    arguments = ("export", "mtl-cnn-lite", "--precision", "int8", "--data", path, "--out", "my models")
    command = printed_command(cli(*arguments))
    bundle = Bundle.open(command[command.index("--model") + 1])
    assert bundle.graph("int8") == Path("my models/mtl-cnn-lite.int8.onnx").read_bytes()
    assert bundle.graph("int8") != Bundle.open("mtl-cnn-lite").graph("int8")
    assert "unlabelled" in bundle.manifest.graphs["int8"].scored_on
    assert len(cli(*command, "--json").verdicts) == 120
    assert cli(*arguments).status == 0


def test_int8_calibrated_on_a_healthy_machine_still_sees_it_fail(cli):
    path = write_wav("pump.wav", vibration(6, 25_600, damage=0), 25_600)
    command = printed_command(cli("export", "gmm-net-lite", "--precision", "int8", "--data", path))
    model = edgebear.load(command[command.index("--model") + 1], precision="int8")
    assert model.predict(vibration(0.1, 25_600, damage=1))["state"].argmax() == 2


@pytest.mark.data
def test_data_with_labels_scores_again(cli, data):
    finished = cli("export", "mtl-cnn-lite", "--precision", "int8", "--data", data)
    assert "900 test windows of cwru" in finished.out
    assert "int8  fault accuracy 100.00%" in finished.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--precision", "int4"], "Unknown precision"),
        (["resnet"], "Unknown model"),
        (["--via", "magic"], "Unknown route"),
        (["--via", "torch-tensorrt"], "needs an NVIDIA GPU"),
        (["--via", "torch-tensorrt", "--precision", "int8"], "--via onnx"),
        (["--data", "nowhere"], "no file or folder nowhere"),
        (["mtl-cnn", "--data", "short.wav"], "too short"),
        (["gmm-net", "--data", "short.wav"], "needs a sample rate"),
        (["mtl-cnn-lite", "--out", "short.wav"], "short.wav"),
    ],
)
def test_mistakes_get_one_line(cli, arguments, cause):
    write_wav("short.wav", vibration(1, 12_000), 12_000)
    assert cause in cli("export", *arguments).complaint


def test_nobody_with_a_gpu_ends_up_on_the_cpu_unawares(cli, bare_gpu):
    line = cli("export", "--precision", "fp16").complaint
    assert re.search(r"needs cupy and tensorrt. Run: .+ -m pip install 'edgebear\[tensorrt-cu12]==", line)
    assert not Path("exported").exists()
    assert cli("run", "--device", "sim", "--json").err.splitlines()[0] == line
    assert cli("bench", "mtl-cnn-lite", "--backend", "onnxruntime").err.splitlines()[0] == line
    assert line in cli("doctor").out


def test_no_engine_of_another_graph_is_left_beside_a_new_one(cli, monkeypatch):
    monkeypatch.setattr(hardware, "tensorrt_module", lambda: None)
    Path("exported").mkdir()
    Path("exported/mtl-cnn-lite.fp16.engine").write_bytes(b"old")
    Path("exported/mtl-cnn-lite.fp16.engine.json").write_text('{"onnx_sha256": "0"}')
    assert cli("export", "mtl-cnn-lite").status == 0
    assert [path.name for path in Path("exported").iterdir()] == ["mtl-cnn-lite.fp16.onnx"]


def test_a_second_version_overwrites_nothing(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(hardware, "tensorrt_module", lambda: None)
    first = Bundle.open("mtl-cnn-lite")
    second = altered_bundle("mtl-cnn-lite", tmp_path, {"fp16.onnx": first.graph("fp16") + b"\x28\x02"})  # model_version
    for model in (first, second, first, second):
        finished = cli("export", model.reference)
    assert {path.name: path.read_bytes() for path in Path("exported").iterdir()} == {
        "mtl-cnn-lite.fp16.onnx": first.graph("fp16"),
        f"mtl-cnn-lite-{second.version}.fp16.onnx": second.graph("fp16"),
    }
    assert "holds another model" in finished.err


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ("exported", "the model that it was exported from, with --precision fp16"),
        ("exported/a.fp16.engine", "the model that it was exported from, with --precision fp16"),
        ("own.engine", "edgebear import"),
        ("wdcnn.onnx", "edgebear import wdcnn.onnx --rate HZ --out DIR"),
        ("trained", "one of those in it: trained/bundle"),
        ("trained/bundle/int8.onnx", "folder, trained/bundle"),
    ],
)
def test_what_is_not_a_bundle_gets_advice(cli, model, advice):
    copy_bundle("gmm-net-lite", Path("trained"))
    Path("exported").mkdir()
    for name in ("exported/a.fp16.engine", "exported/a.fp16.onnx", "own.engine", "wdcnn.onnx"):
        Path(name).touch()
    assert advice in cli("run", "--device", "sim", "--model", model).complaint
