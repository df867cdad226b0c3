"""Draws the GMM-Net study's own figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from edgebear.dsp.features import Spectrogram
from edgebear.readers.text.pronostia import RATE_HZ
from edgebear.trainer.datasets.pronostia import rms_of
from edgebear.trainer.examples import Examples
from edgebear.trainer.experiments.figures import panels
from edgebear.trainer.experiments.trials import Tested, Trial
from edgebear.trainer.networks.gmm_net import EXPERT_KERNELS

STATE_COLOURS = ("tab:green", "tab:orange", "tab:red")
SPECTROGRAM = Spectrogram()


def spectrograms(bearing: Examples) -> Figure:
    """Draws the snapshot in the middle of each state."""
    figure, grid = panels(1, len(STATE_COLOURS), 3.7, 3.4, sharey=True)
    extent = (0, 1e3 * SPECTROGRAM.window_samples / RATE_HZ, 0, SPECTROGRAM.band * RATE_HZ / 2e3)
    for state, axes in enumerate(grid.flat):
        middle = int(np.median(np.flatnonzero(bearing.targets["state"] == state)))
        image = SPECTROGRAM(bearing.windows_g[middle : middle + 1])[0].T
        axes.imshow(image, origin="lower", aspect="auto", extent=extent, interpolation="nearest")
        axes.set(title=f"State {state}: snapshot {middle:,}", xlabel="Time, ms")
    grid[0, 0].set_ylabel("Frequency, kHz")
    return figure


def labels(bearings: Sequence[Examples]) -> Figure:
    figure, grid = _by_bearing(len(bearings), width_in=4.4)
    for axes, bearing in zip(grid, bearings, strict=True):
        rms_g, states = rms_of(bearing.windows_g), bearing.targets["state"]
        for state, colour in enumerate(STATE_COLOURS):
            axes.plot(np.where(states == state, rms_g, np.nan), color=colour, linewidth=0.7, label=f"State {state}")
        axes.set(title=bearing.recordings[0], xlabel="Snapshot", ylabel="RMS, g", ylim=(0, 3))
        life_axes = axes.twinx()
        life = life_axes.plot(bearing.targets["life_fraction"], color="black", linewidth=1, label="Life fraction")
        life_axes.set(ylabel="Life fraction", ylim=(0, 1.05))
    figure.legend(handles=[*grid[0].lines, *life], loc="outside upper center", ncols=4)
    return figure


def life_by_method(trials: Mapping[str, Trial]) -> Figure:
    """Draws the first seed's test snapshots, with a row for each bearing."""
    names = np.unique(next(iter(trials.values())).by_seed[0]["places"]["recording"])
    figure, grid = panels(len(names), len(trials), 2.5, 2.5, sharex="row", sharey=True)
    for column, (method, trial) in zip(grid.T, trials.items(), strict=True):
        for axes, name in zip(column, names, strict=True):
            _plot_life(axes, trial.by_seed[0], name, {"Predicted": trial})
            axes.set_title(f"{method}, {name}", fontsize=10)
        column[-1].set_xlabel("Snapshot")
    for axes in grid[:, 0]:
        axes.set_ylabel("Life fraction")
    figure.legend(handles=grid[0, 0].lines, loc="outside upper center", ncols=2, markerscale=3)
    return figure


def life_by_bearing(trials: Mapping[str, Trial]) -> Figure:
    """Draws the first seed's answers on each bearing, while it was held out."""
    tested = next(iter(trials.values())).by_seed[0]
    names = np.unique(tested["places"]["recording"])
    figure, grid = _by_bearing(len(names), width_in=3.7)
    for axes, name in zip(grid, names, strict=True):
        _plot_life(axes, tested, name, trials)
        axes.set(title=name, xlabel="Snapshot", ylabel="Life fraction")
    figure.legend(handles=grid[0].lines, loc="outside upper center", ncols=len(trials) + 1, markerscale=3)
    return figure


def gate_weights(trial: Trial) -> Figure:
    """Draws a column for each seed, as each settles on its own mixture."""
    seeds = trial.by_seed
    names = np.unique(seeds[0]["places"]["recording"])
    figure, grid = panels(len(names), len(seeds), max(3.7, 6 / len(seeds)), 2.5, sharex="row", sharey=True)
    for seed, (column, tested) in enumerate(zip(grid.T, seeds, strict=True)):
        for axes, name in zip(column, names, strict=True):
            rows, snapshots = _in_order(tested, name)
            experts = [f"{kernel} x {kernel} expert" for kernel, _ in EXPERT_KERNELS]
            axes.stackplot(snapshots, tested["probes"]["gate"][rows].T, labels=experts)
            axes.set(title=f"{name}, seed {seed}", ylim=(0, 1), xmargin=0)
        column[-1].set_xlabel("Snapshot")
    for axes in grid[:, 0]:
        axes.set_ylabel("Weight")
    figure.legend(handles=grid[0, 0].collections, loc="outside upper center", ncols=len(EXPERT_KERNELS))
    return figure


def sweep(weights: Sequence[float], curves: Mapping[str, Sequence[Sequence[float]]], chosen: float) -> Figure:
    """Each curve has a value for every weight and seed."""
    figure, grid = panels(1, len(curves), 5, 3.2)
    for axes, (title, values) in zip(grid.flat, curves.items(), strict=True):
        axes.semilogy(weights, values, ".", color="tab:blue", alpha=0.4)
        axes.semilogy(weights, np.mean(values, axis=1), color="tab:blue")
        axes.axvline(chosen, color="grey", linestyle=":")
        axes.set(title=title, xlabel="Weight of the MSE")
    return figure


def _by_bearing(count: int, width_in: float) -> tuple[Figure, list[Any]]:
    columns = min(count, 3)
    figure, grid = panels(-(-count // columns), columns, width_in, 2.8)
    for axes in grid.flat[count:]:
        axes.remove()
    return figure, list(grid.flat[:count])


def _in_order(tested: Tested, bearing: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Returns the rows of one bearing's test windows, and their snapshots' numbers."""
    rows = np.flatnonzero(tested["places"]["recording"] == bearing)
    rows = rows[np.argsort(tested["places"]["start"][rows])]
    return rows, tested["places"]["start"][rows] // SPECTROGRAM.window_samples


def _plot_life(axes: Any, tested: Tested, bearing: str, trials: Mapping[str, Trial]) -> None:
    rows, snapshots = _in_order(tested, bearing)
    for name, trial in trials.items():
        axes.plot(snapshots, trial.by_seed[0]["outputs"]["life_fraction"][rows], ".", markersize=2, label=name)
    axes.plot(snapshots, tested["targets"]["life_fraction"][rows], color="black", linewidth=1, label="True")
