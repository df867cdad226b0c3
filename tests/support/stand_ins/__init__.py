"""Stand-ins for the CUDA driver, CuPy and TensorRT, on which edgebear's GPU code runs with no GPU.

A test asks for the fixture `stand_in_gpu`, which also holds for the processes that it starts. By hand:

    PYTHONPATH=tests/support/stand_ins/driver:tests/support/stand_ins/packages edgebear doctor

They prove edgebear's own Python, and nothing of NVIDIA's. `packages/stand_in_device.py` says what they catch.
"""

import ctypes
import os
import re
import sys
from contextlib import contextmanager
from pathlib import Path

from edgebear.inference.backends import engines
from edgebear.system.hardware import find_gpu
from stand_ins.driver import stand_in_driver

DRIVER, PACKAGES = Path(__file__).parent / "driver", Path(__file__).parent / "packages"
_NAMES = ("cupy", "cupyx", "tensorrt", "stand_in_device")
_IMPORTS_CUPY = re.compile(r"^(?:import|from) cupyx?\b", re.MULTILINE)
_kept_modules = {}


@contextmanager
def installed(monkeypatch):
    """Puts the stand-ins in place of whatever this machine has, in this process and its children."""
    paths = [str(DRIVER), str(PACKAGES), *filter(None, [os.environ.get("PYTHONPATH")])]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(paths))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(ctypes, "CDLL", stand_in_driver.Library)
    monkeypatch.syspath_prepend(PACKAGES)
    real_modules = _swap(_kept_modules)
    try:
        yield
    finally:
        _kept_modules.update(_swap(real_modules))


def _swap(modules):
    """Exchanges the GPU packages, and the modules of edgebear that are bound to them. Returns those taken out."""
    for cached in (find_gpu, engines.tensorrt, engines.shared_logger):
        cached.cache_clear()
    taken = {name: sys.modules.pop(name) for name in list(sys.modules) if _is_bound(name)}
    sys.modules.update(modules)
    return taken


def _is_bound(name):
    if name.startswith("edgebear.") and (path := getattr(sys.modules[name], "__file__", None)):
        return bool(_IMPORTS_CUPY.search(Path(path).read_text()))
    return name.partition(".")[0] in _NAMES
