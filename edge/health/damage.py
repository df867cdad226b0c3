"""Raises and clears an alarm for the damage that the diagnosis finds, or that a growing comb shows."""

from edgebear.dsp.indicators import describe_band
from edgebear.health.evidence import CombReading, Diagnosis
from edgebear.health.persistence import readings_that_count
from edgebear.health.state import DAMAGE, LEVELS, Cause, ChannelState
from edgebear.health.trend import CombTrend
from edgebear.verdict import Finding

LOOKS_TO_CLEAR = 8
HOLDING_CONFIDENCE = 0.2  # a look that gives a part this chance of damage does not speak against its alarm


def weigh_diagnosis(state: ChannelState, look: Diagnosis, covers_s: float, can_clear: bool) -> None:
    """A doubtful finding must show in two stretches in a row, unless the first may be all that there is."""
    finding, standing, last_look = look.finding, state.causes.get(DAMAGE), state.last_look
    if look.is_full:
        state.last_look = finding.kind if finding else ""
    trends = [(comb, _follow(state, comb, covers_s)) for comb in look.combs if look.is_full]
    grown = [comb for comb, trend in trends if trend.has_grown]
    if finding and (not look.is_doubtful or last_look in (None, finding.kind)):
        state.causes[DAMAGE] = Cause("warning", [describe(finding)], finding)
    elif grown and (finding := _grown_finding(grown, standing)):
        state.causes[DAMAGE] = Cause("warning", [f"{describe(finding)}, which has grown since the baseline"], finding)
    elif standing and look.is_full:
        # As a spall spreads, its comb can fade while the levels rise.
        if LEVELS in state.causes or any(comb.damaged >= HOLDING_CONFIDENCE or each.lingers for comb, each in trends):
            standing.relief = 0
        elif can_clear and not look.has_impacts:
            standing.relief += 1
        if standing.relief >= LOOKS_TO_CLEAR:
            del state.causes[DAMAGE]


def describe(finding: Finding) -> str:
    evidence = finding.evidence[0]
    counts = {"harmonic": len(evidence.harmonics), "sideband": len(evidence.sidebands)}
    company = " and ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in counts.items() if count)
    return (
        f"{finding.kind.replace('_', '-')} tone at {evidence.tone.frequency_hz:.1f} Hz{' with ' * bool(company)}"
        f"{company}, {evidence.tone.prominence_db:.0f} dB above the floor at {describe_band(*evidence.band_hz)}"
    )


def _follow(state: ChannelState, comb: CombReading, covers_s: float) -> CombTrend:
    baseline = state.baseline
    trend = state.combs.setdefault(comb.name, CombTrend(baseline.running_s if baseline.is_learned else 0))
    is_due = baseline.is_learned and baseline.running_s - trend.since_s >= baseline.learn_s
    trend.update(comb.depth, comb.finding is not None, readings_that_count(covers_s), is_due)
    return trend


def _grown_finding(grown: list[CombReading], standing: Cause | None) -> Finding | None:
    """One fault shakes the other parts' combs too, so growth alone does not rename a part that has been named."""
    finding, named = max(grown, key=lambda comb: comb.depth).finding, standing and standing.finding
    return None if finding and named and finding.kind != named.kind else finding
