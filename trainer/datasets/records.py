"""Ways to split long records, each of one condition, into windows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgebear.arrays import Floats
from edgebear.errors import EdgebearError
from edgebear.trainer.datasets.base import Request
from edgebear.trainer.examples import Examples, Split, shuffled, split_at_random

TEST_SHARE, VALIDATION_SHARE = 0.4, 0.2  # the MTL-CNN paper's: of the whole, and of the rest
TIME_SHARES = (0.5, 0.2, 0.3)  # training, validation and test, in that order
FOLDS = ("1", "2", "3", "4")


class TooShortError(EdgebearError):
    pass


@dataclass(frozen=True)
class Record:
    name: str
    samples_g: Floats
    targets: dict[str, int]

    def require(self, windows: int, window_samples: int) -> None:
        if len(self.samples_g) < windows * window_samples:
            raise TooShortError(
                f"{self.name} holds {len(self.samples_g):,} samples, too few for {windows} separate window(s) of "
                f"{window_samples:,}. Use the whole record, or another protocol."
            )

    def cut(self, window_samples: int, count: int, first: int = 0, stop: int | None = None) -> Examples:
        """Cuts evenly spaced windows that lie wholly between two samples."""
        self.require(1, window_samples)
        stop = stop or len(self.samples_g)
        starts = np.linspace(first, stop - window_samples, count).astype(np.int64)
        windows = sliding_window_view(self.samples_g, window_samples)[starts]
        targets = {head: np.full(count, index) for head, index in self.targets.items()}
        return Examples(windows, targets, np.full(count, self.name), starts)


def at_random(records: Sequence[Record], windows_each: int, request: Request) -> Split:
    """The windows overlap, so this split leaks."""
    cuts = [record.cut(request.window_samples, windows_each) for record in records]
    return Split.join(
        [split_at_random(cut, TEST_SHARE, VALIDATION_SHARE, request.seed + index) for index, cut in enumerate(cuts)]
    )


def in_four_folds(records: Sequence[Record], windows_each: int, request: Request) -> Split:
    """Each window is tested in one fold, and as many train and validate as in `at_random`. This leaks too."""
    seen = round((1 - TEST_SHARE) * windows_each)
    validating = round(VALIDATION_SHARE * seen)
    splits = []
    for index, record in enumerate(records):
        cut = record.cut(request.window_samples, windows_each)
        parts = np.array_split(shuffled(windows_each, request.seed + index), len(FOLDS))
        fold = FOLDS.index(request.fold)
        others = np.concatenate(parts[fold + 1 :] + parts[:fold])
        splits.append(Split(cut[others[validating:seen]], cut[others[:validating]], cut[parts[fold]]))
    return Split.join(splits)


def time_edges(total: int, length: int, shares: Sequence[float]) -> tuple[int, int, int, int]:
    """Returns the bounds of training, validation and test.

    In a short record training gives way, so that each holds a window.
    """
    test_from = min(int(sum(shares[:2]) * total), total - length)
    return 0, min(int(shares[0] * total), test_from - length), test_from, total


def in_time(records: Sequence[Record], windows_each: int, request: Request) -> Split:
    """Each record's first half trains, and its end tests: no sample is on two sides."""
    length, splits = request.window_samples, []
    for record in records:
        record.require(len(TIME_SHARES), length)
        stretches = zip(TIME_SHARES, pairwise(time_edges(len(record.samples_g), length, TIME_SHARES)), strict=True)
        splits.append(Split(*(record.cut(length, round(share * windows_each), *ends) for share, ends in stretches)))
    return Split.join(splits)


def holding_out(seen: Sequence[Record], unseen: Sequence[Record], windows_per_class: int, request: Request) -> Split:
    """Whole records are tested, with the classes in balance. Validation overlaps training, so it only shows the fit."""

    def cut(records: Sequence[Record], share: float) -> Examples:
        sizes = Counter(tuple(record.targets.values()) for record in records)
        counts = [round(share * windows_per_class / sizes[tuple(record.targets.values())]) for record in records]
        return Examples.join([each.cut(request.window_samples, n) for each, n in zip(records, counts, strict=True)])

    fitted = split_at_random(cut(seen, 1 - TEST_SHARE), 0, VALIDATION_SHARE, request.seed)
    return Split(fitted.training, fitted.validation, cut(unseen, TEST_SHARE))
