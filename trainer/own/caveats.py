"""Says how far a score on the user's own recordings can be trusted."""

from collections.abc import Iterator

import numpy as np

from edgebear.inference.manifest import IMPORTED
from edgebear.inference.model import Model
from edgebear.trainer.examples import Split

FEWEST_WINDOWS = 20  # with none wrong of fewer, one in seven could still be
FEWEST_RUNS = 2
LEAST_FAMILIAR = 0.9
NAMED = 4


def of(model: Model, split: Split, is_wear: bool) -> Iterator[str]:
    test, tested = split.test, set(split.test.recordings)
    # Overlapping windows, and channels of one moment, are no new evidence.
    moments = np.char.add(test.recordings, np.char.mod(" %d", test.starts // (1 if is_wear else model.window_samples)))
    counts = {
        f"{head.name} {label}": len(set(moments[test.targets[head.name] == index]))
        for head in model.heads
        if head.name in test.targets
        for index, label in enumerate(head.labels or ())
    }
    for head in (each for each in model.heads if each.is_anomaly_score):
        counts["the healthy class"] = len(set(moments[test.targets[head.name] == 0]))
        if not test.targets[head.name].any():
            yield "No faulty recording was tested, so it is not known which faults it would detect."
    if model.bundle.manifest.architecture.kind == IMPORTED:
        yield "edgebear cannot tell whether the network was trained on these recordings. If it was, expect less."
    if scarce := [f"{name} has {count}" for name, count in counts.items() if count < FEWEST_WINDOWS]:
        yield (
            f"There is too little data to judge: each class needs {FEWEST_WINDOWS} separate test windows, but "
            f"{', '.join(scarce[:NAMED])}{' and so on' * (len(scarce) > NAMED)}. Record more."
        )
    if shared := tested & set(split.training.recordings):
        kind = "runs" if is_wear else "recordings"
        yield (
            f"{len(shared)} of the {len(tested)} tested {kind} were split in time, so the score says little of "
            + (
                "another bearing. Add runs."
                if is_wear
                else "another day or mounting. Record each class again for that."
            )
        )
    elif is_wear and len(tested) < FEWEST_RUNS:
        yield "There is too little data to judge: one run was tested, and bearings differ widely. Add runs."
    if all(head.is_anomaly_score for head in model.heads):
        return
    if (familiar := model.familiar(test.windows_g).mean()) < LEAST_FAMILIAR:
        yield f"Only {familiar:.0%} of the test windows are familiar, and `run` gives the rest no label."
