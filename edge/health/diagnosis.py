"""Turns what `bearing-net` made of a bearing's combs into findings, each with evidence that an analyst can check."""

import math
from collections.abc import Sequence
from dataclasses import replace

from edgebear.config.machine import MachineOptions
from edgebear.dsp.demodulation import EnvelopeSpectra
from edgebear.dsp.tones import tooth_evidence
from edgebear.health.evidence import CombReading, Diagnosis
from edgebear.health.speed import Motion
from edgebear.inference.scoring_combs import ScoredComb, ScoredSignal
from edgebear.verdict import BEARING_PARTS, Evidence, Finding, Tone

# A part is named at the first, or at the second near a whole order. They were chosen with the real rigs in view.
LEAST_CONFIDENCE, NEARLY_WHOLE_CONFIDENCE = 0.5, 0.8
LEAST_OWN = 0.5  # at which a comb's growth counts as the part's
UNNAMED_CONFIDENCE = 0.95  # for a tone that was picked from the whole spectrum, which is a far wider search
# A machine is looked at thousands of times a day, so a finding must be seen twice if it is less sure than this,
# or if its order is so nearly whole that a vane, at a wandering speed, can pass for it once.
SURE_CONFIDENCE, NEARLY_WHOLE = 0.9, 0.03
SAME_TONE, WHOLE_ORDER = 0.003, 0.005
IMPACT_DEPTH = 0.2
SHOWN_PROMINENCE = 8.0  # noise alone seldom puts a line this far over the floor


def diagnosis_of(
    scored: ScoredSignal, motion: Motion, machine: MachineOptions, readings: int, is_full: bool
) -> Diagnosis:
    """Returns what one stretch showed: damage in the given bearings, in a gear, or in a bearing that is not known."""
    shaft_hz, measured_hz = motion.shaft_hz, motion.measured_hz

    def unexplained(combs: Sequence[ScoredComb]) -> list[ScoredComb]:
        return [each for each in combs if not measured_hz or not _is_machines_own(each, measured_hz, machine)]

    by_bearing = [(each, unexplained(combs)) for each, combs in zip(machine.bearings, scored.bearings, strict=False)]
    findings = _distinct([name_damage(combs, each.name, shaft_hz) for each, combs in by_bearing])
    advice = None
    if not findings and scored.spectra and measured_hz:  # a damaged inner race also strikes in time with its shaft
        findings = _gear_damage(scored.spectra, measured_hz, machine)
    tones = [
        each
        for each in unexplained(scored.tones)
        if each.damaged >= UNNAMED_CONFIDENCE and not _is_whole_order(each, measured_hz)
    ]
    if not findings and (worst := max(tones, key=lambda comb: comb.depth, default=None)):
        findings, advice = (
            [replace(_finding(worst, worst.damaged, None, shaft_hz), kind="bearing")],
            _advice(motion, machine),
        )
    return Diagnosis(
        findings[0] if findings else None,
        readings,
        is_full,
        is_doubtful=bool(findings) and _is_doubtful(findings[0]),
        has_impacts=scored.deepest_line >= IMPACT_DEPTH,
        combs=[read_comb(comb, each.name, shaft_hz) for each, combs in by_bearing for comb in combs],
        others=findings[1:],
        rpm=measured_hz and round(60 * measured_hz, 1),
        names_parts=bool(by_bearing),
        advice=advice,
    )


def name_damage(combs: Sequence[ScoredComb], component: str | None, shaft_hz: float | None) -> Finding | None:
    """Returns the damaged part with the deepest comb, as one fault's sidebands can pass for a second fault."""
    damaged = [
        comb
        for comb in combs
        if comb.damaged
        >= (
            NEARLY_WHOLE_CONFIDENCE if _is_nearly_whole(shaft_hz and comb.frequency_hz / shaft_hz) else LEAST_CONFIDENCE
        )
    ]
    worst = max(damaged, key=lambda comb: comb.depth, default=None)
    return _finding(worst, worst.damaged, component, shaft_hz) if worst else None


def read_comb(comb: ScoredComb, component: str | None, shaft_hz: float | None) -> CombReading:
    """Returns what the trend of one part needs to know."""
    finding = _finding(comb, comb.own, component, shaft_hz) if comb.own >= LEAST_OWN else None
    return CombReading(comb.part, component, round(comb.depth, 4), comb.damaged, finding)


