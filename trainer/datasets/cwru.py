"""CWRU as the MTL-CNN paper uses it: four health types at three speeds."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgebear import readers
from edgebear.arrays import Floats
from edgebear.errors import EdgebearError
from edgebear.manifest import Head
from edgebear.resampling import resample
from edgebear.trainer.datasets.base import DataSet
from edgebear.trainer.examples import Examples, Split, split_at_random

RATE_HZ, HEALTHY_RATE_HZ = 12_000, 48_000
SPEEDS = ("1797", "1772", "1750")
# The record at the first speed; the other speeds follow it. All faults are 0.007 inches wide.
FIRST_RECORD = {"healthy": 97, "inner_race": 105, "outer_race": 130, "rolling_element": 118}
WINDOWS_PER_RECORD = 250
TIME_SHARES = (0.5, 0.2, 0.3)  # training, validation and test, in that order


@dataclass(frozen=True)
class Record:
    name: str
    samples_g: Floats
    targets: dict[str, int]

    def cut(self, window_samples: int, count: int, begin: float = 0, end: float = 1) -> Examples:
        """Evenly spaced windows that lie wholly between two shares of the record's length."""
        first, stop = int(begin * len(self.samples_g)), int(end * len(self.samples_g))
        if stop - first < window_samples:
            raise EdgebearError(
                f"{self.name} gives {stop - first:,} samples where a window takes {window_samples:,}. "
                "Use the whole record, or another protocol."
            )
        starts = np.linspace(first, stop - window_samples, count).astype(np.int64)
        windows = sliding_window_view(self.samples_g, window_samples)[starts]
        targets = {head: np.full(count, index) for head, index in self.targets.items()}
        return Examples(windows, targets, np.full(count, self.name), starts)


def records(folder: Path) -> Iterator[Record]:
    for fault, first in enumerate(FIRST_RECORD.values()):
        for speed in range(len(SPEEDS)):
            name = f"{first + speed}.mat"
            recording = readers.read(min(folder.rglob(name), default=folder / name))
            # Only the healthy records need decimating. All go through that filter, or it would mark them.
            fast = resample(recording.samples[0], recording.rate_hz, HEALTHY_RATE_HZ)
            yield Record(name, resample(fast, HEALTHY_RATE_HZ, RATE_HZ), {"fault": fault, "speed": speed})


def paper_split(folder: Path, window_samples: int, seed: int) -> Split:
    """1,440, 360 and 1,200 windows, drawn at random. They overlap, so this split leaks."""
    cuts = [record.cut(window_samples, WINDOWS_PER_RECORD) for record in records(folder)]
    return Split.join([split_at_random(cut, 0.4, 0.2, seed + index) for index, cut in enumerate(cuts)])


def time_split(folder: Path, window_samples: int, seed: int) -> Split:
    """Each record's first half trains, and its end tests: no sample is on two sides."""
    edges = np.cumsum([0, *TIME_SHARES])
    stretches = [(round(share * WINDOWS_PER_RECORD), *edges[n : n + 2]) for n, share in enumerate(TIME_SHARES)]
    return Split.join(
        [Split(*(record.cut(window_samples, *stretch) for stretch in stretches)) for record in records(folder)]
    )


CWRU = DataSet(
    name="cwru",
    rate_hz=RATE_HZ,
    heads=[Head("fault", list(FIRST_RECORD)), Head("speed", list(SPEEDS))],
    landmark="97.mat",
    protocols={"paper": paper_split, "time": time_split},
)
