"""Says when a channel's signal is looked at for damage, and diagnoses the stretches of many channels together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from edgebear.config.machine import MachineOptions
from edgebear.dsp.envelope import Demodulator
from edgebear.health.diagnosis import FUNDAMENTAL, LEAST_DEPTH, locate, searched_hz
from edgebear.health.evidence import Diagnosis
from edgebear.recording import Excerpt
from edgebear.runtime.framing import Frame, FrameKind
from edgebear.runtime.tail import Tail
from edgebear.verdict import Finding

FEWEST_TURNS, ENOUGH_TURNS = 15, 200
LONGEST_S = 64
LEAST_RATE_HZ = 1000
NEARLY_WHOLE = 0.03  # of an order: so close that a vane, at a wandering speed, can pass for it once
SAMPLES_PER_IMPACT = 8  # so that an envelope can hold the second harmonic
LOWEST_IMPACT_ORDER = 1.5


@dataclass(frozen=True)
class Stretch:
    excerpt: Excerpt
    machine: MachineOptions
    is_full: bool


class LookSchedule:
    """It looks at the first 1, 2, 4... seconds, so that a short file gets an answer, and then at each full stretch."""

    def __init__(self, machine: MachineOptions, rate_hz: float) -> None:
        self._machine, self._rate_hz = machine, rate_hz
        self.obstacle = _obstacle(machine, rate_hz)
        """This says why damage cannot be located in such a signal."""
        turn_s = 60 / machine.rpm if machine.rpm and not self.obstacle else 0
        self._shortest_s = FEWEST_TURNS * turn_s
        self.full_s: int = min(LONGEST_S, 2 ** math.ceil(math.log2(max(ENOUGH_TURNS * turn_s, 2))))

    def obstacle_in(self, frame: Frame) -> str | None:
        if not self.obstacle and frame.kind is FrameKind.SNAPSHOT and self._is_short(frame.samples.shape[1]):
            return f"Damage cannot be located in snapshots under {self._shortest_s:.2g} s, or {FEWEST_TURNS} turns."
        return self.obstacle

    def due(self, frame: Frame, tail: Tail) -> Stretch | None:
        seconds = tail.running_readings
        if self.obstacle or not seconds or frame.kind is FrameKind.REMAINDER:
            return None
        is_full = frame.kind is FrameKind.SNAPSHOT or seconds % self.full_s == 0
        if not is_full and (seconds > self.full_s or seconds.bit_count() != 1):
            return None
        most_samples = round(2 * self.full_s * self._rate_hz)
        pieces = tuple(piece[-most_samples:] for piece in tail.running[-self.full_s :])
        if self._is_short(sum(map(len, pieces))):
            return None
        return Stretch(Excerpt(pieces, self._rate_hz, frame.in_g, frame.end_s), self._machine, is_full)

    def _is_short(self, samples: int) -> bool:
        return samples < self._shortest_s * self._rate_hz


def diagnose(stretches: Sequence[Stretch]) -> list[Diagnosis]:
    return [_diagnose(stretch) for stretch in stretches]


def _diagnose(stretch: Stretch) -> Diagnosis:
    machine, excerpt = stretch.machine, stretch.excerpt
    assert machine.rpm
    assert machine.bearing
    shaft_hz, readings = machine.rpm / 60, len(excerpt.pieces)
    if not (fault := locate(excerpt.samples, excerpt.rate_hz, shaft_hz, machine.bearing)):
        bands = Demodulator(excerpt.samples, excerpt.rate_hz).envelopes(searched_hz(shaft_hz, machine.bearing))
        has_impacts = any(
            ((lines.prominence >= FUNDAMENTAL) & (lines.amplitudes >= LEAST_DEPTH))[
                round(LOWEST_IMPACT_ORDER * shaft_hz / lines.step_hz) :
            ].any()
            for _, lines in bands
        )
        return Diagnosis(None, readings, stretch.is_full, has_impacts=has_impacts)
    order = machine.bearing.fault_orders[fault.location]
    finding = Finding(fault.location, machine.bearing_name, None, fault.evidence)
    return Diagnosis(finding, readings, stretch.is_full, is_doubtful=abs(order / round(order) - 1) <= NEARLY_WHOLE)


def _obstacle(machine: MachineOptions, rate_hz: float) -> str | None:
    if rate_hz < LEAST_RATE_HZ:
        return (
            f"No bearing diagnosis is possible at a sample rate of {rate_hz:.4g} Hz: it shows nothing above "
            f"{rate_hz / 2:.3g} Hz, and a bearing's impacts ring at 1 kHz and more. Record at 10 kHz or more."
        )
    if not machine.rpm or not machine.bearing:
        lacking = [name for name, given in (("--rpm", machine.rpm), ("--bearing", machine.bearing)) if not given]
        return f"Damage cannot be located without {' and '.join(lacking)}."
    least_rate_hz = SAMPLES_PER_IMPACT * max(machine.bearing.fault_orders.values()) * machine.rpm / 60
    if rate_hz < least_rate_hz:
        return f"Damage cannot be located at a sample rate under {least_rate_hz:,.0f} Hz."
    return None
