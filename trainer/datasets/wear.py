"""Labels for a run to failure, by rule from its own level."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from edgebear.inference.manifest import Head

HEADS = [Head("state", [0, 1, 2], [None, "warning", "danger"]), Head("life_fraction")]

# The ratios are about those of the GMM-Net paper's limits to its two baselines.
BASELINE_SHARES = (0.1, 0.2)  # of the life: past running in, and before wear
ONSET_RATIO, SEVERE_RATIO = 1.3, 3.0
SMOOTHING_SNAPSHOTS = 9


class Milestones(NamedTuple):
    """These are indices of snapshots."""

    onset: int
    severe: int
    failed: int


def relative_milestones(rms_g: NDArray[np.float64]) -> Milestones:
    """A state begins where the level passes its ratio to the baseline for good. Life ends with the last snapshot."""
    onset, severe = (int(np.flatnonzero(_ratios(rms_g) <= ratio).max()) + 1 for ratio in (ONSET_RATIO, SEVERE_RATIO))
    return Milestones(min(onset, len(rms_g) - 2), severe, len(rms_g) - 1)


def has_worn(rms_g: NDArray[np.float64]) -> bool:
    return bool(_ratios(rms_g)[-1] > ONSET_RATIO)


def targets(snapshots: NDArray[np.int64], milestones: Milestones) -> dict[str, NDArray[Any]]:
    onset, severe, failed = milestones
    return {
        "state": np.digitize(snapshots, [onset, severe]),
        "life_fraction": np.interp(snapshots, [onset, failed], [1, 0]).astype(np.float32),
    }


def _ratios(rms_g: NDArray[np.float64]) -> NDArray[np.float64]:
    first, stop = (round(share * len(rms_g)) for share in BASELINE_SHARES)
    return np.asarray(median_filter(rms_g, SMOOTHING_SNAPSHOTS, mode="nearest") / np.median(rms_g[first : stop + 1]))
