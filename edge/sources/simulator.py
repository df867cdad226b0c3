"""A simulated machine's whole life, from healthy to failed."""

import math
from collections.abc import Iterator

from edgebear.recording import SignalOptions
from edgebear.simulation import Machine, Simulation
from edgebear.sources.base import Block

RATE_HZ = 25_600
HEALTHY_S, LIFE_S = 40, 120
GROWTH = 4.0  # a spall spreads faster the larger it is


def damage_at(second: int) -> float:
    return math.expm1(GROWTH * max(0, second - HEALTHY_S) / (LIFE_S - HEALTHY_S)) / math.expm1(GROWTH)


class SimulatedSource:
    name = "sim"
    duration_s: float | None = LIFE_S

    def __init__(self, device: str, options: SignalOptions) -> None:
        self._options = options
        self._rate_hz = options.rate_of(self.name, None if options.rate_hz else RATE_HZ)

    def blocks(self) -> Iterator[Block]:
        simulation, samples = Simulation(Machine(), self._rate_hz, self._options.seed), round(self._rate_hz)
        for second in range(LIFE_S):
            stored = {"x": simulation.advance(samples, damage_at(second + 1))}
            yield Block(self._options.recording(self.name, stored, self._rate_hz), second * samples)
