"""Defines the command `edgebear service`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from edgebear.cli.settings import takes_plant
from edgebear.config.plant import Plant


@takes_plant()
def service(
    plant: Plant,
    config: Path | None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the files.")] = Path("edgebear-service"),
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="The user that the service runs as.", show_default="you")
    ] = None,
) -> None:
    """Write a systemd unit and udev rules that keep `run` going, and show how to install them."""
    from edgebear.errors import EdgebearError
    from edgebear.inference import backends
    from edgebear.runtime.setup import check
    from edgebear.system import service as deployment
    from edgebear.system.files import write_atomically

    if config and config.resolve() == (out / deployment.PLANT).resolve():
        raise EdgebearError(f"{config} would be written over. Choose another --out.")
    check(plant)
    if plant.notify:
        from edgebear.outputs.notifying.sending import open_services

        open_services(plant.notify)
    plant = replace(plant, backend=backends.pin(plant.backend or "auto", plant.precision))
    for name, text in deployment.files(plant, user).items():
        write_atomically(out / name, text.encode(), 0o600 if name == deployment.URLS else 0o666)
    print(f"Wrote {out}. To install it:\n", *deployment.install_commands(plant, out), sep="\n")
