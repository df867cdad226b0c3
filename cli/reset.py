"""`edgebear reset`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from edgebear.errors import EdgebearError


def reset(
    state: Annotated[Path, typer.Option(metavar="DIR", help="The folder that `run` keeps its state in.")],
    sensor: Annotated[str | None, typer.Option(metavar="NAME", help="Which, if it holds several.")] = None,
) -> None:
    """Forget a machine's baseline and its alarms, once it has a new bearing. The history stays."""
    from edgebear.storage.database import DATABASE, Database

    if not (state / DATABASE).is_file():
        raise EdgebearError(f"There is no state in {state}. Name the folder that `run` keeps it in.")
    with closing(Database(state)) as opened:
        known = list(dict.fromkeys(name for name, _ in opened.channels()))
        if sensor not in known and (sensor or len(known) > 1):
            raise EdgebearError(f"Name the --sensor with the new bearing. {state} holds: {', '.join(known) or 'none'}.")
        forgotten = [key for key in opened.channels() if sensor in (None, key[0])]
        opened.forget(forgotten)
    print(f"To be learned anew: {', '.join(map(' '.join, forgotten)) or 'nothing was known'}.")
