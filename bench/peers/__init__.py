"""Defines what a capable engineer would write instead of using edgebear: library features, and the plain network."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Protocol

from edgebear.arrays import Floats, Outputs
from edgebear.bench.subjects import Subject
from edgebear.inference.backends import BACKENDS
from edgebear.system import extras, hardware


class Peer(Protocol):
    description: str

    def __init__(self, subject: Subject, precision: str, threads: int) -> None: ...

    def run(self, windows_g: Floats) -> Outputs: ...

    def features_alone(self, windows_g: Floats) -> Callable[[], object]:
        """Returns a call that computes the features of samples that are already on the device, and waits for them."""


@dataclass(frozen=True)
class PeerEntry:
    implementation: str
    modules: tuple[str, ...] = ()
    on_gpu: bool = False

    @property
    def precisions(self) -> tuple[str, ...]:
        return ("fp16", "fp32") if self.on_gpu else ("fp32",)


TORCH = ("torch", "safetensors")
PEERS = {
    "scipy+onnxruntime": PeerEntry("scipy_onnxruntime:ScipyOnnxRuntime"),
    "scipy+torch": PeerEntry("scipy_torch:ScipyTorch", TORCH),
    "cupy+torch": PeerEntry("cupy_torch:CupyTorch", ("cupy", *TORCH), on_gpu=True),
    "torch.compile": PeerEntry("torch_gpu:TorchCompile", TORCH, on_gpu=True),
    "torch-tensorrt": PeerEntry("torch_gpu:TorchTensorRt", ("torch_tensorrt", *TORCH), on_gpu=True),
}


def runs_on_gpu(runner: str) -> bool:
    """Takes the name of a peer or of one of our back ends."""
    return PEERS[runner].on_gpu if runner in PEERS else bool(BACKENDS[runner].gpu_modules)


def why_unavailable(name: str) -> str | None:
    if PEERS[name].on_gpu and not hardware.find_gpu():
        return f"The {name} peer needs an NVIDIA GPU, and none was found."
    return extras.shortfall(f"The {name} peer", *PEERS[name].modules)


def create(name: str, subject: Subject, precision: str, threads: int) -> Peer:
    implementation: type[Peer] = resolve_name(f"{__name__}.{PEERS[name].implementation}")
    return implementation(subject, precision, threads)
