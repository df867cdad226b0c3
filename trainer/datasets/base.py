"""Defines what the trainer needs to know about a data set."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from edgebear.dsp.features import Extractor
from edgebear.errors import EdgebearError
from edgebear.inference.manifest import Head
from edgebear.system.files import cache_folder
from edgebear.trainer.examples import Split


@dataclass(frozen=True)
class Request:
    """This is what a protocol is asked to split."""

    folder: Path
    window_samples: int
    seed: int
    fold: str = ""
    band_hz: float | None = None
    """What lies above this is to be taken out of every record."""


@dataclass(frozen=True)
class Protocol:
    split: Callable[[Request], Split]
    heads: list[Head]
    folds: Callable[[Path], Sequence[str]] = lambda folder: ()
    """These are what is held out in turn. `load:2` names one fold of the protocol `load`."""
    band_hz: float | None = None
    """Above this, something other than the bearing tells the classes apart."""


@dataclass(frozen=True)
class DataSet:
    name: str
    rate_hz: int
    protocols: dict[str, Protocol]
    landmark: str = ""
    """This is a file or folder that every copy of the data set has. One that is made as it is needed has none."""
    files: str = ""
    """This is a pattern that its recordings' names match."""
    remedy: str = ""
    """This says how to get a copy."""
    is_published: Callable[[Path], bool] = lambda folder: False
    """Tells a copy from a user's own folders, which may hold some of its files."""

    @property
    def cache(self) -> Path:
        return cache_folder() / "data" / self.name

    def is_in(self, folder: Path) -> bool:
        return bool(self.landmark) and any(folder.rglob(self.landmark))

    def locate(self, folder: Path | None) -> Path:
        """`folder` may lie anywhere above the files. Without one, EDGEBEAR_DATA is tried, and then the cache."""
        if not self.landmark:
            return Path()
        named = os.environ.get("EDGEBEAR_DATA")
        places = [folder] if folder else [*([Path(named)] if named else []), self.cache]
        for place in places:
            if self.is_in(place):
                return place
        raise EdgebearError(
            f"There is no {self.landmark} under {' or '.join(map(str, places))}. "
            f"Name the {self.name} folder or your own labelled one with --data, or {self.remedy}."
        )

    def fingerprint(self, folder: Path | None) -> str:
        """Tells a copy from one with other or shortened files, wherever each is kept."""
        listing = sorted((path.name, path.stat().st_size) for path in self.locate(folder).rglob(self.files))
        return hashlib.sha256(repr(listing).encode()).hexdigest()

    def protocol(self, name: str) -> Protocol:
        """Finds a protocol by its name, or by that of one of its folds."""
        family = name.partition(":")[0]
        if family not in self.protocols:
            raise EdgebearError(f"{self.name} has no protocol {family!r}. Choose from {', '.join(self.protocols)}.")
        return self.protocols[family]

    def folds(self, folder: Path | None, protocol: str) -> list[str]:
        """Returns the full name of each split that `protocol` stands for."""
        family = protocol.partition(":")[0]
        names = [f"{family}:{fold}" for fold in self.protocol(protocol).folds(self.locate(folder))] or [family]
        if protocol not in (family, *names):
            raise EdgebearError(f"{self.name} has no fold {protocol!r}. Choose from {', '.join(names)}.")
        return names if protocol == family else [protocol]

    def band_limit_hz(self, protocol: str, features: Extractor) -> float | None:
        """Returns the protocol's limit, unless the features keep below it by themselves."""
        band_hz = self.protocol(protocol).band_hz
        return band_hz if band_hz and features.band * self.rate_hz / 2 > band_hz else None

    def split(self, folder: Path | None, protocol: str, features: Extractor, seed: int) -> Split:
        if (names := self.folds(folder, protocol)) != [protocol]:
            raise EdgebearError(f"The {protocol} protocol has several folds. Choose from {', '.join(names)}.")
        fold, band_hz = protocol.partition(":")[2], self.band_limit_hz(protocol, features)
        return self.protocol(protocol).split(Request(self.locate(folder), features.window_samples, seed, fold, band_hz))
