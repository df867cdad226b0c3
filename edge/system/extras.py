"""Names a missing optional package, with the command that installs it."""

import shlex
import sys
from importlib.metadata import version

from edgebear.errors import EdgebearError
from edgebear.system import hardware

TRAINING_MODULES = ("torch", "onnxscript", "safetensors")
EXTRA_OF_MODULE = {
    **dict.fromkeys(TRAINING_MODULES, "train"),
    "torch_tensorrt": "torch-tensorrt",
    "matplotlib": "bench",
    "alsaaudio": "alsa",
    "pynvml": "bench",
}
JETSON_INSTALL = (
    'python3 -m venv --system-site-packages .venv && .venv/bin/pip install -U pip && .venv/bin/pip install ".[{}]"'
)
ALSA_HEADERS = "sudo apt install gcc python3-dev libasound2-dev && "  # pyalsaaudio has no wheels


def install_command(*modules: str, extra: str | None = None) -> str:
    if hardware.is_jetson() and "torch_tensorrt" in modules:
        return "Install NVIDIA's build of Torch-TensorRT for this JetPack, as PyPI's brings another TensorRT."
    gpu = hardware.find_gpu()
    cuda = 12 if gpu and gpu.cuda_version[0] <= 12 else 13
    # pip must not put a second TensorRT, or second CUDA libraries, beside JetPack's.
    gpu_extra = f"cuda{cuda}" if hardware.is_jetson() or "tensorrt" not in modules else f"tensorrt-cu{cuda}"
    extras = extra or ",".join(dict.fromkeys(EXTRA_OF_MODULE.get(module, gpu_extra) for module in modules))
    if hardware.is_jetson() and "tensorrt" in modules:
        return f"TensorRT is in the apt package nvidia-jetpack. In a clone, run: {JETSON_INSTALL.format(extras)}"
    # This Python's pip has this version already, from wherever it came, and so fetches only the extra's packages.
    command = shlex.join([sys.executable, "-m", "pip", "install", f"edgebear[{extras}]=={version('edgebear')}"])
    return f"Run: {ALSA_HEADERS if 'alsaaudio' in modules else ''}{command}"


def missing(*modules: str) -> list[str]:
    def found(module: str) -> bool:
        return bool(hardware.tensorrt_module()) if module == "tensorrt" else hardware.is_installed(module)

    return [module for module in modules if not found(module)]


def shortfall(purpose: str, *modules: str, extra: str | None = None) -> str | None:
    """Returns a line that names whichever of `modules` are not installed. `extra` is one that has them all."""
    absent = missing(*modules)
    names = " and ".join(", ".join(absent).rsplit(", ", 1))
    return f"{purpose} needs {names}. {install_command(*absent, extra=extra)}" if absent else None


def require(purpose: str, *modules: str, extra: str | None = None) -> None:
    if message := shortfall(purpose, *modules, extra=extra):
        raise EdgebearError(message)


def unused_gpu_warning() -> str | None:
    """Returns a warning if there is a GPU that cannot be used, so that nobody ends up on the CPU unawares."""
    gpu = hardware.find_gpu()
    return shortfall(f"To run TensorRT engines, this {gpu.name}", "cupy", "tensorrt") if gpu else None
