"""Decides whether a graph in a lower precision may stand in for the FP32 one, head by head."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

from edgebear.arrays import Floats, Outputs
from edgebear.dsp.features import Features
from edgebear.inference.backends.onnxruntime_cpu import GraphRunner
from edgebear.inference.bundle import INPUT_NAME
from edgebear.inference.manifest import Scores
from edgebear.inference.selfcheck import deviation

# On real data, against FP32.
MOST_POINTS_LOST = {"fp32": 0.0, "fp16": 0.1, "int8": 0.5}
MOST_MSE_ADDED = 0.0005
# On the check signals, of a back end from its graph and of a graph from FP32: see `selfcheck.deviation`.
# GPUs run FP32 layers in TF32, which rounds like FP16.
TOLERANCES = {"fp32": 0.02, "fp16": 0.03, "int8": 0.1}
TOLERANCES_TO_FP32 = TOLERANCES | {"int8": 0.2}


def check_signals(window_samples: int, typical_rms_g: float) -> Floats:
    """A running machine, a damaged one on gravity's offset, one clipping at 48 g, and silence."""
    index = np.arange(window_samples)
    noise = np.random.RandomState(0).standard_normal(window_samples)
    running = 0.8 * noise + 0.6 * np.sin(0.016 * index) + 0.5 * np.sin(0.55 * index)
    impacts = 12 * np.exp(-(index % 111) / 9) * np.sin(1.8 * index)
    signals = [
        typical_rms_g * running,
        1 + typical_rms_g * (running + impacts),
        20 * (running + impacts),
        0 * index,
    ]
    return np.array(np.clip(signals, -48, 48).astype(np.float16), np.float32)  # short mantissas compress well


class MaxPool(OpRun):
    """Stands in for the reference's own, which loops in Python. Without padding, as edgebear's layers are."""

    def _run(self, planes: NDArray[Any], **attributes: Any) -> tuple[NDArray[Any]]:
        down, across = attributes["strides"]
        windows = sliding_window_view(planes, attributes["kernel_shape"], axis=(2, 3))
        return (windows[:, :, ::down, ::across].max(axis=(4, 5)),)


def check_outputs(graph: bytes, precision: str, features: Features, windows_g: Floats) -> Outputs:
    """ONNX Runtime computes an FP16 graph in FP32 and so hides overflow. The reference evaluator does not."""
    if precision != "fp16":
        return GraphRunner(graph, features).run(windows_g)
    evaluator = ReferenceEvaluator(onnx.load_from_string(graph), new_ops=[MaxPool])
    with np.errstate(all="ignore"):
        outputs = evaluator.run(None, {INPUT_NAME: features(windows_g)})
    return dict(zip(evaluator.output_names, outputs, strict=True))


def deviations(outputs: Outputs, fp32_outputs: Outputs) -> dict[str, float]:
    return {head: deviation(outputs[head], expected) for head, expected in fp32_outputs.items()}


def check_failures(precision: str, by_head: dict[str, float]) -> Iterator[str]:
    for head, error in by_head.items():
        if not error <= TOLERANCES_TO_FP32[precision]:
            yield f"{head} is off by {error:.3g} on the check signals, over {TOLERANCES_TO_FP32[precision]:g}"


def score_failures(precision: str, scores: Scores, fp32_scores: Scores) -> Iterator[str]:
    for head, metrics in fp32_scores.items():
        for metric, fp32_value in metrics.items():
            change = scores[head][metric] - fp32_value
            if metric == "mse" and not change <= MOST_MSE_ADDED:
                yield f"{head} gains {change:.5f} of MSE, over {MOST_MSE_ADDED:g}"
            elif metric != "mse" and not round(-100 * change, 6) <= MOST_POINTS_LOST[precision]:
                yield f"{head} loses {-100 * change:.2f} points of {metric}, over {MOST_POINTS_LOST[precision]:g}"
