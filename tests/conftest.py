import json
import logging
import os
import shutil
import signal
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
import stand_ins

from edgebear.cli.main import main
from edgebear.system import hardware


def missing(what):
    """Skips for want of something that CI installs; there, its absence is a failure."""
    (pytest.fail if os.environ.get("EDGEBEAR_NO_SKIPS") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def need():
    return lambda found, what: found or missing(what)


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or missing(f"the program {name}")


@pytest.fixture(scope="module")
def browser(program):
    """It ends with its module, as Playwright's event loop would be in the way of tests that run their own."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture(scope="session")
def data():
    return Path(os.environ["EDGEBEAR_DATA"])


@pytest.fixture(scope="session")
def python_3_10():
    pyenv = sorted(Path.home().glob(".pyenv/versions/3.10.*/bin/python"))
    return next(iter(pyenv), shutil.which("python3.10")) or missing("Python 3.10")


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A copy of the repository, as in a new clone."""
    monkeypatch.chdir(tmp_path)
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    return shutil.copytree(Path(__file__).parents[1], tmp_path / "clone", ignore=ignored)


@pytest.fixture(autouse=True)
def engine_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EDGEBEAR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "home-state"))
    monkeypatch.setenv("EDGEBEAR_SYSFS", str(tmp_path / "sys"))
    return tmp_path / "cache" / "engines"


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.get_closest_marker("slow"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("data") and not os.environ.get("EDGEBEAR_DATA"):
        missing("EDGEBEAR_DATA to name the folder with cwru/ and pronostia/")
    if item.get_closest_marker("gpu") and not hardware.find_gpu():
        pytest.skip("needs an NVIDIA GPU")


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def verdicts(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def complaint(self):
        """The one line that a mistake gets, after any note of the back end or the state folder."""
        (line,) = [line for line in self.err.splitlines() if not line.startswith(("Back end:", "The state is kept"))]
        assert self.status != 0
        return line


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the program's own entry point, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    log = logging.getLogger("edgebear")
    for attribute in ("handlers", "propagate"):
        monkeypatch.setattr(log, attribute, getattr(log, attribute))

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["edgebear", *map(str, arguments)])
        with tempfile.TemporaryFile() as standard_input, pytest.raises(SystemExit) as ending:  # noqa: PT012
            standard_input.write(stdin)
            standard_input.seek(0)
            monkeypatch.setattr(sys, "stdin", standard_input)
            main()
        return Finished(ending.value.code or 0, *capsys.readouterr())

    on_sigterm = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, on_sigterm)


@pytest.fixture(autouse=True)
def no_gpu_unless_marked(request, monkeypatch):
    """So that every other test does the same on any machine."""
    if not request.node.get_closest_marker("gpu"):
        monkeypatch.setattr(hardware, "find_gpu", lambda: None)
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture
def stand_in_gpu(no_gpu_unless_marked, monkeypatch):
    """An Orin with CuPy and TensorRT, all stand-ins, for this test and the processes that it starts."""
    monkeypatch.setattr(hardware, "find_gpu", stand_ins.find_gpu)
    with stand_ins.installed(monkeypatch):
        import stand_in_device

        stand_in_device.drop_unrun_work()
        yield


@pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.gpu)])
def any_gpu(request):
    """Runs a test on the stand-ins, and again on a real GPU where there is one."""
    if request.param == "stand-in":
        request.getfixturevalue("stand_in_gpu")


@pytest.fixture
def bare_gpu(monkeypatch):
    """A machine with a GPU and none of the packages that use one."""
    is_installed = hardware.is_installed
    gpu_modules = ("cupy", *hardware.TENSORRT_MODULES)
    gpu = hardware.Gpu("NVIDIA RTX A2000", "8.6", (12, 6), "0000:01:00.0", multiprocessors=26)
    monkeypatch.setattr(hardware, "find_gpu", lambda: gpu)
    monkeypatch.setattr(hardware, "is_installed", lambda module: module not in gpu_modules and is_installed(module))
