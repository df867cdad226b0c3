"""Defines the command `edgebear analyze`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from edgebear.cli import options
from edgebear.cli.settings import takes_plant
from edgebear.config.plant import Plant
from edgebear.errors import EdgebearError
from edgebear.system.allocation import lasting_imports

log = logging.getLogger(__name__)


@takes_plant(names_device=True)
def analyze(
    plant: Plant,
    path: Annotated[Path, typer.Argument(help="A recording, a folder of snapshots, or sim.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write the report.", show_default="NAME.report.html")
    ] = None,
    json: options.Json = False,
) -> None:
    """Print each channel's verdict on a recording, and write a report that needs only a browser."""
    with lasting_imports():
        from edgebear.outputs.report import analysis, page, wording
        from edgebear.system.files import write_atomically

    if out and (out.suffix.lower() not in (".html", ".htm") or out.is_dir()):
        raise EdgebearError(f"--out is {out}. Name an .html file.")
    result = analysis.analyze(replace(plant, sensor=[replace(plant.sensor[0], device=str(path))]))
    out = out or page.free_path(result)
    try:
        for channel in result.channels:
            verdict, rows = channel.verdict, [("What to do", wording.action(channel)), *wording.facts(channel)]
            lines = [f"{verdict.sensor} {verdict.channel}: {verdict.status}. {wording.summary(channel)}"]
            lines += [f"  {name + ':':13} {text}" for name, text in rows]
            print(verdict.to_json() if json else "\n".join(lines))
    finally:  # a reader such as `head` may have left
        write_atomically(out, page.render(result).encode(errors="replace"))
    log.info("Wrote %s.", out)
