"""The package as a user installs it, and the direction of its imports."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["edge", "export", "trainer", "bench", "cli"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    forbidden = [f"edgebear.{each}" for each in LAYERS[LAYERS.index(layer) + 1 :]] + ["torch"] * (layer == "edge")
    for path in (ROOT / layer).rglob("*.py"):
        assert not [name for name in imports(path) if f"{name}.".startswith(tuple(f"{each}." for each in forbidden))], (
            path
        )


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [("--help", {"numpy"}), ("run --device sim --backend onnxruntime", {"torch", "onnx", "scipy.signal", "scipy.io"})],
)
def test_commands_import_no_more_than_they_need(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "edgebear.cli", *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


def test_installs_from_a_wheel_and_from_git_and_works_without_torch(tmp_path, program):
    def run(*command, cwd=tmp_path):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    source, empty, tools = tmp_path / "source", tmp_path / "empty", tmp_path / "venv" / "bin"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    git = (program("git"), "-c", "user.name=test", "-c", "user.email=test@example.com", "-C", source)
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Test"]):
        run(*git, *step)
    run(sys.executable, "-m", "venv", tools.parent)
    run(tools / "pip", "wheel", "--no-deps", source)
    empty.mkdir()

    for package in (*tmp_path.glob("*.whl"), f"git+{source.as_uri()}"):
        run(tools / "pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", package)
        assert "torch" not in run(tools / "pip", "list")
        run(tools / "edgebear", "export", "--precision", "fp16", cwd=empty)
        assert len(list(empty.glob("exported/*.fp16.onnx"))) == 4
        lines = run(tools / "edgebear", "run", "--device", "sim", "--json", cwd=empty).splitlines()
        assert json.loads(lines[-1])["offset_s"] == 120
        run(tools / "python", "-c", "from edgebear.features import Mdfvi; assert Mdfvi().kernel.source", cwd=empty)
        run(tools / "pip", "uninstall", "--yes", "edgebear")
        shutil.rmtree(empty / "exported")
