"""Implements `edgebear train` and `edgebear export` as functions."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.export import exporting, torch_tensorrt_route
from edgebear.export.bundling import Contents
from edgebear.inference.bundle import LIKENESS, PLAIN_GRAPH, PRECISIONS, WEIGHTS, Bundle, claim_folder, graph_file
from edgebear.inference.manifest import ANOMALY, BEARING_NET
from edgebear.inference.model import Model
from edgebear.system import extras
from edgebear.trainer import anomaly, jobs
from edgebear.trainer.designs import find_design
from edgebear.trainer.evaluation import Evaluation, evaluate
from edgebear.trainer.evidence import find_evidence
from edgebear.trainer.importing import with_recordings
from edgebear.trainer.own.data import OwnData, is_own

if TYPE_CHECKING:
    from edgebear.trainer.fitting import Epoch

log = logging.getLogger(__name__)

ROUTES = ("onnx", "torch-tensorrt")


@dataclass(frozen=True)
class Trained:
    bundle: Bundle
    evaluation: Evaluation
    """These are its scores in FP32, on the windows that it has not seen."""


def train_model(
    model: str,
    *,
    data: str | Path | None = None,
    out: str | Path | None = None,
    start: str | Path | None = None,
    forget: bool = False,
    protocol: str | None = None,
    epochs: int | None = None,
    seed: int = 0,
    columns: Sequence[str] = (),
    healthy: Sequence[str] = (),
    signal: SignalOptions | None = None,
    on_epoch: "Callable[[Epoch, int], object]" = lambda epoch, epochs: None,
) -> Trained:
    """Trains one of edgebear's designs, and writes its bundle to the folder `out`.

    The arguments are the options of `edgebear train`, and `start` is its `--from`. `signal` says how to read the
    recordings in `data`. `on_epoch` gets each epoch's losses and scores, and the number of epochs in all.
    """
    folder, signal = Path(data) if data else None, signal or SignalOptions()
    if model == ANOMALY:
        if start or epochs or columns or not folder:
            raise EdgebearError(
                "An anomaly model takes healthy recordings in --data, and no --from, --epochs or --column."
            )
        return _train_anomaly(
            OwnData(folder, signal, healthy=healthy), Path(out or Path("trained", model)), protocol, seed
        )

    design, first = find_design(model).lasting(epochs), Bundle.open(start) if start else None
    if first and first.manifest.architecture != design.architecture:
        kind = first.manifest.architecture.kind
        remedy = "Train that, or start --from another" if first.manifest.has_weights else "Leave out --from"
        raise EdgebearError(f"{start} is a{'n' * (kind[0] in 'ai')} {kind} model. {remedy}.")
    if model == BEARING_NET and folder:
        raise EdgebearError(f"{model} is trained on simulated machines alone. Leave out --data.")
    extras.require("Training", *extras.TRAINING_MODULES)
    if folder == Path("sim"):
        model, design = f"{model}-sim", design.simulated()
    out = Path(out or Path("trained", model))
    claim_folder(out)
    if folder and is_own(folder, design, protocol):
        job = OwnData(folder, signal, columns, healthy).job(design, protocol, seed, first)
    elif columns or healthy:
        raise EdgebearError("--column and --healthy are for a folder of your own recordings. Name one with --data.")
    else:
        job = jobs.public(replace(design, protocol=protocol or design.protocol), folder, seed, first)
    bundle = _fit(model, jobs.continuing(job, forget, has_healthy=bool(healthy)), on_epoch).write(out)
    test = Model(bundle, "onnxruntime", "fp32"), job.split
    return Trained(bundle, evaluate([test], job.design.protocol, is_own=bool(job.seen)))


def _fit(name: str, job: jobs.Job, on_epoch: "Callable[[Epoch, int], object]") -> Contents:
    from edgebear.trainer import fitting, training

    if name != BEARING_NET:  # it says how many machines it simulates
        _announce(name, job, str(fitting.training_device()))
    return training.train(name, job, lambda epoch: on_epoch(epoch, job.design.recipe.epochs))


def _train_anomaly(own: OwnData, out: Path, protocol: str | None, seed: int) -> Trained:
    claim_folder(out)
    job = own.healthy_job(anomaly.HEAD, protocol, seed)
    _announce(ANOMALY, job, "cpu")
    bundle = anomaly.train(ANOMALY, job, list(own.healthy)).write(out)
    test = Model(bundle, "onnxruntime", "fp32"), own.unseen(bundle, is_quiet=True)  # with any faulty recordings
    return Trained(bundle, evaluate([test], job.design.protocol, is_own=True))


def _announce(name: str, job: jobs.Job, device: str) -> None:
    split = job.split
    log.info(
        f"Training {name} on {job.design.data_set} at {job.rate_hz:,} Hz, on the {device}, with "
        f"{len(split.training):,} windows; {len(split.validation):,} validate and {len(split.test):,} test."
    )


def export_model(
    model: str | Path | Bundle,
    *,
    precision: str = "fp16",
    out: str | Path = "exported",
    data: str | Path | None = None,
    via: str = "onnx",
    signal: SignalOptions | None = None,
) -> exporting.Exported:
    """Writes a model's checked ONNX graph to the folder `out`, with its TensorRT engine if one can be built here.

    The arguments are the options of `edgebear export`. With `data`, the result names a new bundle.
    """
    for name, value, choices in (("precision", precision, PRECISIONS), ("route", via, ROUTES)):
        if value not in choices:
            raise EdgebearError(f"Unknown {name} {value!r}. Choose from {', '.join(choices)}.")
    if data and not Path(data).exists():
        raise EdgebearError(f"There is no file or folder {data}. Check the path.")
    exporting.require_gpu_packages()
    bundle = model if isinstance(model, Bundle) else Bundle.open(model)
    if via == "torch-tensorrt":
        if not bundle.manifest.has_weights:
            raise EdgebearError(f"{bundle.manifest.name} has no PyTorch network. Use --via onnx.")
        torch_tensorrt_route.require_route(precision)
    if data and bundle.manifest.gives_diagnosis:
        log.info("%s keeps its calibration, as its inputs are alike on every machine.", bundle.manifest.name)
    elif data:
        bundle = _recalibrate(bundle, precision, Path(data), signal or SignalOptions(), Path(out))
    builder = partial(_build_from_torch, bundle, precision) if via == "torch-tensorrt" else None
    return exporting.export(bundle, precision, Path(out), builder)


def _recalibrate(bundle: Bundle, precision: str, data: Path, signal: SignalOptions, out: Path) -> Bundle:
    kept = (WEIGHTS, LIKENESS, graph_file("fp32"), PLAIN_GRAPH)
    files = {name: bundle.read(name) for name in kept if name in bundle.manifest.sha256}
    if LIKENESS in files:
        manifest, evidence = bundle.manifest, find_evidence(bundle, data, signal)
    else:
        manifest, files, evidence = with_recordings(bundle.manifest, files, data, signal)
    return exporting.recalibrate(manifest, files, precision, evidence, out)


def _build_from_torch(bundle: Bundle, precision: str) -> bytes:
    from edgebear.trainer.networks import load_network

    return torch_tensorrt_route.build_engine(load_network(bundle).served(), bundle.features.shape, precision)
