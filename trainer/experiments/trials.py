"""Defines a trial's results, and the measures that tables take of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgebear.arrays import join
from edgebear.export.scoring import confusion, f1_by_label
from edgebear.trainer.designs import Design
from edgebear.trainer.experiments.runs import Run, TrialResult

Tested: TypeAlias = dict[str, dict[str, NDArray[Any]]]
Measure: TypeAlias = Callable[[Tested], float]


@dataclass(frozen=True)
class Trial:
    runs: list[Run]
    results: list[TrialResult]

    @property
    def design(self) -> Design:
        return self.runs[0].design

    @property
    def folds(self) -> dict[str, "Trial"]:
        names = dict.fromkeys(run.design.protocol for run in self.runs)
        return {name.partition(":")[2]: self._of_fold(name) for name in names}

    @property
    def by_seed(self) -> list[Tested]:
        """Returns each seed's test windows, with its folds pooled."""
        seeds: dict[int, list[Tested]] = {}
        for run, result in zip(self.runs, self.results, strict=True):
            seeds.setdefault(run.seed, []).append(result.tested)
        return [{group: join([fold[group] for fold in folds]) for group in folds[0]} for folds in seeds.values()]

    def measure(self, measure: Measure) -> list[float]:
        return [measure(tested) for tested in self.by_seed]

    def _of_fold(self, protocol: str) -> "Trial":
        chosen = [index for index, run in enumerate(self.runs) if run.design.protocol == protocol]
        return Trial([self.runs[index] for index in chosen], [self.results[index] for index in chosen])


def counts(tested: Tested, head: str, answers: str = "outputs") -> NDArray[np.int64]:
    probabilities = tested[answers][head]
    return confusion(tested["targets"][head], probabilities.argmax(axis=1), probabilities.shape[1])


def f1(head: str, answers: str = "outputs", label: int | None = None) -> Measure:
    """Returns the score of one label, or the average."""

    def measure(tested: Tested) -> float:
        by_label = f1_by_label(counts(tested, head, answers))
        return float(np.nanmean(by_label) if label is None else by_label[label])

    return measure


def accuracy(answers: str = "outputs", state: int | None = None) -> Measure:
    return lambda tested: _mean(tested[answers]["state"].argmax(axis=1) == tested["targets"]["state"], tested, state)


def life_mse(answers: str = "outputs", state: int | None = None) -> Measure:
    head = "life_fraction"
    return lambda tested: _mean(np.square(tested[answers][head] - tested["targets"][head]), tested, state)


def _mean(values: NDArray[Any], tested: Tested, state: int | None) -> float:
    return float(values.mean(where=True if state is None else tested["targets"]["state"] == state))
