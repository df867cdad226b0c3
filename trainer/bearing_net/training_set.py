"""Simulates `bearing-net`'s training set on every core. Nothing here imports torch."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from edgebear.dsp.combs import PARTS, RANKS
from edgebear.system.allocation import keep_freed_memory
from edgebear.trainer.bearing_net.labelling import UNSURE, simulate
from edgebear.trainer.examples import Examples, Split

MACHINES, VALIDATION_SHARE = 80_000, 0.05
MACHINES_AT_ONCE = 250


def simulate_inputs(seed: int, on_machines: Callable[[int], object]) -> Split:
    """Returns examples that hold the network's inputs in place of windows, as each machine has a length of its own."""
    batches = [range(first, min(first + MACHINES_AT_ONCE, MACHINES)) for first in range(0, MACHINES, MACHINES_AT_ONCE)]
    parts = []
    pool = ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"), initializer=keep_freed_memory)
    try:
        for numbers, (inputs, labels) in zip(batches, pool.map(partial(simulate, seed), batches), strict=True):
            machines = np.repeat(numbers, RANKS)
            parts.append(Examples(inputs, dict(zip(PARTS, labels.T, strict=True)), machines.astype(str), 0 * machines))
            on_machines(len(numbers))
    finally:
        pool.shutdown(cancel_futures=True)  # or Ctrl-C would wait for them all
    examples, kept_out = Examples.join(parts), RANKS * round(VALIDATION_SHARE * MACHINES)
    validation = examples[:kept_out]
    is_sure = np.all([labels != UNSURE for labels in validation.targets.values()], axis=0)
    return Split(examples[kept_out:], validation[is_sure], examples[:0])
