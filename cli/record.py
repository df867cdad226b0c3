"""Defines the command `edgebear record`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from edgebear.cli import options, stopping
from edgebear.cli.settings import takes_plant
from edgebear.config.plant import Plant, parse_duration_s


@takes_plant()
def record(
    plant: Plant,
    config: Path | None,
    label: Annotated[
        list[str],
        typer.Option(metavar="NAME", help="The recording's class or run. For several columns, repeat COLUMN=NAME."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder that `train --data` will take.")] = Path(
        "recordings"
    ),
    duration: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="How long to record, or with --interval the length of each snapshot.",
            show_default="until Ctrl-C",
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Record a sensor under a label, in the layout that `train` reads."""
    with stopping.on_sigterm():
        from edgebear.outputs.capture import Capture

        capture = Capture(plant, label, out, None if duration is None else parse_duration_s(duration))
        with suppress(KeyboardInterrupt):
            capture.run(config, "json" if json else "live" if sys.stdout.isatty() else "text")
        print(capture.summary(), file=sys.stderr)
