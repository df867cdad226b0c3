"""Bearing-health models that run on the machine itself."""

import os
from typing import TYPE_CHECKING, Any

from edgebear.errors import EdgebearError

if TYPE_CHECKING:
    from edgebear.inference.model import Model, load

__all__ = ["EdgebearError", "Model", "load"]

# Recent ONNX Runtime builds report to their maker unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    # Deferred, so that `edgebear --help` does not wait for NumPy.
    if name in ("Model", "load"):
        from edgebear.inference import model

        return getattr(model, name)
    if name == "__version__":
        from importlib.metadata import version

        return version("edgebear")
    raise AttributeError(f"module 'edgebear' has no attribute {name!r}")
