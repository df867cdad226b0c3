"""Raises and clears an alarm for a user's own model, when most of its latest answers agree."""

from collections import Counter

from edgebear.health.evidence import Vote
from edgebear.health.persistence import readings_that_count
from edgebear.health.state import MODEL, Cause, ChannelState
from edgebear.verdict import ALARMS, rank


def weigh_vote(state: ChannelState, model: str, vote: Vote | None, covers_s: float, can_clear: bool) -> None:
    """An unfamiliar signal takes up a place among the latest answers, but speaks neither for nor against an alarm."""
    count, source = readings_that_count(covers_s), MODEL + model
    is_heard = vote is not None and (can_clear or vote.severity is not None)
    latest = state.votes[model] = [*state.votes.get(model, []), vote if is_heard else None][-count:]
    votes, standing = [each for each in latest if each], state.causes.get(source)
    if standing and 2 * sum(rank(each.severity) < rank(standing.severity) for each in votes) > count:
        del state.causes[source]
        standing = None
    for severity in reversed(ALARMS):
        alarming = [each for each in votes if rank(each.severity) >= rank(severity)]
        if 2 * len(alarming) > count and rank(severity) >= rank(standing.severity if standing else None):
            ((reason, _),) = Counter(each.reason for each in alarming).most_common(1)
            finding = next(each.finding for each in reversed(alarming) if each.reason == reason)
            state.causes[source] = Cause(severity, [reason], finding)
            return
