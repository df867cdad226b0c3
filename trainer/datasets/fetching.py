"""Downloads the public data sets into the cache. A set that is not whole is never found there."""

import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import TypeAlias

import pooch
import requests

from edgebear.errors import EdgebearError
from edgebear.trainer.datasets.cwru import CWRU
from edgebear.trainer.datasets.pronostia import PRONOSTIA

CWRU_HOST = "https://engineering.case.edu/sites/default/files"
# NASA's Prognostics Data Repository hosts FEMTO-ST's files, as zips in a zip in a zip.
PRONOSTIA_HOST, PRONOSTIA_ARCHIVE = "https://phm-datasets.s3.amazonaws.com/NASA", "10.+FEMTO+Bearing.zip"
SHA256 = dict(line.split()[::-1] for line in (files(__package__) / "files.sha256").read_text().splitlines())
CHUNK_BYTES = 1 << 16
RETRIES = 2  # CWRU's server often breaks off

OnProgress: TypeAlias = Callable[[str, int, int | None], object]
"""This is told what is being done, the bytes done, and their total if that is known."""


def fetch_cwru(mirror: str | None, on_progress: OnProgress) -> Path:
    """Files that are there already are checked, and replaced if they are damaged."""
    names = sorted((name for name in SHA256 if name.endswith(".mat")), key=lambda name: name == CWRU.landmark)
    for number, name in enumerate(names, 1):
        _download(mirror or CWRU_HOST, name, CWRU.cache, _Bar(f"{name}, {number} of {len(names)}", on_progress))
    return CWRU.cache


def fetch_pronostia(mirror: str | None, on_progress: OnProgress) -> Path:
    folder = PRONOSTIA.cache
    if not PRONOSTIA.is_in(folder):
        bar = _Bar(PRONOSTIA_ARCHIVE, on_progress)
        archive = _download(mirror or PRONOSTIA_HOST, PRONOSTIA_ARCHIVE, folder.parent, bar)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".unpacking-") as scratch:
            _unpack(archive, Path(scratch, folder.name), on_progress)
            Path(scratch, folder.name).rename(folder)
        archive.unlink()
    return folder


FETCHERS = {CWRU.name: fetch_cwru, PRONOSTIA.name: fetch_pronostia}


def fetch(name: str, mirror: str | None, on_progress: OnProgress) -> Path:
    if name not in FETCHERS:
        raise EdgebearError(f"There is no data set {name!r} to fetch. Choose from {', '.join(FETCHERS)}.")
    return FETCHERS[name](mirror, on_progress)


@dataclass
class _Bar:
    """This is a progress bar, as pooch drives one."""

    doing: str
    on_progress: OnProgress
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        self.on_progress(self.doing, min(self.done, self.total or self.done), self.total or None)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def _download(host: str, name: str, folder: Path, bar: _Bar) -> Path:
    """pooch moves a file into place only once its checksum is right."""
    pooch.get_logger().setLevel("WARNING")
    url = f"{host.rstrip('/')}/{name}"
    store = pooch.Pooch(folder, "", {name: SHA256[name]}, {name: url}, RETRIES)
    try:
        return Path(store.fetch(name, downloader=pooch.HTTPDownloader(bar, CHUNK_BYTES)))
    except requests.RequestException as error:
        cause = f"HTTP {error.response.status_code}" if error.response is not None else type(error).__name__
        raise EdgebearError(f"{url} could not be downloaded ({cause}). Try again, or give a --mirror.") from error
    except ValueError as error:
        raise EdgebearError(
            f"{url} does not have the published file's checksum, and was not kept. Try again, or give a --mirror."
        ) from error


def _unpack(archive: Path, folder: Path, on_progress: OnProgress) -> None:
    """Unpacks an archive, and the archives inside it, all into one folder."""
    with zipfile.ZipFile(archive) as opened:
        done_bytes, total_bytes, inner = 0, sum(member.file_size for member in opened.infolist()), []
        for member in opened.infolist():
            on_progress(f"Unpacking {archive.name}", done_bytes, total_bytes)
            path = Path(opened.extract(member, folder))
            done_bytes += member.file_size
            if path.suffix == ".zip":
                inner.append(path)
    for path in inner:
        _unpack(path, folder, on_progress)
        path.unlink()
