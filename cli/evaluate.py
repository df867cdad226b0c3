"""Defines the command `edgebear evaluate`."""

import logging
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from edgebear.cli import options
from edgebear.cli.settings import takes_signal
from edgebear.errors import EdgebearError

if TYPE_CHECKING:
    from edgebear.config.signal import SignalOptions
    from edgebear.inference.manifest import Scores
    from edgebear.trainer.evaluation import Evaluation

log = logging.getLogger(__name__)


@takes_signal
def evaluate(
    signal: "SignalOptions",
    model: Annotated[str, typer.Argument(help="A shipped model or a bundle's folder.")],
    data: options.Data = None,
    protocol: options.Protocol = None,
    backend: options.Backend = "auto",
    precision: options.Precision = None,
    snr_db: Annotated[
        float | None,
        typer.Option(metavar="DB", min=-60, max=120, help="Add white noise at this signal-to-noise ratio."),
    ] = None,
    epochs: options.Epochs = None,
    healthy: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="A healthy class, to score an anomaly model by.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Score a model on what it was not trained on. Under another protocol, its design is trained anew."""
    from edgebear.cli import display
    from edgebear.inference.bundle import Bundle
    from edgebear.inference.model import load
    from edgebear.system import extras
    from edgebear.trainer import evaluation, jobs
    from edgebear.trainer.designs import Design, published_split
    from edgebear.trainer.own.data import OwnData, is_own, protocol_of

    bundle = Bundle.open(model)
    manifest = bundle.manifest
    is_as_trained = protocol in (None, manifest.training.protocol)
    if epochs and is_as_trained:
        raise EdgebearError(f"{model} is scored as it is, with no training. Leave out --epochs.")
    if manifest.gives_diagnosis and data:
        raise EdgebearError(
            f"{model} needs each recording's speed and bearing, so `evaluate` scores it on simulated machines. "
            "Leave out --data, or score it on real ones with `edgebear assess`."
        )
    if not manifest.has_weights or is_own(data, Design.of(manifest), protocol):
        if not is_as_trained:
            raise EdgebearError(f"{model} is scored on all that it has not seen. For another --protocol, train it so.")
        test = (
            load(model, backend, precision),
            OwnData.at(data, signal, healthy or ()).at_rate_of(bundle).unseen(bundle),
        )
        result = evaluation.evaluate([test], protocol_of(test[1]), snr_db, is_own=True)
    elif is_as_trained:
        test = load(model, backend, precision), published_split(manifest, data)
        result = evaluation.evaluate([test], manifest.training.protocol, snr_db)
    else:
        assert protocol
        folds = replace(Design.of(manifest), protocol=protocol).lasting(epochs).folds(data)
        extras.require("Training for another protocol", *extras.TRAINING_MODULES)
        # A lower precision can fail parity on one fold, which would end a run that nobody had asked it of.
        loaded = load(model, backend, precision or "fp32")
        fold_jobs = (jobs.fold(fold, data, manifest.training.seed) for fold in folds)

        from edgebear.system.allocation import keep_all_freed_memory
        from edgebear.trainer import training

        keep_all_freed_memory()
        with display.progress() as progress:
            doing = f"epochs: {model} has seen these test windows, so its design is trained anew"
            task = progress.add_task(doing, total=sum(fold.recipe.epochs for fold in folds))
            tests = training.retrain(loaded, fold_jobs, lambda _: progress.advance(task))
            result = evaluation.evaluate(tests, protocol, snr_db)
        log.info("%s has seen these test windows, so its design was trained anew for each fold.", model)
    (display.print_json if json else show)(result)


def show(result: "Evaluation", by_precision: "dict[str, Scores] | None" = None) -> None:
    from edgebear.cli import display

    console = display.console()
    title = f"{result.test_windows:,} test windows of {result.data_set}, {result.protocol} protocol"
    columns = by_precision or {f"{result.model}\n{result.backend} {result.precision}": result.scores}
    console.print(display.scores_table(title, columns | {"Trivial": result.trivial_scores}))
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
    for caveat in result.caveats:
        print(caveat)
