"""What `edgebear train` does: from a design and its data to a bundle."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import safetensors.torch
import torch

from edgebear import features
from edgebear.bundle import PLAIN_GRAPH, PRECISIONS, WEIGHTS, graph_file
from edgebear.export.bundling import Contents, assemble
from edgebear.manifest import Manifest, Training
from edgebear.trainer.datasets import DATA_SETS
from edgebear.trainer.designs import Design
from edgebear.trainer.evidence import evidence_from_split
from edgebear.trainer.examples import Split
from edgebear.trainer.fitting import Epoch, fit
from edgebear.trainer.networks import build_network
from edgebear.trainer.tracing import trace


def train(name: str, design: Design, split: Split, seed: int, on_epoch: Callable[[Epoch], object]) -> Contents:
    data_set, extract = DATA_SETS[design.data_set], design.features
    torch.manual_seed(seed)
    network = build_network(design.architecture, extract.shape, data_set.heads)
    for epoch in fit(network, extract, split.training, split.validation, design.recipe, seed):
        on_epoch(epoch)

    rms_g = np.quantile(split.training.windows_g.std(axis=1), [0, 0.5, 1])
    levels = {key: round(float(value), 5) for key, value in zip(("lowest", "median", "highest"), rms_g, strict=True)}
    manifest = Manifest(
        name=name,
        architecture=design.architecture,
        parameters=sum(weights.numel() for weights in network.parameters()),
        rate_hz=data_set.rate_hz,
        window_samples=extract.window_samples,
        features=features.describe(extract),
        heads=data_set.heads,
        training=Training(data_set.name, design.protocol, seed, asdict(design.recipe), len(split.training), levels),
    )
    graph, plain_graph = (trace(network.served(as_published), extract.shape) for as_published in (False, True))
    weights = safetensors.torch.save({key: each.contiguous() for key, each in network.state_dict().items()})
    trained = {WEIGHTS: weights, graph_file("fp32"): graph}
    if plain_graph != graph:
        trained[PLAIN_GRAPH] = plain_graph
    return assemble(manifest, extract, trained, evidence_from_split(split, manifest.training), PRECISIONS)
