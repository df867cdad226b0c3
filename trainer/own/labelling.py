"""Which recordings a folder holds and their labels, from its `labels.csv` or from a folder for each class."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from edgebear import readers
from edgebear.errors import EdgebearError
from edgebear.inference.bundle import INPUT_NAME
from edgebear.inference.manifest import Head
from edgebear.readers import labels
from edgebear.readers.naming import words

log = logging.getLogger(__name__)

Labelled: TypeAlias = dict[Path, dict[str, str]]

FOLDER_COLUMN = "label"
MOST_RECORDINGS, MOST_LABELS = 20_000, 100
TAKEN_NAMES = ("familiar", "distance", INPUT_NAME)  # in a verdict, and in a graph
CONDITION = re.compile(r"\b(?:fault|label|class|condition|state|status|health|damage|defect|diagnosis)")
HEALTHY = re.compile(r"(?:healthy|normal|ok|good|sound|baseline|nominal|intact|none|no (?:fault|damage|defect))\b")
AT_REST = re.compile(r"(?:idle|off|stopped|standstill)\b")


def has_labels(folder: Path) -> bool:
    return bool(labels.find(folder) or _by_folder(folder))


def read(folder: Path) -> Labelled:
    if not (path := labels.find(folder)):
        labelled = _by_folder(folder)
    else:
        labelled = dict(sorted(labels.read(path).by_recording.items()))
    if not labelled:
        raise EdgebearError(f"{folder} has no {labels.NAME}, and no folder of recordings for each class. Add either.")
    if len(labelled) > MOST_RECORDINGS:
        raise EdgebearError(f"{folder} has over {MOST_RECORDINGS:,} recordings. Give fewer.")
    if unlisted := [each for each in readers.recordings_under(folder) if each not in labelled]:
        log.warning("%d recording(s) have no label and are left out, such as %s.", len(unlisted), unlisted[0])
    return labelled


def heads(labelled: Labelled, columns: Sequence[str], healthy: Sequence[str]) -> list[Head]:
    """One for each of `columns`, or else for each column that tells recordings apart."""
    values = {name: {each[name] for each in labelled.values()} for name in next(iter(labelled.values()))}
    wanted = list(dict.fromkeys(name.casefold() for name in columns))
    if unknown := [name for name in wanted if name not in values]:
        raise EdgebearError(f"The labels have no column {unknown[0]!r}. Choose from {', '.join(values)}.")
    wanted = wanted or [name for name in values if len(values[name] - {""}) > 1]
    if not wanted or any(len(values[name]) < 2 for name in wanted):
        raise EdgebearError("Every recording has the same label, so there is nothing to tell apart. Add another class.")
    for name in wanted:
        if "" in values[name]:
            path = next(path for path, each in labelled.items() if not each[name])
            raise EdgebearError(f"{path} has no {name!r}. Fill it in, or name the columns to learn with --column.")
        if len(values[name]) > MOST_LABELS or name in TAKEN_NAMES:
            problem = "a name that edgebear uses" if name in TAKEN_NAMES else f"over {MOST_LABELS} classes"
            raise EdgebearError(f"The column {name!r} has {problem}. Change it, or name the others with --column.")
    known = {label.casefold() for name in wanted for label in values[name]}
    if unknown := [label for label in healthy if label.casefold() not in known]:
        raise EdgebearError(f"No class is called {unknown[0]!r}. Give --healthy from {', '.join(sorted(known))}.")
    in_order = {name: sorted(values[name], key=readers.name_order) for name in wanted}
    return [Head(name, [*each], _alarms(name, each, healthy)) for name, each in in_order.items()]


def targets(heads: Sequence[Head], given: Mapping[str, str], path: Path) -> dict[str, int]:
    """Of the heads that it has a label for. A lone column of another name goes to the head that knows it."""
    found = {}
    for head in heads:
        known = [str(label).casefold() for label in head.labels or ()]
        label = given.get(head.name, "")
        if not label and len(given) == 1 and not any(each.name in given for each in heads):
            label = next((each for each in given.values() if each.casefold() in known), "")
        if label and label.casefold() not in known:
            raise EdgebearError(f"{path} has the {head.name} {label!r}, but the model knows only {', '.join(known)}.")
        if label:
            found[head.name] = known.index(label.casefold())
    if not found:
        names = " or ".join(head.name for head in heads)
        raise EdgebearError(
            f"{path} has no label that the model knows. Give it a {names} like those it was trained on."
        )
    return found


def _by_folder(folder: Path) -> Labelled:
    places = ((path, path.relative_to(folder).parts) for path in readers.recordings_under(folder))
    return {path: {FOLDER_COLUMN: parts[0]} for path, parts in places if len(parts) > 1}


def _alarms(column: str, classes: Sequence[str], healthy: Sequence[str]) -> list[str | None] | None:
    """Where it is known which class is sound, each other one is a warning. A load can be `normal` too."""
    if healthy:
        is_sound = [label.casefold() in map(str.casefold, healthy) for label in classes]
    else:
        is_condition = bool(CONDITION.search(words(column))) or "healthy" in map(words, classes)
        is_sound = [is_condition and bool(HEALTHY.match(words(label))) for label in classes]
    if not any(is_sound):
        return None
    return [
        None if sound or AT_REST.match(words(label)) else "warning"
        for label, sound in zip(classes, is_sound, strict=True)
    ]
