"""`edgebear reset`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from edgebear.errors import EdgebearError


def reset(
    state: Annotated[Path, typer.Option(metavar="DIR", help="The folder that `run --state` keeps.")],
    channels: Annotated[
        list[str] | None, typer.Option("--channel", metavar="NAME", help="Repeat for more.", show_default="all")
    ] = None,
) -> None:
    """Forget a machine's normal and its alarms, once it has a new bearing."""
    from edgebear.state import DATABASE, State

    if not (state / DATABASE).is_file():
        raise EdgebearError(f"There is no state in {state}. Name the folder that `run --state` was given.")
    with closing(State(state)) as opened:
        known = {channel.casefold(): channel for channel in opened.channels()}
        if unknown := [channel for channel in channels or () if channel.casefold() not in known]:
            raise EdgebearError(f"{state} has no channel {unknown[0]!r}. It holds: {', '.join(known.values())}.")
        forgotten = [known[channel.casefold()] for channel in channels or known]
        opened.forget(forgotten)
    print(f"Channels that will be learned anew: {', '.join(forgotten) or 'none were known'}.")
