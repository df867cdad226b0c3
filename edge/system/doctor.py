"""Examines this installation: what is there, whether it works, and what to install."""

import platform
from importlib import metadata

from edgebear.system import extras, hardware

PACKAGES = ("edgebear", "numpy", "scipy", "onnx", "onnxruntime", "soxr", "cupy", "tensorrt", "torch")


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
        facts["GPU"] = f"{gpu.description}, driver for CUDA {cuda}"
    if hardware.is_jetson():
        facts["Jetson"] = hardware.JETSON_MARK.read_text().partition("\n")[0].lstrip("# ")
    return facts


def package_versions() -> dict[str, str]:
    """Returns the versions of the packages that matter, and of their variants, such as `cupy-cuda12x`."""
    versions = {str(each.name).lower().replace("_", "-"): each.version for each in metadata.distributions()}
    return {name: versions[name] for name in sorted(versions) if name.partition("-")[0] in PACKAGES}


def advice() -> list[str]:
    lines = (extras.unused_gpu_warning(), extras.shortfall("Training", *extras.TRAINING_MODULES))
    return [line for line in lines if line]
