"""Fits the law of remaining life, and scores it on each bearing in turn, after fitting it to the others."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgebear.bench.assessment.alarming import INTERVAL_S, LEARN_S
from edgebear.bench.assessment.rows import AssessmentRow
from edgebear.config.machine import MachineOptions
from edgebear.health.life import Degradation, Law
from edgebear.readers.text.pronostia import RATE_HZ
from edgebear.runtime.replaying import Replay
from edgebear.trainer.datasets import pronostia

QUANTILES = (0.1, 0.5, 0.9)
MISS_PENALTY = 10  # the interval score's, for 80%: 2 / 0.2
LEAST_COVERAGE = 0.7
# The PHM 2012 challenge's answers for its shortened copies.
CHALLENGE_LEFT_S = {
    "Bearing1_3": 5730,
    "Bearing1_4": 339,
    "Bearing1_5": 1610,
    "Bearing1_6": 1460,
    "Bearing1_7": 7570,
    "Bearing2_3": 7530,
    "Bearing2_4": 1390,
    "Bearing2_5": 3090,
    "Bearing2_6": 1290,
    "Bearing2_7": 580,
    "Bearing3_3": 820,
}

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Decline:
    """One bearing's snapshots that have an estimate."""

    degradations: list[Degradation]
    left_s: Values


def on_pronostia(folder: Path) -> Iterator[AssessmentRow]:
    declines = {name: decline_of(follow(path)) for name, path in pronostia.whole_runs(folder).items()}
    declines = {name: decline for name, decline in declines.items() if decline.degradations}
    data = "Remaining life, each bearing held out"
    if len(declines) < 3:
        yield AssessmentRow(data, "Not run", "needs three bearings")
        return
    held, trivially_held, scores_s, trivial_scores_s = [], [], [], []
    for name, decline in declines.items():
        others = [each for other, each in declines.items() if other != name]
        law, truth_s = fit_law(others), decline.left_s
        low_s, _, high_s = np.array([astuple(law.remaining(each)) for each in decline.degradations]).T
        trivial_low_s, _, trivial_high_s = trivial_quantiles_s(others)
        held.append((low_s <= truth_s) & (truth_s <= high_s))
        trivially_held.append((trivial_low_s <= truth_s) & (truth_s <= trivial_high_s))
        scores_s.append(interval_scores_s(truth_s, low_s, high_s))
        trivial_scores_s.append(interval_scores_s(truth_s, trivial_low_s, trivial_high_s))

    series = (held, trivially_held, scores_s, trivial_scores_s)
    share, trivial_share, score_s, trivial_s = (np.concatenate(each).mean() for each in series)
    measure, met = "Truth in the interval (trivial)", bool(share >= LEAST_COVERAGE)
    yield AssessmentRow(data, measure, f"{share:.0%} ({trivial_share:.0%})", f"{LEAST_COVERAGE:.0%} or more", met)
    measure = "Interval score (trivial)"
    yield AssessmentRow(
        data, measure, f"{score_s:,.0f} s ({trivial_s:,.0f})", "under trivial", bool(score_s < trivial_s)
    )
    share, trivial_share, score_s, trivial_s = (np.mean([part.mean() for part in each]) for each in series)
    measured = f"{share:.0%} ({trivial_share:.0%}); {score_s:,.0f} s ({trivial_s:,.0f})"
    yield AssessmentRow(data, "Both, with each bearing counting once", measured)
    yield on_challenge(folder, declines)


def follow(bearing: Path) -> list[Degradation | None]:
    replay = Replay(pronostia.read_snapshots(bearing), RATE_HZ, INTERVAL_S)
    return [result.degradation for result in replay.results(MachineOptions(learn_s=LEARN_S))]


def decline_of(states: list[Degradation | None]) -> Decline:
    """The bearing fails within an interval of its last snapshot."""
    left_s = INTERVAL_S * (len(states) - 0.5 - np.flatnonzero([state is not None for state in states]))
    return Decline([state for state in states if state], left_s)


def fit_law(declines: list[Decline]) -> Law:
    """A straight line through the halvings of life against the rise. Each bearing counts once."""
    degradations = [each for decline in declines for each in decline.degradations]
    risen_db = np.array([max(each.risen_db, 0) for each in degradations])
    multiples = np.log2(np.concatenate([each.left_s for each in declines]) / [each.pace_s for each in degradations])
    slope, _ = np.polyfit(risen_db, multiples, 1, w=np.sqrt(_weights(declines)))
    low, median, high = 2 ** _quantiles(multiples - slope * risen_db, declines)
    return Law(low, median, high, halving_db=-1 / slope)


def trivial_quantiles_s(declines: list[Decline]) -> Values:
    """Of the life that the other bearings had left whenever they had an estimate."""
    return _quantiles(np.concatenate([each.left_s for each in declines]), declines)


def interval_scores_s(truth_s: Values, low_s: Values | float, high_s: Values | float) -> Values:
    return np.asarray(high_s - low_s + MISS_PENALTY * np.abs(truth_s - np.clip(truth_s, low_s, high_s)))


def challenge_score(left_s: float, estimate_s: float) -> float:
    """It halves for each 20% too early, and for each 5% too late."""
    early_percent = 100 * (left_s - estimate_s) / left_s
    return math.pow(0.5, early_percent / 20 if early_percent > 0 else -early_percent / 5)


def on_challenge(folder: Path, declines: Mapping[str, Decline]) -> AssessmentRow:
    """Fitted to the learning set alone. Where there is no estimate yet, the trivial one stands in."""
    data = "PHM 2012 test set"
    found = [path for path in folder.rglob(f"{pronostia.SHORTENED_SET}/Bearing*") if path.name in CHALLENGE_LEFT_S]
    learning = [decline for name, decline in declines.items() if name not in CHALLENGE_LEFT_S]
    if not found or not learning:
        return AssessmentRow(data, "Not run", f"needs {pronostia.SHORTENED_SET} and Learning_set")
    law, trivial_s = fit_law(learning), trivial_quantiles_s(learning)[1]
    ends = [(CHALLENGE_LEFT_S[path.name], follow(path)[-1]) for path in found]
    score = np.mean(
        [challenge_score(left_s, law.remaining(end).median_s if end else trivial_s) for left_s, end in ends]
    )
    trivial = np.mean([challenge_score(left_s, trivial_s) for left_s, _ in ends])
    estimated = sum(end is not None for _, end in ends)
    return AssessmentRow(
        data, "Score (trivial); bearings with an estimate", f"{score:.3f} ({trivial:.3f}); {estimated} of {len(ends)}"
    )


def _weights(declines: list[Decline]) -> Values:
    return np.concatenate([np.full(len(each.left_s), 1 / len(each.left_s)) for each in declines])


def _quantiles(values: Values, declines: list[Decline]) -> Values:
    order = np.argsort(values)
    return np.interp(QUANTILES, np.cumsum(_weights(declines)[order]) / len(declines), values[order])
