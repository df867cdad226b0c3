"""Finds where a live sensor's state is kept when the user names no folder."""

import hashlib
import os
from pathlib import Path
from urllib.parse import quote

from edgebear.system.files import write_atomically

OWNER = "owner"


def usual_folder(name: str) -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "edgebear", quote(name, safe=""))


def folder_of_config(config: Path) -> Path:
    """A folder goes by its file's name, and belongs to the first file of that name that uses it."""
    folder, owner = usual_folder(config.stem), os.fsencode(config.resolve())
    if not (folder / OWNER).exists():
        write_atomically(folder / OWNER, owner)
    if (folder / OWNER).read_bytes() == owner:
        return folder
    return usual_folder(f"{config.stem}-{hashlib.sha256(owner).hexdigest()[:8]}")
