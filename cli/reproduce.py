"""Defines the command `edgebear reproduce`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from edgebear.cli import options
from edgebear.errors import EdgebearError

log = logging.getLogger(__name__)

RECIPES = ("ours", "paper")


def reproduce(
    paper: Annotated[str, typer.Argument(help="The paper: gmm-net or mtl-cnn.")],
    data: options.Data = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write the report and its runs.", show_default="reproduced/PAPER"),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Run a short form on thinned data, to try it out.")] = False,
    recipe: Annotated[
        str, typer.Option(metavar="NAME", help="The training recipe: ours, or paper to train as published.")
    ] = "ours",
    seeds: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=100, help="Number of seeds for each trial.", show_default="3; 1 if quick"),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=256, help="Number of runs at once.", show_default="the cores, up to 4"),
    ] = None,
) -> None:
    """Rerun a paper's experiments, and write a report. Run it again to resume."""
    from edgebear.cli import display
    from edgebear.system import extras
    from edgebear.trainer.experiments import STUDIES

    for kind, given, known in (("paper", paper, STUDIES), ("recipe", recipe, RECIPES)):
        if given not in known:
            raise EdgebearError(f"Unknown {kind} {given!r}. Choose from {', '.join(known)}.")
    extras.require("Reproducing", "torch", "safetensors", *STUDIES[paper], extra="reproduce")

    from edgebear.trainer.experiments import plan
    from edgebear.trainer.experiments.reproduction import Reproduction

    variant = ["--quick"] * quick + [f"--recipe={recipe}"] * (recipe != "ours") + [f"--seeds={seeds}"] * bool(seeds)
    # Each variant has its own folder, so that a quick report never replaces one that took hours.
    out = out or Path("reproduced", paper + "-quick" * quick + "-as-published" * (recipe == "paper"))
    scale = plan.QUICK if quick else plan.Scale()
    study = Reproduction(paper, data, out, replace(scale, seeds=seeds or scale.seeds), recipe == "paper")
    for reason in dict.fromkeys(study.plan.left_out.values()):
        log.warning("Some runs are left out: %s", reason)
    log.info("%d of %d runs are left to do.", len(study.remaining), len(study.runs))

    with display.progress() as progress:
        runs = progress.add_task("runs", total=len(study.runs), completed=len(study.runs) - len(study.remaining))
        running = {}

        def show(title: str, epochs_left: int) -> None:
            if title not in running:
                running[title] = progress.add_task(title, total=epochs_left + 1)
            progress.advance(running[title])
            if not epochs_left:
                progress.remove_task(running[title])
                progress.advance(runs)
                progress.console.print(f"{progress.tasks[0].completed:.0f}/{len(study.runs)} {title}", soft_wrap=True)

        study.perform(jobs, show)
    print(f"Wrote {study.write_report(' '.join(['edgebear reproduce', paper, '--data DIR', *variant]))}")
