"""A machine on a rolling bearing, as an accelerometer on its housing would feel it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from edgebear.arrays import Floats
from edgebear.config.bearings import CATALOGUE, Bearing

RINGING_S = 0.02  # by which time every resonance has died away


@dataclass(frozen=True)
class Resonance:
    frequency_hz: float
    damping_ratio: float
    gain: float


@dataclass(frozen=True)
class Machine:
    rpm: float = 1797.0
    bearing: Bearing = CATALOGUE["6205"]
    fault: str = "outer_race"
    slip: float = 0.01
    """How much the time from one impact to the next varies, as a share of it."""
    tones_g: tuple[tuple[float, float], ...] = ((1, 0.05), (2, 0.025), (3, 0.01), (23, 0.08), (46, 0.03))
    """Shaft order and amplitude: unbalance, misalignment, and the mesh of a gear with 23 teeth."""
    resonances: tuple[Resonance, ...] = (
        Resonance(1400, 0.05, 0.3),
        Resonance(3300, 0.04, 1.0),
        Resonance(7800, 0.03, 0.5),
    )
    noise_g: float = 0.05
    sensor_noise_g: float = 0.003
    failed_impact_g: float = 15.0
    vanes: int = 0
    """Of a pump. Its flow noise comes in a burst as each one passes, much like a bearing's impacts."""
    mains_hz: float = 0.0
    """A motor hums at this and twice this, and its noise throbs at twice this."""
    hum_g: float = 0.02


@dataclass(frozen=True)
class Duty:
    speed: float = 1.0
    """As a share of the machine's rpm, reached by the end of the samples. At 0 it stands still."""
    load_db: float = 0.0
    knock_g: float = 0.0
    """Of one blow, at a random moment."""


STEADY = Duty()


class Simulation:
    """Each call to `advance` carries on from the last, with no seam."""

    def __init__(self, machine: Machine, rate_hz: float, seed: int) -> None:
        self._machine, self._rate_hz = machine, rate_hz
        self._random = np.random.default_rng(seed)
        self._speed: float | None = None
        self._elapsed_samples, self._turns, self._next_impact_turns = 0, 0.0, 0.0
        ringing_s = np.arange(max(1, round(RINGING_S * rate_hz))) / rate_hz
        self._response = np.zeros(len(ringing_s), np.float32)
        for mode in machine.resonances:
            if mode.frequency_hz < rate_hz / 2:  # a sensor's own filter keeps the rest out
                angle = 2 * np.pi * mode.frequency_hz * ringing_s
                self._response += mode.gain * np.exp(-mode.damping_ratio * angle) * np.sin(angle)
        self._still_ringing = np.zeros(len(ringing_s), np.float32)

    def advance(self, samples: int, damage: float, duty: Duty = STEADY, roughness_db: float = 0) -> Floats:
        """`damage` runs from 0, healthy, to 1, failed. A rough race rings the housing, but has no rhythm."""
        machine = self._machine
        speeds = np.linspace(duty.speed if self._speed is None else self._speed, duty.speed, samples)
        turns = self._turns + np.cumsum(speeds) * (machine.rpm / 60 / self._rate_hz)
        speed, load = speeds.astype(np.float32), 10 ** (duty.load_db / 20)

        noise_g = machine.noise_g * load * speed
        tones_g = np.zeros(samples, np.float32)
        for order, amplitude_g in machine.tones_g:
            if order * machine.rpm / 60 * duty.speed < self._rate_hz / 2:
                tones_g += amplitude_g * _cosine(order * (turns + 0.16))
        tones_g *= load * speed**2
        if machine.vanes:
            noise_g *= 0.5 + (0.5 + 0.5 * _cosine(machine.vanes * turns)) ** 4 * 1.5
        if machine.mains_hz and duty.speed:
            cycles = machine.mains_hz / self._rate_hz * (self._elapsed_samples + np.arange(samples))
            throb = _cosine(2 * cycles)
            tones_g += machine.hum_g * (_cosine(cycles) + throb)
            noise_g *= 0.75 + (0.5 + 0.5 * throb) ** 4

        # A spall's debris roughens the rest, so the noise grows as well as the impacts.
        forces = self._noise(samples) * noise_g
        forces *= 0.3 * 10 ** (roughness_db / 20) + 4 * damage**2
        forces += machine.failed_impact_g * damage * load * self._impacts(turns)
        forces[self._random.integers(samples)] += duty.knock_g
        direct_g = self._noise(samples) * np.sqrt(noise_g**2 + machine.sensor_noise_g**2)
        self._speed, self._turns = duty.speed, turns[-1]
        self._elapsed_samples += samples
        return self._ring(forces) + direct_g + tones_g

    def _noise(self, samples: int) -> Floats:
        return self._random.standard_normal(samples, np.float32)

    def _impacts(self, turns: NDArray[np.float64]) -> Floats:
        machine, impacts = self._machine, np.zeros(len(turns), np.float32)
        period_turns = 1 / machine.bearing.fault_orders[machine.fault]
        # Drawn for the whole stretch, with a few to spare: those that fall past its end are dropped.
        count = int(1.2 * (turns[-1] - self._next_impact_turns) / period_turns) + 4
        gaps = period_turns * self._random.normal(1, machine.slip, count)
        due = self._next_impact_turns + np.cumsum(gaps) - gaps[0]
        self._next_impact_turns, due = due[due > turns[-1]][0], due[due <= turns[-1]]
        in_load_zone = 0.6 + 0.4 * _cosine(machine.bearing.modulation_orders[machine.fault] * due)
        impacts[np.searchsorted(turns, due)] = in_load_zone * self._random.lognormal(0, 0.15, len(due))
        return impacts

    def _ring(self, forces: Floats) -> Floats:
        length = len(forces) + len(self._response)
        padded = scipy.fft.next_fast_len(length, real=True)
        spectrum = scipy.fft.rfft(forces, padded) * scipy.fft.rfft(self._response, padded)
        ringing: Floats = scipy.fft.irfft(spectrum, padded)[:length]
        ringing[: len(self._still_ringing)] += self._still_ringing
        self._still_ringing = ringing[len(forces) :]
        return ringing[: len(forces)]


def _cosine(cycles: NDArray[np.floating[Any]]) -> Floats:
    """Whole cycles are taken off first, so that FP32 stays exact after hours."""
    cosine: Floats = np.cos((cycles - np.floor(cycles)).astype(np.float32) * np.float32(2 * np.pi))
    return cosine
