"""A spectrum in few enough bytes to be kept for a year, and drawn in a waterfall."""

import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgebear.dsp.spectrum import Spectrum

BANDS, DECADES = 200, 3
STEP_DB = 0.5
HEADER = struct.Struct("<ff")


@dataclass(frozen=True)
class Outline:
    """This is the highest line in each band. The bands are equally wide on a logarithmic axis."""

    levels_db: NDArray[np.float64]
    highest_hz: float

    @classmethod
    def of(cls, spectrum: Spectrum) -> "Outline":
        last = len(spectrum.power) - 1
        starts = np.rint(last * np.logspace(-DECADES, 0, BANDS, endpoint=False)).astype(int)
        return cls(
            10 * np.log10(np.maximum.reduceat(spectrum.power, starts).astype(float) + 1e-30), last * spectrum.step_hz
        )

    @property
    def frequencies_hz(self) -> NDArray[np.float64]:
        return np.asarray(self.highest_hz * np.logspace(-DECADES, 0, 2 * BANDS + 1)[1::2])

    def to_bytes(self) -> bytes:
        top_db = float(self.levels_db.max())
        steps = np.rint((top_db - self.levels_db) / STEP_DB).clip(0, 255).astype(np.uint8)
        return HEADER.pack(top_db, self.highest_hz) + steps.tobytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Outline":
        top_db, highest_hz = HEADER.unpack_from(content)
        return cls(top_db - STEP_DB * np.frombuffer(content, np.uint8, offset=HEADER.size).astype(float), highest_hz)
