"""A back end proves itself on the bundle's check signals before its first verdict."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from edgebear.arrays import Floats, Outputs, join
from edgebear.errors import EdgebearError
from edgebear.inference.bundle import CHECKS, Bundle

LEAST_PROBABILITY = 1e-25
LOGIT_SCALE = 4.0  # keeps an undecided window, whose logits are all small, from magnifying rounding


@dataclass(frozen=True)
class Checks:
    windows_g: Floats
    outputs: dict[str, Outputs]
    """These are the outputs of each precision's graph for the check signals."""

    def to_bytes(self) -> bytes:
        arrays = {
            f"{precision}/{head}": each for precision, outputs in self.outputs.items() for head, each in outputs.items()
        }
        stream = io.BytesIO()
        np.savez_compressed(stream, windows_g=self.windows_g, **arrays)  # type: ignore[arg-type]
        return stream.getvalue()

    @classmethod
    def of(cls, bundle: Bundle) -> "Checks":
        heads = [head.name for head in bundle.manifest.heads]
        with np.load(io.BytesIO(bundle.read(CHECKS)), allow_pickle=False) as arrays:
            outputs = {
                precision: {head: arrays[f"{precision}/{head}"] for head in heads}
                for precision in bundle.manifest.graphs
            }
            return cls(arrays["windows_g"], outputs)


def deviation(actual: Floats, expected: Floats, scale: float = 1) -> float:
    """Returns the worst error of one head, or NaN, which passes no comparison, if there is one in `actual`.

    A value's error is relative to `scale`, or to the value where that is larger. Probabilities near 0 and 1 would
    hide almost any error, so they are compared as logarithms, relative to the window's largest.
    """
    if expected.ndim == 1:
        return float((np.abs(actual - expected) / np.maximum(np.abs(expected), scale)).max())
    actual_logs, logs = (np.log(np.maximum(each, LEAST_PROBABILITY)) for each in (actual, expected))
    return float((np.abs(actual_logs - logs) / (LOGIT_SCALE - logs.min(axis=1, keepdims=True))).max())


def check_backend(run: Callable[[Floats], Outputs], name: str, bundle: Bundle, precision: str) -> float:
    """Returns the worst deviation, which is within the bundle's tolerance."""
    checks, tolerance = Checks.of(bundle), bundle.manifest.graphs[precision].tolerance
    results = join([run(window[None]) for window in checks.windows_g])  # one at a time, as they are served
    worst = 0.0
    for head in bundle.manifest.heads:
        error = deviation(results[head.name], checks.outputs[precision][head.name], head.scale)
        if not error <= tolerance:
            raise EdgebearError(
                f"The {name} back end fails its self-check on {bundle.manifest.name} in {precision}: {head.name} is "
                f"off by {error:.3g}, over {tolerance:g}. Choose another --backend or --precision, and report "
                "`edgebear doctor`'s output."
            )
        worst = max(worst, error)
    return worst
