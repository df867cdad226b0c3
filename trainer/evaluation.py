"""Implements `edgebear evaluate`. Nothing here imports torch."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from edgebear.arrays import Outputs, join
from edgebear.export.scoring import confusion, score
from edgebear.inference.manifest import Head, Label, Scores
from edgebear.inference.model import Model
from edgebear.trainer import own
from edgebear.trainer.augment import add_noise
from edgebear.trainer.examples import Split
from edgebear.trainer.own import caveats


@dataclass(frozen=True)
class Fold:
    test_windows: int
    scores: Scores
    trivial_scores: Scores


@dataclass(frozen=True)
class Evaluation:
    model: str
    backend: str
    precision: str
    data_set: str
    protocol: str
    test_windows: int
    scores: Scores
    """These score all the folds' test windows together."""
    trivial_scores: Scores
    """These are the scores of always answering with the commonest training label, or the mean training value."""
    labels: dict[str, list[Label]]
    confusion: dict[str, list[list[int]]]
    """Each matrix has a row for each actual label, and a column for each predicted one."""
    folds: dict[str, Fold]
    caveats: list[str]


def evaluate(
    tests: Iterable[tuple[Model, Split]], protocol: str, noise_snr_db: float | None = None, is_own: bool = False
) -> Evaluation:
    """Each model comes with the split that it was trained on."""
    folds, answers = {}, []
    for model, split in tests:
        windows_g, targets = split.test.windows_g, split.test.targets
        if noise_snr_db is not None:
            windows_g = add_noise(windows_g, noise_snr_db, np.random.default_rng(0))
        heads, training = [head for head in model.heads if head.name in targets], model.bundle.manifest.training
        outputs, trivial = model.predict(windows_g), trivial_outputs(heads, split)
        folds[training.protocol] = Fold(len(windows_g), score(heads, outputs, targets), score(heads, trivial, targets))
        answers.append((targets, outputs, trivial))

    targets, outputs, trivial = map(join, zip(*answers, strict=True))
    is_wear = model.bundle.manifest.has_weights and any(not head.labels for head in heads)
    labels = {head.name: head.labels for head in heads if head.labels}
    return Evaluation(
        model.name,
        model.backend,
        model.precision,
        (own.RUNS if is_wear else own.CLASSES) if is_own else training.data_set,
        protocol,
        sum(fold.test_windows for fold in folds.values()),
        score(heads, outputs, targets),
        score(heads, trivial, targets),
        labels,
        {
            head: confusion(targets[head], outputs[head].argmax(axis=1), len(each)).tolist()
            for head, each in labels.items()
        },
        folds,
        list(caveats.of(model, split, is_wear)) if is_own else [],
    )


def trivial_outputs(heads: list[Head], split: Split) -> Outputs:
    outputs = {}
    for head in heads:
        seen = (split.training if len(split.training) else split.test).targets[head.name]
        answer = np.bincount(seen, minlength=len(head.labels)) / len(seen) if head.labels else seen.mean()
        outputs[head.name] = np.full((len(split.test), *head.shape), answer, np.float32)
    return outputs
