"""Decides whether a graph in a lower precision may stand in for the FP32 one, head by head."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from edgebear.arrays import Floats, Outputs, join
from edgebear.dsp.features import Features, Raw
from edgebear.export import graphs, precisions
from edgebear.export.scoring import Targets, agreement
from edgebear.inference.backends.onnxruntime_cpu import GraphRunner, open_session
from edgebear.inference.bundle import INPUT_NAME
from edgebear.inference.manifest import Head, Manifest, build_features
from edgebear.inference.selfcheck import Checks, deviation

# On real data, against FP32.
MOST_POINTS_LOST = {"fp32": 0.0, "fp16": 0.1, "int8": 0.5}
MOST_MSE_ADDED = 0.0005
STANDARD_ERRORS = 2  # by which a counted loss must pass its limit, to be more than chance
# On the check signals, of a back end from its graph and of a graph from FP32: see `selfcheck.deviation`.
# GPUs run FP32 layers in TF32, which rounds like FP16.
TOLERANCES = {"fp32": 0.02, "fp16": 0.03, "int8": 0.1}
TOLERANCES_TO_FP32 = TOLERANCES | {"int8": 0.2}


def check_signals(window_samples: int, typical_rms_g: float, is_imported: bool = False) -> Floats:
    """Returns a running machine, a damaged one on gravity's offset, one clipping at 48 g, and silence.

    An imported network gets a quiet machine in place of silence, by whose level it may well divide.
    """
    index = np.arange(window_samples)
    noise = np.random.RandomState(0).standard_normal(window_samples)
    running = 0.8 * noise + 0.6 * np.sin(0.016 * index) + 0.5 * np.sin(0.55 * index)
    impacts = 12 * np.exp(-(index % 111) / 9) * np.sin(1.8 * index)
    signals = [
        typical_rms_g * running,
        1 + typical_rms_g * (running + impacts),
        20 * (running + impacts),
        0.1 * is_imported * typical_rms_g * running[::-1],
    ]
    return np.array(np.clip(signals, -48, 48).astype(np.float16), np.float32)  # short mantissas compress well


def in_range(manifest: Manifest, precision: str, signals_g: Floats) -> NDArray[np.bool_]:
    """Says of each check signal whether this precision must follow FP32 on it.

    Raw samples in INT8 have 255 steps, which cannot span both 48 g and a running machine. They span the real data.
    """
    if precision != "int8" or not isinstance(build_features(manifest.features), Raw):
        return np.ones(len(signals_g), bool)
    return np.asarray(np.sqrt(np.square(signals_g).mean(axis=1)) <= 1.1 * manifest.training.rms_g["highest"])


def check_outputs(graph: bytes, precision: str, features: Features, windows_g: Floats) -> Outputs:
    """Runs a graph with the rounding and overflow that its precision has on a GPU."""
    if precision != "fp16":
        return GraphRunner(graph, features).run(windows_g)
    model, session = onnx.load_from_string(graph), open_session(precisions.fp16_as_on_a_gpu(graph), 1)
    heads = [output.name for output in model.graph.output]
    parts = (session.run(heads, {INPUT_NAME: batch}) for batch in graphs.batches(model, features(windows_g)))
    return join([dict(zip(heads, part, strict=True)) for part in parts])


def deviations(manifest: Manifest, precision: str, outputs: Outputs, checks: Checks) -> dict[str, float]:
    """Returns how far each head's outputs for the check signals are from FP32's."""
    judged, fp32 = in_range(manifest, precision, checks.windows_g), checks.outputs["fp32"]
    return {
        head.name: deviation(outputs[head.name][judged], fp32[head.name][judged], head.scale) for head in manifest.heads
    }


def check_failures(precision: str, by_head: dict[str, float]) -> Iterator[str]:
    for head, error in by_head.items():
        if not error <= TOLERANCES_TO_FP32[precision]:
            yield f"{head} is off by {error:.3g} on the check signals, over {TOLERANCES_TO_FP32[precision]:g}"


def data_failures(
    precision: str, heads: Sequence[Head], outputs: Outputs, fp32: Outputs, targets: Targets
) -> Iterator[str]:
    """Compares the two graphs window by window, on real data with or without labels."""
    agreed, most_points = agreement(heads, outputs, fp32), MOST_POINTS_LOST[precision]
    for head in heads:
        name, target = head.name, targets.get(head.name)
        if not np.isfinite(outputs[name]).all():
            yield f"{name} is not a number for some windows"
        elif not head.labels:
            added = agreed[name]["mse"]
            if target is not None and not head.is_anomaly_score:
                added = np.mean(np.square(outputs[name] - target) - np.square(fp32[name] - target)) / head.scale**2
            if added > MOST_MSE_ADDED:
                yield f"{name} gains {added:.5f} of MSE, over {MOST_MSE_ADDED:g}"
        elif round(points := 100 * (1 - agreed[name]["agreement"]), 6) > most_points:
            yield f"{name} loses {points:.2f} points of agreement with FP32, over {most_points:g}"
        elif target is not None:
            yield from _counted_losses(head, outputs[name], fp32[name], target, most_points)


def _counted_losses(head: Head, output: Floats, fp32: Floats, target: NDArray[Any], most: float) -> Iterator[str]:
    """Judges the windows that only one graph gets right, as McNemar's test does, in all and for each class."""
    lost = (fp32.argmax(axis=1) == target).astype(int) - (output.argmax(axis=1) == target)
    groups = {"accuracy": lost} | {
        f"recall of {label}": lost[target == index] for index, label in enumerate(head.labels or ())
    }
    for metric, each in groups.items():
        if each.sum() - STANDARD_ERRORS * np.sqrt(np.count_nonzero(each)) > most / 100 * len(each):
            yield f"{head.name} loses {100 * each.mean():.2f} points of {metric}, over {most:g}"
            return
