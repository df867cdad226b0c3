"""Labelled windows, and their division into training, validation and test."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgebear.arrays import Floats


@dataclass(frozen=True)
class Examples:
    windows_g: Floats
    targets: dict[str, NDArray[Any]]
    """Each head has the index of each window's label, or its value."""
    recordings: NDArray[np.str_]
    """This says which recording each window was cut from."""
    starts: NDArray[np.int64]
    """This says where in that recording each window starts, in samples at the model's rate."""

    def __len__(self) -> int:
        return len(self.windows_g)

    def __getitem__(self, chosen: NDArray[Any] | slice) -> "Examples":
        targets = {head: values[chosen] for head, values in self.targets.items()}
        return Examples(self.windows_g[chosen], targets, self.recordings[chosen], self.starts[chosen])

    @classmethod
    def of(cls, name: str, windows: Sequence[tuple[int, Floats]], targets: dict[str, float], length: int) -> "Examples":
        """Makes examples from one recording's windows, each with its start."""
        return cls(
            np.array([window for _, window in windows], np.float32).reshape(-1, length),
            {head: np.full(len(windows), index) for head, index in targets.items()},
            np.full(len(windows), name),
            np.array([start for start, _ in windows], np.int64),
        )

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(
            np.concatenate([part.windows_g for part in parts]),
            {head: np.concatenate([part.targets[head] for part in parts]) for head in parts[0].targets},
            np.concatenate([part.recordings for part in parts]),
            np.concatenate([part.starts for part in parts]),
        )


@dataclass(frozen=True)
class Split:
    training: Examples
    validation: Examples
    test: Examples

    @classmethod
    def join(cls, splits: Sequence["Split"]) -> "Split":
        return cls(
            Examples.join([split.training for split in splits]),
            Examples.join([split.validation for split in splits]),
            Examples.join([split.test for split in splits]),
        )


def shuffled(count: int, seed: int) -> NDArray[np.int64]:
    # RandomState's stream is frozen, so a bundle's test split stays the same under any later NumPy.
    return np.random.RandomState(seed).permutation(count)


def split_at_random(examples: Examples, test_share: float, validation_share: float, seed: int) -> Split:
    """The test share is of the whole, and the validation share is of what remains."""
    order = shuffled(len(examples), seed)
    test_count = int(np.ceil(test_share * len(order)))
    validation_count = round(validation_share * (len(order) - test_count))
    test, validation, training = np.split(order, [test_count, test_count + validation_count])
    return Split(examples[training], examples[validation], examples[test])
