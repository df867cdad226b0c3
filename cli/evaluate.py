"""`edgebear evaluate`."""

from typing import Annotated

import typer

from edgebear.cli import options


def evaluate(
    model: Annotated[str, typer.Argument(help="A shipped model or a bundle's folder.")],
    data: options.Data = None,
    protocol: options.Protocol = None,
    backend: options.Backend = "auto",
    precision: options.Precision = None,
    snr_db: Annotated[
        float | None, typer.Option(min=-60, max=120, help="Add white noise at this signal-to-noise ratio.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Score a model on the test split of its data set."""
    from edgebear.cli import display
    from edgebear.model import load
    from edgebear.trainer import evaluation

    result = evaluation.evaluate(load(model, backend, precision), data, protocol, snr_db)
    if json:
        display.print_json(result)
        return
    console = display.console()
    title = f"{result.test_windows:,} test windows of {result.data_set}, {result.protocol} protocol"
    columns = {
        f"{result.model}\n{result.backend} {result.precision}": result.scores,
        "Trivial": result.trivial_scores,
    }
    console.print(display.scores_table(title, columns))
    for head, labels in result.labels.items():
        matrix = display.table(head, "Actual \\ predicted", *map(str, labels))
        for label, counts in zip(labels, result.confusion[head], strict=True):
            matrix.add_row(str(label), *map(str, counts))
        console.print(matrix)
