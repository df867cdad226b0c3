"""Defines what a study runs. A trial is one method in one experiment: a run for each fold and seed."""

from dataclasses import dataclass, field
from pathlib import Path

from edgebear.errors import EdgebearError
from edgebear.trainer.datasets import DATA_SETS
from edgebear.trainer.datasets.records import TooShortError
from edgebear.trainer.designs import Design
from edgebear.trainer.experiments.runs import Run


@dataclass(frozen=True)
class Scale:
    seeds: int = 3
    most_epochs: int | None = None
    most_folds: int | None = None
    thinning: int = 1
    sweep_steps: int = 20

    @property
    def is_whole(self) -> bool:
        return self == Scale(self.seeds)


QUICK = Scale(seeds=1, most_epochs=6, most_folds=2, thinning=7, sweep_steps=5)


@dataclass
class Plan:
    data: Path | None
    scale: Scale
    trials: dict[tuple[str, str], list[Run]] = field(default_factory=dict)
    """The keys are an experiment and a method."""
    left_out: dict[tuple[str, str], str] = field(default_factory=dict)
    """This says why a trial cannot be run on this data."""

    def add(self, experiment: str, method: str, design: Design, noise_snr_db: float | None = None) -> None:
        scale = self.scale
        design = design.lasting(min(design.recipe.epochs, scale.most_epochs or design.recipe.epochs))
        folds = design.folds(self.data)[: scale.most_folds]
        runs = [Run(fold, seed, noise_snr_db, scale.thinning) for seed in range(scale.seeds) for fold in folds]
        self.trials[experiment, method] = runs

    def add_if_possible(self, experiment: str, method: str, design: Design) -> None:
        """A data set that was not asked for may be absent, and a record may be too short."""
        try:
            DATA_SETS[design.data_set].locate(self.data)
        except EdgebearError as absent:
            self.left_out[experiment, method] = str(absent)
            return
        try:
            design.folds(self.data)[0].split(self.data, seed=0)
        except TooShortError as too_short:
            self.left_out[experiment, method] = str(too_short)
            return
        self.add(experiment, method, design)
