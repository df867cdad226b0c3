"""Measures how unlike a set of known signals a model's window is: its training data, or one machine's own baseline."""

import io
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgebear.arrays import Floats
from edgebear.dsp.features import Features
from edgebear.dsp.resampling import PASSBAND
from edgebear.dsp.spectrum import hann
from edgebear.dsp.transforms import rfft

BANDS = 32
RANGE = 1e-5  # of the mean band's power: less than this is a filter's stopband, or rounding
MOST_EXAMPLES = 256
USUAL_SHARE, MARGIN = 0.95, 1.5
LEAST_LIMIT_DB = 1.0
FEWEST_EXAMPLES = 4
CACHED_WINDOWS = 16  # at once, so that their spectra stay in the processor's cache


def signatures(windows_g: Floats, features: Features) -> Floats:
    """Returns each window's levels in dB, in equal bands of what the model reads, and absolute only if its are."""
    if len(windows_g) > CACHED_WINDOWS:
        firsts = range(0, len(windows_g), CACHED_WINDOWS)
        return np.concatenate([signatures(windows_g[first : first + CACHED_WINDOWS], features) for first in firsts])
    count = windows_g.shape[1]
    width = int(min(features.band, PASSBAND) * count / 2 / BANDS)
    centred = np.subtract(windows_g, windows_g.mean(axis=1, keepdims=True), dtype=np.float32)
    spectra = rfft(np.multiply(centred, hann(count), out=centred))
    parts = spectra[:, : BANDS * width].view(np.float32).reshape(-1, BANDS, 2 * width)
    power = np.einsum("wbp,wbp->wb", parts, parts)
    levels_db: Floats = 10 * np.log10(power + (RANGE * power.mean(axis=1, keepdims=True) + np.float32(1e-30)))
    return levels_db if features.needs_g else levels_db - levels_db.mean(axis=1, keepdims=True)


@dataclass(frozen=True)
class Likeness:
    examples_db: Floats
    limit_db: float

    @classmethod
    def fit(cls, known_db: Floats, others_db: Floats, least_limit_db: float = 0) -> "Likeness":
        """`others_db` are more signatures of the same kind. How far they lie from the known ones sets the limit."""
        chosen, gaps_db = [], np.full(len(known_db), np.inf)
        # The farthest is taken each time, so that rare states, such as the end of a life, are kept.
        for _ in range(min(MOST_EXAMPLES, len(known_db))):
            chosen.append(known_db[gaps_db.argmax()])
            gaps_db = np.minimum(gaps_db, _gaps_db(known_db, chosen[-1]))
        examples_db = np.array(chosen)
        usual_db = np.quantile([_gaps_db(examples_db, other).min() for other in others_db], USUAL_SHARE)
        return cls(examples_db, max(MARGIN * float(usual_db), least_limit_db, LEAST_LIMIT_DB))

    @classmethod
    def of_anything(cls) -> "Likeness":
        """Returns one that finds every signal familiar, for a model whose training data is not known."""
        return cls(np.zeros((1, BANDS), np.float32), np.inf)

    def distance(self, signature_db: Floats) -> float:
        """Returns the distance from the nearest example. Up to 1 is familiar."""
        # One product finds that example, but rounds too coarsely to give the distance itself.
        gap_db = self.examples_db[(self._half_squares - self.examples_db.dot(signature_db)).argmin()] - signature_db
        return math.sqrt(float(gap_db.dot(gap_db)) / BANDS) / self.limit_db

    def are_familiar(self, signatures_db: Floats) -> NDArray[np.bool_]:
        """Says of each row whether its `distance` is 1 at most."""
        nearest = (self._half_squares - signatures_db.dot(self.examples_db.T)).argmin(axis=1)
        gaps_db = self.examples_db[nearest] - signatures_db
        return np.asarray(np.einsum("wb,wb->w", gaps_db, gaps_db) <= BANDS * self.limit_db**2)

    @cached_property
    def _half_squares(self) -> Floats:
        half_squares: Floats = np.square(self.examples_db).sum(axis=1) / 2
        return half_squares

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        np.savez_compressed(stream, examples_db=self.examples_db.astype(np.float16), limit_db=self.limit_db)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Likeness":
        with np.load(io.BytesIO(content)) as arrays:
            return cls(arrays["examples_db"].astype(np.float32), float(arrays["limit_db"]))


def spread_db(known_db: Floats, recordings: NDArray[Any], kinds: NDArray[Any]) -> float:
    """Returns how far a signature typically lies from other recordings of its kind, or 0 if no kind has two."""
    gaps_db = []
    for index in range(0, len(known_db), -(-len(known_db) // MOST_EXAMPLES)):
        if (others := (kinds == kinds[index]) & (recordings != recordings[index])).any():
            gaps_db.append(_gaps_db(known_db[others], known_db[index]).min())
    return float(np.median(gaps_db)) if gaps_db else 0


@dataclass
class BaselineSignatures:
    """Keeps signatures from all through one machine's learning, in bounded memory."""

    examples_db: list[list[float]] = field(default_factory=list)
    seen: int = 0
    stride: int = 1

    def learn(self, signature_db: Floats) -> None:
        if self.seen % self.stride == 0:
            self.examples_db.append(signature_db.astype(float).round(1).tolist())
        self.seen += 1
        if len(self.examples_db) > MOST_EXAMPLES:
            self.examples_db, self.stride = self.examples_db[::2], 2 * self.stride

    @cached_property
    def likeness(self) -> Likeness | None:
        """Ask for this only once learning is over."""
        examples_db = np.array(self.examples_db, np.float32)
        return Likeness.fit(examples_db[::2], examples_db[1::2]) if len(examples_db) >= FEWEST_EXAMPLES else None


def _gaps_db(examples_db: Floats, signature_db: Floats) -> Floats:
    gaps_db: Floats = np.sqrt(np.square(examples_db - signature_db).mean(axis=1))
    return gaps_db
