import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import altered_bundle, copy_bundle, edit_manifest, vibration

import edgebear
from edgebear import EdgebearError
from edgebear.config.models import shipped_models
from edgebear.inference.bundle import CHECKS, PRECISIONS, Bundle
from edgebear.inference.selfcheck import deviation
from edgebear.system import extras, hardware


def windows(model, count):
    return vibration(count * model.window_samples / model.rate_hz, model.rate_hz).reshape(count, -1)


def test_the_models_are_shipped_within_their_sizes():
    limits = {"gmm-net": 693_000, "gmm-net-lite": 150_000, "mtl-cnn": 693_000, "mtl-cnn-lite": 100_000}
    limits["bearing-net"] = 200_000
    assert shipped_models() == sorted(limits)
    assert all(len(Bundle.open(name).graph("fp32")) <= limit for name, limit in limits.items())


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", shipped_models())
def test_a_batch_is_its_windows_one_by_one(name, precision):
    model = edgebear.load(name, backend="onnxruntime", precision=precision)
    batch = windows(model, 70 if "lite" in name else 5)
    outputs, singles = model.predict(batch), [model.predict(window) for window in batch]
    for head in model.heads:
        assert (outputs[head.name].shape, singles[0][head.name].shape) == ((len(batch), *head.shape), head.shape)
        assert deviation(np.stack([each[head.name] for each in singles]), outputs[head.name]) < 0.02
        if head.labels:
            np.testing.assert_allclose(outputs[head.name].sum(axis=1), 1, atol=1e-5)


def test_predict_takes_any_array_like():
    model = edgebear.load("gmm-net-lite")
    batch = windows(model, 4)
    expected = model.predict(batch)
    for form in (batch.astype(np.float64), np.asfortranarray(batch), batch.tolist(), batch.astype(">f4")):
        np.testing.assert_equal(model.predict(form), expected)
    assert model.predict(batch[:0])["state"].shape == (0, 3)


def test_threads_share_a_model():
    model = edgebear.load("mtl-cnn-lite")
    batch = windows(model, 200)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(model.predict, batch)), [model.predict(each) for each in batch])


def test_threads_share_a_model_in_batches_of_any_size_and_keep_their_answers():
    model = edgebear.load("gmm-net-lite")
    batches = [(1 + index) * windows(model, 1 + index % 7) for index in range(70)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(model.predict, batches))
    for batch, answer in zip(batches, answers, strict=True):
        np.testing.assert_allclose(
            answer["state"], model.runner.infer(model.bundle.features(batch))["state"], atol=1e-5
        )


@pytest.mark.parametrize("shape", [(), (2559,), (2560, 1), (1, 1, 2560)])
def test_a_wrong_shape_is_refused(shape):
    with pytest.raises(EdgebearError, match="2,560 samples at 25,600 Hz"):
        edgebear.load("gmm-net-lite").predict(np.ones(shape))


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30])
def test_junk_gets_no_prediction(value):
    model = edgebear.load("gmm-net-lite")
    batch = windows(model, 3)
    batch[2, -1] = value
    with pytest.raises(EdgebearError, match="NaN, infinite or absurd"):
        model.predict(batch)


def test_a_back_end_with_wrong_answers_is_refused(tmp_path):
    arrays = dict(np.load(io.BytesIO(Bundle.open("gmm-net-lite").read(CHECKS))))
    arrays["windows_g"] *= 1.5
    np.savez(tmp_path / CHECKS, **arrays)
    bundle = altered_bundle("gmm-net-lite", tmp_path, {CHECKS: (tmp_path / CHECKS).read_bytes()})
    with pytest.raises(EdgebearError, match="fails its self-check"):
        edgebear.load(bundle.folder)


def test_deviation_sees_through_saturated_probabilities_and_nan():
    assert deviation(np.array([[1, 1e-6]]), np.array([[1, 1e-12]])) > 0.3
    assert np.isnan(deviation(np.array([[np.nan, 1]]), np.array([[0.5, 0.5]])))


@pytest.mark.parametrize("file", ["manifest.json", "fp32.onnx", "checks.npz"])
@pytest.mark.parametrize("harm", ["remove", "cut"])
def test_a_damaged_bundle_is_named(tmp_path, file, harm):
    path = copy_bundle("mtl-cnn-lite", tmp_path) / file
    path.unlink() if harm == "remove" else path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(EdgebearError, match=f"damaged .*{file}"):
        edgebear.load(path.parent)


@pytest.mark.parametrize(
    "change",
    [
        lambda fields: fields.pop("heads"),
        lambda fields: fields.update(rate_hz=24_000),
        lambda fields: fields.update(name="../elsewhere"),
        lambda fields: fields["heads"][0]["labels"].reverse(),
        lambda fields: fields["graphs"].clear(),
    ],
)
def test_a_changed_manifest_is_damage(tmp_path, change):
    folder = copy_bundle("mtl-cnn-lite", tmp_path)
    edit_manifest(folder, change)
    with pytest.raises(EdgebearError, match="damaged"):
        edgebear.load(folder)


def test_a_reformatted_manifest_is_not(tmp_path):
    folder = copy_bundle("mtl-cnn-lite", tmp_path)
    edit_manifest(folder, lambda fields: None)
    assert edgebear.load(folder).name == "mtl-cnn-lite"


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    folder = copy_bundle("mtl-cnn-lite", tmp_path)
    edit_manifest(folder, lambda fields: fields.update(format_version=99))
    with pytest.raises(EdgebearError, match="Upgrade edgebear"):
        edgebear.load(folder)


def test_a_bundle_overwrites_nothing(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(EdgebearError, match="already exists"):
        Bundle.write(tmp_path, Bundle.open("mtl-cnn-lite").manifest, {})
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_jetson_is_never_told_to_install_tensorrt(bare_gpu, monkeypatch):
    assert "pip install 'edgebear[tensorrt-cu12]==" in extras.unused_gpu_warning()
    monkeypatch.setattr(hardware, "is_jetson", lambda: True)
    assert extras.unused_gpu_warning().endswith(
        '--system-site-packages .venv && .venv/bin/pip install -U pip && .venv/bin/pip install ".[cuda12]"'
    )


def test_onnx_runtime_reports_to_nobody(tmp_path):
    """With telemetry on, it leaves a device ID and a queue of events in the user's cache."""
    home = tmp_path / "home"
    home.mkdir()
    program = "import edgebear; edgebear.load('mtl-cnn-lite', 'onnxruntime')"
    subprocess.run([sys.executable, "-c", program], env={"HOME": str(home)}, check=True)
    assert not list(home.rglob("*"))
