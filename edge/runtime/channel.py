"""All that is known of one channel of one sensor."""

import time
from dataclasses import dataclass, field

from edgebear.arrays import Floats
from edgebear.config.machine import MachineOptions
from edgebear.inference.bundle import Bundle
from edgebear.inference.novelty import Normal
from edgebear.runtime.answers import Witness
from edgebear.runtime.monitor import Monitor, Reading
from edgebear.storage.database import Key
from edgebear.verdict import Verdict

RECENT_READINGS = 8


@dataclass(eq=False)
class Channel:
    """Only the loop changes it. Other threads may read `verdict` and `recent`, which are replaced whole."""

    key: Key
    """In the state."""
    machine: MachineOptions
    monitor: Monitor | None
    """None for a sensor that has never been heard."""
    witnesses: list[Witness] = field(default_factory=list)
    verdict: Verdict | None = None
    verdict_at_s: float = 0.0
    """On the monotonic clock."""
    recent: tuple[Floats, ...] = ()
    """The latest unbroken signal."""

    def normal(self, bundle: Bundle) -> Normal:
        """This machine's, as that model sees it."""
        return self.monitor.judge.memory.normals.setdefault(bundle.view, Normal()) if self.monitor else Normal()

    def show(self, verdict: Verdict) -> None:
        self.verdict, self.verdict_at_s = verdict, time.monotonic()

    def hear(self, reading: Reading) -> None:
        if reading.samples is None or reading.condition.levels.kurtosis is None:
            self.recent = ()
        else:
            self.recent = (*self.recent[1 - RECENT_READINGS :] * (not reading.stands_alone), reading.samples)
