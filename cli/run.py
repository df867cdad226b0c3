"""`edgebear run`."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from edgebear.cli import options
from edgebear.cli.plant_options import takes_plant
from edgebear.plant import Plant


@takes_plant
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
    signal.signal(signal.SIGTERM, _stop)

    from edgebear import station

    form = "json" if json else "live" if sys.stdout.isatty() and not changes else "text"
    try:
        station.run(plant, config, form, changes, pace)
    except SystemExit:
        os._exit(0)  # all is stored and restored, and Python's own exit would wait for a stalled reader


def _stop(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit()
