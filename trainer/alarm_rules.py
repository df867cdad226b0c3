"""Reads `--healthy`, `--warning` and `--danger`, which say what raises an alarm in an imported model."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from edgebear.errors import EdgebearError
from edgebear.inference.manifest import Head, Threshold
from edgebear.trainer.own import labelling

RULE = re.compile(r"(?:(?P<head>\w*)\s*(?P<sign>[<>=])\s*)?(?P<value>.*)", re.DOTALL)


def with_alarms(
    heads: Sequence[Head], healthy: Sequence[str], warning: Sequence[str], danger: Sequence[str]
) -> list[Head]:
    """Every class but the healthy ones raises a warning, unless `warning` lists those that do."""
    labelling.require_known(healthy, {str(label) for head in heads for label in head.labels or ()})
    by_name = {head.name: head for head in heads}
    rules = [
        (status, *_parse(rule, heads)) for status, each in (("warning", warning), ("danger", danger)) for rule in each
    ]
    for head in (each for each in heads if each.labels):
        is_listed = any(rule[:2] == ("warning", head.name) for rule in rules)
        alarms = None if is_listed else labelling.default_alarms(head.name, [*map(str, head.labels or ())], healthy)
        by_name[head.name] = replace(head, alarms=alarms)
    for status, name, sign, value in rules:
        head = by_name[name]
        if head.labels:
            pairs = zip(head.labels, head.alarms or [None] * head.width, strict=True)
            by_name[name] = replace(head, alarms=[status if _is_same(each, value) else was for each, was in pairs])
        else:
            by_name[name] = replace(head, thresholds=[*head.thresholds, Threshold(status, float(value), sign == ">")])
    return list(by_name.values())


def describe_alarms(heads: Sequence[Head]) -> Iterator[str]:
    """Yields a sentence for each status that the heads can raise."""
    for status, wording in (("warning", "an alarm"), ("danger", "danger")):
        causes = []
        for head in heads:
            pairs = zip(head.labels or (), head.alarms or (), strict=False)
            causes += [f"{head.name} {label}" for label, alarm in pairs if alarm == status]
            causes += [f"{head.name} {each}" for each in head.thresholds if each.status == status]
        if causes:
            yield f"It raises {wording} for {', '.join(causes)}."


def _parse(rule: str, heads: Sequence[Head]) -> tuple[str, str, str]:
    """Returns the head that a rule is about, its sign, and its label or number."""
    if len(owners := [head for head in heads if any(_is_same(each, rule) for each in head.labels or ())]) == 1:
        return owners[0].name, "=", rule  # a label may itself hold a sign
    match = RULE.fullmatch(rule.strip())
    assert match
    name, sign, value = match["head"], match["sign"] or "=", match["value"]
    if sign == "=":
        fitting = [head for head in heads if any(_is_same(each, value) for each in head.labels or ())]
    else:
        fitting = [head for head in heads if not head.labels and _is_number(value)]
    fitting = [head for head in fitting if name in (None, "", head.name)]
    if len(fitting) != 1:
        forms = (
            f"{each.name}={'|'.join(map(str, each.labels))}" if each.labels else f"{each.name}>NUMBER" for each in heads
        )
        problem = "fits several heads" if fitting else "fits no head"
        raise EdgebearError(f"The alarm rule {rule!r} {problem}. Write it as {' or '.join(forms)}.")
    return fitting[0].name, sign, value


def _is_same(label: object, text: str) -> bool:
    return str(label).casefold() == text.strip().casefold()


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
