"""Raises and clears an alarm for the damage that the diagnosis finds."""

from edgebear.dsp.indicators import describe_band
from edgebear.health.evidence import Diagnosis
from edgebear.health.state import DAMAGE, Cause, ChannelState
from edgebear.verdict import Finding

LOOKS_TO_CLEAR = 8


def weigh_diagnosis(state: ChannelState, look: Diagnosis, can_clear: bool) -> None:
    """A doubtful finding must show in two stretches in a row, unless the first may be all that there is."""
    finding, standing, last_look = look.finding, state.causes.get(DAMAGE), state.last_look
    if look.is_full:
        state.last_look = finding.kind if finding else ""
    if finding and (not look.is_doubtful or last_look in (None, finding.kind)):
        state.causes[DAMAGE] = Cause("warning", [describe(finding)], finding)
    elif standing and look.is_full and can_clear and not finding and not look.has_impacts:
        standing.relief += 1
        if standing.relief >= LOOKS_TO_CLEAR:
            del state.causes[DAMAGE]


def describe(finding: Finding) -> str:
    evidence = finding.evidence[0]
    counts = {"harmonic": len(evidence.harmonics), "sideband": len(evidence.sidebands)}
    company = " and ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in counts.items() if count)
    return (
        f"{finding.kind.replace('_', '-')} tone at {evidence.tone.frequency_hz:.1f} Hz with {company}, "
        f"{evidence.tone.prominence_db:.0f} dB above the floor at {describe_band(*evidence.band_hz)}"
    )
