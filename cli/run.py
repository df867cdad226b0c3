"""`edgebear run`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from edgebear.cli import options, stopping
from edgebear.cli.settings import takes_plant
from edgebear.config.plant import Plant


@takes_plant()
def run(
    plant: Plant,
    config: Path | None,
    pace: Annotated[
        float | None,
        typer.Option(metavar="X", min=0.001, help="Replay at this many times real time.", show_default="full speed"),
    ] = None,
    changes: Annotated[bool, typer.Option("--changes", help="Print a verdict only when its status changes.")] = False,
    json: options.Json = False,
) -> None:
    """Give a verdict for each second of a signal."""
    with stopping.on_sigterm():
        from edgebear.outputs.dispatch import dispatched
        from edgebear.runtime.starting import open_plant

        form = "json" if json else "live" if sys.stdout.isatty() and not changes else "text"
        with open_plant(plant, config) as opened, dispatched(plant, opened.loop, form, changes, pace) as results:
            for _ in results:
                pass
