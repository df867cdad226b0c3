"""Draws the machines that `bearing-net` learns from. Most of their worth is in what is not damage."""

import math
from dataclasses import dataclass, replace

import numpy as np
import scipy.fft

from edgebear.arrays import Floats
from edgebear.config.bearings import CATALOGUE, Bearing
from edgebear.dsp.combs import PARTS, FaultOrders
from edgebear.sources import conditions
from edgebear.sources.simulation import Duty, Impacts, Machine, Resonance, Simulation

RATES_HZ = (2_560, 4_000, 6_400, 8_000, 10_000, 12_000, 12_800, 16_000, 20_000, 25_600, 32_000, 48_000, 51_200, 64_000)
MOTOR_RPMS = (750, 900, 1000, 1200, 1500, 1500, 1800, 1800, 3000, 3600)
FEWEST_TURNS, MOST_TURNS, MOST_SAMPLES = 14, 420, 110_000
LEAST_SAMPLES_PER_IMPACT = 8
PEAK_GAIN = 4.0
MOST_TEETH = 120
DAMAGED_SHARES = {"outer_race": 0.2, "inner_race": 0.18, "rolling_element": 0.12}


@dataclass(frozen=True)
class Setting:
    """All that is known of a signal beside its samples."""

    rate_hz: float
    samples: int
    stated_hz: float
    bearing: Bearing


@dataclass(frozen=True)
class DrawnSignal:
    samples: Floats
    setting: Setting
    tones_hz: tuple[float, ...]
    """For each part, the mean rate at which it strikes, if it does at all, and otherwise NaN."""
    is_damaged: tuple[bool, ...]


def draw_signal(seed: list[int], setting: Setting | None = None) -> DrawnSignal:
    """Returns the signal of a machine that no other seed gives. Without a setting, that is drawn too."""
    return _Draw(seed, setting).signal()


