"""Defines a design with the data that it is to learn. Nothing here imports torch."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path

from edgebear.errors import EdgebearError
from edgebear.inference.bundle import Bundle
from edgebear.inference.manifest import Head
from edgebear.trainer.designs import Design
from edgebear.trainer.examples import Split

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    design: Design
    rate_hz: int
    heads: list[Head]
    split: Split
    seed: int
    seen: dict[str, float] = field(default_factory=dict)
    start: Bundle | None = None
    """Training begins with this bundle's weights."""


def public(design: Design, folder: Path | None, seed: int, start: Bundle | None = None) -> Job:
    """Makes a job on the design's own data set, for a bundle that will be used."""
    if design.band_limit_hz:
        raise EdgebearError(
            f"The {design.protocol} protocol hides all above {design.band_limit_hz:g} Hz, which the model would meet "
            f"in use. To score it so, run: edgebear evaluate {design.architecture.kind} --protocol {design.protocol}"
        )
    if start and (start.manifest.rate_hz, start.features) != (design.rate_hz, design.features):
        raise EdgebearError(f"{start.reference} reads other windows than {design.data_set} gives. Leave out --from.")
    if (
        start
        and (had := start.manifest.training).data_set == design.data_set
        and (had.protocol, had.seed) != (design.protocol, seed)
    ):
        raise EdgebearError(f"{start.reference} has seen these test windows. Keep to its --protocol and --seed.")
    return replace(fold(design, folder, seed), start=start)


def continuing(job: Job, may_forget: bool, has_healthy: bool) -> Job:
    """Sees that a model which starts from the user's own still knows, and alarms on, all that the first one did.

    A network unlearns a class that it is no longer shown, so keeping that class's output would not keep its alarm.
    """
    if not job.start or not job.start.is_users_own:
        return job
    heads, lost = {head.name: head for head in job.heads}, []
    for old in job.start.manifest.heads:
        if not (new := heads.get(old.name)):
            lost.append(f"the head {old.name}")
            continue
        old_labels, labels = ([str(label).casefold() for label in each.labels or ()] for each in (old, new))
        lost += [f"{old.name} {label}" for label in old.labels or () if str(label).casefold() not in labels]
        if old.alarms and not has_healthy:
            inherited = dict(zip(old_labels, old.alarms, strict=True))
            defaults = zip(labels, new.alarms or ["warning"] * len(labels), strict=True)
            heads[old.name] = replace(new, alarms=[inherited.get(label, default) for label, default in defaults])
    if lost and not may_forget:
        raise EdgebearError(
            f"{job.start.reference} knows {', '.join(lost)}, which the new data lacks, so the new model would never "
            "recognise that. Add the earlier recordings to the data, or pass --forget to drop it."
        )
    if lost:
        log.warning("The new model does not know %s.", ", ".join(lost))
    return replace(job, heads=list(heads.values()))


def fold(design: Design, folder: Path | None, seed: int) -> Job:
    return Job(design, design.rate_hz, design.heads, design.split(folder, seed), seed)
