"""Gathers unbroken signal for a diagnosis, and remembers what was found."""

import math
from dataclasses import dataclass

import numpy as np

from edgebear.arrays import Floats
from edgebear.config.machine import MachineOptions
from edgebear.dsp.indicators import describe_band
from edgebear.health.diagnosis import locate
from edgebear.verdict import Fault

FEWEST_TURNS, ENOUGH_TURNS = 15, 200
LONGEST_S = 64
LEAST_RATE_HZ = 1000
MISSES_TO_CLEAR = 8
NEARLY_WHOLE = 0.03  # of an order: so close that a vane, at a wandering speed, can pass for it once
SAMPLES_PER_IMPACT = 8  # so that an envelope can hold the second harmonic


@dataclass
class Finding:
    fault: Fault | None = None
    misses: int = 0
    """Looks that have not found it since it was last seen."""


class Locator:
    """Looks at 1, 2, 4... seconds, so that a short file gets an answer, and from then on at each full stretch."""

    def __init__(self, options: MachineOptions, rate_hz: float, finding: Finding) -> None:
        self._shaft_hz, self._bearing = (options.rpm or 0) / 60, options.bearing
        self._rate_hz, self._finding = rate_hz, finding
        self._pieces: list[Floats] = []
        self._is_starting = self._is_first = True
        self._last_location: str | None = None
        self.has_looked = False
        self.obstacle: str | None = None
        """Why damage cannot be located in such a signal."""

    def interrupt(self) -> None:
        self._is_first = self._is_first and not self._pieces
        self._pieces, self._is_starting = [], True

    def hear(self, samples: Floats, is_snapshot: bool) -> None:
        """Takes a second or a snapshot."""
        self.obstacle = self._look(samples, is_snapshot)

    def _look(self, samples: Floats, is_snapshot: bool) -> str | None:
        if self._rate_hz < LEAST_RATE_HZ:
            return (
                f"No bearing diagnosis is possible at a sample rate of {self._rate_hz:.4g} Hz: it shows nothing above "
                f"{self._rate_hz / 2:.3g} Hz, and a bearing's impacts ring at 1 kHz and more. Record at 10 kHz or more."
            )
        if not self._shaft_hz or not self._bearing:
            lacking = [name for name, given in (("--rpm", self._shaft_hz), ("--bearing", self._bearing)) if not given]
            return f"Damage cannot be located without {' and '.join(lacking)}."
        least_rate_hz = SAMPLES_PER_IMPACT * max(self._bearing.fault_orders.values()) * self._shaft_hz
        if self._rate_hz < least_rate_hz:
            return f"Damage cannot be located at a sample rate under {least_rate_hz:,.0f} Hz."
        shortest_s = FEWEST_TURNS / self._shaft_hz
        full_s = min(LONGEST_S, 2 ** math.ceil(math.log2(max(ENOUGH_TURNS / self._shaft_hz, 2))))

        self._pieces.append(samples[-round(2 * full_s * self._rate_hz) :])
        seconds = len(self._pieces)
        is_full = is_snapshot or seconds >= full_s
        is_long_enough = sum(map(len, self._pieces)) >= shortest_s * self._rate_hz
        if is_long_enough and (is_full or (self._is_starting and seconds.bit_count() == 1)):
            self._record(locate(np.concatenate(self._pieces), self._rate_hz, self._shaft_hz, self._bearing), is_full)
        if is_full:
            self._pieces, self._is_starting, self._is_first = [], False, False
            if not is_long_enough:
                return f"Damage cannot be located in snapshots under {shortest_s:.2g} s, or {FEWEST_TURNS} turns."
        return None

    def _record(self, fault: Fault | None, is_full: bool) -> None:
        self.has_looked = True
        finding, is_believed = self._finding, fault and self._is_believed(fault.location)
        if is_full:
            self._last_location = fault.location if fault else None
        if is_believed:
            finding.fault, finding.misses = fault, 0
        elif finding.fault and is_full:
            finding.misses += 1
            if finding.misses >= MISSES_TO_CLEAR:
                finding.fault, finding.misses = None, 0

    def _is_believed(self, location: str) -> bool:
        """A doubtful tone must show in two stretches running, unless the first may be all that there is."""
        assert self._bearing
        order = self._bearing.fault_orders[location]
        return abs(order / round(order) - 1) > NEARLY_WHOLE or self._is_first or location == self._last_location


def describe(fault: Fault) -> str:
    (evidence,) = fault.evidence
    counts = {"harmonic": len(evidence.harmonics), "sideband": len(evidence.sidebands)}
    company = " and ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in counts.items() if count)
    return (
        f"{fault.location.replace('_', '-')} tone at {evidence.tone.frequency_hz:.1f} Hz with {company}, "
        f"{evidence.tone.prominence_db:.0f} dB above the floor at {describe_band(*evidence.band_hz)}"
    )
