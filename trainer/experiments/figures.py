"""Draws the figures that both studies share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from edgebear.inference.manifest import Head
from edgebear.trainer.experiments.trials import Trial, counts


def panels(rows: int, columns: int, width_in: float, height_in: float, **sharing: Any) -> tuple[Figure, NDArray[Any]]:
    """Returns a figure, and its axes by row and column. The sizes are of one panel."""
    figure = Figure(figsize=(columns * width_in, rows * height_in), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def label_text(label: object) -> str:
    return str(label).replace("_", " ")


def loss_curves(trials: Mapping[str, Trial]) -> Figure:
    """Draws each head's loss and their weighted sum, averaged over a trial's runs."""
    heads = next(iter(trials.values())).design.heads
    titles = [f"{label_text(head.name)}: {'cross-entropy' if head.labels else 'MSE'}" for head in heads]
    figure, grid = panels(2, len(heads) + 1, 3.7, 2.7, sharex=True, sharey="col")
    for row, side in zip(grid, ("training", "validation"), strict=True):
        for method, trial in trials.items():
            by_run = [[getattr(epoch, f"{side}_loss") for epoch in result.epochs] for result in trial.results]
            losses = np.mean([[[each[head.name] for head in heads] for each in run] for run in by_run], axis=0)
            total = losses @ [trial.design.recipe.loss_weights.get(head.name, 1) for head in heads]
            for axes, curve in zip(row, [*losses.T, total], strict=True):
                axes.semilogy(np.arange(1, len(curve) + 1), curve, label=method)
        row[0].set_ylabel(f"{side.capitalize()} loss")
    for top, bottom, title in zip(*grid, [*titles, "weighted sum"], strict=True):
        top.set_title(title)
        bottom.set_xlabel("Epoch")
        bottom.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=len(trials))
    return figure


def confusion_matrices(shown: Mapping[str, tuple[Trial, Head]], columns: int) -> Figure:
    """Counts over all of a trial's runs, shaded by their share of the row."""
    figure, grid = panels(-(-len(shown) // columns), columns, 3.7, 3.3)
    for axes in grid.flat[len(shown) :]:
        axes.remove()
    for axes, (title, (trial, head)) in zip(grid.flat, shown.items(), strict=False):
        matrix = np.sum([counts(tested, head.name) for tested in trial.by_seed], axis=0)
        shares = matrix / matrix.sum(axis=1, keepdims=True).clip(1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(matrix):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, count, ha="center", va="center", color=colour, fontsize=9)
        names = [str(label).replace("_", "\n") for label in head.labels or ()]
        axes.set_xticks(range(len(names)), names, fontsize=8)
        axes.set_yticks(range(len(names)), names, fontsize=8)
        axes.set(title=title, xlabel="Predicted", ylabel="Actual")
    return figure
