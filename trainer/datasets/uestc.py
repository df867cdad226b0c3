"""UESTC's bearings. Like the MTL-CNN paper's private rig, they give four health types at three speeds."""

from edgebear import readers
from edgebear.dsp.resampling import resample
from edgebear.inference.manifest import Head
from edgebear.trainer.datasets.base import DataSet, Protocol, Request
from edgebear.trainer.datasets.records import FOLDS, Record, in_four_folds, in_time

RATE_HZ = 20_000
FAULTS = ("healthy", "inner_race", "outer_race", "rolling_element")
SPEEDS = ("800", "1000", "1200")
HEADS = [Head("fault", list(FAULTS)), Head("speed", list(SPEEDS))]
WINDOWS_PER_RECORD = 200


def read_record(request: Request, fault: int, speed: int) -> Record:
    name = f"{FAULTS[fault]}_{SPEEDS[speed]}.wav"
    recording = readers.read(min(request.folder.rglob(name), default=request.folder / name))
    return Record(name, resample(recording.samples[0], recording.rate_hz, RATE_HZ), {"fault": fault, "speed": speed})


def records(request: Request) -> list[Record]:
    return [read_record(request, fault, speed) for fault in range(len(FAULTS)) for speed in range(len(SPEEDS))]


UESTC = DataSet(
    name="uestc",
    rate_hz=RATE_HZ,
    landmark="healthy_800.wav",
    files="*00.wav",
    remedy="see docs/data.md for its layout",
    protocols={
        "four-fold": Protocol(
            lambda request: in_four_folds(records(request), WINDOWS_PER_RECORD, request), HEADS, lambda folder: FOLDS
        ),
        "time": Protocol(lambda request: in_time(records(request), WINDOWS_PER_RECORD, request), HEADS),
    },
)
