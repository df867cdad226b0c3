"""`edgebear train`."""

import logging
import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edgebear.cli import options
from edgebear.cli.settings import takes_signal
from edgebear.errors import EdgebearError

if TYPE_CHECKING:
    from edgebear.config.signal import SignalOptions
    from edgebear.export.bundling import Contents
    from edgebear.inference.bundle import Bundle
    from edgebear.trainer.jobs import Job

log = logging.getLogger(__name__)

OWN = "Your own recordings"


@takes_signal
def train(
    signal: "SignalOptions",
    model: Annotated[str, typer.Argument(help="gmm-net, mtl-cnn, gmm-net-lite or mtl-cnn-lite.")],
    data: options.Data = None,
    out: Annotated[Path | None, typer.Option(help="The new bundle's folder.", show_default="trained/MODEL")] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="NAME|DIR", help="A bundle whose weights training begins with.")
    ] = None,
    protocol: options.Protocol = None,
    epochs: options.Epochs = None,
    seed: options.Seed = 0,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A column of labels to learn.", show_default="all", rich_help_panel=OWN),
    ] = None,
    healthy: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="A sound class. The others raise a warning.", rich_help_panel=OWN),
    ] = None,
) -> None:
    """Train a model on your recordings, a public data set or `--data sim`, and write its bundle."""
    from edgebear.inference.bundle import Bundle, claim_folder
    from edgebear.system import extras
    from edgebear.trainer import jobs
    from edgebear.trainer.designs import find_design
    from edgebear.trainer.own.data import OwnData, is_own

    design, first = find_design(model).lasting(epochs), Bundle.open(start) if start else None
    if first and first.manifest.architecture != design.architecture:
        raise EdgebearError(f"{start} is a {first.manifest.architecture.kind}. Train that, or start --from another.")
    extras.require("Training", *extras.TRAINING_MODULES)
    if data == Path("sim"):
        model, design = f"{model}-sim", design.simulated()
    out = out or Path("trained", model)
    claim_folder(out)
    if data and is_own(data, design, protocol):
        job = OwnData(data, signal, column or (), healthy or ()).job(design, protocol, seed, first)
    elif column or healthy:
        raise EdgebearError("--column and --healthy are for a folder of your own recordings. Name one with --data.")
    else:
        job = jobs.public(replace(design, protocol=protocol or design.protocol), data, seed, first)

    contents = _fit(model, job)
    bundle = Bundle.write(out, contents.manifest, contents.files)
    for precision, problems in contents.rejected.items():
        log.warning("The %s graph was left out: %s.", precision, problems)
    _show(bundle, job)


def _fit(name: str, job: "Job") -> "Contents":
    from edgebear.cli import display
    from edgebear.system.allocation import keep_freed_memory
    from edgebear.trainer import fitting, training

    keep_freed_memory(all_of_it=True)
    split, device = job.split, fitting.training_device()
    log.info(
        f"Training {name} on {job.design.data_set} at {job.rate_hz:,} Hz, on the {device}, with "
        f"{len(split.training):,} windows; {len(split.validation):,} validate and {len(split.test):,} test."
    )
    with display.progress() as progress:
        task = progress.add_task(name, total=job.design.recipe.epochs)

        def show(epoch: fitting.Epoch) -> None:
            scores = display.describe_scores(epoch.validation)
            losses = ", ".join(f"{head} {loss:.4f}" for head, loss in epoch.training_loss.items())
            progress.console.print(f"Epoch {epoch.number}: loss {losses}; validation {scores}", soft_wrap=True)
            progress.advance(task)

        return training.train(name, job, show)


def _show(bundle: "Bundle", job: "Job") -> None:
    from edgebear.cli import evaluate
    from edgebear.inference.model import Model
    from edgebear.trainer import evaluation

    test = Model(bundle, "onnxruntime", "fp32"), job.split
    result = evaluation.evaluate([test], job.design.protocol, is_own=bool(job.seen))
    evaluate.show(result, {precision: graph.scores for precision, graph in bundle.manifest.graphs.items()})
    alarms = [
        f"{head.name} {label}"
        for head in job.heads
        for label, alarm in zip(head.labels or (), head.alarms or (), strict=False)
        if alarm
    ]
    no_alarms = "It will not set the status, as no class is known to be sound. Name one with --healthy."
    print(f"It raises an alarm for {', '.join(alarms)}." if alarms else no_alarms)
    print(f"Wrote {bundle.folder}. Try: edgebear run --model {shlex.quote(bundle.reference)} --device DEVICE")
