"""Runs the windows of many channels through a model as one batch, and reads its outputs."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True, slots=True)
class WindowRequest:
    cutter: WindowCutter
    samples: Floats


@dataclass(frozen=True, slots=True)
class Prediction:
    answer: Answer
    signature_db: Floats
    vote: Vote | None
    """It is None if the signal is unfamiliar to the model."""


def declined(model: Model) -> Answer:
    return {"familiar": False, **dict.fromkeys(head.name for head in model.heads), "distance": None}


def predict(model: Model, requests: Sequence[WindowRequest]) -> list[Prediction]:
    windows_g = _windows_g(requests, model.window_samples)
    outputs = model.predict(windows_g)
    if not all(np.isfinite(output).all() for output in outputs.values()):
        raise ArithmeticError("its outputs are not numbers")
    predictions = []
    for row, signature_db in enumerate(signatures(windows_g, model.bundle.features)):
        answer, vote = declined(model), None
        if model.likeness.distance(signature_db) <= 1:
            own = {head.name: outputs[head.name][row] for head in model.heads}
            answer |= {"familiar": True, **{head.name: _decode(head, own[head.name]) for head in model.heads}}
            vote = max((_vote(model.name, head, own[head.name]) for head in model.heads), key=_weight)
        predictions.append(Prediction(answer, signature_db, vote))
    return predictions


def _windows_g(requests: Sequence[WindowRequest], window_samples: int) -> Floats:
    alike: dict[tuple[WindowCutter, int], list[int]] = defaultdict(list)
    for row, request in enumerate(requests):
        alike[request.cutter, len(request.samples)].append(row)
    windows_g = np.empty((len(requests), window_samples), np.float32)
    for (cutter, _), rows in alike.items():
        windows_g[rows] = cutter.cut(np.array([requests[row].samples for row in rows]))
    return windows_g


def _decode(head: Head, output: Floats) -> str | float:
    return head.labels[output.argmax()] if head.labels else round(float(output), 4)


def _vote(model: str, head: Head, output: Floats) -> Vote:
    if not head.labels or not head.alarms or not (alarm := head.alarms[output.argmax()]):
        return Vote()
    label = head.labels[output.argmax()]
    part = PARTS_BY_LABEL.get(re.sub(r"[\W_]|fault|defect|damage", "", str(label).lower()))
    finding = Finding(part, confidence=round(float(output.max()), 2)) if part else None
    return Vote(ALARMS[rank(alarm) - 1], f"{model} recognises {head.name} {label}".replace("_", " "), finding)


def _weight(vote: Vote) -> tuple[int, bool]:
    return rank(vote.severity), vote.finding is not None
