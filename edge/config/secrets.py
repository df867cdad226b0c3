"""Secrets come from the environment or from a file, and never from a command line, which all users can read."""

import os
from pathlib import Path

TOKEN = "EDGEBEAR_TOKEN"


def secret(name: str) -> str | None:
    """`$NAME`, or else the content of the file that `$NAME_FILE` names."""
    path = os.environ.get(f"{name}_FILE")
    return os.environ.get(name) or (Path(path).read_text(encoding="utf-8-sig").strip() if path else None) or None
