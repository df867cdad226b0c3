"""Says when a channel's signal is looked at for damage, and diagnoses the stretches of many channels together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from edgebear.config.machine import MachineOptions
from edgebear.dsp.combs import FaultOrders
from edgebear.dsp.demodulation import FEWEST_SAMPLES
from edgebear.health.diagnosis import diagnosis_of
from edgebear.health.evidence import Diagnosis
from edgebear.health.speed import Motion
from edgebear.inference.model import Model
from edgebear.inference.scoring_combs import ScoredSignal, SteadySignal, score_signals
from edgebear.recording import Excerpt
from edgebear.runtime.framing import Frame, FrameKind
from edgebear.runtime.steadying import Steadied, steady
from edgebear.runtime.tail import Tail

FEWEST_TURNS, ENOUGH_TURNS = 15, 200
LONGEST_S = 64
LEAST_RATE_HZ = 1000
SAMPLES_PER_IMPACT = 8  # so that an envelope can hold the second harmonic
USUAL_ORDER = 5.0  # of an inner race, where the bearing is not known
USUAL_RPM = 1500
MOST_STRETCHES = 32


@dataclass(frozen=True)
class Stretch:
    excerpt: Excerpt
    motions: Sequence[Motion]
    machine: MachineOptions
    is_full: bool


class LookSchedule:
    """It looks at the first 1, 2, 4... seconds, so that a short file gets an answer, and then at each full stretch."""

    def __init__(self, machine: MachineOptions, rate_hz: float) -> None:
        self._machine, self._rate_hz = machine, rate_hz
        rpm = machine.rpm or (math.sqrt(math.prod(machine.rpm_range)) if machine.rpm_range else USUAL_RPM)
        self.obstacle = _obstacle(machine, rate_hz, rpm)
        """This says why no damage can be found in such a signal."""
        turn_s = 0 if self.obstacle else 60 / rpm / min((each.ratio for each in machine.bearings), default=1)
        self._shortest_s = max(FEWEST_TURNS * turn_s, FEWEST_SAMPLES / max(rate_hz, 1))
        self.full_s: int = min(LONGEST_S, 2 ** math.ceil(math.log2(max(ENOUGH_TURNS * turn_s, 2))))
        self._shortest_s = min(self._shortest_s, self.full_s - 1)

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
        motions = [each.last_share(most_samples / len(tail.pieces[-1])) for each in tail.motions[-len(pieces) :]]
        return Stretch(Excerpt(pieces, self._rate_hz, frame.in_g, frame.end_s), motions, self._machine, is_full)

    def _is_short(self, samples: int) -> bool:
        return samples < max(self._shortest_s * self._rate_hz, FEWEST_SAMPLES)


def diagnose(model: Model, stretches: Sequence[Stretch]) -> list[Diagnosis]:
    """Runs `bearing-net` on them in batches. Steadying copies a stretch, and a whole plant's may be due at once."""
    firsts = range(0, len(stretches), MOST_STRETCHES)
    return [each for first in firsts for each in _diagnose_batch(model, stretches[first : first + MOST_STRETCHES])]


def _diagnose_batch(model: Model, stretches: Sequence[Stretch]) -> list[Diagnosis]:
    steadied = [steady(each.excerpt, each.motions, each.machine) for each in stretches]
    scored = score_signals(model, [_signal(*each) for each in zip(stretches, steadied, strict=True)])
    return list(map(diagnosis_of_stretch, stretches, steadied, scored))


def diagnosis_of_stretch(stretch: Stretch, steadied: Steadied, scored: ScoredSignal) -> Diagnosis:
    diagnosis = diagnosis_of(scored, steadied.motion, stretch.machine, len(stretch.excerpt.pieces), stretch.is_full)
    return replace(diagnosis, speed_moved=True) if steadied.speed_moved else diagnosis


def _signal(stretch: Stretch, steadied: Steadied) -> SteadySignal:
    """Where the given bearings may not be all there is to find, the strongest tones are tried as well."""
    machine, motion = stretch.machine, steadied.motion
    bearings = machine.bearings if motion.can_name_parts else ()
    return SteadySignal(
        steadied.pieces,
        stretch.excerpt.rate_hz,
        motion.shaft_hz,
        [FaultOrders.mounted(each) for each in bearings],
        [each.ratio for each in bearings],
        tries_tones=not bearings or machine.has_unknown_bearing or not motion.measured_hz,
        keeps_spectra=any(each.teeth for each in machine.shafts),
    )


def _obstacle(machine: MachineOptions, rate_hz: float, rpm: float) -> str | None:
    if rate_hz < LEAST_RATE_HZ:
        return (
            f"No bearing diagnosis is possible at a sample rate of {rate_hz:.4g} Hz: it shows nothing above "
            f"{rate_hz / 2:.3g} Hz, and a bearing's impacts ring at 1 kHz and more. Record at 10 kHz or more."
        )
    order = min((max(each.fault_orders.values()) for each in machine.bearings), default=USUAL_ORDER)
    if rate_hz < (least_rate_hz := SAMPLES_PER_IMPACT * order * rpm / 60):
        return f"Damage cannot be located at a sample rate under {least_rate_hz:,.0f} Hz."
    return None
