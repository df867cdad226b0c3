"""The package as a user installs it, and the direction of its imports."""

import ast
import json
import os
import runpy
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import emulated_jetson
import pytest
import stand_ins
from helpers import RATE_HZ, vibration, write_wav
from live import free_port

from edgebear.config.models import shipped_models

ROOT = Path(__file__).parents[1]
LAYERS = ["edge", "export", "trainer", "bench", "cli"]
EDGE_FOLDERS = ["config", "dsp", "system", "readers", "sources", "inference", "health", "storage", "runtime", "outputs"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    forbidden = [f"edgebear.{each}" for each in LAYERS[LAYERS.index(layer) + 1 :]] + ["torch"] * (layer == "edge")
    for path in set((ROOT / layer).rglob("*.py")) - {ROOT / "edge/__init__.py"}:  # which names the public functions
        assert not [name for name in imports(path) if f"{name}.".startswith(tuple(f"{each}." for each in forbidden))], (
            path
        )


@pytest.mark.parametrize("folder", EDGE_FOLDERS)
def test_the_folders_of_edge_import_one_way(folder):
    later = tuple(f"edgebear.{each}." for each in EDGE_FOLDERS[EDGE_FOLDERS.index(folder) + 1 :])
    paths = list((ROOT / "edge" / folder).rglob("*.py"))
    assert paths
    for path in paths:
        assert not [name for name in imports(path) if f"{name}.".startswith(later)], path


def test_every_folder_of_edge_has_a_place_in_that_order():
    assert {path.parent.name for path in ROOT.glob("edge/*/__init__.py")} == set(EDGE_FOLDERS)
    folders = tuple(f"edgebear.{each}." for each in EDGE_FOLDERS)
    for path in set(ROOT.glob("edge/*.py")) - {ROOT / "edge/__init__.py"}:
        assert not [name for name in imports(path) if f"{name}.".startswith(folders)], path


def test_no_two_classes_share_a_name():
    trees = [ast.parse(path.read_text()) for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert not [name for name, count in names.items() if count > 1]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"numpy"}),
        (
            "run --device sim --backend onnxruntime",
            {"torch", "onnx", "scipy.signal", "scipy.io", "fastapi", "paho", "pyarrow", "jinja2"},
        ),
    ],
)
def test_commands_import_no_more_than_they_need(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "edgebear.cli", *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


def run(*command, cwd=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_installs_from_a_wheel_and_from_git_and_works_without_torch(tmp_path, clone, program):
    empty, tools = tmp_path / "empty", tmp_path / "venv" / "bin"
    git = (program("git"), "-c", "user.name=test", "-c", "user.email=test@example.com", "-C", clone)
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Test"]):
        run(*git, *step)
    run(sys.executable, "-m", "venv", tools.parent)
    run(tools / "pip", "wheel", "--no-deps", clone)
    empty.mkdir()

    for package in (*tmp_path.glob("*.whl"), f"git+{clone.as_uri()}"):
        run(tools / "pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", package)
        assert "torch" not in run(tools / "pip", "list")
        run(tools / "edgebear", "export", "--precision", "fp16", cwd=empty)
        assert len(list(empty.glob("exported/*.fp16.onnx"))) == len(shipped_models())
        lines = run(tools / "edgebear", "run", "--device", "sim", "--json", cwd=empty).splitlines()
        assert json.loads(lines[-1])["offset_s"] == 120
        run(tools / "edgebear", "analyze", "sim", cwd=empty)
        run(tools / "python", "-c", "from edgebear.dsp.features import Mdfvi; assert Mdfvi().kernel.source", cwd=empty)
        remedy = run(tools / "edgebear", "doctor", cwd=empty).rpartition("Run: ")[2].replace("[train]", "[bench]")
        plan = json.loads(run(*shlex.split(remedy), "--dry-run", "--quiet", "--report", "-", cwd=empty))
        assert {each["metadata"]["name"] for each in plan["install"]} & {"edgebear", "matplotlib"} == {"matplotlib"}
        run(tools / "pip", "uninstall", "--yes", "edgebear")
        shutil.rmtree(empty / "exported")


def test_the_base_install_serves_on_jetpack_6s_python_and_numpy(tmp_path, clone, python_3_10, program):
    """`make demo` installs it, and passes with and without a GPU's driver."""
    tools, make = clone / ".venv/bin", (program("make"), "-C", clone, "demo", "PACE=1000")
    run(python_3_10, "-m", "venv", tools.parent)
    run(tools / "pip", "install", "--no-compile", f"pip=={emulated_jetson.PIP}")
    (clone / "constraints.txt").write_text("numpy==1.26.*")
    with_driver = ("env", "-u", "CUDA_VISIBLE_DEVICES", f"PYTHONPATH={stand_ins.DRIVER}", "PIP_NO_COMPILE=0")
    assert "danger" in run(*with_driver, *make)
    assert "danger" in run(*make)
    assert "this Orin needs cupy" in run(*with_driver, tools / "edgebear", "doctor")
    assert not run(tools / "pip", "--version").startswith(f"pip {emulated_jetson.PIP}")

    run(tools / "pip", "install", "--no-compile", "--no-deps", "onnxruntime==1.18.1")  # as on a Jetson
    write_wav(tmp_path / "a.wav", vibration(20, RATE_HZ), RATE_HZ)
    assert "int8" in run(tools / "edgebear", "export", "mtl-cnn-lite", "--precision", "int8", "--data", "a.wav")

    (tmp_path / "plant.toml").write_text(f"http = {free_port()}\nstate = 'state'\n[[sensor]]\ndevice = 'sim'")
    last = run(tools / "edgebear", "run", "--config", tmp_path / "plant.toml", "--json").splitlines()[-1]
    assert (json.loads(last)["status"], json.loads(last)["fault"]["location"]) == ("danger", "outer_race")
    (tmp_path / "a.csv").write_text(
        "time,x (g)\n" + "".join(f"12:00:{n / 500:06.3f},{n * n % 7}\n" for n in range(999))
    )
    assert "at 500 Hz" in run(tools / "edgebear", "analyze", tmp_path / "a.csv")
    modules = [
        ".".join(path.relative_to(ROOT / "edge").with_suffix("").parts) for path in (ROOT / "edge").rglob("*.py")
    ]
    usable = [f"edgebear.{name}" for name in modules if not any(word in name for word in ("cuda", "tensorrt", "__"))]
    run(tools / "python", "-c", f"import {', '.join(usable)}")


def test_the_install_for_jetpack_7_resolves_to_aarch64_wheels(tmp_path):
    """That for JetPack 6 is run in test_jetson.py."""
    pip = (sys.executable, "-m", "pip", "install", "--dry-run", "--quiet", "--report", "-")
    plan = run(*pip, *emulated_jetson.pip_arguments(ROOT, "3.12", "cuda13", tmp_path))
    wheels = {each["metadata"]["name"]: each["download_info"]["url"] for each in json.loads(plan)["install"]}
    assert all("aarch64" in url or url.endswith("-any.whl") for url in wheels.values())
    assert "aarch64" in wheels["onnxruntime"]


def test_a_build_with_ubuntu_22s_setuptools_is_stopped_with_the_cure(monkeypatch):
    monkeypatch.setitem(sys.modules, "setuptools", SimpleNamespace(__version__=emulated_jetson.SETUPTOOLS))
    with pytest.raises(SystemExit, match="pip install -U pip"):
        runpy.run_path(ROOT / "setup.py")
