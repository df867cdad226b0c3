"""A geared machine on a rolling bearing, as an accelerometer on its housing would feel it."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from edgebear.arrays import Floats
from edgebear.bearings import BEARING_6205, Bearing

RINGING_S = 0.02  # by which time every resonance has died away


@dataclass(frozen=True)
class Resonance:
    frequency_hz: float
    damping_ratio: float
    gain: float


@dataclass(frozen=True)
class Machine:
    rpm: float = 1797.0
    bearing: Bearing = BEARING_6205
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
    failed_impact_g: float = 15.0


class Simulation:
    """Each call to `advance` carries on from the last, with no seam."""

    def __init__(self, machine: Machine, rate_hz: float, seed: int) -> None:
        self._machine, self._rate_hz = machine, rate_hz
        self._random = np.random.default_rng(seed)
        self._shaft_hz = machine.rpm / 60
        self._elapsed_samples = 0
        self._next_impact_s = 0.0
        ringing_s = np.arange(max(1, round(RINGING_S * rate_hz))) / rate_hz
        self._response = np.zeros(len(ringing_s))
        for mode in machine.resonances:
            if mode.frequency_hz < rate_hz / 2:  # a sensor's own filter keeps the rest out
                angle = 2 * np.pi * mode.frequency_hz * ringing_s
                self._response += mode.gain * np.exp(-mode.damping_ratio * angle) * np.sin(angle)
        self._still_ringing = np.zeros(len(ringing_s))

    def advance(self, samples: int, damage: float) -> Floats:
        """`damage` runs from 0, healthy, to 1, failed."""
        machine = self._machine
        time_s = (self._elapsed_samples + np.arange(samples)) / self._rate_hz
        # Worn surfaces are rough, so the noise that excites the housing grows as well as the impacts.
        forces = self._random.normal(0, machine.noise_g * (0.3 + 4 * damage**2), samples)
        forces += machine.failed_impact_g * damage * self._impacts(samples)
        signal_g = self._ring(forces) + self._random.normal(0, machine.noise_g, samples)
        for order, amplitude_g in machine.tones_g:
            if order * self._shaft_hz < self._rate_hz / 2:
                signal_g += amplitude_g * np.sin(2 * np.pi * order * self._shaft_hz * time_s + order)
        self._elapsed_samples += samples
        return signal_g.astype(np.float32)

    def _impacts(self, samples: int) -> NDArray[np.float64]:
        machine, impacts = self._machine, np.zeros(samples)
        period_s = 1 / (machine.bearing.fault_orders[machine.fault] * self._shaft_hz)
        # A fault that moves passes in and out of the load zone: with the shaft, or with the cage.
        load_order = {"inner_race": 1.0, "rolling_element": machine.bearing.cage_order}.get(machine.fault, 0.0)
        while (index := int(self._next_impact_s * self._rate_hz) - self._elapsed_samples) < samples:
            load = 0.6 + 0.4 * np.cos(2 * np.pi * load_order * self._shaft_hz * self._next_impact_s)
            impacts[index] += load * self._random.lognormal(0, 0.15)
            self._next_impact_s += period_s * self._random.normal(1, machine.slip)
        return impacts

    def _ring(self, forces: NDArray[np.float64]) -> NDArray[np.float64]:
        length = len(forces) + len(self._response)
        padded = scipy.fft.next_fast_len(length, real=True)
        spectrum = scipy.fft.rfft(forces, padded) * scipy.fft.rfft(self._response, padded)
        ringing: NDArray[np.float64] = scipy.fft.irfft(spectrum, padded)[:length]
        ringing[: len(self._still_ringing)] += self._still_ringing
        self._still_ringing = ringing[len(forces) :]
        return ringing[: len(forces)]
