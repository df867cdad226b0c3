"""A machine on a rolling bearing, as an accelerometer on its housing would feel it."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from edgebear.arrays import Floats
from edgebear.config.bearings import CATALOGUE, Bearing

RINGING_S = 0.02  # by which time every resonance has died away
BURST_BLOWS = 24  # small ones at random moments, which together ring like noise
WANDER_PACES = (1.0, 2.7)

Doubles: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Resonance:
    frequency_hz: float
    damping_ratio: float
    gain: float


@dataclass(frozen=True)
class Impacts:
    """These are repeated impacts: of a defect, a chipped tooth, a loose foot, a vane or a drive's pulses."""

    order: float
    """Impacts in each turn of the shaft or, if `is_timed`, in each second."""
    force_g: float
    resonances: tuple[Resonance, ...] = ()
    """These are the resonances that it rings, if they are not the machine's own."""
    is_timed: bool = False
    slip: float = 0.0
    """This is how much the time from one impact to the next varies, as a share of it. This adds up."""
    jitter: float = 0.0
    """This is how far each impact lies from its due time, as a share of the time between two. This does not add up."""
    spread: float = 0.15
    """This is the deviation of the forces' logarithms."""
    pattern: tuple[float, ...] = (1.0,)
    """These are the forces of successive impacts, as vanes are never quite alike, nor are an element's two races."""
    swings: tuple[tuple[float, float], ...] = ()
    """Each modulation has an order and a depth.

    At a depth over 0.5, the impacts stop for part of each cycle.
    """
    burst: float = 0.0
    """This is the share of the time between two impacts that each lasts, as noise. At 0 it is one clean blow."""


@dataclass(frozen=True)
class Machine:
    rpm: float = 1797.0
    bearing: Bearing = CATALOGUE["6205"]
    fault: str = "outer_race"
    slip: float = 0.01
    """This is how much the time from one impact to the next varies, as a share of it."""
    tones_g: tuple[tuple[float, float], ...] = ((1, 0.05), (2, 0.025), (3, 0.01), (23, 0.08), (46, 0.03))
    """Each has a shaft order and an amplitude: unbalance, misalignment, and the mesh of a gear with 23 teeth."""
    resonances: tuple[Resonance, ...] = (
        Resonance(1400, 0.05, 0.3),
        Resonance(3300, 0.04, 1.0),
        Resonance(7800, 0.03, 0.5),
    )
    noise_g: float = 0.05
    sensor_noise_g: float = 0.003
    failed_impact_g: float = 15.0
    vanes: int = 0
    """These are a pump's vanes. Its flow noise comes in a burst as each one passes, much like a bearing's impacts."""
    mains_hz: float = 0.0
    """A motor hums at this and twice this, and its noise throbs at twice this."""
    hum_g: float = 0.02
    impacts: tuple[Impacts, ...] = ()
    """This is all that strikes, beside the `fault`. `edgebear.sources.conditions` makes the usual ones."""
    fixed_tones_g: tuple[tuple[float, float], ...] = ()
    """Each is the frequency and amplitude of a tone that does not follow the shaft, such as a drive's."""
    wander: float = 0.0
    """This is how far the speed strays by itself, as a share of it."""
    wander_hz: float = 0.2


@dataclass(frozen=True)
class Duty:
    speed: float = 1.0
    """This is the share of the machine's rpm that is reached by the end of the samples. At 0 it stands still."""
    load_db: float = 0.0
    knock_g: float = 0.0
    """This is the size of one blow, at a random moment."""


STEADY = Duty()


