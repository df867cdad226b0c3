"""Rich helpers that the commands share."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.live import Live
from rich.progress import BarColumn, DownloadColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from edgebear.inference.manifest import Graph, Scores

UNWRAPPED_WIDTH = 200
NAMED_LAYERS = 4


def console(stderr: bool = False) -> Console:
    """Names and paths stay text, and what goes to a file is not squeezed into 80 columns."""
    result = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not result.is_terminal:
        result.width = UNWRAPPED_WIDTH
    return result


def table(title: str, *columns: str, text_columns: int = 1, caption: str | None = None) -> Table:
    result = Table(
        title=title,
        caption=caption,
        box=box.SIMPLE_HEAD,
        title_justify="left",
        caption_justify="left",
        collapse_padding=True,
    )
    for index, column in enumerate(columns):
        result.add_column(column, justify="left" if index < text_columns else "right", overflow="fold")
    return result


def progress(of_bytes: bool = False) -> Progress:
    columns = (
        BarColumn(),
        DownloadColumn() if of_bytes else MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    errors = console(stderr=True)
    return Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)


@contextmanager
def status() -> Iterator[Callable[[str], object]]:
    """Shows a line on the terminal that says what is going on, with no thread behind it."""
    with Live(console=console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield lambda text: live.update(Text(text, "dim"), refresh=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, default=vars, allow_nan=False))


def describe_metric(metric: str, value: float) -> str:
    return format(value, {"mse": ".5f", "auroc": ".3f"}.get(metric, ".2%"))


def describe_scores(scores: Scores) -> str:
    return ", ".join(
        f"{head} {metric} {describe_metric(metric, value)}"
        for head, metrics in scores.items()
        for metric, value in metrics.items()
    )


def describe_graph(graph: Graph) -> str:
    kept = graph.fp32_layers
    names = ", ".join(kept[:NAMED_LAYERS]) + f" and {len(kept) - NAMED_LAYERS} more" * (len(kept) > NAMED_LAYERS)
    return describe_scores(graph.scores) + f"; kept in FP32: {names}" * bool(kept)


def scores_table(title: str, columns: dict[str, Scores]) -> Table:
    result = table(title, "Head", "Metric", *columns, text_columns=2)
    result.min_width = len(title)
    for head, metrics in next(iter(columns.values())).items():
        for metric in metrics:
            result.add_row(head, metric, *(describe_metric(metric, each[head][metric]) for each in columns.values()))
    return result
