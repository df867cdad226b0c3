"""What the networks say of some readings, and when that counts towards the status."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edgebear.arrays import Floats
from edgebear.health.judge import Condition
from edgebear.inference.manifest import Head, Manifest
from edgebear.inference.model import Model
from edgebear.inference.novelty import Normal, signatures
from edgebear.runtime.monitor import Reading
from edgebear.verdict import Answer, Fault, Status

VOTES = 5
LOCATIONS = {
    **dict.fromkeys(("innerrace", "inner", "innerring", "bpfi"), "inner_race"),
    **dict.fromkeys(("outerrace", "outer", "outerring", "bpfo"), "outer_race"),
    **dict.fromkeys(("rollingelement", "ball", "roller", "bsf"), "rolling_element"),
}


def declined(model: Model) -> Answer:
    return {"familiar": False, **dict.fromkeys(head.name for head in model.heads), "distance": None}


def answer(model: Model, readings: Sequence[Reading], normals: Sequence[Normal]) -> list[Answer | None]:
    """One batch for all the readings. Each comes with its machine's normal, as this model sees it."""
    answers = [declined(model) if model.name in reading.unfit else None for reading in readings]
    ready = [index for index, reading in enumerate(readings) if model.name in reading.windows_g]
    if not ready:
        return answers
    windows_g = np.stack([readings[index].windows_g[model.name] for index in ready])
    outputs = model.predict(windows_g)
    if not all(np.isfinite(output).all() for output in outputs.values()):
        raise ArithmeticError("its outputs are not numbers")
    for row, (index, signature) in enumerate(zip(ready, signatures(windows_g, model.bundle.features), strict=True)):
        said = answers[index] = declined(model) | {"distance": _distance(readings[index], normals[index], signature)}
        if model.likeness.distance(signature) <= 1:
            said |= {"familiar": True, **{head.name: _decode(head, outputs[head.name][row]) for head in model.heads}}
    return answers


class Witness:
    """Lets the user's own network raise one channel's status, once most of its latest answers agree."""

    def __init__(self, manifest: Manifest) -> None:
        self.name = manifest.name
        self._alarms = {
            head.name: dict(zip(head.labels, head.alarms, strict=True))
            for head in manifest.heads
            if head.labels and head.alarms
        }
        self._latest: deque[Answer] = deque(maxlen=VOTES)

    def weigh(self, said: Answer | None, condition: Condition) -> Condition:
        if said is None or condition.status in ("stopped", "sensor_fault"):
            return condition
        self._latest.append(said)
        for head, alarms in self._alarms.items():
            label = self._majority(head)
            if alarm := alarms.get(label):
                status: Status = "danger" if "danger" in (alarm, condition.status) else "warning"
                location = LOCATIONS.get(re.sub(r"[\W_]|fault|defect|damage", "", str(label).lower()))
                reasons = [*condition.reasons, f"{self.name} recognises {head} {label}".replace("_", " ")]
                fault = condition.fault or (Fault(location, []) if location else None)
                condition = replace(condition, status=status, reasons=reasons, fault=fault)
        return condition

    def _majority(self, head: str) -> Any:
        labels = [said.get(head) for said in self._latest]
        return next((label for label in labels if 2 * labels.count(label) > len(labels)), None)


def _distance(reading: Reading, normal: Normal, signature: Floats) -> float | None:
    if reading.is_learning:
        if reading.condition.is_sound:
            normal.learn(signature)
        return None
    return round(normal.likeness.distance(signature), 2) if normal.likeness else None


def _decode(head: Head, output: Floats) -> str | float:
    return head.labels[output.argmax()] if head.labels else round(float(output), 4)
