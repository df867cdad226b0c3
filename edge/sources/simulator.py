"""Simulates a machine's whole life, from healthy to failed."""

import math
from collections.abc import Generator

from edgebear.config.machine import MachineOptions
from edgebear.config.signal import SignalOptions
from edgebear.recording import Block
from edgebear.sources.base import Source
from edgebear.sources.simulation import Machine, Simulation

RATE_HZ = 25_600
LEARN_S, HEALTHY_S, LIFE_S = 20, 36, 120
# The race roughens first, and then a spall opens, which spreads faster the larger it is.
ROUGH_S, ROUGH_DB = 52, 10
SPALL_S, GROWTH = 60, 5.0


def damage_at(second: int) -> float:
    return math.expm1(GROWTH * max(0, second - SPALL_S) / (LIFE_S - SPALL_S)) / math.expm1(GROWTH)


def roughness_db_at(second: int) -> float:
    return ROUGH_DB * min(max(0, second - HEALTHY_S) / (ROUGH_S - HEALTHY_S), 1)


class SimulatedSource(Source):
    name, is_simulated = "sim", True
    duration_s = span_s = LIFE_S
    machine = MachineOptions.with_bearing(Machine.rpm, Machine.bearing, LEARN_S)

    def __init__(self, device: str, options: SignalOptions) -> None:
        self._options = options
        self._rate_hz = options.rate_of(self.name, None if options.rate_hz else RATE_HZ)

    def blocks(self) -> Generator[Block, None, None]:
        simulation, samples = Simulation(Machine(), self._rate_hz, self._options.seed), round(self._rate_hz)
        for second in range(LIFE_S):
            stored = {"x": simulation.advance(samples, damage_at(second + 1), roughness_db=roughness_db_at(second + 1))}
            yield Block(self._options.recording(self.name, stored, self._rate_hz), second * samples)
