"""`edgebear train`."""

import logging
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from edgebear.cli import options
from edgebear.errors import EdgebearError

log = logging.getLogger(__name__)


def train(
    model: Annotated[str, typer.Argument(help="gmm-net, mtl-cnn, gmm-net-lite or mtl-cnn-lite.")],
    data: options.Data = None,
    out: Annotated[Path | None, typer.Option(help="The new bundle's folder.", show_default="trained/MODEL")] = None,
    protocol: options.Protocol = None,
    epochs: options.Epochs = None,
    seed: options.Seed = 0,
) -> None:
    """Train a model, on a GPU if there is one, and write its bundle. `--data sim` trains it on the simulator."""
    from edgebear import extras
    from edgebear.bundle import Bundle, claim_folder
    from edgebear.cli import display
    from edgebear.trainer.designs import find_design

    design = find_design(model).lasting(epochs)
    if data == Path("sim"):
        model, design = f"{model}-sim", design.simulated()
    design = replace(design, protocol=protocol or design.protocol)
    extras.require("Training", *extras.TRAINING_MODULES)
    if design.band_limit_hz:
        raise EdgebearError(
            f"The {design.protocol} protocol hides all above {design.band_limit_hz:g} Hz, which {model} would meet in "
            f"use. To score it under that protocol, run: edgebear evaluate {model} --protocol {design.protocol}"
        )
    out = out or Path("trained", model)
    claim_folder(out)
    split = design.split(data, seed)

    from edgebear.trainer import fitting, training

    fitting.keep_freed_memory()
    sizes = (len(split.training), len(split.validation), len(split.test))
    log.info(
        "Training %s on %s, with %d windows; %d validate and %d test.",
        model,
        fitting.training_device(),
        *sizes,
    )
    with display.progress() as progress:
        task = progress.add_task(model, total=design.recipe.epochs)

        def show(epoch: fitting.Epoch) -> None:
            scores = display.describe_scores(epoch.validation)
            losses = ", ".join(f"{head} {loss:.4f}" for head, loss in epoch.training_loss.items())
            progress.console.print(f"Epoch {epoch.number}: loss {losses}; validation {scores}", soft_wrap=True)
            progress.advance(task)

        contents = training.train(model, design, split, seed, show)

    bundle = Bundle.write(out, contents.manifest, contents.files)
    for precision, problems in contents.rejected.items():
        log.warning("The %s graph was left out: %s.", precision, problems)
    graphs = bundle.manifest.graphs
    scores = {precision: graph.scores for precision, graph in graphs.items()}
    display.console().print(display.scores_table(f"{model} on {graphs['fp32'].scored_on}", scores))
    print(f"Wrote {out}. Try: edgebear run --device sim --model {shlex.quote(bundle.reference)}")
