"""Bearing-health models that run on the machine itself."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgebear.errors import EdgebearError

if TYPE_CHECKING:
    from edgebear.bench.api import bench_models
    from edgebear.config.signal import SignalOptions
    from edgebear.inference.model import Model, load
    from edgebear.runtime.monitor import Monitor
    from edgebear.trainer.api import export_model, train_model
    from edgebear.trainer.importing import import_model
    from edgebear.verdict import Verdict

__all__ = [
    "EdgebearError",
    "Model",
    "Monitor",
    "SignalOptions",
    "Verdict",
    "bench_models",
    "export_model",
    "import_model",
    "load",
    "train_model",
]
_MODULE_OF_NAME = {
    "Model": "inference.model",
    "Monitor": "runtime.monitor",
    "Verdict": "verdict",
    "load": "inference.model",
    "SignalOptions": "config.signal",
    "import_model": "trainer.importing",
    "train_model": "trainer.api",
    "export_model": "trainer.api",
    "bench_models": "bench.api",
}

# Recent ONNX Runtime builds report to their maker unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    # Deferred, so that `edgebear --help` does not wait for NumPy.
    if name in _MODULE_OF_NAME:
        return getattr(import_module(f"edgebear.{_MODULE_OF_NAME[name]}"), name)
    if name == "__version__":
        from importlib.metadata import version

        return version("edgebear")
    raise AttributeError(f"module 'edgebear' has no attribute {name!r}")
