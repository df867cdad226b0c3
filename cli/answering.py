"""Defines the commands `edgebear acknowledge` and `edgebear relearn`, which is also called `reset`."""

import os
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from edgebear.errors import EdgebearError

StateFolder: TypeAlias = Annotated[Path, typer.Option(metavar="DIR", help="The folder that `run` keeps its state in.")]
SensorName: TypeAlias = Annotated[
    str | None, typer.Option(metavar="NAME", help="The sensor, if the folder holds several.")
]


def acknowledge(state: StateFolder, sensor: SensorName = None) -> None:
    """Mark a sensor's alarms as seen, whether or not edgebear is running. This clears none of them."""
    print(f"Acknowledged: {_carry_out('acknowledge', state, sensor)}.")


def relearn(state: StateFolder, sensor: SensorName = None) -> None:
    """Forget a sensor's baseline and alarms after a repair, whether or not edgebear is running. The history stays."""
    print(f"To be learned anew: {_carry_out('relearn', state, sensor)}.")


def _carry_out(name: str, state: Path, sensor: str | None) -> str:
    """Returns what the command applied to."""
    from edgebear.outputs.control import send_command, user_name
    from edgebear.runtime.commands import CREW_COMMANDS
    from edgebear.runtime.pipeline import utc_now
    from edgebear.storage.database import DATABASE, Database
    from edgebear.storage.history import History

    if not (state / DATABASE).is_file():
        raise EdgebearError(f"There is no state in {state}. Name the folder that `run` keeps it in.")
    if running := send_command(state, name, sensor):
        return running
    with closing(Database(state)) as database:
        known = list(dict.fromkeys(each for each, _ in database.channels()))
        if sensor not in known and (sensor or len(known) > 1):
            raise EdgebearError(f"Name the --sensor. {state} holds: {', '.join(known) or 'none'}.")
        if not (keys := [key for key in database.channels() if sensor in (None, key[0])]):
            return "nothing, as no channel has been monitored yet"
        history, by = History(database), user_name(os.getuid())
        history.answer(CREW_COMMANDS[name].event, keys, by, utc_now(), time.monotonic())
        if name == "relearn":
            database.forget(keys)
        else:
            for key in keys:
                if (stored := database.load(key)) and stored.alarm:
                    stored.alarm = replace(stored.alarm, acknowledged=True)
                    history.keep(key, stored, time.monotonic())
        history.write()
    return ", ".join(map(" ".join, keys))
