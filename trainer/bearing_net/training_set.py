"""Simulates `bearing-net`'s training set. Nothing here imports torch."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp.combs import PARTS, RANKS
from edgebear.dsp.features import ReferenceCombs
from edgebear.trainer.bearing_net.labelling import UNSURE, simulate
from edgebear.trainer.examples import Examples, Split

log = logging.getLogger(__name__)

MACHINES, VALIDATION_SHARE = 60_000, 0.05
MACHINES_AT_ONCE, MACHINES_PER_MESSAGE = 100, 5000
MOST_THREADS = 4  # more would only wait for the interpreter


class Prepared(ReferenceCombs):
    """Each machine has a rate and a length of its own, so its examples hold the network's inputs, and not windows."""

    def __call__(self, windows_g: Floats) -> Floats:
        return windows_g


def simulate_inputs(seed: int) -> Split:
    """Returns training and validation examples for `Prepared`. The test machines are those of the data set."""
    log.info(f"Simulating {MACHINES:,} machines, which takes about ten minutes on two cores.")
    batches = [range(first, min(first + MACHINES_AT_ONCE, MACHINES)) for first in range(0, MACHINES, MACHINES_AT_ONCE)]
    parts = []
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        for numbers, (inputs, labels) in zip(batches, pool.map(partial(simulate, seed), batches), strict=True):
            machines = np.repeat(numbers, RANKS)
            parts.append(Examples(inputs, dict(zip(PARTS, labels.T, strict=True)), machines.astype(str), 0 * machines))
            if numbers.stop % MACHINES_PER_MESSAGE == 0:
                log.info(f"Simulated {numbers.stop:,} machines.")
    examples, kept_out = Examples.join(parts), RANKS * round(VALIDATION_SHARE * MACHINES)
    validation = examples[:kept_out]
    is_sure = np.all([labels != UNSURE for labels in validation.targets.values()], axis=0)
    return Split(examples[kept_out:], validation[is_sure], examples[:0])
