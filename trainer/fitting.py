"""The one training loop."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from edgebear.arrays import Floats, Outputs
from edgebear.export.scoring import score
from edgebear.features import Features
from edgebear.manifest import Scores
from edgebear.trainer.augment import Augmenter
from edgebear.trainer.designs import Recipe
from edgebear.trainer.examples import Examples
from edgebear.trainer.networks.base import Network, activate, best_layout, move

INFERENCE_BATCH = 64


@dataclass(frozen=True)
class Epoch:
    number: int
    training_loss: float
    validation: Scores


def training_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fit(
    network: Network, features: Features, training: Examples, validation: Examples, recipe: Recipe, seed: int
) -> Iterator[Epoch]:
    """Trains `network` in place, reporting after each epoch. It is never shown a test split."""
    device = training_device()
    torch.backends.cudnn.deterministic = True
    move(network, device)
    augmenter = Augmenter(training.windows_g, recipe, seed)
    targets = [torch.from_numpy(training.targets[head.name]).to(device) for head in network.heads]
    shuffler = torch.Generator().manual_seed(seed)
    steps = math.ceil(len(training) / recipe.batch_windows)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=recipe.weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, recipe.peak_learning_rate, recipe.epochs * steps)

    for number in range(1, recipe.epochs + 1):
        network.train()
        total = torch.zeros((), device=device)
        for batch in torch.randperm(len(training), generator=shuffler).tensor_split(steps):
            logits = network(_to_device(features(augmenter.draw(batch.tolist())), device))
            loss = _loss(network, logits, [target[batch] for target in targets], recipe)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.detach()
        outputs = predict(network, features, validation.windows_g)
        yield Epoch(number, total.item() / steps, score(network.heads, outputs, validation.targets))
    move(network, "cpu")


@torch.no_grad()
def predict(network: Network, features: Features, windows_g: Floats) -> Outputs:
    network.eval()
    device = next(network.parameters()).device
    batches = [
        network(_to_device(features(windows_g[first : first + INFERENCE_BATCH]), device))
        for first in range(0, len(windows_g), INFERENCE_BATCH)
    ]
    by_head = zip(network.heads, zip(*batches, strict=True), strict=True)
    return {head.name: activate(head, torch.cat(logits)).cpu().numpy() for head, logits in by_head}


def _to_device(features: Floats, device: torch.device) -> Tensor:
    return torch.from_numpy(features).to(device, memory_format=best_layout(features.shape))


def _loss(network: Network, logits: list[Tensor], targets: list[Tensor], recipe: Recipe) -> Tensor:
    terms = [
        recipe.loss_weights.get(head.name, 1.0)
        * (functional.cross_entropy(each, target) if head.labels else functional.mse_loss(activate(head, each), target))
        for head, each, target in zip(network.heads, logits, targets, strict=True)
    ]
    if recipe.tower_l2:
        terms += [recipe.tower_l2 * tower.hidden.weight.square().sum() for tower in network.towers()]
    return torch.stack(terms).sum()
