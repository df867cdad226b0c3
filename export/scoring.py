"""Scores each head's outputs against its targets."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgebear.arrays import Floats, Outputs
from edgebear.inference.manifest import Head, Scores

Targets: TypeAlias = Mapping[str, NDArray[Any]]
"""Each head has the index of each window's label, its value, or for an anomaly score 1 where it is faulty."""


def confusion(actual: NDArray[Any], predicted: NDArray[Any], labels: int) -> NDArray[np.int64]:
    """Returns counts, with a row for each actual label and a column for each predicted one."""
    return np.bincount(actual * labels + predicted, minlength=labels**2).reshape(labels, labels)


def f1_by_label(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """The score is NaN for a label that neither occurs nor is predicted."""
    with np.errstate(invalid="ignore"):
        return np.asarray(2 * counts.diagonal() / (counts.sum(axis=0) + counts.sum(axis=1)))


def auroc(values: Floats, is_faulty: NDArray[np.bool_]) -> float:
    """Returns the chance that a faulty window has a higher value than a healthy one. A tie counts half."""
    healthy = np.sort(values[~is_faulty])
    below = np.searchsorted(healthy, values[is_faulty], "left") + np.searchsorted(healthy, values[is_faulty], "right")
    return float(below.mean() / 2 / len(healthy))


def score(heads: Sequence[Head], outputs: Outputs, targets: Targets) -> Scores:
    scores = {}
    for head in heads:
        output, target = outputs[head.name], targets[head.name]
        if head.labels:
            counts = confusion(target, output.argmax(axis=1), len(head.labels))
            accuracy, f1 = counts.trace() / counts.sum(), np.nanmean(f1_by_label(counts))
            scores[head.name] = {"accuracy": float(accuracy), "f1": float(f1)}
        elif head.is_anomaly_score:
            scores[head.name] = _detection(head, output, target.astype(bool))
        else:
            scores[head.name] = {"mse": float(np.mean(np.square(output - target, dtype=np.float64)))}
    return scores


def _detection(head: Head, values: Floats, is_faulty: NDArray[np.bool_]) -> dict[str, float]:
    """Returns those measures that the windows at hand allow."""
    metrics = {"auroc": auroc(values, is_faulty)} if 0 < is_faulty.sum() < len(values) else {}
    is_raised = np.array([any(each.is_passed_by(value) for each in head.thresholds) for value in values])
    for metric, chosen in (("detected", is_faulty), ("false_alarms", ~is_faulty)):
        if head.thresholds and chosen.any():
            metrics[metric] = float(is_raised[chosen].mean())
    return metrics


def agreement(heads: Sequence[Head], outputs: Outputs, reference: Outputs) -> Scores:
    """Scores without labels: 1, less the accuracy that `reference` expects the changed answers to lose.

    So a changed answer counts in full where the reference was sure, and for nothing where it was a toss-up. A value's
    error is relative to its head's scale, or to the value where that is larger.
    """
    scores = {}
    for head in heads:
        output, expected = outputs[head.name], reference[head.name]
        if head.labels:
            chosen = np.take_along_axis(expected, output.argmax(axis=1, keepdims=True), axis=1)
            scores[head.name] = {"agreement": 1 - float(np.mean(expected.max(axis=1, keepdims=True) - chosen))}
        else:
            errors = (output - expected) / np.maximum(np.abs(expected), head.scale)
            scores[head.name] = {"mse": float(np.mean(np.square(errors, dtype=np.float64)))}
    return scores
