"""Reads from a graph's outputs which heads it has, and adds the nodes that give them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from edgebear.arrays import Floats, Outputs
from edgebear.errors import EdgebearError
from edgebear.export.graphs import GraphBuilder
from edgebear.inference.manifest import RESERVED_NAMES, Head

KINDS = LOGITS, PROBABILITIES, VALUES, RECONSTRUCTION, SKIP = (
    "logits",
    "probabilities",
    "values",
    "reconstruction",
    "skip",
)
DEFAULT_NAMES = {LOGITS: "label", PROBABILITIES: "label", VALUES: "value", RECONSTRUCTION: "anomaly_score"}
MOST_LABELS = 100
PLAIN_NAME = re.compile(r"[^\W\d]\w*")
# Exporters name an output after its last operation, and examples call it `output` or `logits`.
MEANINGLESS_NAME = re.compile(
    r"(?:y|out(?:put)?s?|logits?|prob\w*|pred\w*|linear|addmm|dense|(?:log_)?softmax|sigmoid|tanh|relu|softplus|conv\w*"
    r"|view|reshape|(?:un)?squeeze|select|add|mul|div|mean|sum|cat|getitem|clamp|matmul|identity|result)(?:_*\d+)*",
    re.IGNORECASE,
)


@dataclass
class NetworkOutput:
    """This is one output of the user's graph, and how it is read."""

    source: str
    kind: str
    width: int
    names: list[str] = field(default_factory=list)
    """It has one head, or a head for each of several values."""
    labels: list[str] = field(default_factory=list)

    @property
    def heads(self) -> list[Head]:
        if self.kind in (LOGITS, PROBABILITIES):
            return [Head(self.names[0], [*self.labels])]
        return [Head(name, is_anomaly_score=self.kind == RECONSTRUCTION) for name in self.names]

    def add_nodes(self, graph: GraphBuilder, output: str, inputs: str) -> None:
        """Takes the tensor `output` to this one's heads. `inputs` is what the network was given."""
        rows, name = graph.add("Reshape", output, [-1, self.width]), self.names[0]
        if self.kind == RECONSTRUCTION:
            error = graph.add("Sub", rows, graph.add("Reshape", inputs, [-1, self.width]))
            graph.add("ReduceMean", graph.add("Mul", error, error), [1], keepdims=0, output=name)
        elif self.kind == VALUES:
            for column, each in enumerate(self.names):
                graph.add("Gather", rows, column, axis=1, output=each)
        else:
            if self.width == 1:  # a lone output speaks for the second of two classes
                first = graph.add("Mul", rows, 0.0) if self.kind == LOGITS else graph.add("Sub", 1.0, rows)
                rows = graph.add("Concat", first, rows, axis=1)
            graph.add("Softmax" if self.kind == LOGITS else "Identity", rows, output=name)

    def compute(self, output: Floats, inputs: Floats) -> Outputs:
        """Does in NumPy what `add_nodes` does in the graph, as the user would without edgebear."""
        rows, name = output.reshape(-1, self.width), self.names[0]
        if self.kind == RECONSTRUCTION:
            return {name: np.square(rows - inputs.reshape(rows.shape)).mean(axis=1)}
        if self.kind == VALUES:
            return dict(zip(self.names, rows.T, strict=True))
        if self.width == 1:
            rows = np.hstack([0 * rows if self.kind == LOGITS else 1 - rows, rows])
        if self.kind == LOGITS:
            rows = np.exp(rows - rows.max(axis=1, keepdims=True))
            rows /= rows.sum(axis=1, keepdims=True)
        return {name: rows}


def parse_outputs(sources: Sequence[str], stated: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Returns the name and the kind that `--outputs` gives each output that is not skipped. Either may be empty."""
    if stated and len(stated) != len(sources):
        raise EdgebearError(f"The network has {len(sources)} output(s): {', '.join(sources)}. Give --outputs for each.")
    parsed = {}
    for source, text in zip(sources, stated or [""] * len(sources), strict=True):
        name, _, kind = (each.strip() for each in text.rpartition("="))
        if stated and kind not in KINDS:
            raise EdgebearError(f"Unknown kind of output {kind!r}. Give [NAME=]KIND, with one of {', '.join(KINDS)}.")
        parsed[source] = name, kind
    return {source: each for source, each in parsed.items() if each[1] != SKIP}


def guess_kind(rows: Floats, input_size: int, ends_in_sigmoid: bool) -> str:
    """Judges by an output's values for some signals, a row for each."""
    width = rows.shape[1]
    if width == input_size:
        return RECONSTRUCTION
    if not 0 < width <= MOST_LABELS:
        return SKIP
    if width == 1 or ends_in_sigmoid:
        return VALUES
    return PROBABILITIES if are_probabilities(rows) else LOGITS


def are_probabilities(rows: Floats) -> bool:
    return bool(
        0 <= rows.min() <= rows.max() <= 1.001 and (rows.shape[1] == 1 or np.allclose(rows.sum(axis=1), 1, atol=1e-3))
    )


def give_labels(outputs: Sequence[NetworkOutput], labels: Sequence[str]) -> NetworkOutput:
    """Gives the labels to the first output that has none and is of their size, and returns that output."""
    if "" in labels or len({each.casefold() for each in labels}) < len(labels):
        raise EdgebearError(f"The labels {','.join(labels)} have an empty or a repeated name. Name each class once.")
    waiting = [each for each in outputs if not each.labels and each.kind != RECONSTRUCTION]
    fitting = [each for each in waiting if each.width == len(labels)]
    fitting += [each for each in waiting if (each.width, len(labels)) == (1, 2)]
    if not fitting:
        sizes = " and ".join(str(each.width) for each in waiting)
        has = f"the network has {sizes} output value(s) to name" if waiting else "the network has no more classes"
        raise EdgebearError(f"{len(labels)} labels were given, but {has}. Give one --labels for each output, in order.")
    fitting[0].labels = list(labels)
    return fitting[0]


def name_heads(outputs: Sequence[NetworkOutput]) -> None:
    """Fills in the names and labels that the user did not give."""
    taken = [*RESERVED_NAMES]
    for output in outputs:
        is_telling = PLAIN_NAME.fullmatch(output.source) and not MEANINGLESS_NAME.fullmatch(output.source)
        is_telling = is_telling and output.kind != RECONSTRUCTION and output.source not in taken
        name = output.source if is_telling else DEFAULT_NAMES[output.kind]
        name = next(iter(output.names), f"{name}_{outputs.index(output) + 1}" if name in taken else name)
        numbered = [f"{name}_{index}" for index in range(output.width)] if output.width > 1 else [name]
        output.names = (output.labels or numbered) if output.kind == VALUES else [name]
        if output.kind in (LOGITS, PROBABILITIES):
            output.labels = output.labels or [str(index) for index in range(max(output.width, 2))]
        for each in output.names:
            if each in taken or not PLAIN_NAME.fullmatch(each):
                raise EdgebearError(
                    f"A head cannot be called {each!r}. Give it another name, of letters, digits and _."
                )
            taken.append(each)
