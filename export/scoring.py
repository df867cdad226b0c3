"""Scores each head's outputs against its targets."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgebear.arrays import Outputs
from edgebear.inference.manifest import Head, Scores

Targets: TypeAlias = Mapping[str, NDArray[Any]]
"""By head: the index of each window's label, or its value."""


def confusion(actual: NDArray[Any], predicted: NDArray[Any], labels: int) -> NDArray[np.int64]:
    """Counts, with a row for each actual label and a column for each predicted one."""
    return np.bincount(actual * labels + predicted, minlength=labels**2).reshape(labels, labels)


def f1_by_label(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """NaN for a label that neither occurs nor is predicted."""
    with np.errstate(invalid="ignore"):
        return np.asarray(2 * counts.diagonal() / (counts.sum(axis=0) + counts.sum(axis=1)))


def score(heads: list[Head], outputs: Outputs, targets: Targets) -> Scores:
    scores = {}
    for head in heads:
        output, target = outputs[head.name], targets[head.name]
        if head.labels:
            counts = confusion(target, output.argmax(axis=1), len(head.labels))
            accuracy, f1 = counts.trace() / counts.sum(), np.nanmean(f1_by_label(counts))
            scores[head.name] = {"accuracy": float(accuracy), "f1": float(f1)}
        else:
            scores[head.name] = {"mse": float(np.mean(np.square(output - target, dtype=np.float64)))}
    return scores


def agreement(heads: list[Head], outputs: Outputs, reference: Outputs) -> Scores:
    """For windows without labels: 1, less the accuracy that `reference` expects the changed answers to lose.

    So a changed answer counts in full where the reference was sure, and for nothing where it was a toss-up.
    """
    scores = score([head for head in heads if not head.labels], outputs, reference)
    for name in (head.name for head in heads if head.labels):
        chosen = np.take_along_axis(reference[name], outputs[name].argmax(axis=1, keepdims=True), axis=1)
        scores[name] = {"agreement": 1 - float(np.mean(reference[name].max(axis=1, keepdims=True) - chosen))}
    return scores
