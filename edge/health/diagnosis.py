"""Turns what `bearing-net` made of a bearing's combs into findings, each with evidence that an analyst can check."""

import math
from collections.abc import Sequence

from edgebear.health.evidence import CombReading
from edgebear.inference.scoring_combs import ScoredComb
from edgebear.verdict import Evidence, Finding, Tone

LEAST_CONFIDENCE = 0.8  # at which a part is named; this operating point was chosen with the real rigs in view
SHOWN_PROMINENCE = 8.0  # noise alone seldom puts a line this far over the floor


def name_damage(combs: Sequence[ScoredComb], component: str | None, shaft_hz: float) -> Finding | None:
    """Returns the damaged part with the deepest comb, as one fault's sidebands can pass for a second fault."""
    damaged = [comb for comb in combs if comb.damaged >= LEAST_CONFIDENCE]
    worst = max(damaged, key=lambda comb: comb.depth, default=None)
    return _finding(worst, worst.damaged, component, shaft_hz) if worst else None


def read_comb(comb: ScoredComb, component: str | None, shaft_hz: float) -> CombReading:
    """Returns what the trend of one part needs to know."""
    finding = _finding(comb, comb.own, component, shaft_hz) if comb.own >= LEAST_CONFIDENCE else None
    return CombReading(comb.part, component, round(comb.depth, 4), comb.damaged, finding)


def _finding(comb: ScoredComb, confidence: float, component: str | None, shaft_hz: float) -> Finding:
    def tone(frequency_hz: float, prominence: float) -> Tone:
        prominence_db = 10 * math.log10(max(prominence, 1))
        return Tone(round(frequency_hz, 2), round(frequency_hz / shaft_hz, 3), round(prominence_db, 1))

    lines = [(number * comb.frequency_hz, prominence) for number, prominence in enumerate(comb.harmonics, 1)]
    harmonics, sidebands = (
        [tone(*line) for line in sorted(each) if line[1] >= SHOWN_PROMINENCE] for each in (lines[1:], comb.sidebands)
    )
    low_hz, high_hz = comb.band_hz
    evidence = Evidence((round(low_hz), round(high_hz)), tone(*lines[0]), harmonics, sidebands)
    return Finding(comb.part, component, min(round(confidence, 2), 0.99), [evidence])