class Simulation:
    """Each call to `advance` carries on from the last, with no seam."""

    def __init__(self, machine: Machine, rate_hz: float, seed: int) -> None:
        self._machine, self._rate_hz = machine, rate_hz
        self._random = np.random.default_rng(seed)
        self._speed: float | None = None
        self._elapsed_samples = 0
        self.turns = np.zeros(1)
        """This is the shaft's angle at each of the latest samples, from which a tachometer's pulses can be made."""
        modulation_order = machine.bearing.modulation_orders[machine.fault]
        fault = Impacts(
            machine.bearing.fault_orders[machine.fault], 1, slip=machine.slip, swings=((modulation_order, 0.4),)
        )
        self._fault = _Striker(fault, self._random, start=0)
        self._strikers = [_Striker(each, self._random, self._random.random() / each.order) for each in machine.impacts]
        self._wander_cycles = self._random.random(2) if machine.wander else np.zeros(2)
        self._ringing_samples = max(1, round(RINGING_S * rate_hz))
        paths = {machine.resonances, *(each.resonances for each in machine.impacts if each.resonances)}
        self._responses = {path: self._response(path) for path in paths}
        self._still_ringing = np.zeros(self._ringing_samples, np.float32)

    def advance(self, samples: int, damage: float, duty: Duty = STEADY, roughness_db: float = 0) -> Floats:
        """`damage` runs from 0, healthy, to 1, failed. A rough race rings the housing, but has no rhythm."""
        machine = self._machine
        time_s = (self._elapsed_samples + np.arange(samples)) / self._rate_hz
        speeds = np.linspace(duty.speed if self._speed is None else self._speed, duty.speed, samples)
        if machine.wander:
            slow, fast = (
                _cosine(pace * machine.wander_hz * time_s + start)
                for pace, start in zip(WANDER_PACES, self._wander_cycles, strict=True)
            )
            speeds *= 1 + machine.wander * (0.7 * slow + 0.3 * fast)
        turns = self.turns[-1] + np.cumsum(speeds) * (machine.rpm / 60 / self._rate_hz)
        speed, load = speeds.astype(np.float32), 10 ** (duty.load_db / 20)

        noise_g = machine.noise_g * load * speed
        tones_g = self._tones(machine.tones_g, turns + 0.16, machine.rpm / 60 * duty.speed)
        tones_g *= load * speed**2
        if machine.vanes:
            noise_g *= 0.5 + (0.5 + 0.5 * _cosine(machine.vanes * turns)) ** 4 * 1.5
        if machine.mains_hz and duty.speed:
            throb = _cosine(2 * machine.mains_hz * time_s)
            tones_g += machine.hum_g * (_cosine(machine.mains_hz * time_s) + throb)
            noise_g *= 0.75 + (0.5 + 0.5 * throb) ** 4
        if machine.fixed_tones_g and duty.speed:
            tones_g += self._tones(machine.fixed_tones_g, time_s, 1)

        # A spall's debris roughens the rest, so the noise grows as well as the impacts.
        forces = self._noise(samples) * noise_g
        forces *= 0.3 * 10 ** (roughness_db / 20) + 4 * damage**2
        forces += machine.failed_impact_g * damage * load * self._fault.forces(turns)
        forces[self._random.integers(samples)] += duty.knock_g
        by_path = {machine.resonances: forces}
        for striker in self._strikers:
            impacts = striker.impacts
            struck = striker.forces(time_s if impacts.is_timed else turns) * (load * speed)
            path = impacts.resonances or machine.resonances
            by_path[path] = by_path[path] + struck if path in by_path else struck
        direct_g = self._noise(samples) * np.sqrt(noise_g**2 + machine.sensor_noise_g**2)
        self._speed, self.turns = duty.speed, turns
        self._elapsed_samples += samples
        return np.asarray(self._ring(by_path, samples) + direct_g + tones_g, np.float32)

    def _noise(self, samples: int) -> Floats:
        return self._random.standard_normal(samples, np.float32)

    def _tones(self, tones_g: tuple[tuple[float, float], ...], cycles: Doubles, cycles_per_s: float) -> Floats:
        together_g = np.zeros(len(cycles), np.float32)
        for order, amplitude_g in tones_g:
            if order * cycles_per_s < self._rate_hz / 2:  # a sensor's own filter keeps the rest out
                together_g += np.float32(amplitude_g) * _cosine(order * cycles)
        return together_g

    def _response(self, resonances: tuple[Resonance, ...]) -> Floats:
        ringing_s = np.arange(self._ringing_samples) / self._rate_hz
        response = np.zeros(self._ringing_samples, np.float32)
        for mode in resonances:
            if mode.frequency_hz < self._rate_hz / 2:
                angle = 2 * np.pi * mode.frequency_hz * ringing_s
                response += mode.gain * np.exp(-mode.damping_ratio * angle) * np.sin(angle)
        return response

    def _ring(self, forces_by_path: dict[tuple[Resonance, ...], Floats], samples: int) -> Floats:
        length = samples + self._ringing_samples
        padded = scipy.fft.next_fast_len(length, real=True)
        spectrum = sum(
            scipy.fft.rfft(forces, padded) * scipy.fft.rfft(self._responses[path], padded)
            for path, forces in forces_by_path.items()
        )
        ringing: Floats = scipy.fft.irfft(spectrum, padded)[:length]
        ringing[: len(self._still_ringing)] += self._still_ringing
        self._still_ringing = ringing[samples:]
        return ringing[:samples]


class _Striker:
    """Turns `Impacts` into forces, against a clock that counts turns or seconds."""

    def __init__(self, impacts: Impacts, random: np.random.Generator, start: float) -> None:
        self.impacts, self._random, self._next_due, self._struck = impacts, random, start, 0
        self._late_times, self._late_forces = np.zeros(0), np.zeros(0)

    def forces(self, clock: Doubles) -> Floats:
        impacts, random, period = self.impacts, self._random, 1 / self.impacts.order
        # Drawn for the whole stretch, with some to spare: those that fall past its end are dropped.
        count = max(int(1.2 * (clock[-1] - self._next_due) / period), 0) + 4
        gaps = period * np.abs(random.normal(1, impacts.slip, count))
        due = self._next_due + np.cumsum(gaps) - gaps[0]
        self._next_due, due = np.append(due[due > clock[-1]], clock[-1] + period)[0], due[due <= clock[-1]]
        forces = impacts.force_g * random.lognormal(0, impacts.spread, len(due))
        forces *= np.take(impacts.pattern, (self._struck + np.arange(len(due))) % len(impacts.pattern))
        self._struck += len(due)
        for order, depth in impacts.swings:
            forces *= np.maximum(1 - depth + depth * _cosine(order * due), 0)
        if impacts.jitter:
            due = due + impacts.jitter * period * np.abs(random.normal(3, 1, len(due)))
        if impacts.burst:
            shape = len(due), BURST_BLOWS
            due = (due[:, None] + impacts.burst * period * (random.random(shape) + random.random(shape))).ravel()
            forces = (forces[:, None] * random.normal(0.1, 1, shape)).ravel() / BURST_BLOWS**0.5

        times, forces = np.append(self._late_times, due), np.append(self._late_forces, forces)
        is_late = times > clock[-1]
        self._late_times, self._late_forces = times[is_late], forces[is_late]
        return np.bincount(np.searchsorted(clock, times[~is_late]), forces[~is_late], len(clock)).astype(np.float32)


def _cosine(cycles: NDArray[np.floating[Any]]) -> Floats:
    """Whole cycles are taken off first, so that FP32 stays exact after hours."""
    cosine: Floats = np.cos((cycles - np.floor(cycles)).astype(np.float32) * np.float32(2 * np.pi))
    return cosine
