"""Finds which recordings a folder holds and their labels, from its `labels.csv` or from a folder for each class."""

import logging
import math
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from edgebear import readers
from edgebear.errors import EdgebearError
from edgebear.inference.manifest import RESERVED_NAMES, Head
from edgebear.readers import labels
from edgebear.readers.naming import words

log = logging.getLogger(__name__)

Labelled: TypeAlias = dict[Path, dict[str, str]]

FOLDER_COLUMN = "label"
MOST_RECORDINGS, MOST_LABELS = 20_000, 100
CONDITION = re.compile(r"\b(?:fault|label|class|condition|state|status|health|damage|defect|diagnosis)")
HEALTHY = re.compile(r"(?:healthy|normal|ok|good|sound|baseline|nominal|intact|none|no (?:fault|damage|defect))\b")
DECIMAL_COMMA = re.compile(r"(?!-?[1-9]\d{0,2},\d{3}$)-?\d+,\d+")  # but not 1,250, which may be a thousand
AT_REST = re.compile(r"(?:idle|off|stopped|standstill)\b")


def has_labels(folder: Path) -> bool:
    return bool(labels.find(folder) or _by_folder(folder))


def recordings(path: Path) -> list[Path]:
    """Returns the recordings at any depth of a folder, or the one that the path names."""
    return list(readers.recordings_under(path)) or readers.recordings_in(path) if path.is_dir() else [path]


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
    """Returns a head for each of `columns`, or else for each column that tells recordings apart."""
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
        if len(values[name]) > MOST_LABELS or name in RESERVED_NAMES:
            problem = "a name that edgebear uses" if name in RESERVED_NAMES else f"over {MOST_LABELS} classes"
            raise EdgebearError(f"The column {name!r} has {problem}. Change it, or name the others with --column.")
    require_known(healthy, {label for name in wanted for label in values[name]})
    in_order = {name: sorted(values[name], key=readers.name_order) for name in wanted}
    return [Head(name, [*each], default_alarms(name, each, healthy)) for name, each in in_order.items()]


def require_known(healthy: Sequence[str], labels: Collection[str]) -> None:
    known = {label.casefold() for label in labels}
    if unknown := [label for label in healthy if label.casefold() not in known]:
        raise EdgebearError(
            f"No class is called {unknown[0]!r}. The classes are: {', '.join(sorted(known)) or 'none'}."
        )


def can_score(path: Path, heads: Sequence[Head]) -> bool:
    """Says whether the recordings have labels for these heads. Labels that fit none get a warning."""
    if not path.is_dir() or not has_labels(path):
        return False
    labelled = read(path)
    if _columns_for(heads, labelled):
        return True
    names = sorted({label for each in labelled.values() for label in each.values()})
    log.warning("The labels in %s (%s) are not the model's, so it is not scored on them.", path, ", ".join(names[:8]))
    return False


def for_heads(path: Path, heads: Sequence[Head], healthy: Sequence[str]) -> Labelled:
    """Returns each recording's labels under the heads' names. An anomaly score gets 1 for faulty, and 0 for healthy."""
    scores = [head.name for head in heads if head.is_anomaly_score]
    if scores and not (path.is_dir() and has_labels(path)):
        labelled: Labelled = {each: {} for each in recordings(path)}
    else:
        labelled = read(path)
    columns, faulty = _columns_for(heads, labelled), _faulty(labelled, healthy) if scores else set()
    return {
        recording: given
        | {name: given[column] for name, column in columns.items()}
        | dict.fromkeys(scores, str(int(recording in faulty)))
        for recording, given in labelled.items()
    }


def _columns_for(heads: Sequence[Head], labelled: Labelled) -> dict[str, str]:
    """Returns each head's column: the one of its name, or else one that holds nothing but its labels."""
    values = {
        name: {each[name].casefold() for each in labelled.values()} - {""} for name in next(iter(labelled.values()))
    }
    names, found = {head.name.casefold() for head in heads}, {}
    for head in heads:
        known, own = {str(label).casefold() for label in head.labels or ()}, head.name.casefold()
        fitting = [name for name, each in values.items() if name not in names and each and each <= known]
        if own in values and (not known or values[own] & known):
            found[head.name] = own
        elif fitting:
            found[head.name] = fitting[0]
    return found


def _faulty(labelled: Labelled, healthy: Sequence[str]) -> set[Path]:
    """With no column that tells of their condition, all the recordings are taken to be healthy."""
    values = {name: sorted({each[name] for each in labelled.values()}) for name in next(iter(labelled.values()))}
    alarms = {
        name: default_alarms(name, each, healthy) or default_alarms(name, each, ()) for name, each in values.items()
    }
    raising = {
        (name, label)
        for name, each in alarms.items()
        for label, alarm in zip(values[name], each or (), strict=False)
        if alarm
    }
    if not any(alarms.values()) and (unclear := [name for name in values if CONDITION.search(words(name))]):
        classes = ", ".join(values[unclear[0]])
        raise EdgebearError(f"It is not known which of {classes} are healthy. Name each one with --healthy.")
    return {path for path, given in labelled.items() if raising.intersection(given.items())}


def targets(heads: Sequence[Head], given: Mapping[str, str], path: Path) -> dict[str, float]:
    """Returns the index of the label, or the value, for each head that the recording has one for."""
    found: dict[str, float] = {}
    for head in (each for each in heads if given.get(each.name)):
        known, label = [str(each).casefold() for each in head.labels or ()], given[head.name]
        if known and label.casefold() not in known:
            raise EdgebearError(f"{path} has the {head.name} {label!r}, but the model knows only {', '.join(known)}.")
        found[head.name] = known.index(label.casefold()) if known else _number(label, head, path)
    if not found:
        names = " or ".join(head.name for head in heads)
        raise EdgebearError(
            f"{path} has no label that the model knows. Give it a {names} like those it was trained on."
        )
    return found


def _number(label: str, head: Head, path: Path) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(label.replace(",", ".") if DECIMAL_COMMA.fullmatch(label) else label)):
            return value
    raise EdgebearError(f"{path} has the {head.name} {label!r}. Give a number, such as 0.5.")


def _by_folder(folder: Path) -> Labelled:
    places = ((path, path.relative_to(folder).parts) for path in readers.recordings_under(folder))
    return {path: {FOLDER_COLUMN: parts[0]} for path, parts in places if len(parts) > 1}


def default_alarms(column: str, classes: Sequence[str], healthy: Sequence[str]) -> list[str | None] | None:
    """Where it is known which class is healthy, each other one is a warning. A load can be `normal` too."""
    if healthy:
        is_healthy_class = [label.casefold() in map(str.casefold, healthy) for label in classes]
    else:
        is_condition = bool(CONDITION.search(words(column))) or "healthy" in map(words, classes)
        is_healthy_class = [is_condition and bool(HEALTHY.match(words(label))) for label in classes]
    if not any(is_healthy_class):
        return None
    return [
        None if is_healthy or AT_REST.match(words(label)) else "warning"
        for label, is_healthy in zip(classes, is_healthy_class, strict=True)
    ]
