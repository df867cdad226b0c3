"""Fits the law of remaining life, and scores it on each bearing in turn, after fitting it to the others."""

import math
from collections.abc import Iterator, Mapping, Sequence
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
# So few bearings understate how much they differ, so ends that are to hold 80% of another's life lie further out.
FITTED_QUANTILES = (0.02, 0.5, 0.92)
MISS_PENALTY = 10  # the interval score's, for 80%: 2 / 0.2
LEAST_COVERAGE = 0.75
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
    """This holds one bearing's snapshots that have an estimate."""

    degradations: list[Degradation]
    left_s: Values


def on_pronostia(folder: Path) -> Iterator[AssessmentRow]:
    declines = {name: decline_of(follow(path)) for name, path in pronostia.whole_runs(folder).items()}
    declines = {name: decline for name, decline in declines.items() if decline.degradations}
    data = "Remaining life, each bearing held out and counting once"
    if len(declines) < 3:
        yield AssessmentRow(data, "Not run", "needs three bearings")
        return
    ours, trivial = [], []
    for name, decline in declines.items():
        others = [each for other, each in declines.items() if other != name]
        ours.append(judge(fit_law(others), decline))
        low_s, _, high_s = trivial_quantiles_s(others)
        trivial.append(_judge_interval(decline.left_s, low_s, high_s))

    (share, score_s), (trivial_share, trivial_s) = np.mean(ours, axis=0), np.mean(trivial, axis=0)
    target, met = f"{LEAST_COVERAGE:.0%} or more", bool(share >= LEAST_COVERAGE)
    yield AssessmentRow(data, "Truth in the interval", f"{share:.0%}", target, met, f"{trivial_share:.0%}")
    target, met = "under the plain rule's", bool(score_s < trivial_s)
    yield AssessmentRow(data, "Interval score", f"{score_s:,.0f} s", target, met, f"{trivial_s:,.0f} s")
    yield on_challenge(folder, declines)


def judge(law: Law, decline: Decline) -> tuple[float, float]:
    """Returns the share of snapshots whose interval held the truth, and their mean interval score in seconds."""
    low_s, _, high_s = np.array([astuple(law.remaining(each)) for each in decline.degradations]).T
    return _judge_interval(decline.left_s, low_s, high_s)


def _judge_interval(truth_s: Values, low_s: Values | float, high_s: Values | float) -> tuple[float, float]:
    held = (low_s <= truth_s) & (truth_s <= high_s)
    return float(held.mean()), float(interval_scores_s(truth_s, low_s, high_s).mean())


def follow(bearing: Path) -> list[Degradation | None]:
    replay = Replay(pronostia.read_snapshots(bearing), RATE_HZ, INTERVAL_S)
    return [result.degradation for result in replay.results(MachineOptions(learn_s=LEARN_S))]


def decline_of(states: list[Degradation | None], interval_s: float = INTERVAL_S) -> Decline:
    """The bearing fails within an interval of its last snapshot."""
    left_s = interval_s * (len(states) - 0.5 - np.flatnonzero([state is not None for state in states]))
    return Decline([state for state in states if state], left_s)


def fit_law(declines: list[Decline]) -> Law:
    """Takes quantiles of the life that was left, in multiples of the scale. Each bearing counts once."""
    scales_s = np.array([each.scale_s for decline in declines for each in decline.degradations])
    multiples, weights = np.concatenate([each.left_s for each in declines]) / scales_s, _weights(declines)
    low, median = _quantiles(multiples, weights, FITTED_QUANTILES[:2])
    (high,) = _quantiles(multiples, weights * scales_s, FITTED_QUANTILES[2:])  # there, width costs by its size
    return Law(float(low), float(median), float(high))


def trivial_quantiles_s(declines: list[Decline]) -> Values:
    """Returns the quantiles of the life that the other bearings had left whenever they had an estimate."""
    return _quantiles(np.concatenate([each.left_s for each in declines]), _weights(declines), QUANTILES)


def interval_scores_s(truth_s: Values, low_s: Values | float, high_s: Values | float) -> Values:
    return np.asarray(high_s - low_s + MISS_PENALTY * np.abs(truth_s - np.clip(truth_s, low_s, high_s)))


def challenge_score(left_s: float, estimate_s: float) -> float:
    """It halves for each 20% too early, and for each 5% too late."""
    early_percent = 100 * (left_s - estimate_s) / left_s
    return math.pow(0.5, early_percent / 20 if early_percent > 0 else -early_percent / 5)


def on_challenge(folder: Path, declines: Mapping[str, Decline]) -> AssessmentRow:
    """The law is fitted to the learning set alone. Where there is no estimate yet, the trivial one stands in."""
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


def _quantiles(values: Values, weights: Values, shares: Sequence[float]) -> Values:
    order = np.argsort(values)
    return np.asarray(np.interp(shares, np.cumsum(weights[order]) / weights.sum(), values[order]))
