"""Writes a study's report, as Markdown with its figures beside it."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from edgebear.system.files import write_atomically
from edgebear.trainer.designs import Recipe
from edgebear.trainer.experiments.plan import Plan
from edgebear.trainer.experiments.trials import Trial

OPTIMIZERS = {"adamw": "AdamW on one cycle up to", "adam": "Adam at", "sgd": "SGD at"}


@dataclass
class Report:
    plan: Plan
    trials: dict[str, dict[str, Trial]]
    """The trials are keyed by experiment, and then by method."""
    command: str
    _blocks: list[str] = field(default_factory=list)
    _figures: dict[str, bytes] = field(default_factory=dict)

    def open(self, title: str) -> None:
        scale = self.plan.scale
        results = [result for methods in self.trials.values() for each in methods.values() for result in each.results]
        machines = "; ".join(dict.fromkeys(result.hardware for result in results))
        self.text(f"# {title}")
        self.text(f"```sh\n{self.command}\n```")
        self.text(
            f"{len(results)} runs on {machines}. Seeds: {scale.seeds}. A figure is the mean over seeds, ± their "
            "standard deviation, with each seed's folds pooled. The paper's figure follows in brackets."
        )
        if not scale.is_whole:
            self.text(
                f"**This is a quick form, which says nothing about the paper**: one window in {scale.thinning}, "
                f"at most {scale.most_epochs} epochs and {scale.most_folds} folds."
            )

    def text(self, markdown: str) -> None:
        self._blocks.append(markdown)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        self.text("\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)))

    def recipes(self, trials: dict[str, Trial]) -> None:
        """Names what each method of a table was trained with."""
        methods: dict[str, list[str]] = {}
        for method, trial in trials.items():
            methods.setdefault(describe_recipe(trial.design.recipe), []).append(method)
        self.text("\n".join(f"- Recipe of {', '.join(names)}: {recipe}." for recipe, names in methods.items()))

    def left_out(self, experiment: str) -> None:
        reasons: dict[str, list[str]] = {}
        for (its_experiment, method), reason in self.plan.left_out.items():
            if its_experiment == experiment:
                reasons.setdefault(reason, []).append(method)
        for reason, methods in reasons.items():
            self.text(f"**Not run** for {', '.join(methods)}: ``{reason}``")

    def figure(self, name: str, caption: str, figure: Figure) -> None:
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=100)
        self._figures[f"{name}.png"] = image.getvalue()
        self.text(f"![{caption}]({name}.png)\n\n*{caption}*")

    def save(self, folder: Path) -> Path:
        for name, content in {**self._figures, "report.md": ("\n\n".join(self._blocks) + "\n").encode()}.items():
            write_atomically(folder / name, content)
        return folder / "report.md"


def describe_recipe(recipe: Recipe) -> str:
    parts = [
        f"{recipe.epochs:,} epochs of {OPTIMIZERS[recipe.optimizer]} {recipe.peak_learning_rate:g}",
        f"batches of {recipe.batch_windows}",
        f"L2 of {recipe.tower_l2:g}" if recipe.tower_l2 else "",
        "augmented" if recipe.augments else "not augmented",
    ]
    return ", ".join(filter(None, parts))


def cell(by_seed: Sequence[float], digits: int, published: float | None = None, times: float = 1) -> str:
    values = times * np.array(by_seed)
    spread = f" ± {values.std(ddof=1):.{digits}f}" if len(values) > 1 else ""
    return f"{values.mean():.{digits}f}{spread}" + ("" if published is None else f" [{published:,g}]")


def percent(by_seed: Sequence[float], published: float | None = None) -> str:
    return cell(by_seed, 2, published, times=100)
