"""Back ends take windows to outputs. A new one is one module, and one line in the table."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Protocol

from edgebear.arrays import Floats, Outputs
from edgebear.errors import EdgebearError
from edgebear.inference.bundle import Bundle
from edgebear.system import extras, hardware


class Backend(Protocol):
    def __init__(self, bundle: Bundle, precision: str, threads: int) -> None: ...

    @property
    def description(self) -> str:
        """This says where and how it runs, in a few words."""

    def run(self, windows_g: Floats) -> Outputs:
        """Takes one or more contiguous windows, and refuses junk. The caller owns the results."""

    def on_device(self) -> AbstractContextManager[Any]:
        """Gives `numpy` or `cupy`, with which the caller can make features where the network runs."""

    def infer(self, features: Floats) -> Outputs:
        """Runs the network alone, on features that were made inside `on_device`. Call it there too."""


@dataclass(frozen=True)
class BackendEntry:
    implementation: str
    precisions: tuple[str, ...]
    """The first precision is the default."""
    gpu_modules: tuple[str, ...] = ()
    """These are the modules that it needs beside a GPU. A CPU back end has none."""


# In the order that `auto` prefers.
BACKENDS = {
    "tensorrt": BackendEntry(
        "edgebear.inference.backends.tensorrt_gpu:TensorRtBackend", ("fp16", "fp32", "int8"), ("cupy", "tensorrt")
    ),
    "torch": BackendEntry(
        "edgebear.trainer.torch_backend:TorchBackend", ("fp16", "fp32"), ("cupy", "torch", "safetensors")
    ),
    "onnxruntime": BackendEntry(
        "edgebear.inference.backends.onnxruntime_cpu:OnnxRuntimeBackend", ("fp32", "fp16", "int8")
    ),
}


def why_unavailable(name: str, precision: str | None = None) -> str | None:
    if name not in BACKENDS:
        return f"Unknown back end {name!r}. Choose from auto, {', '.join(BACKENDS)}."
    entry = BACKENDS[name]
    if precision not in (None, *entry.precisions):
        return f"The {name} back end does not run {precision}. Use {' or '.join(entry.precisions)}."
    if entry.gpu_modules and not hardware.find_gpu():
        return f"The {name} back end needs an NVIDIA GPU, and none was found. Use --backend onnxruntime."
    if message := extras.shortfall(f"The {name} back end", *entry.gpu_modules):
        return message
    if name == "torch" and not resolve_name("torch.cuda:is_available")():
        return "The torch back end needs a CUDA build of PyTorch that suits this driver. See pytorch.org."
    return None


def choose(name: str, precision: str | None) -> tuple[str, str]:
    """Returns the back end to use, and why. One that was asked for by name and cannot run is an error."""
    if name == "auto":
        name = next((each for each in BACKENDS if not why_unavailable(each, precision)), "onnxruntime")
        gpu = hardware.find_gpu()
        reason = f"the fastest that can run here, with this {gpu.name}" if gpu else "no NVIDIA GPU was found"
    else:
        reason = "as asked"
    if message := why_unavailable(name, precision):
        raise EdgebearError(message)
    return name, reason


def pin(name: str, precision: str | None) -> str:
    """Names the back end for a service, so that a lost GPU is an error and not a quiet move to the CPU."""
    if name == "auto" and (warning := extras.unused_gpu_warning()):
        raise EdgebearError(f"{warning} Or pin the CPU with --backend onnxruntime.")
    return choose(name, precision)[0]


def create(name: str, bundle: Bundle, precision: str, threads: int) -> Backend:
    implementation: type[Backend] = resolve_name(BACKENDS[name].implementation)
    return implementation(bundle, precision, threads)
