"""Lives of the machine behind `--device sim`, for the demo's models. They know that machine and no other."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from edgebear.dsp.resampling import resample
from edgebear.inference.manifest import Head
from edgebear.sources import simulator
from edgebear.sources.simulation import Machine, Simulation
from edgebear.trainer.datasets import cwru, pronostia, wear
from edgebear.trainer.datasets.base import DataSet, Protocol, Request
from edgebear.trainer.examples import Examples, Split

LIVES = (9, 3, 3)  # for training, validation and test: each part has as many of each fault
FIRST_SEED = 2**32  # past any that `run` takes
WINDOWS_PER_SECOND = 2
VISIBLE_DAMAGE, SEVERE_DAMAGE = 0.005, 0.15
FAULTS = list(cwru.FIRST_RECORDS)


def lives(rate_hz: int, heads: list[Head], request: Request) -> Split:
    """Whole lives go to one part or another, so no sample is on two sides."""
    numbers = iter(range(sum(LIVES)))
    parts = [[_life(next(numbers), rate_hz, heads, request) for _ in range(count)] for count in LIVES]
    return Split(*(Examples.join([second for life in part for second in life]) for part in parts))


def _life(number: int, rate_hz: int, heads: list[Head], request: Request) -> Iterator[Examples]:
    machine = replace(Machine(), fault=FAULTS[1 + number % 3])
    simulation = Simulation(machine, simulator.RATE_HZ, FIRST_SEED + sum(LIVES) * request.seed + number)
    starts = np.linspace(0.05 * rate_hz, 0.95 * rate_hz - request.window_samples, WINDOWS_PER_SECOND, dtype=np.int64)
    for second in range(1, simulator.LIFE_S + 1):
        damage = simulator.damage_at(second)
        samples_g = simulation.advance(simulator.RATE_HZ, damage, roughness_db=simulator.roughness_db_at(second))
        samples_g = resample(samples_g, simulator.RATE_HZ, rate_hz)
        labels: dict[str, Any] = {
            "fault": FAULTS.index(machine.fault) if damage >= VISIBLE_DAMAGE else 0,
            "state": (second > simulator.HEALTHY_S) + (damage >= SEVERE_DAMAGE),
            "life_fraction": np.float32(np.interp(second, [simulator.HEALTHY_S, simulator.LIFE_S], [1, 0])),
        }
        yield Examples(
            np.stack([samples_g[start : start + request.window_samples] for start in starts]),
            {head.name: np.full(len(starts), labels[head.name]) for head in heads},
            np.full(len(starts), f"life {number}"),
            (second - 1) * rate_hz + starts,
        )


def _data_set(name: str, rate_hz: int, heads: list[Head]) -> DataSet:
    split: Callable[[Request], Split] = partial(lives, rate_hz, heads)
    return DataSet(name, rate_hz, {"lives": Protocol(split, heads)})


# By the data set that each stands in for.
SIMULATED = {
    cwru.CWRU.name: _data_set("simulated faults", cwru.RATE_HZ, [cwru.FAULT]),
    pronostia.PRONOSTIA.name: _data_set("simulated wear", simulator.RATE_HZ, wear.HEADS),
}
