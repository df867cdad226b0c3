"""CWRU's drive-end bearings. The MTL-CNN paper uses the smallest faults, at the first three loads."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import scipy.fft

from edgebear import readers
from edgebear.dsp.resampling import resample
from edgebear.inference.manifest import Head
from edgebear.trainer.datasets.base import DataSet, Protocol, Request
from edgebear.trainer.datasets.records import FOLDS, Record, at_random, holding_out, in_four_folds, in_time
from edgebear.trainer.examples import Split

RATE_HZ, HEALTHY_RATE_HZ = 12_000, 48_000
CLEAN_BAND_HZ = 4_000  # an interference line near 4.2 kHz marks the healthy records
LOADS_HP = ("0", "1", "2", "3")
SIZES_MIL = ("7", "14", "21")
# The record at no load, for each size of fault. The other loads follow it.
FIRST_RECORDS = {
    "healthy": (97,),
    "inner_race": (105, 169, 209),
    "outer_race": (130, 197, 234),
    "rolling_element": (118, 185, 222),
}
SPEEDS = ("1797", "1772", "1750")
FAULT, SPEED = Head("fault", list(FIRST_RECORDS), [None, "warning", "warning", "warning"]), Head("speed", list(SPEEDS))
WINDOWS_PER_RECORD = 250
WINDOWS_PER_CLASS = WINDOWS_PER_RECORD * len(SPEEDS)


def find_record(folder: Path, number: int) -> Path:
    return min(folder.rglob(f"{number}.mat"), default=folder / f"{number}.mat")


def is_published(folder: Path) -> bool:
    """A copy whose faults are sorted into a folder for each class does not count."""
    inner, outer = (find_record(folder, FIRST_RECORDS[fault][0]) for fault in ("inner_race", "outer_race"))
    is_sorted = inner.parent != outer.parent and inner.parent.parent == outer.parent.parent == folder
    return inner.exists() and outer.exists() and not is_sorted


def read_record(request: Request, fault: str, size: int, load: int) -> Record:
    path = find_record(request.folder, FIRST_RECORDS[fault][size] + load)
    recording = readers.read(path)
    # Only the healthy records need decimating. All go through that filter, or it would mark them.
    samples_g = resample(resample(recording.samples[0], recording.rate_hz, HEALTHY_RATE_HZ), HEALTHY_RATE_HZ, RATE_HZ)
    if request.band_hz:
        kept = scipy.fft.rfftfreq(len(samples_g), 1 / RATE_HZ) < request.band_hz
        samples_g = scipy.fft.irfft(np.where(kept, scipy.fft.rfft(samples_g), 0), len(samples_g))
    return Record(path.name, samples_g, {"fault": list(FIRST_RECORDS).index(fault)})


def papers_records(request: Request) -> list[Record]:
    loaded = [(read_record(request, fault, 0, load), load) for fault in FIRST_RECORDS for load in range(len(SPEEDS))]
    return [replace(record, targets=record.targets | {"speed": load}) for record, load in loaded]


def load_held_out(request: Request) -> Split:
    """Tests the paper's four bearings, at a load that they were not trained on."""
    sides: tuple[list[Record], list[Record]] = [], []
    for fault in FIRST_RECORDS:
        for load, name in enumerate(LOADS_HP):
            sides[name == request.fold].append(read_record(request, fault, 0, load))
    return holding_out(*sides, WINDOWS_PER_CLASS, request)


def size_held_out(request: Request) -> Split:
    """Tests three faulty bearings that were not trained on.

    There is only one healthy bearing, so it gives up a load.
    """
    held_out = SIZES_MIL.index(request.fold)
    sides: tuple[list[Record], list[Record]] = [], []
    for fault, firsts in FIRST_RECORDS.items():
        for size in range(len(firsts)):
            for load in range(len(LOADS_HP)):
                is_unseen = held_out == (load if fault == "healthy" else size)
                sides[is_unseen].append(read_record(request, fault, size, load))
    return holding_out(*sides, WINDOWS_PER_CLASS, request)


both_tasks = partial(Protocol, heads=[FAULT, SPEED])
# A speed that is held out cannot be named, so these protocols leave that task out.
fault_alone = partial(Protocol, heads=[FAULT], band_hz=CLEAN_BAND_HZ)

CWRU = DataSet(
    name="cwru",
    rate_hz=RATE_HZ,
    landmark="97.mat",
    files="*.mat",
    remedy="run: edgebear data fetch cwru",
    is_published=is_published,
    protocols={
        "paper": both_tasks(lambda request: at_random(papers_records(request), WINDOWS_PER_RECORD, request)),
        "four-fold": both_tasks(
            lambda request: in_four_folds(papers_records(request), WINDOWS_PER_RECORD, request),
            folds=lambda folder: FOLDS,
        ),
        "time": both_tasks(
            lambda request: in_time(papers_records(request), WINDOWS_PER_RECORD, request), band_hz=CLEAN_BAND_HZ
        ),
        "load": fault_alone(load_held_out, folds=lambda folder: LOADS_HP),
        "size": fault_alone(size_held_out, folds=lambda folder: SIZES_MIL),
    },
)
