"""PRONOSTIA as the GMM-Net paper uses it: two bearings, labelled by the RMS of the horizontal channel."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgebear import readers
from edgebear.arrays import Floats
from edgebear.errors import EdgebearError
from edgebear.manifest import Head
from edgebear.readers.pronostia import RATE_HZ
from edgebear.trainer.datasets.base import DataSet
from edgebear.trainer.examples import Examples, Split, split_at_random

BASELINES = {"Bearing1_1": slice(500, 1000), "Bearing1_3": slice(100, 700)}
ONSET_DEVIATIONS = 6
SEVERE_RMS_G, FAILED_RMS_G = 1.2, 2.0


class Milestones(NamedTuple):
    """Indices of snapshots."""

    onset: int
    severe: int
    failed: int


def read_bearing(folder: Path, name: str) -> Floats:
    """(snapshots, samples). Of Bearing1_3's two copies this takes the full run, not the challenge's."""
    copies = [readers.recordings_in(path) for path in sorted(folder.rglob(name)) if path.is_dir()]
    if not copies:
        raise EdgebearError(f"There is no {name} under {folder}. Add Learning_set and Full_Test_Set.")
    return np.stack([readers.read(path).samples[0] for path in max(copies, key=len)])


def find_milestones(name: str, rms_g: NDArray[np.float64], baseline: slice) -> Milestones:
    # A bearing that is running in is loud too, so the search starts after the baseline.
    later_g = rms_g[baseline.stop :]
    if not (later_g > FAILED_RMS_G).any():
        raise EdgebearError(f"{name} never reaches {FAILED_RMS_G:g} g. Use its whole run, from Full_Test_Set.")
    onset_g = rms_g[baseline].mean() + ONSET_DEVIATIONS * rms_g[baseline].std()
    limits_g = (onset_g, SEVERE_RMS_G, FAILED_RMS_G)
    return Milestones(*(baseline.stop + int(np.argmax(later_g > limit_g)) for limit_g in limits_g))


def label(name: str, snapshots_g: Floats, baseline: slice) -> Examples:
    rms_g = np.sqrt(np.mean(np.square(snapshots_g, dtype=np.float64), axis=1))
    onset, severe, failed = find_milestones(name, rms_g, baseline)
    index = np.arange(len(snapshots_g))
    targets: dict[str, NDArray[Any]] = {
        "state": np.digitize(index, [onset, severe]),
        "life_fraction": np.interp(index, [onset, failed], [1, 0]).astype(np.float32),
    }
    return Examples(snapshots_g, targets, np.full(len(index), name), index * snapshots_g.shape[1])


def paper_split(folder: Path, window_samples: int, seed: int) -> Split:
    """A random 70/30 split of each bearing. A tenth of the 70 is kept back for choosing settings."""
    bearings = [label(name, read_bearing(folder, name), baseline) for name, baseline in BASELINES.items()]
    return Split.join([split_at_random(bearing, 0.3, 0.1, seed) for bearing in bearings])


PRONOSTIA = DataSet(
    name="pronostia",
    rate_hz=RATE_HZ,
    heads=[Head("state", [0, 1, 2]), Head("life_fraction")],
    landmark="Bearing1_1",
    protocols={"paper": paper_split},
)
