"""Defines the one training loop."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edgebear.arrays import Floats, Outputs
from edgebear.dsp.features import Extractor
from edgebear.export.scoring import score
from edgebear.inference.manifest import Head, Scores
from edgebear.trainer.augment import Augmenter
from edgebear.trainer.designs import Recipe
from edgebear.trainer.examples import Examples
from edgebear.trainer.networks.base import Network, activate, best_layout, move

INFERENCE_BATCH = 64
NORMS = (torch.nn.BatchNorm1d, torch.nn.BatchNorm2d)


@dataclass(frozen=True)
class Epoch:
    number: int
    training_s: float
    training_loss: dict[str, float]
    """Each head has its cross-entropy or its mean squared error, before any weight."""
    validation_loss: dict[str, float]
    validation: Scores


def training_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fit(
    network: Network, features: Extractor, training: Examples, validation: Examples, recipe: Recipe, seed: int
) -> Iterator[Epoch]:
    """Trains `network` in place, reporting after each epoch. It is never shown a test split."""
    device, heads = training_device(), network.heads
    torch.backends.cudnn.deterministic = True
    move(network, device)
    draw = _drawer(features, training.windows_g, recipe, seed)
    validation_inputs = list(_in_batches(features, validation.windows_g))
    targets, validation_targets = (
        [torch.from_numpy(examples.targets[head.name]).to(device) for head in heads]
        for examples in (training, validation)
    )
    weights = torch.tensor([recipe.loss_weights.get(head.name, 1.0) for head in heads], device=device)
    shuffler = torch.Generator().manual_seed(seed)
    steps = math.ceil(len(training) / recipe.batch_windows)
    optimizer, schedule = _optimizer(network, recipe, steps)
    momenta = {each: each.momentum for each in network.modules() if isinstance(each, NORMS) and each.momentum}
    taken = itertools.count(1)

    for number in range(1, recipe.epochs + 1):
        network.train()
        started_s, totals = time.perf_counter(), torch.zeros(len(heads), device=device)
        for batch in torch.randperm(len(training), generator=shuffler).tensor_split(steps):
            # A batch norm's statistics start at a variance of 1, which would outweigh a small true one for a hundred
            # steps. So they are a plain mean of the batches, until there are enough for a moving one.
            share = 1 / next(taken)
            for norm, momentum in momenta.items():
                norm.momentum = max(momentum, share)
            logits = network(_to_device(draw(batch.tolist()), device))
            losses = _losses(heads, logits, [target[batch] for target in targets])
            loss = losses @ weights
            if recipe.tower_l2:
                loss = loss + recipe.tower_l2 * sum(tower.hidden.weight.square().sum() for tower in network.towers())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            totals += losses.detach()
        training_loss = _by_head(heads, totals / steps)
        training_s = time.perf_counter() - started_s

        logits = _logits(network, iter(validation_inputs))
        validation_loss = _by_head(heads, _losses(heads, logits, validation_targets))
        scores = score(heads, _outputs(heads, logits), validation.targets)
        yield Epoch(number, training_s, training_loss, validation_loss, scores)
    move(network, "cpu")


def predict(network: Network, features: Extractor, windows_g: Floats) -> Outputs:
    return _outputs(network.heads, _logits(network, _in_batches(features, windows_g)))


def _drawer(features: Extractor, windows_g: Floats, recipe: Recipe, seed: int) -> Callable[[list[int]], Floats]:
    """Returns a function from a batch's indices to its inputs.

    Windows that are never varied have their features taken once.
    """
    if recipe.augments:
        augmenter = Augmenter(windows_g, recipe, seed)
        return lambda indices: features(augmenter.draw(indices))
    inputs = np.concatenate(list(_in_batches(features, windows_g)))
    return lambda indices: inputs[indices]


def _optimizer(
    network: Network, recipe: Recipe, steps: int
) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
    if recipe.optimizer != "adamw":
        kind = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[recipe.optimizer]
        plain = kind(network.parameters(), recipe.peak_learning_rate, weight_decay=recipe.weight_decay)
        return plain, torch.optim.lr_scheduler.ConstantLR(plain, factor=1)
    adam = torch.optim.AdamW(network.parameters(), weight_decay=recipe.weight_decay, fused=True)
    return adam, torch.optim.lr_scheduler.OneCycleLR(adam, recipe.peak_learning_rate, recipe.epochs * steps)


def _in_batches(features: Extractor, windows_g: Floats) -> Iterator[Floats]:
    return (features(windows_g[first : first + INFERENCE_BATCH]) for first in range(0, len(windows_g), INFERENCE_BATCH))


def _to_device(inputs: Floats, device: torch.device) -> Tensor:
    return torch.from_numpy(inputs).to(device, memory_format=best_layout(inputs.shape))


@torch.no_grad()
def _logits(network: Network, batches: Iterator[Floats]) -> list[Tensor]:
    network.eval()
    device = next(network.parameters()).device
    return [torch.cat(each) for each in zip(*(network(_to_device(batch, device)) for batch in batches), strict=True)]


def _outputs(heads: list[Head], logits: list[Tensor]) -> Outputs:
    return {head.name: activate(head, each).cpu().numpy() for head, each in zip(heads, logits, strict=True)}


def _losses(heads: list[Head], logits: list[Tensor], targets: list[Tensor]) -> Tensor:
    return torch.stack(
        [
            functional.cross_entropy(each, target) if head.labels else functional.mse_loss(activate(head, each), target)
            for head, each, target in zip(heads, logits, targets, strict=True)
        ]
    )


def _by_head(heads: list[Head], values: Tensor) -> dict[str, float]:
    return {head.name: value for head, value in zip(heads, values.tolist(), strict=True)}
