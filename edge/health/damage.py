"""Raises and clears an alarm for the damage that the diagnosis finds, or that a growing comb shows."""

from dataclasses import replace

from edgebear.dsp.indicators import describe_band
from edgebear.health.evidence import CombReading, Diagnosis
from edgebear.health.persistence import readings_that_count
from edgebear.health.speed_bands import SLOWEST_SHARE
from edgebear.health.state import DAMAGE, Cause, ChannelState
from edgebear.health.trend import CombTrend
from edgebear.verdict import BEARING_PARTS, Finding

LOOKS_TO_CLEAR = 8
FEWEST_LOOKS = 2  # however far apart: a faint comb's depth can double in one short look by chance
HOLDING_CONFIDENCE = 0.2  # a look that gives a part this chance of damage does not speak against its alarm
CALM_CONFIDENCE = 0.05


def weigh_diagnosis(state: ChannelState, look: Diagnosis, covers_s: float, can_clear: bool) -> None:
    """A doubtful finding must show twice in a row, unless it is the first or its comb has outgrown the baseline."""
    finding, standing, last_look = look.finding, state.causes.get(DAMAGE), state.last_look
    if look.is_full:
        state.last_look, state.has_impacts = finding.kind if finding else "", look.has_impacts
    trends = [(comb, _follow(state, comb, covers_s)) for comb in look.combs if look.is_full]
    grown = [comb for comb, trend in trends if trend.has_grown]
    over_limit = [comb.part for comb, trend in trends if comb.depth >= trend.limit and not look.speed_moved]
    if finding and (not look.is_doubtful or last_look in (None, finding.kind) or finding.kind in over_limit):
        state.causes[DAMAGE] = _cause(finding, look, standing)
    elif grown and (finding := _grown_finding(grown, standing)):
        state.causes[DAMAGE] = Cause(
            "warning", [f"{describe(finding)}, which has grown since the baseline"], finding, rpm=look.rpm
        )
    elif standing and look.is_full:
        # As a spall spreads, its comb can fade while the levels rise.
        if state.has_risen or any(comb.damaged >= HOLDING_CONFIDENCE or each.lingers for comb, each in trends):
            standing.relief = 0
        elif can_clear and _would_show(standing, look):
            standing.relief += 1
        if standing.relief >= LOOKS_TO_CLEAR:
            del state.causes[DAMAGE]


def is_calm(state: ChannelState, look: Diagnosis) -> bool:
    """Says whether a look that has been weighed showed nothing that is worth watching."""
    if look.finding or look.has_impacts or not look.is_full:
        return False
    return all(comb.damaged < CALM_CONFIDENCE and not state.band.combs[comb.name].lingers for comb in look.combs)


def describe(finding: Finding) -> str:
    evidence = finding.evidence[0]
    assert evidence.tone
    counts = {"harmonic": len(evidence.harmonics), "sideband": len(evidence.sidebands)}
    company = " and ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in counts.items() if count)
    subject = f"a blow in each turn of the {finding.component}" if finding.kind == "gear" else f"{finding.kind} tone"
    return (
        f"{subject.replace('_', '-')} at {evidence.tone.frequency_hz:.1f} Hz{' with ' * bool(company)}"
        f"{company}, {evidence.tone.prominence_db:.0f} dB above the floor at {describe_band(*evidence.band_hz)}"
    )


def _cause(finding: Finding, look: Diagnosis, standing: Cause | None) -> Cause:
    """A part that has been named keeps its name through a look that cannot name any."""
    if standing and standing.finding and finding.kind == "bearing" and standing.finding.kind in BEARING_PARTS:
        return replace(standing, relief=0)
    reasons = [*map(describe, (finding, *look.others)), *filter(None, [look.advice])]
    return Cause("warning", reasons, finding, rpm=look.rpm, others=list(look.others))


def _would_show(standing: Cause, look: Diagnosis) -> bool:
    """Damage shows at the speed where it was seen, or faster. Where that is not sure, nothing at all may strike."""
    if standing.rpm and (not look.rpm or look.rpm < SLOWEST_SHARE * standing.rpm):
        return False
    is_named = standing.finding is not None and standing.finding.kind in BEARING_PARTS
    if is_named and not look.names_parts:
        return False
    return (is_named and look.rpm is not None) or not look.has_impacts


def _follow(state: ChannelState, comb: CombReading, covers_s: float) -> CombTrend:
    baseline = state.band.baseline
    trend = state.band.combs.setdefault(comb.name, CombTrend(baseline.running_s if baseline.is_learned else 0))
    is_due = baseline.is_learned and (not trend.since_s or baseline.running_s - trend.since_s >= baseline.learn_s)
    trend.update(comb.depth, comb.finding is not None, max(readings_that_count(covers_s), FEWEST_LOOKS), is_due)
    return trend


def _grown_finding(grown: list[CombReading], standing: Cause | None) -> Finding | None:
    """One fault shakes the other parts' combs too, so growth alone does not rename a part that has been named."""
    finding, named = max(grown, key=lambda comb: comb.depth).finding, standing and standing.finding
    return None if finding and named and finding.kind != named.kind else finding