def _finding(comb: ScoredComb, confidence: float, component: str | None, shaft_hz: float | None) -> Finding:
    def tone(frequency_hz: float, prominence: float) -> Tone:
        prominence_db = 10 * math.log10(max(prominence, 1))
        return Tone(round(frequency_hz, 2), shaft_hz and round(frequency_hz / shaft_hz, 3), round(prominence_db, 1))

    lines = [(number * comb.frequency_hz, prominence) for number, prominence in enumerate(comb.harmonics, 1)]
    harmonics, sidebands = (
        [tone(*line) for line in sorted(each) if line[1] >= SHOWN_PROMINENCE] for each in (lines[1:], comb.sidebands)
    )
    low_hz, high_hz = comb.band_hz
    evidence = Evidence((round(low_hz), round(high_hz)), tone(*lines[0]), harmonics, sidebands)
    return Finding(comb.part, component, min(round(confidence, 2), 0.99), [evidence])


def _is_machines_own(comb: ScoredComb, shaft_hz: float, machine: MachineOptions) -> bool:
    """Says whether a comb is that of a described shaft or its vanes. A bearing never keeps such exact time with one."""
    orders = [each.ratio * count for each in machine.shafts for count in (1, 2, 3, each.vanes) if count]
    return any(abs(comb.frequency_hz / shaft_hz / order - 1) <= SAME_TONE for order in orders)


def _is_whole_order(comb: ScoredComb, shaft_hz: float | None) -> bool:
    """With no bearing to say otherwise, such a tone is that of vanes or teeth."""
    order = comb.frequency_hz / shaft_hz if shaft_hz else None
    return order is not None and abs(order / max(round(order), 1) - 1) <= WHOLE_ORDER


def _distinct(named: Sequence[Finding | None]) -> list[Finding]:
    """Bearings of similar orders claim the same tone, and one's harmonics and sidebands can pass for another's."""
    findings: list[Finding] = []
    for finding in sorted(filter(None, named), key=lambda each: -_tones(each)[0].prominence_db):
        tone = _tones(finding)[0]
        for index, known in enumerate(findings):
            matches = [abs(tone.frequency_hz / each.frequency_hz - 1) <= 2 * SAME_TONE for each in _tones(known)]
            if matches[0]:
                kind = known.kind if known.kind == finding.kind else "bearing"
                findings[index] = replace(known, kind=kind, component=f"{known.component} or {finding.component}")
            if any(matches):
                break
        else:
            findings += [finding] * (not findings or (finding.confidence or 0) >= SURE_CONFIDENCE)
    return findings


def _gear_damage(spectra: EnvelopeSpectra, shaft_hz: float, machine: MachineOptions) -> list[Finding]:
    for shaft in sorted(machine.shafts, key=lambda each: each.ratio):  # a slow shaft's comb holds a faster one's
        for teeth in shaft.teeth:
            if evidence := tooth_evidence(spectra, shaft_hz, shaft.ratio * shaft_hz, teeth):
                return [Finding("gear", shaft.name, evidence=[evidence])]
    return []


def _advice(motion: Motion, machine: MachineOptions) -> str | None:
    if motion.contradiction:  # the verdict says so itself
        return None
    lacking = ["the speed (--rpm or --tacho)"] * (not motion.measured_hz and not machine.rpm)
    lacking += ["the bearing (--bearing)"] * (not machine.bearings or machine.has_unknown_bearing)
    return (
        f"to name the part, give {' and '.join(lacking)}" if lacking else "to name the part, check --rpm and --bearing"
    )


def _is_nearly_whole(order: float | None) -> bool:
    return order is not None and abs(order / max(round(order), 1) - 1) <= NEARLY_WHOLE


def _is_doubtful(finding: Finding) -> bool:
    is_nearly_whole = _is_nearly_whole(_tones(finding)[0].order)
    return finding.kind not in BEARING_PARTS or (finding.confidence or 0) < SURE_CONFIDENCE or is_nearly_whole


def _tones(finding: Finding) -> list[Tone]:
    (evidence,) = finding.evidence
    return [each for each in (evidence.tone, *evidence.harmonics, *evidence.sidebands) if each]
