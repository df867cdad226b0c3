"""Every GPU back end that this machine has, and the TensorRT one on the stand-ins, against the CPU."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import edgebear
from edgebear.config.models import shipped_models
from edgebear.export.parity import data_failures
from edgebear.inference import backends
from edgebear.inference.bundle import PRECISIONS
from edgebear.inference.selfcheck import deviation
from edgebear.sources.simulation import Machine, Simulation
from edgebear.trainer.designs import published_split

GPU_PATHS = [
    (name, each) for name, entry in backends.BACKENDS.items() if entry.gpu_modules for each in entry.precisions
]


@pytest.fixture(params=["stand-in", *(pytest.param(name, marks=pytest.mark.gpu) for name in ("tensorrt", "torch"))])
def backend(request):
    if request.param != "stand-in":
        return request.param
    request.getfixturevalue("stand_in_gpu")
    assert not backends.why_unavailable("tensorrt")
    return "tensorrt"


def load(name, backend, precision=None):
    if reason := backends.why_unavailable(backend, precision):
        pytest.skip(reason)
    return edgebear.load(name, backend, precision)


def windows(model, count):
    simulation = Simulation(Machine(), model.rate_hz, seed=0)
    return np.stack([simulation.advance(model.window_samples, damage) for damage in np.linspace(0, 1, count) ** 3])


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", shipped_models())
def test_any_batch_gives_the_cpus_answers(name, backend, precision):
    model = load(name, backend, precision)
    batch = windows(model, 150)
    expected = edgebear.load(name, "onnxruntime", precision).predict(batch)
    # Padded, whole, split and mixed sizes, all kept until the end so that aliasing would show.
    results = [model.predict(batch[-count:]) for count in (1, 3, 16, 64, 65, 150, 2, 1)]
    for outputs in results:
        for head, output in outputs.items():
            assert deviation(output, expected[head][-len(output) :]) < model.bundle.manifest.graphs[precision].tolerance
    assert "one CUDA graph" in model.runner.description


def test_threads_and_models_do_not_disturb_each_other(backend):
    models = [load(name, backend) for name in shipped_models()]
    jobs = [(model, window) for model in models for window in windows(model, 8)]
    expected = [model.predict(window) for model, window in jobs]
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_equal(list(pool.map(lambda job: job[0].predict(job[1]), jobs * 10)), expected * 10)


def test_runs_on_and_says_so_when_capture_fails(backend, monkeypatch, caplog):
    captured = load("gmm-net", backend)

    def refuse(self, enqueue):
        raise RuntimeError("operation not permitted when stream is capturing")

    monkeypatch.setattr(type(captured.runner), "_capture", refuse)
    model = load("gmm-net", backend)
    batch = windows(model, 70)
    np.testing.assert_allclose(model.predict(batch)["state"], captured.predict(batch)["state"], atol=0.01)
    assert "no CUDA graph" in model.runner.description
    assert "capture failed" in caplog.text


@pytest.mark.parametrize("name", shipped_models())
def test_junk_is_refused_and_leaves_no_trace(name, backend):
    model = load(name, backend)
    batch = windows(model, 130)
    expected = model.predict(batch[:3])
    for count, row, value in ((1, 0, np.nan), (4, 3, np.inf), (130, 0, -1e30), (130, 129, np.nan)):
        spoiled = batch[:count].copy()
        spoiled[row, -1] = value
        with pytest.raises(edgebear.EdgebearError, match="NaN, infinite or absurd"):
            model.predict(spoiled)
        np.testing.assert_equal(model.predict(batch[:3]), expected)


def test_cupys_own_capture_replays_the_pipeline(any_gpu):
    """The engine's capture path, with a CuPy stand-in for the engine, so that it runs without TensorRT."""
    import cupy

    from edgebear.inference.backends.cuda_pipeline import CudaPipeline, copy_to_host

    class FirstFeatures(CudaPipeline):
        def _bind_network(self, features, pinned_outputs):
            firsts = cupy.empty((len(features), 4), np.float32)

            def enqueue(stream):
                with stream:
                    cupy.positive(features[:, :4], out=firsts)
                copy_to_host(pinned_outputs["fault"], firsts.data.ptr, stream)

            return enqueue

    model = edgebear.load("mtl-cnn-lite", "onnxruntime")
    pipeline, batch = FirstFeatures(model.bundle), windows(model, 130)
    for count in (1, 5, 130):
        expected = model.bundle.features(batch[-count:])[:, :4]
        np.testing.assert_allclose(pipeline.run(batch[-count:])["fault"], expected, atol=1e-3)
    assert pipeline.captured


def test_an_engine_runs_with_no_torch_in_the_process(any_gpu):
    load("gmm-net-lite", "tensorrt")
    program = "import sys, edgebear; edgebear.load('gmm-net-lite', 'tensorrt'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_run_takes_the_gpu_by_default(any_gpu):
    command = [sys.executable, "-m", "edgebear.cli", "run", "--device", "sim", "--json"]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    assert {json.loads(line)["backend"] for line in lines} in ({"tensorrt"}, {"torch"})


@pytest.mark.gpu
@pytest.mark.data
@pytest.mark.parametrize(("backend", "precision"), [path for path in GPU_PATHS if path[1] != "fp32"])
@pytest.mark.parametrize("name", shipped_models())
def test_keeps_parity_on_real_data(name, backend, precision, data):
    model = load(name, backend, precision)
    test = published_split(model.bundle.manifest, data).test
    outputs, fp32 = (each.predict(test.windows_g) for each in (model, load(name, "onnxruntime", "fp32")))
    assert not list(data_failures(precision, model.heads, outputs, fp32, test.targets))
