"""What `edgebear evaluate` does. Nothing here imports torch."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgebear.arrays import Outputs
from edgebear.errors import EdgebearError
from edgebear.export.scoring import confusion, score
from edgebear.manifest import Head, Label, Scores
from edgebear.model import Model
from edgebear.trainer.augment import add_noise
from edgebear.trainer.evidence import own_split
from edgebear.trainer.examples import Split


@dataclass(frozen=True)
class Evaluation:
    model: str
    backend: str
    precision: str
    data_set: str
    protocol: str
    test_windows: int
    scores: Scores
    trivial_scores: Scores
    """Of always answering with the commonest training label, or the mean training value."""
    labels: dict[str, list[Label]]
    confusion: dict[str, list[list[int]]]
    """A row for each actual label, and a column for each predicted one."""


def evaluate(
    model: Model, folder: Path | None, protocol: str | None = None, noise_snr_db: float | None = None
) -> Evaluation:
    training = model.bundle.manifest.training
    if protocol not in (None, training.protocol):
        raise EdgebearError(
            f"{model.name} was trained under the {training.protocol} protocol, so it has seen any other's test "
            f"windows. Train it again with --protocol {protocol}."
        )
    split = own_split(model.bundle.manifest, folder)
    windows_g, targets = split.test.windows_g, split.test.targets
    if noise_snr_db is not None:
        windows_g = add_noise(windows_g, noise_snr_db, np.random.default_rng(0))
    outputs = model.predict(windows_g)
    labels = {head.name: head.labels for head in model.heads if head.labels}
    return Evaluation(
        model.name,
        model.backend,
        model.precision,
        training.data_set,
        training.protocol,
        len(split.test),
        score(model.heads, outputs, targets),
        score(model.heads, trivial_outputs(model.heads, split), targets),
        labels,
        {
            head: confusion(targets[head], outputs[head].argmax(axis=1), len(each)).tolist()
            for head, each in labels.items()
        },
    )


def trivial_outputs(heads: list[Head], split: Split) -> Outputs:
    outputs = {}
    for head in heads:
        seen = split.training.targets[head.name]
        answer = np.bincount(seen, minlength=len(head.labels)) / len(seen) if head.labels else seen.mean()
        outputs[head.name] = np.full((len(split.test), *head.shape), answer, np.float32)
    return outputs
