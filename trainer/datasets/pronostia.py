"""PRONOSTIA's runs to failure, labelled by the RMS of the horizontal channel."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgebear import readers
from edgebear.arrays import Floats
from edgebear.errors import EdgebearError
from edgebear.readers.text.pronostia import RATE_HZ
from edgebear.trainer.datasets.base import DataSet, Protocol, Request
from edgebear.trainer.datasets.wear import HEADS, Milestones, relative_milestones, targets
from edgebear.trainer.examples import Examples, Split, split_at_random

BEARINGS = 17
SHORTENED_SET = "Test_set"  # the challenge's copies, which stop before the failure

# The GMM-Net paper's labels.
BASELINES = {"Bearing1_1": slice(500, 1000), "Bearing1_3": slice(100, 700)}
ONSET_DEVIATIONS = 6
SEVERE_RMS_G, FAILED_RMS_G = 1.2, 2.0

SNAPSHOTS_PER_BEARING = 500  # in training, so that long lives do not outweigh short ones


def whole_runs(folder: Path) -> dict[str, Path]:
    """Of several copies of a bearing, the longest is taken."""
    copies = [
        path for path in folder.rglob("Bearing[1-3]_[1-7]") if path.is_dir() and path.parent.name != SHORTENED_SET
    ]
    return {path.name: path for path in sorted(copies, key=lambda path: (path.name, len(list(path.iterdir()))))}


def read_bearing(folder: Path, name: str) -> Floats:
    """Returns an array shaped (snapshots, samples), up to the bearing's end."""
    paths = whole_runs(folder)
    if name not in paths:
        raise EdgebearError(f"There is no whole run of {name} under {folder}. Add Learning_set and Full_Test_Set.")
    return read_snapshots(paths[name])


def read_snapshots(bearing: Path) -> Floats:
    return _read_snapshots(tuple(readers.recordings_in(bearing)))


@lru_cache(BEARINGS)  # every fold reads every bearing
def _read_snapshots(paths: tuple[Path, ...]) -> Floats:
    snapshots_g = np.stack([readers.read(path).samples[0] for path in paths])
    snapshots_g.flags.writeable = False
    return snapshots_g


def rms_of(snapshots_g: Floats) -> NDArray[np.float64]:
    rms_g: NDArray[np.float64] = np.sqrt(np.mean(np.square(snapshots_g, dtype=np.float64), axis=1))
    return rms_g


def papers_milestones(name: str, rms_g: NDArray[np.float64], baseline: slice) -> Milestones:
    # A bearing that is running in is loud too, so the search starts after the baseline.
    later_g = rms_g[baseline.stop :]
    if not (later_g > FAILED_RMS_G).any():
        raise EdgebearError(f"{name} never reaches {FAILED_RMS_G:g} g. Use its whole run, from Full_Test_Set.")
    onset_g = rms_g[baseline].mean() + ONSET_DEVIATIONS * rms_g[baseline].std()
    limits_g = (onset_g, SEVERE_RMS_G, FAILED_RMS_G)
    return Milestones(*(baseline.stop + int(np.argmax(later_g > limit_g)) for limit_g in limits_g))


def label(name: str, snapshots_g: Floats, milestones: Milestones) -> Examples:
    index = np.arange(len(snapshots_g))
    return Examples(snapshots_g, targets(index, milestones), np.full(len(index), name), index * snapshots_g.shape[1])


def as_the_paper_labels(folder: Path, name: str) -> Examples:
    snapshots_g = read_bearing(folder, name)
    return label(name, snapshots_g, papers_milestones(name, rms_of(snapshots_g), BASELINES[name]))


def by_own_baseline(folder: Path, name: str) -> Examples:
    snapshots_g = read_bearing(folder, name)
    return label(name, snapshots_g, relative_milestones(rms_of(snapshots_g)))


def paper_split(request: Request) -> Split:
    """Makes a random 70/30 split of each bearing. A tenth of the 70 is kept back for choosing settings."""
    bearings = [as_the_paper_labels(request.folder, name) for name in BASELINES]
    return Split.join([split_at_random(bearing, 0.3, 0.1, request.seed) for bearing in bearings])


def bearing_held_out(request: Request) -> Split:
    """One bearing's whole life is tested. Validation is of the others, so it only shows the fit."""
    others = [by_own_baseline(request.folder, name) for name in whole_runs(request.folder) if name != request.fold]
    if not others:
        raise EdgebearError(f"{request.folder} holds {request.fold} alone. Name the folder above all the bearings.")
    thinned = [each[np.unique(np.linspace(0, len(each) - 1, SNAPSHOTS_PER_BEARING, dtype=int))] for each in others]
    fitted = split_at_random(Examples.join(thinned), 0, 0.1, request.seed)
    return Split(fitted.training, fitted.validation, by_own_baseline(request.folder, request.fold))


PRONOSTIA = DataSet(
    name="pronostia",
    rate_hz=RATE_HZ,
    landmark="Bearing1_1",
    files="acc_*.csv",
    remedy="run: edgebear data fetch pronostia",
    is_published=lambda folder: all(any(folder.rglob(f"{name}/acc_00001.csv")) for name in BASELINES),
    protocols={
        "paper": Protocol(paper_split, HEADS),
        "bearing": Protocol(bearing_held_out, HEADS, lambda folder: list(whole_runs(folder))),
    },
)
