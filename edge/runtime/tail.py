"""The latest unbroken signal of one channel, from which models' windows and the diagnosis's stretches are cut."""

import io
from dataclasses import dataclass

import numpy as np

from edgebear.arrays import Floats

SHOWN_READINGS = 8  # for charts, and for the waveform before an alarm


@dataclass(frozen=True, slots=True)
class Tail:
    pieces: tuple[Floats, ...] = ()
    running_readings: int = 0
    """This many readings in a row have been loud enough for a running machine. It may exceed the pieces kept."""

    @property
    def running(self) -> tuple[Floats, ...]:
        return self.pieces[-self.running_readings :] if self.running_readings else ()

    def followed_by(self, samples: Floats, is_still: bool, most_pieces: int) -> "Tail":
        return Tail((*self.pieces[1 - most_pieces :], samples), 0 if is_still else self.running_readings + 1)

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        np.savez(stream, seconds=np.stack(self.running), running_readings=self.running_readings)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Tail":
        with np.load(io.BytesIO(content)) as arrays:
            return cls(tuple(arrays["seconds"]), int(arrays["running_readings"]))
