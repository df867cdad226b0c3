"""Examines this installation: what is there, whether it works, and what to install."""

import platform
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata

from edgebear import backends, extras, hardware
from edgebear.bundle import Bundle, shipped_models
from edgebear.errors import EdgebearError
from edgebear.model import Model

PACKAGES = ("edgebear", "numpy", "scipy", "onnx", "onnxruntime", "soxr", "cupy", "tensorrt", "torch")


@dataclass(frozen=True)
class Finding:
    backend: str
    subject: str
    outcome: str
    """passed, FAILED or unavailable."""
    detail: str


def describe_system() -> dict[str, str]:
    gpu = hardware.find_gpu()
    facts = {
        "System": platform.platform(),
        "Python": platform.python_version(),
        "CPU": hardware.cpu_name(),
        "GPU": "none",
    }
    if gpu:
        cuda = ".".join(map(str, gpu.cuda_version))
        facts["GPU"] = f"{gpu.name}, compute capability {gpu.capability}, driver for CUDA {cuda}"
    if hardware.is_jetson():
        facts["Jetson"] = hardware.JETSON_MARK.read_text().partition("\n")[0].lstrip("# ")
    return facts


def package_versions() -> dict[str, str]:
    """Also of variants, such as `cupy-cuda12x` and `torch-tensorrt`."""
    versions = {str(each.name).lower().replace("_", "-"): each.version for each in metadata.distributions()}
    return {name: versions[name] for name in sorted(versions) if name.partition("-")[0] in PACKAGES}


def check_backends() -> Iterator[Finding]:
    """Runs each shipped model's self-check on each back end, in each precision."""
    for backend, entry in backends.BACKENDS.items():
        if reason := backends.why_unavailable(backend):
            yield Finding(backend, "", "unavailable", reason)
            continue
        for name in shipped_models():
            for precision in entry.precisions:
                yield _check(backend, name, precision)


def _check(backend: str, name: str, precision: str) -> Finding:
    subject = f"{name} {precision}"
    try:
        model = Model(Bundle.open(name), backend, precision)
    except EdgebearError as error:
        return Finding(backend, subject, "FAILED", str(error))
    return Finding(backend, subject, "passed", f"deviation {model.check_deviation:.1e}; {model.runner.description}")


def advice() -> list[str]:
    lines = (extras.unused_gpu_warning(), extras.shortfall("Training", *extras.TRAINING_MODULES))
    return [line for line in lines if line]
