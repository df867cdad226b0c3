"""Runs the windows of many channels through a model as one batch, and reads its outputs."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp.windows import WindowCutter
from edgebear.health.evidence import Vote
from edgebear.inference.manifest import Head
from edgebear.inference.model import Model
from edgebear.inference.novelty import signatures
from edgebear.verdict import ALARMS, Answer, Finding, rank

PARTS_BY_LABEL = {
    **dict.fromkeys(("innerrace", "inner", "innerring", "bpfi"), "inner_race"),
    **dict.fromkeys(("outerrace", "outer", "outerring", "bpfo"), "outer_race"),
    **dict.fromkeys(("rollingelement", "ball", "roller", "bsf"), "rolling_element"),
}


class WindowRequest(NamedTuple):
    cutter: WindowCutter
    samples: Floats


class Prediction(NamedTuple):
    answer: Answer
    vote: Vote | None
    """It is None if the signal is unfamiliar to the model."""
    signature_db: Floats


def can_vote(model: Model) -> bool:
    """A shipped model knows another machine, and one with no alarms can neither raise one nor clear one."""
    return model.bundle.is_users_own and any(any(head.alarms or ()) or head.thresholds for head in model.heads)


def declined(model: Model) -> Answer:
    heads = {head.name: None for head in model.heads}
    return {"familiar": False, **heads, "distance": None, "probability": {}, "version": model.version}


def predict(model: Model, requests: Sequence[WindowRequest]) -> list[Prediction]:
    windows_g = _windows_g(requests, model.window_samples)
    outputs = model.predict(windows_g)
    if not all(np.isfinite(output).all() for output in outputs.values()):
        raise ArithmeticError("its outputs are not numbers")
    signatures_db = signatures(windows_g, model.bundle.features)
    # An anomaly score is there for the very signals that are unfamiliar.
    heads = {True: model.heads, False: [head for head in model.heads if head.is_anomaly_score]}
    return [
        Prediction(
            *_read(model, is_familiar, [(head, outputs[head.name][row]) for head in heads[is_familiar]]), each_db
        )
        for row, (each_db, is_familiar) in enumerate(
            zip(signatures_db, model.likeness.are_familiar(signatures_db).tolist(), strict=True)
        )
    ]


def _read(model: Model, is_familiar: bool, said: Sequence[tuple[Head, Floats]]) -> tuple[Answer, Vote | None]:
    answer = declined(model)
    answer["familiar"] = is_familiar if model.checks_novelty else None
    if not said:
        return answer, None
    answer["probability"] = {head.name: round(float(output.max()), 4) for head, output in said if head.labels}
    answer |= {head.name: _decode(head, output) for head, output in said}
    vote = max((_vote(model.name, *each) for each in said), key=_weight)
    # The silent heads may be those that raised the alarm.
    return answer, vote if vote.severity or len(said) == len(model.heads) else None


def _windows_g(requests: Sequence[WindowRequest], window_samples: int) -> Floats:
    alike: dict[tuple[WindowCutter, int], list[int]] = defaultdict(list)
    for row, request in enumerate(requests):
        alike[request.cutter, len(request.samples)].append(row)
    windows_g = np.empty((len(requests), window_samples), np.float32)
    for (cutter, _), rows in alike.items():
        windows_g[rows] = cutter.cut([requests[row].samples for row in rows])
    return windows_g


def _decode(head: Head, output: Floats) -> str | float:
    if head.labels:
        return head.labels[output.argmax()]
    return round(float(output), 4 - min(0, math.floor(math.log10(head.scale))))


def _vote(model: str, head: Head, output: Floats) -> Vote:
    if passed := [each for each in head.thresholds if each.is_passed_by(float(output))]:
        worst = max(passed, key=lambda each: rank(each.status))
        return Vote(ALARMS[rank(worst.status) - 1], f"{model} finds {head.name} {worst}".replace("_", " "))
    if not head.labels or not head.alarms or not (alarm := head.alarms[output.argmax()]):
        return Vote()
    label = head.labels[output.argmax()]
    part = PARTS_BY_LABEL.get(re.sub(r"[\W_]|fault|defect|damage", "", str(label).lower()))
    finding = Finding(part, confidence=round(float(output.max()), 2)) if part else None
    return Vote(ALARMS[rank(alarm) - 1], f"{model} recognises {head.name} {label}".replace("_", " "), finding)


def _weight(vote: Vote) -> tuple[int, bool]:
    return rank(vote.severity), vote.finding is not None
