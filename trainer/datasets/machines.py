"""Simulated machines that share `bearing-net`'s reference speed and bearing, on which its graphs are scored."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from edgebear.config.bearings import parse_bearing
from edgebear.dsp.combs import PARTS
from edgebear.dsp.features import ReferenceCombs
from edgebear.inference.manifest import Head
from edgebear.inference.scoring_combs import LABELS
from edgebear.trainer.bearing_net.labelling import UNSURE, describe
from edgebear.trainer.bearing_net.machines import Setting
from edgebear.trainer.datasets.base import DataSet, Protocol, Request
from edgebear.trainer.examples import Examples, Split

CALIBRATION_WINDOWS, TEST_WINDOWS = 500, 1000
NOISE_G = np.float32(0.02)
STREAM = 1  # of seeds, which keeps these apart from the machines that it is trained on


def _split(request: Request) -> Split:
    windows = _windows(request.seed)
    test, calibration = (Examples.join(list(islice(windows, each))) for each in (TEST_WINDOWS, CALIBRATION_WINDOWS))
    return Split(calibration, calibration[:0], test)


def _windows(seed: int) -> Iterator[Examples]:
    reference = ReferenceCombs()
    setting = Setting(reference.rate_hz, reference.window_samples, reference.rpm / 60, parse_bearing(reference.bearing))
    for number in count():
        signal, _, (labels, _) = describe([seed, number, STREAM], setting)
        if UNSURE not in labels:
            targets = dict(zip(PARTS, labels, strict=True))
            yield Examples.of(f"machine {number}", [(0, NOISE_G * signal.samples)], targets, setting.samples)


HEADS = [Head(part, list(LABELS)) for part in PARTS]
MACHINES = DataSet("simulated machines", ReferenceCombs.rate_hz, {"unseen-machines": Protocol(_split, HEADS)})
