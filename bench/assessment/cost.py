"""Measures what the whole monitor costs, with the default models and the search for damage."""

import gc
import time
import timeit
import tracemalloc
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice

import scipy.fft

from edgebear.bench.assessment.rows import AssessmentRow
from edgebear.config.machine import MachineOptions
from edgebear.config.models import DEFAULT_MODELS
from edgebear.inference.model import load_all
from edgebear.runtime.replaying import Replay
from edgebear.sources.simulation import Machine, Simulation
from edgebear.system import hardware

RATE_HZ, LOOP_S = 25_600, 32
LEARN_S = 3600  # which gives the longest persistence, and so the most work
LEAST_SPEED, MOST_GROWTH_KB = 200, 64
MOST_TRANSFORMS = 1.5 * 9.8  # the first release took 9.8


def of_the_monitor(seconds: int) -> Iterator[AssessmentRow]:
    """The bearing is damaged, which gives the diagnosis most to do. Making the signal is not timed."""
    simulation, models = Simulation(Machine(), RATE_HZ, seed=0), load_all(DEFAULT_MODELS, "onnxruntime", None, 1)
    loop = [simulation.advance(RATE_HZ, damage=0.05) for _ in range(LOOP_S)]
    options = MachineOptions.with_bearing(Machine.rpm, Machine.bearing, min(LEARN_S, seconds))
    verdicts = Replay(cycle(loop), RATE_HZ).verdicts(options, models)

    def advance() -> None:
        for _ in islice(verdicts, seconds // LOOP_S * LOOP_S):
            pass

    start_s = time.process_time()
    advance()
    advance()
    speed = 2 * (seconds // LOOP_S * LOOP_S) / (time.process_time() - start_s)
    data = f"Cost at {RATE_HZ / 1000:g} kHz, one core of {hardware.cpu_name()}"
    yield AssessmentRow(
        data, "Times faster than real time", f"{speed:,.0f}", f"{LEAST_SPEED} or more", speed >= LEAST_SPEED
    )

    # One FFT of the same second is a yardstick that holds on any processor.
    transform_s = min(timeit.repeat(partial(scipy.fft.rfft, loop[0]), timer=time.process_time, number=200)) / 200
    transforms, target = 1 / speed / transform_s, f"{MOST_TRANSFORMS:.1f} or less"
    yield AssessmentRow(
        data, "CPU time, in FFTs of the signal", f"{transforms:.1f}", target, transforms <= MOST_TRANSFORMS
    )

    tracemalloc.start()
    try:
        advance()  # by when all that is held is traced
        before_bytes = _held_bytes()
        advance()
        growth_kb = (_held_bytes() - before_bytes) / 1000
    finally:
        tracemalloc.stop()
    measure = f"Growth of Python's memory in {seconds / 60:.0f} more minutes"
    yield AssessmentRow(data, measure, f"{growth_kb:.0f} KB", f"under {MOST_GROWTH_KB} KB", growth_kb < MOST_GROWTH_KB)


def _held_bytes() -> int:
    gc.collect()  # which also empties Python's stores of spare tuples
    return tracemalloc.get_traced_memory()[0]
