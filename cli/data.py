"""Defines the command `edgebear data`."""

from typing import Annotated

import typer

app = typer.Typer(help="Get the public data sets.")


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(help="The data set: cwru or pronostia.")],
    mirror: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Another address that has the same files.", show_default="the usual host"),
    ] = None,
) -> None:
    """Download a data set into the cache, where train, evaluate and reproduce find it."""
    from edgebear.cli import display
    from edgebear.trainer.datasets import fetching

    with display.progress(of_bytes=True) as progress:
        task = progress.add_task(name)

        def show(doing: str, done_bytes: int, total_bytes: int | None) -> None:
            progress.update(task, description=doing, completed=done_bytes, total=total_bytes)

        folder = fetching.fetch(name, mirror, show)
    print(f"{name} is in {folder}")
