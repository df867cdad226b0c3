"""What the pipeline gives its outputs."""

from typing import NamedTuple

from edgebear.config.machine import MachineOptions
from edgebear.health.life import Degradation
from edgebear.recording import Excerpt
from edgebear.verdict import Verdict


class Result(NamedTuple):
    """This is a verdict with the samples that it was made from."""

    verdict: Verdict
    machine: MachineOptions
    covers_s: float
    recent: Excerpt | None
    """It ends with the verdict's own samples, and is None if they could not be read."""
    diagnosed: Excerpt | None
    """The evidence of the verdict's findings was found in these samples, if this process has seen them."""
    obstacle: str | None
    """This says why damage has not been looked for, if it has not."""
    degradation: Degradation | None
    notices: tuple[str, ...]
    """The user should hear each of these once."""
