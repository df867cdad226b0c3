"""Defines the command `edgebear run`."""

import queue
import signal
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from edgebear.cli import options, stopping
from edgebear.cli.settings import takes_plant
from edgebear.config.plant import Plant
from edgebear.config.secrets import notify_urls
from edgebear.system.allocation import lasting_imports


@takes_plant()
def run(
    plant: Plant,
    config: Path | None,
    read_plant: Callable[[], Plant],
    pace: Annotated[
        float | None,
        typer.Option(metavar="X", min=0.001, help="Replay at this many times real time.", show_default="full speed"),
    ] = None,
    changes: Annotated[bool, typer.Option("--changes", help="Print a verdict only when its status changes.")] = False,
    json: options.Json = False,
) -> None:
    """Give a verdict for each second of a signal. SIGHUP loads the config and the models again."""
    reloads: queue.SimpleQueue[None] = queue.SimpleQueue()
    signal.signal(signal.SIGHUP, lambda *_: reloads.put(None))
    with stopping.on_sigterm():
        with lasting_imports():
            from edgebear.outputs.dispatch import dispatched
            from edgebear.runtime.reloading import Reloader
            from edgebear.runtime.starting import open_plant

        form = "json" if json else "live" if sys.stdout.isatty() and not changes else "text"
        # Only this command takes URLs from the environment, so that analysing an old file calls nobody out.
        outputs = replace(plant, notify=notify_urls(plant.notify))
        with open_plant(plant, config) as opened, dispatched(outputs, opened.loop, form, changes, pace) as results:
            Reloader(read_plant, has_config=config is not None).serve(reloads, plant, opened)
            for _ in results:
                pass
