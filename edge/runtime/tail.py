"""The latest unbroken signal of one channel, from which models' windows and the diagnosis's stretches are cut."""

import io
import json
from typing import NamedTuple

import numpy as np

from edgebear.arrays import Floats
from edgebear.health.speed import Motion
from edgebear.storage.schema import MOTIONS

SHOWN_READINGS = 8  # for charts, and for the waveform before an alarm


class Tail(NamedTuple):
    pieces: tuple[Floats, ...] = ()
    motions: tuple[Motion, ...] = ()
    """There is one for each piece."""
    running_readings: int = 0
    """This many readings in a row have been loud enough for a running machine. It may exceed the pieces kept."""

    @property
    def running(self) -> tuple[Floats, ...]:
        return self.pieces[-self.running_readings :] if self.running_readings else ()

    def followed_by(self, samples: Floats, motion: Motion, is_still: bool, most_pieces: int) -> "Tail":
        kept, running_readings = slice(1 - most_pieces, None), 0 if is_still else self.running_readings + 1
        return Tail((*self.pieces[kept], samples), (*self.motions[kept], motion), running_readings)

    def to_bytes(self) -> bytes:
        stream, motions = io.BytesIO(), json.dumps(MOTIONS.encode(self.motions[-len(self.running) :]))
        np.savez(stream, seconds=np.stack(self.running), motions=motions, running_readings=self.running_readings)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Tail":
        with np.load(io.BytesIO(content)) as arrays:
            motions = MOTIONS.decode(json.loads(str(arrays["motions"])))
            return cls(tuple(arrays["seconds"]), tuple(motions), int(arrays["running_readings"]))
