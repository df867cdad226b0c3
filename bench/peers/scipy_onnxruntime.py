"""Runs SciPy features and ONNX Runtime, on the CPU."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.fft
import scipy.signal

from edgebear.arrays import Floats, Outputs
from edgebear.bench.peers.library_features import LibraryFeatures
from edgebear.bench.subjects import Subject
from edgebear.export.importing.original import Interface, OriginalSession
from edgebear.inference.manifest import IMPORTED


class ScipyOnnxRuntime:
    """An imported model is run from the user's original file, with NumPy for its softmax or its error."""

    description = "CPU"

    def __init__(self, subject: Subject, precision: str, threads: int) -> None:
        self._features = LibraryFeatures(subject.bundle.features, np, scipy.fft, scipy.signal)
        self._session, manifest = OriginalSession(subject.plain_graph(), threads), subject.bundle.manifest
        self._heads = [head.name for head in manifest.heads]
        self._interface = Interface.of(manifest.architecture) if manifest.architecture.kind == IMPORTED else None
        self._is_free = self._session.has_free_batch and manifest.takes_batches

    def run(self, windows_g: Floats) -> Outputs:
        features = self._features(windows_g)
        if self._interface:
            return self._interface.answers(self._session, features, self._is_free)
        return dict(zip(self._heads, self._session(self._heads, features), strict=True))

    def features_alone(self, windows_g: Floats) -> Callable[[], object]:
        return partial(self._features, windows_g)
