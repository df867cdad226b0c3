"""Defines the command `edgebear train`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edgebear.cli import options
from edgebear.cli.settings import takes_signal

if TYPE_CHECKING:
    from edgebear.config.signal import SignalOptions
    from edgebear.trainer.api import Trained
    from edgebear.trainer.fitting import Epoch

OWN = "Your own recordings"


@takes_signal
def train(
    signal: "SignalOptions",
    model: Annotated[
        str,
        typer.Argument(
            help="The design: gmm-net, mtl-cnn, either with -lite, bearing-net, or anomaly for healthy data."
        ),
    ],
    data: options.Data = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The new bundle's folder.", show_default="trained/MODEL")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="NAME|DIR", help="A bundle whose weights training begins with.")
    ] = None,
    forget: Annotated[
        bool, typer.Option("--forget", help="With --from, drop the classes that the data lacks.")
    ] = False,
    protocol: options.Protocol = None,
    epochs: options.Epochs = None,
    seed: options.Seed = 0,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A column of labels to learn.", show_default="all", rich_help_panel=OWN),
    ] = None,
    healthy: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="A healthy class. The others raise a warning.", rich_help_panel=OWN),
    ] = None,
) -> None:
    """Train a model on your recordings, a public data set or `--data sim`, and write its bundle."""
    from edgebear.cli import display
    from edgebear.system.allocation import keep_all_freed_memory
    from edgebear.trainer.api import train_model

    keep_all_freed_memory()
    with display.progress() as progress:
        task = progress.add_task(model, total=None)

        def show(epoch: "Epoch", total: int) -> None:
            scores = display.describe_scores(epoch.validation)
            losses = ", ".join(f"{head} {loss:.4f}" for head, loss in epoch.training_loss.items())
            progress.console.print(f"Epoch {epoch.number}: loss {losses}; validation {scores}", soft_wrap=True)
            progress.update(task, completed=epoch.number, total=total)

        trained = train_model(
            model,
            data=data,
            out=out,
            start=start,
            forget=forget,
            protocol=protocol,
            epochs=epochs,
            seed=seed,
            columns=column or (),
            healthy=healthy or (),
            signal=signal,
            on_epoch=show,
        )
    _show(trained)


def _show(trained: "Trained") -> None:
    from edgebear.cli import evaluate
    from edgebear.trainer.alarm_rules import describe_alarms

    bundle, result = trained.bundle, trained.evaluation
    by_precision = {precision: graph.scores for precision, graph in bundle.manifest.graphs.items()}
    # An anomaly model's graphs were scored on healthy windows alone.
    evaluate.show(result, by_precision if bundle.manifest.has_weights else None)
    no_alarms = "It will not set the status, as no class is known to be healthy. Name one with --healthy."
    if bundle.manifest.gives_diagnosis:
        print("Given as a --model, it gives the diagnosis in place of the shipped bearing-net.")
    else:
        print("\n".join(describe_alarms(bundle.manifest.heads)) or no_alarms)
    print(f"Wrote {bundle.folder}. Try: edgebear run --model {shlex.quote(bundle.reference)} --device DEVICE")