class _Draw:
    def __init__(self, seed: list[int], setting: Setting | None) -> None:
        self.random = np.random.default_rng(seed)
        self.setting = setting or self._setting()
        self.orders = FaultOrders.of(self.setting.bearing).completed
        self.damaged = [part for part, share in DAMAGED_SHARES.items() if self._chance(share)]
        self.shaft_hz = self.setting.stated_hz * self._speed_share()
        self.resonances = self._resonances()

    def signal(self) -> DrawnSignal:
        random, setting = self.random, self.setting
        machine = Machine(
            rpm=60 * self.shaft_hz,
            tones_g=(),
            resonances=self.resonances,
            noise_g=1,
            wander=self._between(0.0001, 0.012) * self._chance(0.5),
            wander_hz=self._between(0.1, 3) * setting.rate_hz / setting.samples,
        )
        is_bare = self._chance(0.15)  # as a test rig is
        for add in (self._shaft, self._vanes, self._gears, self._electrics, self._knocks, self._neighbours):
            machine = machine if is_bare and self._chance(0.75) else add(machine)
        strikes = {part: self._bearing_impacts(part) for part in PARTS}
        for impacts in filter(None, strikes.values()):
            machine = conditions.with_impacts(machine, impacts)
            if self._chance(0.45):  # the shaft drops into the defect, which shows in the plain spectrum
                level = 3 * self._tone_level()
                lines = ((n * impacts.order, level * random.lognormal(0, 1)) for n in range(1, 7))
                machine = conditions.with_tones(machine, *lines)
        simulation = Simulation(machine, setting.rate_hz, int(random.integers(2**32)))
        knock_g = self._between(10, 300) * self._chance(0.1)
        samples = simulation.advance(setting.samples, 0, Duty(knock_g=knock_g), random.uniform(-15, 12))
        shaft_hz = simulation.turns[-1] * setting.rate_hz / setting.samples
        tones_hz = tuple(each.order * shaft_hz if each else math.nan for each in strikes.values())
        return DrawnSignal(self._sensed(samples), setting, tones_hz, tuple(part in self.damaged for part in PARTS))

    def _setting(self) -> Setting:
        random = self.random
        while True:
            if self._chance(0.35):
                bearing = list(CATALOGUE.values())[random.integers(len(CATALOGUE))]
            else:
                balls = int(random.integers(6, 14) if self._chance(0.65) else random.integers(14, 29))
                bearing = Bearing(balls, min(random.uniform(1.4, 2.7) / balls, 0.3), 1, 40 * random.random() ** 3)
            is_on_mains = self._chance(0.5)
            rpm = random.choice(MOTOR_RPMS) * random.uniform(0.955, 1) if is_on_mains else self._between(100, 7000)
            if self._chance(0.06):  # a fault's tone lies beside twice the mains frequency
                rpm = (
                    60
                    * random.choice((100, 120))
                    / random.choice([*bearing.fault_orders.values()])
                    * random.uniform(0.97, 1.03)
                )
            rate_hz = float(random.choice(RATES_HZ))
            turns = self._between(FEWEST_TURNS if self._chance(0.7) else MOST_TURNS / 3, MOST_TURNS)
            samples = round(turns * 60 / rpm * rate_hz)
            fastest_hz = max(bearing.fault_orders.values()) * rpm / 60
            if 2048 <= samples <= MOST_SAMPLES and rate_hz >= LEAST_SAMPLES_PER_IMPACT * fastest_hz:
                return Setting(rate_hz, samples, rpm / 60, bearing)

    def _speed_share(self) -> float:
        """A healthy machine may run at quite another speed, often one that puts a whole order on a fault's."""
        random = self.random
        if not self.damaged and self._chance(0.1):
            order = random.choice(self.orders[:3])
            return float(order / max(round(order / random.uniform(0.55, 1.25)), 2) * random.uniform(0.97, 1.03))
        return 1 + (random.normal(0, 0.003) if self._chance(0.4) else random.uniform(-0.022, 0.022))

    def _bearing_impacts(self, part: str) -> Impacts | None:
        """A good bearing ticks faintly too, as each element passes through the load."""
        random, is_damaged = self.random, part in self.damaged
        if not is_damaged and not self._chance(0.4 if part == "outer_race" else 0.2):
            return None
        # The cage slips, and makers differ. A slow one meets the outer race less often, and the inner race more.
        bpfo, bpfi, twice_bsf, ftf = self.orders
        lag = random.normal(0.001, 0.006) if self._chance(0.55) else random.uniform(-0.03, 0.03)
        order = {"outer_race": bpfo * (1 - lag), "inner_race": bpfi + bpfo * lag}.get(part, twice_bsf * (1 - lag))
        swings: list[tuple[float, float]] = []
        pattern = [1.0]
        if part == "outer_race":
            swings += [(1, random.uniform(0.05, 0.6))] * self._chance(0.4)  # under unbalance, the load turns
        elif part == "inner_race":
            swings += [(1, random.uniform(0.05, 0.95))]
        else:
            # The defect rolls in and out of the track, and one race is nearer the sensor.
            swings += [(ftf * (1 - lag), random.uniform(0.2, 0.9)), (self._between(0.01, 0.2), random.uniform(0, 0.7))]
            pattern += [random.uniform(0.3, 1)]
        if part != "rolling_element":
            swings += [(2, random.uniform(0, 0.5))] * self._chance(0.3)  # misalignment loads it twice in a turn
            # The elements differ in size, and the cage runs off centre.
            swings += [(ftf * (1 - lag), random.uniform(0, 0.35))] * self._chance(0.3)
            if self._chance(0.6):
                pattern = list(random.lognormal(0, random.uniform(0, 0.45), self.setting.bearing.balls))
        impacts = self._impacts(order, self._between(0.5, 50) if is_damaged else self._between(0.15, 0.7), 0.4)
        return replace(
            impacts,
            slip=self._between(0.0001, 0.025) * self._chance(0.85),
            jitter=self._between(0.001, 0.04) * self._chance(0.35),
            swings=tuple(swings),
            pattern=tuple(pattern),
        )

    def _shaft(self, machine: Machine) -> Machine:
        random = self.random
        if self._chance(0.85):  # a stiff, well-balanced rig shows no line of its shaft at all
            level, fall = self._tone_level(), random.uniform(0, 1.5)
            numbers = range(1, random.integers(2, 13))
            machine = conditions.with_tones(machine, *((n, level * random.lognormal(0, 1) / n**fall) for n in numbers))
        if self._chance(0.15):
            machine = conditions.with_unbalance(machine, 5 * self._tone_level())
        if self._chance(0.1):
            machine = conditions.with_misalignment(machine, 3 * self._tone_level())
        if self._chance(0.06):
            machine = conditions.with_looseness(machine, self._tone_level(), self._force(1, self._between(0.3, 8)))
        if self._chance(0.4):  # a rub, a coupling or a key
            strikes = int(random.choice((1, 1, 1, 2)))
            rub = self._impacts(strikes, self._between(0.3, 10), 0.4)
            machine = conditions.with_impacts(machine, self._locked(rub, strikes))
        return machine

    def _vanes(self, machine: Machine) -> Machine:
        random = self.random
        is_off_speed = abs(self.shaft_hz / self.setting.stated_hz - 1) > 0.03
        is_nearly_whole = any(abs(order / round(order) - 1) < 0.025 for order in self.orders[:2])
        if not is_off_speed and not self._chance(0.55 if is_nearly_whole else 0.25):
            return machine
        nearest = min(
            self._stated_orders(), key=lambda order: abs(order / max(round(order), 1) - 1) + random.random() / 30
        )
        vanes = max(round(nearest), 2) if self._chance(0.75) else int(random.integers(2, 13))
        if self._chance(0.8):
            level = self._tone_level()
            machine = conditions.with_tones(machine, (vanes, level), (2 * vanes, level * random.random()))
        is_smooth = self._chance(0.45)
        if not is_smooth or self._chance(0.7):  # an impeller is never in perfect balance
            machine = conditions.with_unbalance(machine, self._tone_level(least=25))
        if is_smooth:
            return replace(machine, vanes=vanes)
        passing = self._impacts(vanes, self._between(0.4, 8), 0)
        passing = replace(passing, burst=self._between(0.1, 0.6) * self._chance(0.85))
        return conditions.with_impacts(machine, self._locked(passing, vanes))

    def _gears(self, machine: Machine) -> Machine:
        random = self.random
        if self._chance(0.15):
            machine = conditions.with_second_shaft(machine, self._between(0.2, 8), self._tone_level())
        if self._chance(0.08):  # a belt's joint, or a rub on another shaft
            order = self._between(0.15, 3)
            machine = conditions.with_second_shaft(machine, order, self._tone_level())
            machine = conditions.with_impacts(machine, self._impacts(order, self._between(0.4, 6), 0.3))
        if not self._chance(0.3):
            return machine
        is_on_a_fault = self._chance(0.2)
        ratio = (
            random.choice(self._stated_orders()) * random.uniform(0.975, 1.025)
            if is_on_a_fault
            else self._between(0.2, 5)
        )
        other_teeth = int(random.integers(12, 28) / min(ratio, 1))
        teeth, mesh_g = round(other_teeth * ratio), self._between(100, 6000) / math.sqrt(self.setting.samples)
        machine = conditions.with_gears(machine, teeth, other_teeth, mesh_g, self._between(0.02, 0.5))
        machine = conditions.with_second_shaft(machine, teeth / other_teeth, self._tone_level())
        most_teeth = min(MOST_TEETH, self.setting.rate_hz / 2.2 / self.shaft_hz - 2 * ratio)
        if self._chance(0.25):  # worn teeth strike as they meet
            machine = conditions.with_impacts(
                machine, self._locked(self._impacts(teeth, self._between(0.5, 6), 0), teeth)
            )
        if self._chance(0.7 if is_on_a_fault else 0.3) and teeth <= most_teeth:
            order = teeth / other_teeth if is_on_a_fault or self._chance(0.5) else 1
            force_g, sidebands_g = self._force(order, self._between(0.5, 15)), mesh_g * self._between(0.05, 0.5)
            machine = conditions.with_chipped_tooth(machine, teeth, order, force_g, sidebands_g)
        return machine

    def _electrics(self, machine: Machine) -> Machine:
        random, rate_hz = self.random, self.setting.rate_hz
        mains_hz = float(random.choice((50, 60)) * random.normal(1, 0.0007))
        if self._chance(0.5):
            level = self._tone_level()
            hum_g = tuple((n * mains_hz, level * random.lognormal(0, 1) / n) for n in range(1, random.integers(3, 8)))
            machine = replace(machine, fixed_tones_g=hum_g)
        if self._chance(0.25):
            machine = replace(machine, mains_hz=mains_hz, hum_g=self._tone_level())
        if self._chance(0.2):  # a buzzing core, or a rectifier's spikes
            pulses_hz = mains_hz * random.choice((1, 2, 2, 2, 6, 6))
            buzz = self._impacts(pulses_hz / self.shaft_hz, self._between(0.3, 8), 0.5)
            pattern = (1, random.uniform(0.6, 1))
            machine = conditions.with_impacts(machine, replace(buzz, order=pulses_hz, is_timed=True, pattern=pattern))
        if self._chance(0.2):
            poles, slip = int(random.choice((2, 4, 4, 6, 8))), random.uniform(0, 0.04)
            machine = conditions.with_drive(
                machine, random.uniform(0.1, 0.45) * rate_hz, poles, 5 * self._tone_level(), slip
            )
            if self._chance(0.3):
                throb = self._impacts(poles / (1 - slip), self._between(0.2, 1.5), 1)
                machine = conditions.with_impacts(machine, throb)
        return machine

    def _knocks(self, machine: Machine) -> Machine:
        if self._chance(0.06):
            machine = conditions.with_poor_lubrication(machine, self._between(0.5, 10))
        if self._chance(0.25):  # cavitation, debris or a neighbour
            knocks = self._impacts(self._between(0.1, 10), self._between(0.3, 4), 0.3)
            machine = conditions.with_impacts(machine, replace(knocks, jitter=2, spread=self.random.uniform(0.3, 1.2)))
        return machine

    def _neighbours(self, machine: Machine) -> Machine:
        """Other machines shake this one, and the next may be its twin, at nearly the same speed."""
        orders = [self._between(0.3, 100) for _ in range(self.random.integers(8) * self._chance(0.5))]
        orders += [self.random.uniform(0.93, 1.07)] * self._chance(0.2)
        return conditions.with_tones(machine, *((order, self._tone_level() / 3) for order in orders))

    def _sensed(self, samples: Floats) -> Floats:
        """A sensor may have less bandwidth than its rate, too small a range, or coarse steps."""
        if self._chance(0.2):
            padded = scipy.fft.next_fast_len(len(samples), real=True)
            spectrum = scipy.fft.rfft(samples, padded)
            corner = self.random.uniform(0.15, 0.9) * len(spectrum)
            spectrum /= 1 + (np.arange(len(spectrum), dtype=np.float32) / np.float32(corner)) ** 8
            samples = scipy.fft.irfft(spectrum, padded)[: len(samples)]
            samples += self.random.standard_normal(len(samples), np.float32) * np.float32(self._between(0.01, 0.3))
        if self._chance(0.05):
            limit = np.float32(self.random.uniform(2, 5)) * samples.std()
            samples = np.clip(samples, -limit, limit)
        return np.rint(samples) if self._chance(0.03) else samples

    def _impacts(self, order: float, strength: float, burst_chance: float) -> Impacts:
        """At a strength of 1, they are as loud as the noise at the top of a resonance of their own."""
        resonances = self._resonances() if self._chance(0.65) else ()
        burst = self._between(0.03, 0.6) * self._chance(burst_chance)
        force_g = self._force(order, strength, resonances)
        return Impacts(order, force_g, resonances, spread=self._between(0.01, 0.6), burst=burst)

    def _locked(self, impacts: Impacts, in_a_turn: int) -> Impacts:
        """What is fixed to the shaft does not slip, and repeats its small differences in each turn."""
        pattern = tuple(self.random.lognormal(0, self._between(0.03, 0.5), in_a_turn))
        return replace(impacts, pattern=pattern, jitter=self._between(0.002, 0.03) * self._chance(0.3))

    def _force(self, order: float, strength: float, resonances: tuple[Resonance, ...] = ()) -> float:
        noise = 1 if resonances else 2  # the machine's own path carries the noise of its rough surfaces too
        return noise * strength * math.sqrt(self.setting.rate_hz / (order * self.shaft_hz)) / 2

    def _resonances(self) -> tuple[Resonance, ...]:
        """The first amplifies by `PEAK_GAIN`, and the others by less."""
        modes, rate_hz = [], self.setting.rate_hz
        for index in range(self.random.integers(1, 6)):
            frequency_hz = self._between(max(0.025 * rate_hz, 300), 0.47 * rate_hz)
            damping_ratio = max(self._between(0.015, 0.2), 30 / frequency_hz)
            peak = PEAK_GAIN * (self._between(0.15, 1) if index else 1)
            modes.append(
                Resonance(frequency_hz, damping_ratio, peak * 4 * math.pi * damping_ratio * frequency_hz / rate_hz)
            )
        return tuple(modes)

    def _stated_orders(self) -> list[float]:
        """Where the faults' tones are looked for, in orders of the true speed."""
        return [order * self.setting.stated_hz / self.shaft_hz for order in self.orders[:3]]

    def _tone_level(self, least: float = 5) -> float:
        """From a line that hardly shows to one that is 55 dB over the floor."""
        return self._between(least, 2500) / math.sqrt(self.setting.samples)

    def _between(self, low: float, high: float) -> float:
        return math.exp(self.random.uniform(math.log(low), math.log(high)))

    def _chance(self, share: float) -> bool:
        return self.random.random() < share
