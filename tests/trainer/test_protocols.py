"""What each protocol keeps apart."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import scipy.fft

from edgebear.trainer.datasets.base import Request
from edgebear.trainer.datasets.records import Record, TooShortError, in_time
from edgebear.trainer.designs import DESIGNS


def splits(data, model, data_set, protocol):
    design = replace(DESIGNS[model], data_set=data_set, protocol=protocol)
    return (fold.split(data, seed=0) for fold in design.folds(data))


def shared_samples(first, second):
    total, length = 0, first.windows_g.shape[1]
    for name in set(first.recordings) & set(second.recordings):
        covered = np.zeros((2, max(first.starts.max(), second.starts.max()) + length), bool)
        for side, examples in zip(covered, (first, second), strict=True):
            for start in examples.starts[examples.recordings == name]:
                side[start : start + length] = True
        total += covered.all(axis=0).sum()
    return total


@pytest.mark.data
@pytest.mark.parametrize(
    ("model", "data_set", "protocol", "folds"),
    [
        ("mtl-cnn-lite", "cwru", "time", 1),
        ("mtl-cnn", "uestc", "time", 1),
        ("mtl-cnn", "cwru", "load", 4),
        ("mtl-cnn", "cwru", "size", 3),
        ("gmm-net", "pronostia", "bearing", 7),
    ],
)
def test_no_test_sample_is_trained_or_validated_on(data, model, data_set, protocol, folds):
    counted = 0
    for split in splits(data, model, data_set, protocol):
        assert shared_samples(split.test, split.training) == shared_samples(split.test, split.validation) == 0
        # Nor does a window come in under another file's name, as record 98 could from 99.mat.
        assert not {row.tobytes() for row in split.test.windows_g} & {row.tobytes() for row in split.training.windows_g}
        counted += len(split.test) > 0
    assert counted >= folds


@pytest.mark.data
def test_the_papers_folds_test_each_window_once_and_leak(data):
    tested = []
    for split in splits(data, "mtl-cnn", "cwru", "four-fold"):
        assert (len(split.training), len(split.validation)) == (1440, 360)
        assert shared_samples(split.test, split.training) > 1_000_000
        places = [set(zip(part.recordings, part.starts, strict=True)) for part in vars(split).values()]
        assert len(set.union(*places)) == sum(map(len, places))
        tested += places[-1]
    assert len(tested) == len(set(tested)) == 3000


@pytest.mark.data
def test_a_held_out_size_is_three_whole_bearings_with_the_classes_in_balance(data):
    (split,) = splits(data, "mtl-cnn-lite", "cwru", "size:14")
    numbers = {first + load for first in (169, 185, 197) for load in range(4)} | {98}
    assert set(split.test.recordings) == {f"{number}.mat" for number in numbers}
    assert np.bincount(split.test.targets["fault"]).tolist() == [300] * 4


@pytest.mark.data
@pytest.mark.parametrize(("protocol", "has_the_line"), [("paper", True), ("load:1", False)])
def test_leak_free_protocols_hide_the_line_that_marks_healthy_records(data, protocol, has_the_line):
    (split,) = splits(data, "mtl-cnn", "cwru", protocol)
    window_g = split.test.windows_g[split.test.recordings == "98.mat"][0]
    power = np.abs(scipy.fft.rfft(window_g * np.hanning(len(window_g)))) ** 2
    above = scipy.fft.rfftfreq(len(window_g), 1 / 12_000) > 4010
    assert (power[above].sum() > 1e-8 * power.sum()) == has_the_line


@pytest.mark.parametrize("samples", [3 * 16_384, 60_985, 121_265])  # the least, and CWRU's two usual lengths
def test_any_record_with_room_for_three_windows_splits_in_time(samples):
    split = in_time([Record("r", np.zeros(samples, np.float32), {})], 10, Request(Path(), 16_384, 0))
    assert [len(part) for part in vars(split).values()] == [5, 2, 3]
    assert not any(shared_samples(*pair) for pair in combinations(vars(split).values(), 2))


def test_a_shorter_record_is_named():
    with pytest.raises(TooShortError, match=r"98\.mat holds 49,151 samples"):
        in_time([Record("98.mat", np.zeros(49_151, np.float32), {})], 10, Request(Path(), 16_384, 0))
