"""A design with the data that it is to learn. Nothing here imports torch."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from edgebear.errors import EdgebearError
from edgebear.inference.bundle import Bundle
from edgebear.inference.manifest import Head
from edgebear.trainer.designs import Design
from edgebear.trainer.examples import Split


@dataclass(frozen=True)
class Job:
    design: Design
    rate_hz: int
    heads: list[Head]
    split: Split
    seed: int
    seen: dict[str, float] = field(default_factory=dict)
    start: Bundle | None = None
    """Whose weights training begins with."""


def public(design: Design, folder: Path | None, seed: int, start: Bundle | None = None) -> Job:
    """On the design's own data set, for a bundle that will be used."""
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


def fold(design: Design, folder: Path | None, seed: int) -> Job:
    return Job(design, design.rate_hz, design.heads, design.split(folder, seed), seed)
