"""Implements `edgebear reproduce`, which plans a study, performs the missing runs, and writes the report."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from edgebear.trainer.experiments.plan import Plan, Scale
from edgebear.trainer.experiments.report import Report
from edgebear.trainer.experiments.running import RunStore, perform_all
from edgebear.trainer.experiments.runs import TrialResult
from edgebear.trainer.experiments.trials import Trial


class Reproduction:
    def __init__(self, study: str, data: Path | None, out: Path, scale: Scale, as_published: bool) -> None:
        self._package, self._out = f"{__package__}.{study.replace('-', '_')}", out
        self.plan: Plan = import_module(f"{self._package}.plan").make_plan(data, scale, as_published)
        self._store = RunStore(out / "runs", data)
        self.runs = [
            (f"{experiment}: {method}, {run.design.protocol}, seed {run.seed}", run)
            for (experiment, method), runs in self.plan.trials.items()
            for run in runs
        ]
        self.remaining = [(title, run) for title, run in self.runs if not self._store.find(run)]

    def perform(self, jobs: int | None, on_epoch: Callable[[str, int], object]) -> None:
        """`on_epoch` is given a run's title, and how many of its epochs are left."""
        self._store.folder.mkdir(parents=True, exist_ok=True)
        perform_all(self.remaining, self._store, jobs, on_epoch)

    def write_report(self, command: str) -> Path:
        trials: dict[str, dict[str, Trial]] = {}
        for (experiment, method), runs in self.plan.trials.items():
            results = [TrialResult.load(self._store.path(run)) for run in runs]
            trials.setdefault(experiment, {})[method] = Trial(runs, results)
        report = Report(self.plan, trials, command)
        import_module(f"{self._package}.report").write(report)
        return report.save(self._out)
