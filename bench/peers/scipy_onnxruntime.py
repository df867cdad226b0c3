"""SciPy features and ONNX Runtime, on the CPU."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.fft
import scipy.signal

from edgebear.arrays import Floats, Outputs
from edgebear.bench.peers.library_features import LibraryFeatures
from edgebear.bench.subjects import Subject
from edgebear.inference.backends.onnxruntime_cpu import open_session
from edgebear.inference.bundle import INPUT_NAME


class ScipyOnnxRuntime:
    description = "CPU"

    def __init__(self, subject: Subject, precision: str, threads: int) -> None:
        self._features = LibraryFeatures(subject.bundle.features, np, scipy.fft, scipy.signal)
        self._session = open_session(subject.plain_graph(), threads)
        self._heads = [head.name for head in subject.bundle.manifest.heads]

    def run(self, windows_g: Floats) -> Outputs:
        outputs = self._session.run(self._heads, {INPUT_NAME: self._features(windows_g)})
        return dict(zip(self._heads, outputs, strict=True))

    def features_alone(self, windows_g: Floats) -> Callable[[], object]:
        return partial(self._features, windows_g)
