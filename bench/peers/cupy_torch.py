"""Runs CuPy's library calls and eager PyTorch, with no graph."""

from collections.abc import Callable

import cupy
import cupyx.scipy.fft
import cupyx.scipy.signal
import torch

from edgebear.arrays import Floats, Outputs
from edgebear.bench.peers.library_features import LibraryFeatures
from edgebear.bench.peers.torch_peer import TorchPeer
from edgebear.bench.subjects import Subject


class CupyTorch(TorchPeer):
    def __init__(self, subject: Subject, precision: str, threads: int) -> None:
        super().__init__(subject, precision, threads)
        self._features = LibraryFeatures(subject.bundle.features, cupy, cupyx.scipy.fft, cupyx.scipy.signal)

    @torch.inference_mode()
    def run(self, windows_g: Floats) -> Outputs:
        features = self._features(cupy.asarray(windows_g))
        return self._by_head(self._infer(torch.as_tensor(features, device="cuda")))

    def features_alone(self, windows_g: Floats) -> Callable[[], object]:
        on_device = cupy.asarray(windows_g)
        return lambda: (self._features(on_device), cupy.cuda.Stream.null.synchronize())
