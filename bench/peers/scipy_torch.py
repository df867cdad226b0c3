"""SciPy features and eager PyTorch, on the CPU."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.fft
import scipy.signal
import torch

from edgebear.arrays import Floats, Outputs
from edgebear.bench.peers.library_features import LibraryFeatures
from edgebear.bench.peers.torch_peer import TorchPeer
from edgebear.bench.subjects import Subject


class ScipyTorch(TorchPeer):
    device = "cpu"

    def __init__(self, subject: Subject, precision: str, threads: int) -> None:
        super().__init__(subject, precision, threads)
        self._features = LibraryFeatures(subject.bundle.features, np, scipy.fft, scipy.signal)

    @torch.inference_mode()
    def run(self, windows_g: Floats) -> Outputs:
        return self._by_head(self._infer(torch.from_numpy(self._features(windows_g))))

    def features_alone(self, windows_g: Floats) -> Callable[[], object]:
        return partial(self._features, windows_g)
