"""Implements `edgebear train`: from a design and its data to a bundle."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

import safetensors.torch
import torch

from edgebear.dsp import features
from edgebear.errors import EdgebearError
from edgebear.export.bundling import Contents, assemble, levels_of
from edgebear.inference.bundle import LIKENESS, PLAIN_GRAPH, PRECISIONS, WEIGHTS, Bundle, graph_file
from edgebear.inference.manifest import BEARING_NET, Manifest, Training, build_features, describe_features
from edgebear.inference.model import Model, load
from edgebear.inference.novelty import Likeness, signatures
from edgebear.trainer.bearing_net.calibration import calibrate
from edgebear.trainer.bearing_net.training_set import Prepared, simulate_inputs
from edgebear.trainer.evidence import evidence_from_split, likeness_of
from edgebear.trainer.examples import Split
from edgebear.trainer.fitting import Epoch, fit
from edgebear.trainer.jobs import Job
from edgebear.trainer.networks import build_network, take_weights
from edgebear.trainer.tracing import trace


def train(name: str, job: Job, on_epoch: Callable[[Epoch], object], precisions: Iterable[str] = PRECISIONS) -> Contents:
    design, split, seed = job.design, job.split, job.seed
    extract = build_features(describe_features(design.features))
    torch.manual_seed(seed)
    network = build_network(design.architecture, extract.shape, job.heads)
    if job.start:
        take_weights(network, job.start)
    if not any(isinstance(layer, torch.nn.Conv2d) for layer in network.modules()):
        torch.set_num_threads(1)  # its steps are so small that more threads only wait for one another
    reads_combs = design.architecture.kind == BEARING_NET
    reader, taught = (Prepared(), simulate_inputs(seed)) if reads_combs else (extract, split)
    for epoch in fit(network, reader, taught.training, taught.validation, design.recipe, seed):
        on_epoch(epoch)
    if reads_combs:
        calibrate(network, taught.validation)

    levels = levels_of(split.training.windows_g)
    manifest = Manifest(
        name=name,
        architecture=design.architecture,
        parameters=sum(weights.numel() for weights in network.parameters()),
        rate_hz=job.rate_hz,
        window_samples=extract.window_samples,
        features=describe_features(extract),
        heads=job.heads,
        training=Training(
            design.data_set, design.protocol, seed, asdict(design.recipe), len(taught.training), levels, job.seen
        ),
    )
    graph = trace(network.served("onnx"), extract.shape)
    weights = safetensors.torch.save({key: each.contiguous() for key, each in network.state_dict().items()})
    trained = {WEIGHTS: weights, graph_file("fp32"): graph}
    if not reads_combs:  # it is made for any machine, so none is unfamiliar
        trained[LIKENESS] = _likeness(job, extract).to_bytes()
    if network.has_rewrite:
        trained[PLAIN_GRAPH] = trace(network.served("published"), extract.shape)
    return assemble(manifest, extract, trained, evidence_from_split(split, manifest.training), precisions)


def _likeness(job: Job, extract: features.Features) -> Likeness:
    training, validation = job.split.training, job.split.validation
    if job.seen:
        return likeness_of(replace(training, targets={}) if job.design.is_wear else training, validation, extract)
    return Likeness.fit(signatures(training.windows_g, extract), signatures(validation.windows_g, extract))


def retrain(model: Model, folds: Iterable[Job], on_epoch: Callable[[Epoch], object]) -> Iterator[tuple[Model, Split]]:
    """Trains a model like this one for each fold, on its back end and in its precision. None of them is kept."""
    for job in folds:
        contents = train(model.name, job, on_epoch, [model.precision])
        if problems := contents.rejected.get(model.precision):
            raise EdgebearError(f"On {job.design.protocol}, {model.precision} fails parity: {problems}. Use fp32.")
        with tempfile.TemporaryDirectory() as scratch:
            bundle = Bundle.write(Path(scratch, model.name), contents.manifest, contents.files)
            yield load(bundle.reference, model.backend, model.precision), job.split
