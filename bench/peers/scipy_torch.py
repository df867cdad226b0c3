"""Runs SciPy features and eager PyTorch, on the CPU."""

from collections.abc import Callable
from contextlib import nullcontext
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
        # oneDNN lays out an LSTM's weights anew at each call, which would slow that rival tenfold.
        self._settings = (
            partial(torch.backends.mkldnn.flags, enabled=False, allow_tf32=None) if subject.rival else nullcontext
        )

    @torch.inference_mode()
    def run(self, windows_g: Floats) -> Outputs:
        with self._settings():
            return self._by_head(self._infer(torch.from_numpy(self._features(windows_g))))

    def features_alone(self, windows_g: Floats) -> Callable[[], object]:
        return partial(self._features, windows_g)
