"""What the trainer needs to know about a data set."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from edgebear.errors import EdgebearError
from edgebear.manifest import Head
from edgebear.trainer.examples import Split


@dataclass(frozen=True)
class DataSet:
    name: str
    rate_hz: int
    heads: list[Head]
    landmark: str
    """A file or folder that every copy of the data set has."""
    protocols: dict[str, Callable[[Path, int, int], Split]]
    """By name: (folder, window_samples, seed) -> split."""

    def is_in(self, folder: Path) -> bool:
        return any(folder.rglob(self.landmark))

    def split(self, folder: Path | None, protocol: str, window_samples: int, seed: int) -> Split:
        """`folder` may lie anywhere above the files; without one, EDGEBEAR_DATA names it."""
        if protocol not in self.protocols:
            raise EdgebearError(f"{self.name} has no protocol {protocol!r}. Choose from {', '.join(self.protocols)}.")
        if folder is None and not os.environ.get("EDGEBEAR_DATA"):
            raise EdgebearError(f"This needs the {self.name} data set. Name its folder with --data.")
        folder = folder or Path(os.environ["EDGEBEAR_DATA"])
        if not self.is_in(folder):
            raise EdgebearError(f"There is no {self.landmark} under {folder}. Name the {self.name} folder with --data.")
        return self.protocols[protocol](folder, window_samples, seed)
