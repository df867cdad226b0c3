"""Simulates a plant of machines, each with all that a healthy one does to look otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from edgebear.arrays import Floats
from edgebear.config.bearings import CATALOGUE
from edgebear.config.machine import MachineOptions
from edgebear.sources import conditions
from edgebear.sources.simulation import Duty, Impacts, Machine, Resonance, Simulation

RATES_HZ = (8_000, 12_000, 12_800, 20_000, 25_600)
RPMS = (740, 985, 1180, 1475, 1780, 2950, 3560)
SHIFT_S, LEARN_S = 3600, 600
DUTY_S = (20, 200)
RAMP_PER_S = 0.15  # of full speed
RUNNING_IN_DB, RUNNING_IN_S = 4, 400
KNOCKS_PER_S = 0.01


@dataclass(frozen=True)
class Installation:
    machine: Machine
    rate_hz: int
    options: MachineOptions
    seed: int

    @classmethod
    def draw(cls, seed: int) -> "Installation":
        """Geared machines and pumps of three and of five vanes take turns. The stated speed is up to 2% off.

        Their levels are drawn with no regard to the ISO zones, so they have no velocity limits.
        """
        random = np.random.default_rng(seed)
        rate_hz, vanes = int(random.choice(RATES_HZ)), (0, 3, 5)[seed % 3]
        meshes = vanes or int(random.integers(17, 48))
        tones_g = [(1, 0.04), (2, 0.02), (meshes, 0.08), (2 * meshes, 0.03), (meshes - 1, 0.01), (meshes + 1, 0.01)]
        machine = Machine(
            rpm=random.choice(RPMS) * random.uniform(0.99, 1.01),
            bearing=CATALOGUE["6309" if vanes else random.choice(list(CATALOGUE))],
            slip=random.uniform(0.002, 0.02),
            tones_g=tuple((order, amplitude_g * random.lognormal(0, 0.7)) for order, amplitude_g in tones_g),
            resonances=tuple(
                Resonance(random.uniform(*span) * rate_hz, random.uniform(0.02, 0.08), random.uniform(0.3, 1))
                for span in ((0.04, 0.15), (0.15, 0.45))
            ),
            noise_g=0.04 * random.lognormal(0, 0.4),
            vanes=vanes,
            mains_hz=random.choice((50, 60)),
        )
        stated_rpm, machine = machine.rpm * random.uniform(0.98, 1.02), _fitted_out(machine, meshes, rate_hz, random)
        return cls(
            machine,
            rate_hz,
            MachineOptions.with_bearing(stated_rpm, machine.bearing, LEARN_S, own_limits_mm_s=()),
            seed,
        )

    def damaged(self, fault: str, seconds: int, damage: float) -> Iterator[Floats]:
        simulation = Simulation(replace(self.machine, fault=fault), self.rate_hz, self.seed)
        return (simulation.advance(self.rate_hz, damage) for _ in range(seconds))

    def healthy(self, seconds: int) -> Iterator[Floats]:
        """The signal includes gravity's offset."""
        simulation, duties = Simulation(self.machine, self.rate_hz, self.seed), self._duties()
        return (simulation.advance(self.rate_hz, 0, next(duties)) + 1 for _ in range(seconds))

    def _duties(self) -> Iterator[Duty]:
        """Two duties far apart are learned. Later ones differ from those by up to 10% of speed and 3 dB."""
        random = np.random.default_rng([self.seed, 1])
        learned = [(1.0, 0.0), (random.uniform(0.7, 1), random.uniform(-6, 6))]
        speed, running_s, stint = 1.0, 0, 0
        while True:
            aim, load_db = learned[stint % 2] if running_s < LEARN_S else learned[random.integers(2)]
            if running_s > LEARN_S and random.random() < 0.6:
                aim, load_db = (
                    aim * random.choice((0.9, 0.95, 0.988, 1.012, 1.05, 1.1)),
                    load_db + random.choice((-3, 3)),
                )
            if stint > 1 and random.random() < 0.15:
                aim = 0
            for _ in range(random.integers(*DUTY_S) + 40 * (stint < 2)):
                speed += np.clip(aim * random.normal(1, 0.001) - speed, -RAMP_PER_S, RAMP_PER_S)
                running_s += speed > 0
                knock_g = random.uniform(2, 20) * (random.random() < KNOCKS_PER_S)
                yield Duty(speed, load_db + RUNNING_IN_DB * np.exp(-running_s / RUNNING_IN_S), knock_g)
            stint += 1


def _fitted_out(machine: Machine, meshes: int, rate_hz: int, random: np.random.Generator) -> Machine:
    """Adds a gear's other shaft and, to half of the machines each, a drive and the faint ticking of a good bearing."""
    if not machine.vanes:
        other_teeth = int(random.integers(11, 90))
        machine = conditions.with_gears(machine, meshes, other_teeth, mesh_g=0.03)
        machine = conditions.with_second_shaft(machine, meshes / other_teeth, 0.02 * random.lognormal(0, 0.7))
    if random.random() < 0.5:
        poles = 2 * round(3300 / machine.rpm)
        machine = conditions.with_drive(
            machine, random.choice((2000, 3000, 4000)), poles, 0.03, random.uniform(0, 0.03)
        )
    if random.random() < 0.5:
        order = machine.bearing.fault_orders["outer_race"]
        force_g = random.uniform(0.03, 0.13) * machine.noise_g * (60 * rate_hz / (order * machine.rpm)) ** 0.5
        machine = conditions.with_impacts(machine, Impacts(order, force_g, slip=machine.slip))
    return machine
