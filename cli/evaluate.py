"""`edgebear evaluate`."""

import logging
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from edgebear.cli import options
from edgebear.errors import EdgebearError

if TYPE_CHECKING:
    from edgebear.trainer.evaluation import Evaluation

log = logging.getLogger(__name__)


def evaluate(
    model: Annotated[str, typer.Argument(help="A shipped model or a bundle's folder.")],
    data: options.Data = None,
    protocol: options.Protocol = None,
    backend: options.Backend = "auto",
    precision: options.Precision = None,
    snr_db: Annotated[
        float | None, typer.Option(min=-60, max=120, help="Add white noise at this signal-to-noise ratio.")
    ] = None,
    epochs: options.Epochs = None,
    json: options.Json = False,
) -> None:
    """Score a model on its test split. Under another protocol, its design is trained anew for each fold."""
    from edgebear import extras
    from edgebear.bundle import Bundle
    from edgebear.cli import display
    from edgebear.model import load
    from edgebear.trainer import evaluation
    from edgebear.trainer.designs import Design
    from edgebear.trainer.evidence import own_split

    manifest = Bundle.open(model).manifest
    if protocol is None or protocol == manifest.training.protocol:
        if epochs:
            raise EdgebearError(f"{model} is scored as it is, with no training. Leave out --epochs.")
        test = load(model, backend, precision), own_split(manifest, data)
        result = evaluation.evaluate([test], manifest.training.protocol, snr_db)
    else:
        folds = replace(Design.of(manifest), protocol=protocol).lasting(epochs).folds(data)
        extras.require("Training for another protocol", *extras.TRAINING_MODULES)
        # A lower precision can fail parity on one fold, which would end a run that nobody had asked it of.
        loaded = load(model, backend, precision or "fp32")
        splits = (fold.split(data, manifest.training.seed) for fold in folds)

        from edgebear.trainer import fitting, training

        fitting.keep_freed_memory()
        with display.progress() as progress:
            doing = f"epochs: {model} has seen these test windows, so its design is trained anew"
            task = progress.add_task(doing, total=sum(fold.recipe.epochs for fold in folds))
            tests = training.retrain(loaded, zip(folds, splits, strict=True), lambda _: progress.advance(task))
            result = evaluation.evaluate(tests, protocol, snr_db)
        log.info("%s has seen these test windows, so its design was trained anew for each fold.", model)
    (display.print_json if json else show)(result)


def show(result: "Evaluation") -> None:
    from edgebear.cli import display

    console = display.console()
    title = f"{result.test_windows:,} test windows of {result.data_set}, {result.protocol} protocol"
    columns = {
        f"{result.model}\n{result.backend} {result.precision}": result.scores,
        "Trivial": result.trivial_scores,
    }
    console.print(display.scores_table(title, columns))
    if len(result.folds) > 1:
        folds = display.table("Each fold", "Held out", result.model, "Trivial", text_columns=3)
        for name, fold in result.folds.items():
            folds.add_row(name, display.describe_scores(fold.scores), display.describe_scores(fold.trivial_scores))
        console.print(folds)
    for head, labels in result.labels.items():
        matrix = display.table(head, "Actual \\ predicted", *map(str, labels))
        for label, counts in zip(labels, result.confusion[head], strict=True):
            matrix.add_row(str(label), *map(str, counts))
        console.print(matrix)
