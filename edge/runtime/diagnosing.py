"""Says when a channel's signal is looked at for damage, and diagnoses the stretches of many channels together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from edgebear.config.machine import MachineOptions
from edgebear.dsp.combs import FaultOrders
from edgebear.dsp.demodulation import FEWEST_SAMPLES
from edgebear.health.diagnosis import name_damage, read_comb
from edgebear.health.evidence import Diagnosis
from edgebear.inference.model import Model
from edgebear.inference.scoring_combs import ScoredSignal, SteadySignal, score_signals
from edgebear.recording import Excerpt
from edgebear.runtime.framing import Frame, FrameKind
from edgebear.runtime.tail import Tail
from edgebear.verdict import Finding

FEWEST_TURNS, ENOUGH_TURNS = 15, 200
LONGEST_S = 64
LEAST_RATE_HZ = 1000
# A machine is looked at thousands of times a day, so a finding must be seen twice if it is less sure than this,
# or if its order is so nearly whole that a vane, at a wandering speed, can pass for it once.
SURE_CONFIDENCE, NEARLY_WHOLE = 0.9, 0.03
SAMPLES_PER_IMPACT = 8  # so that an envelope can hold the second harmonic
IMPACT_DEPTH = 0.2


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
        self._shortest_s = max(FEWEST_TURNS * turn_s, FEWEST_SAMPLES / max(rate_hz, 1))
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


def diagnose(model: Model, stretches: Sequence[Stretch]) -> list[Diagnosis]:
    """Runs `bearing-net` on all of them at once."""
    signals = [_signal(stretch) for stretch in stretches]
    return [_diagnosis(*each) for each in zip(stretches, signals, score_signals(model, signals), strict=True)]


def _signal(stretch: Stretch) -> SteadySignal:
    machine, excerpt = stretch.machine, stretch.excerpt
    assert machine.rpm
    return SteadySignal(excerpt.samples, excerpt.rate_hz, machine.rpm / 60, [FaultOrders.mounted(machine.bearings[0])])


def _diagnosis(stretch: Stretch, signal: SteadySignal, scored: ScoredSignal) -> Diagnosis:
    (combs,), name = scored.bearings, stretch.machine.bearings[0].name
    finding = name_damage(combs, name, signal.shaft_hz)
    return Diagnosis(
        finding,
        len(stretch.excerpt.pieces),
        stretch.is_full,
        is_doubtful=finding is not None and _is_doubtful(finding),
        has_impacts=scored.deepest_line >= IMPACT_DEPTH,
        combs=[read_comb(comb, name, signal.shaft_hz) for comb in combs],
    )


def _is_doubtful(finding: Finding) -> bool:
    order = finding.evidence[0].tone.order
    return (finding.confidence or 0) < SURE_CONFIDENCE or abs(order / max(round(order), 1) - 1) <= NEARLY_WHOLE


def _obstacle(machine: MachineOptions, rate_hz: float) -> str | None:
    if rate_hz < LEAST_RATE_HZ:
        return (
            f"No bearing diagnosis is possible at a sample rate of {rate_hz:.4g} Hz: it shows nothing above "
            f"{rate_hz / 2:.3g} Hz, and a bearing's impacts ring at 1 kHz and more. Record at 10 kHz or more."
        )
    if not machine.rpm or not machine.bearings:
        lacking = [name for name, given in (("--rpm", machine.rpm), ("--bearing", machine.bearings)) if not given]
        return f"Damage cannot be located without {' and '.join(lacking)}."
    least_rate_hz = SAMPLES_PER_IMPACT * max(machine.bearings[0].fault_orders.values()) * machine.rpm / 60
    if rate_hz < least_rate_hz:
        return f"Damage cannot be located at a sample rate under {least_rate_hz:,.0f} Hz."
    return None
