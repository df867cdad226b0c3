"""Defines a bundle on a back end: samples in, predictions out."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgebear.arrays import Floats, Outputs, require_finite
from edgebear.errors import EdgebearError, first_line
from edgebear.inference import backends
from edgebear.inference.bundle import LIKENESS, Bundle
from edgebear.inference.novelty import Likeness, signatures
from edgebear.inference.selfcheck import check_backend
from edgebear.system import extras

log = logging.getLogger(__name__)

MOST_THREADS = 1024


class Model:
    """A Model is a bundle that is ready to run on a back end. `load` makes one, and several threads may share it."""

    def __init__(self, bundle: Bundle, backend: str, precision: str | None = None, threads: int = 1) -> None:
        if not 1 <= threads <= MOST_THREADS:
            raise EdgebearError(f"Cannot run on {threads} threads. Give --threads from 1 to {MOST_THREADS:,}.")
        manifest = bundle.manifest
        self.bundle, self.name, self.heads = bundle, manifest.name, manifest.heads
        self.rate_hz, self.window_samples = manifest.rate_hz, manifest.window_samples
        self.backend, self.version, self.checks_novelty = backend, bundle.version, LIKENESS in manifest.sha256
        self.likeness = Likeness.from_bytes(bundle.read(LIKENESS)) if self.checks_novelty else Likeness.of_anything()
        if not can_run(backend, bundle):
            raise EdgebearError(f"{self.name} has no PyTorch network. Use --backend tensorrt or onnxruntime.")
        preferred = [each for each in backends.BACKENDS[backend].precisions if each in manifest.graphs]
        self.precision = precision or preferred[0]
        bundle.check_precision(self.precision)
        try:
            self.runner = backends.create(backend, bundle, self.precision, threads)
            self.check_deviation = check_backend(self.runner.run, backend, bundle, self.precision)
        except EdgebearError:
            raise
        except Exception as error:  # drivers, compilers and runtimes each have their own types
            raise EdgebearError(
                f"The {backend} back end cannot start ({first_line(error)}). "
                "Run `edgebear doctor`, or choose another --backend."
            ) from error

    def predict(self, samples_g: ArrayLike) -> Outputs:
        """Takes one window of `window_samples` at `rate_hz`, or a batch with a window in each row.

        A head with labels gives their probabilities, in the order of `heads`; any other gives one value.
        For a batch, each array has a row for each window. They mean nothing for a window that is not `familiar`.
        """
        windows_g = np.ascontiguousarray(samples_g, np.float32)
        if windows_g.shape[-1] != self.window_samples or windows_g.ndim > 2:
            raise self._wrong_shape(windows_g)
        if windows_g.ndim == 1:
            return {head: output[0, ...] for head, output in self.runner.run(windows_g[None]).items()}
        if not len(windows_g):
            return {head.name: np.empty((0, *head.shape), np.float32) for head in self.heads}
        return self.runner.run(windows_g)

    def familiar(self, samples_g: ArrayLike) -> NDArray[np.bool_]:
        """Takes what `predict` does, and says of each window whether it is like the training data.

        A model that was imported without data cannot tell, and finds every window familiar: see `checks_novelty`.
        """
        windows_g = np.ascontiguousarray(samples_g, np.float32)
        if windows_g.shape[-1] != self.window_samples or windows_g.ndim > 2:
            raise self._wrong_shape(windows_g)
        require_finite(windows_g)
        each = signatures(windows_g.reshape(-1, self.window_samples), self.bundle.features)
        return self.likeness.are_familiar(each).reshape(windows_g.shape[:-1])

    def _wrong_shape(self, windows_g: Floats) -> EdgebearError:
        return EdgebearError(
            f"{self.name} takes windows of {self.window_samples:,} samples at {self.rate_hz:,} Hz, "
            f"one in each row, not an array shaped {windows_g.shape}."
        )


def can_run(backend: str, bundle: Bundle) -> bool:
    return backend != "torch" or bundle.manifest.has_weights


def load(model: str | Path, backend: str = "auto", precision: str | None = None, threads: int = 1) -> Model:
    """Opens a shipped model by name, or a bundle's folder, on a back end that has passed its self-check.

    Without a `precision`, the back end's fastest is used. `threads` applies to the CPU.
    """
    return load_all([model], backend, precision, threads)[0]


def load_all(models: Sequence[str | Path], backend: str, precision: str | None, threads: int) -> list[Model]:
    """Loads several models on one back end. The choice that `auto` makes is logged."""
    if not models:
        return []
    if backend == "auto" and (warning := extras.unused_gpu_warning()):
        log.warning(warning)
    bundles = Bundle.open_all(models)
    name, reason = backends.choose(backend, precision)
    if backend == "auto" and not all(can_run(name, bundle) for bundle in bundles):
        name, reason = "onnxruntime", "an ONNX graph needs TensorRT to run on the GPU"
    loaded = [Model(bundle, name, precision, threads) for bundle in bundles]
    if backend == "auto":
        log.info("Back end: %s (%s).", name, reason)
    return loaded


def require_window(name: str, models: Sequence[Model], duration_s: float) -> None:
    models = [model for model in models if not model.bundle.manifest.gives_diagnosis]
    window_s, quickest = min(((model.window_samples / model.rate_hz, model.name) for model in models), default=(0, ""))
    if duration_s < window_s:
        raise EdgebearError(
            f"{name} is too short: {quickest} needs {window_s:.2f} s of unbroken signal. "
            "Give a longer recording, or another --model."
        )
