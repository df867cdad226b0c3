"""What a bundle says about itself, in `manifest.json`."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import Any, TypeAlias, cast

from edgebear.dsp.features import KINDS, Extractor, Features

FORMAT_VERSION = 1

Label: TypeAlias = str | int
Scores: TypeAlias = dict[str, dict[str, float]]
"""By head: `accuracy` and `f1`, or `agreement`, from 0 to 1 where it has labels, otherwise `mse`."""


@dataclass(frozen=True)
class Head:
    name: str
    labels: list[Label] | None = None
    """In the order of the probabilities. A head without labels gives one value from 0 to 1."""
    alarms: list[str | None] | None = None
    """For each label, the status that it raises in a model of the user's own, if any."""

    @property
    def shape(self) -> tuple[int, ...]:
        """Of its output for one window."""
        return (len(self.labels),) if self.labels else ()

    @property
    def width(self) -> int:
        return len(self.labels) if self.labels else 1


@dataclass(frozen=True)
class Part:
    """Names an entry in a table of architectures or features, and its arguments."""

    kind: str
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Training:
    data_set: str
    protocol: str
    seed: int
    recipe: dict[str, Any]
    windows: int
    rms_g: dict[str, float]
    """The lowest, median and highest of the training windows."""
    seen: dict[str, float] = field(default_factory=dict)
    """Of each of the user's own recordings or runs, by digest: the share that training or validation saw."""


@dataclass(frozen=True)
class Graph:
    """The record of the ONNX graph in one precision."""

    scores: Scores
    scored_on: str
    tolerance: float
    """How far a back end may stray on the check signals: see `selfcheck.deviation`."""


@dataclass(frozen=True)
class Manifest:
    name: str
    architecture: Part
    parameters: int
    rate_hz: int
    window_samples: int
    features: Part
    heads: list[Head]
    training: Training
    unit: str = "g"
    graphs: dict[str, Graph] = field(default_factory=dict)
    sha256: dict[str, str] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        fields = asdict(self)
        return json.dumps(fields | {"checksum": _checksum(fields)}, indent=2) + "\n"

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Manifest":
        if fields.pop("checksum") != _checksum(fields):
            raise ValueError("it does not match its checksum")
        nested: dict[str, Any] = {
            "architecture": Part(**fields["architecture"]),
            "features": Part(**fields["features"]),
            "heads": [Head(**head) for head in fields["heads"]],
            "training": Training(**fields["training"]),
            "graphs": {precision: Graph(**graph) for precision, graph in fields["graphs"].items()},
        }
        return cls(**fields | nested)


def build_features(part: Part) -> Features:
    return KINDS[part.kind](**part.arguments)


def describe_features(features: Extractor) -> Part:
    """With every setting spelled out, so that a later change of a default leaves stored bundles alone."""
    kind = next(kind for kind, make in KINDS.items() if make is type(features))
    return Part(kind, asdict(cast(Any, features)))


def _checksum(fields: dict[str, Any]) -> str:
    """A changed rate or label would give wrong verdicts that no check signal could show."""
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
