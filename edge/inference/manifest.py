"""Defines what a bundle says about itself, in `manifest.json`."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import Any, TypeAlias, cast

from edgebear.dsp.features import KINDS, Extractor, Features

FORMAT_VERSION = 2  # format 1 lacks some of the fields that have defaults
IMPORTED, ANOMALY = "imported", "anomaly"  # the architectures that are ONNX graphs alone, with no PyTorch weights
RESERVED_NAMES = ("familiar", "distance", "version", "probability", "features")  # in a verdict, and in a graph
BEARING_NET = "bearing-net"

Label: TypeAlias = str | int
Scores: TypeAlias = dict[str, dict[str, float]]
"""A head with labels has `accuracy` and `f1`, or `agreement`, from 0 to 1. Any other head has `mse`."""


@dataclass(frozen=True)
class Threshold:
    """A value beyond this one raises a status."""

    status: str
    value: float
    is_upper: bool = True

    def is_passed_by(self, value: float) -> bool:
        return value > self.value if self.is_upper else value < self.value

    def __str__(self) -> str:
        return f"{'over' if self.is_upper else 'under'} {self.value:.4g}"


@dataclass(frozen=True)
class Head:
    name: str
    labels: list[Label] | None = None
    """The labels are in the order of the probabilities. A head without labels gives one value."""
    alarms: list[str | None] | None = None
    """This is the status, if any, that each label raises in a model of the user's own."""
    thresholds: list[Threshold] = field(default_factory=list)
    scale: float = 1.0
    """This is the usual size of its value, against which rounding errors are judged."""
    is_anomaly_score: bool = False
    """Such a value grows as a signal departs from the healthy ones, so it holds for an unfamiliar signal too."""

    @property
    def shape(self) -> tuple[int, ...]:
        """This is the shape of the head's output for one window."""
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
    """These are the lowest, median and highest levels of the training windows."""
    seen: dict[str, float] = field(default_factory=dict)
    """This maps the digest of each of the user's recordings or runs to the share that training or validation saw."""


@dataclass(frozen=True)
class Graph:
    """This is the record of the ONNX graph in one precision."""

    scores: Scores
    scored_on: str
    tolerance: float
    """This says how far a back end may stray on the check signals: see `selfcheck.deviation`."""
    fp32_layers: list[str] = field(default_factory=list)
    """These are the layers that had to stay in FP32 for the graph to keep parity."""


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
    takes_batches: bool = True
    """An imported graph that would mix the windows of a batch takes one at a time."""
    format_version: int = FORMAT_VERSION

    @property
    def has_weights(self) -> bool:
        """Says whether PyTorch can rebuild the network."""
        return self.architecture.kind not in (IMPORTED, ANOMALY)

    @property
    def gives_diagnosis(self) -> bool:
        """Says whether it reads the combs of any machine, where other models read windows of their own one."""
        return self.architecture.kind == BEARING_NET

    def to_json(self) -> str:
        fields = asdict(self) | {"format_version": FORMAT_VERSION}
        return json.dumps(fields | {"checksum": _checksum(fields)}, indent=2) + "\n"

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Manifest":
        if fields.pop("checksum") != _checksum(fields):
            raise ValueError("it does not match its checksum")
        nested: dict[str, Any] = {
            "architecture": Part(**fields["architecture"]),
            "features": Part(**fields["features"]),
            "heads": [
                Head(**head | {"thresholds": [Threshold(**each) for each in head.get("thresholds", ())]})
                for head in fields["heads"]
            ],
            "training": Training(**fields["training"]),
            "graphs": {precision: Graph(**graph) for precision, graph in fields["graphs"].items()},
        }
        return cls(**fields | nested)


def build_features(part: Part) -> Features:
    return KINDS[part.kind](**part.arguments)


def describe_features(features: Extractor) -> Part:
    """Every setting is spelled out, so that a later change of a default leaves stored bundles alone."""
    kind = next(kind for kind, make in KINDS.items() if make is type(features))
    return Part(kind, asdict(cast(Any, features)))


def _checksum(fields: dict[str, Any]) -> str:
    """A changed rate or label would give wrong verdicts that no check signal could show."""
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
