"""Reads a shaft's speed from the lines that it leaves at whole multiples of that speed in the spectrum."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import numpy as np
from numpy.typing import NDArray

from edgebear.arrays import Floats
from edgebear.dsp.spectrum import Spectrum

HARMONICS = np.arange(1, 9)
WEIGHTS = HARMONICS**-0.75
# A shaft at half the speed would have lines between these harmonics too, and a crowded spectrum has lines everywhere.
BETWEEN_WEIGHT = 0.75
FLOOR_BINS = 24
NOISE_PROMINENCE, MOST_LEVEL = 2.0, 9.0  # a line's level is the logarithm of its prominence over the first
MAINS_LINES_HZ, MAINS_WEIGHT = np.array([50, 60, 100, 120, 150, 180]), 0.6
TRIALS_PER_OCTAVE = 170
FEWEST_BINS, MOST_BINS = 5, 4096  # under the slowest speed that can be read, and in all
FINEST_STEP = 1 / 32  # of the slowest speed: finer bins would split a line that wanders
RIVAL_APART = 0.06
PEAK_VARIANCE = 0.3  # in bins squared, of a speed that was read from a comb's peak
CLEAR_HEIGHT = 20.0  # of the five bins of a line together
_BESIDE = np.arange(-2, 3)


@dataclass(frozen=True, slots=True)
class Peak:
    speed_hz: float
    support: float
    """About 5 is one clear line, and noise alone gives under 3."""


@dataclass(frozen=True, slots=True)
class ShaftLines:
    """This says how far one spectrum supports each of many speeds."""

    speeds_hz: NDArray[np.float64]
    support: Floats
    prominence: Floats
    """This is the spectrum's low end, as power over its floor."""
    floor: Floats
    step_hz: float

    def best(self, lowest_hz: float, highest_hz: float) -> Peak:
        first, end = self.speeds_hz.searchsorted((lowest_hz, highest_hz))
        if first >= end:
            return Peak(math.nan, -math.inf)
        index = first + self.support[first:end].argmax()
        return Peak(float(self.speeds_hz[index]), float(self.support[index]))

    def rival_support(self, peak: Peak, lowest_hz: float, highest_hz: float) -> float:
        below = self.best(lowest_hz, peak.speed_hz / (1 + RIVAL_APART))
        return max(below.support, self.best(peak.speed_hz * (1 + RIVAL_APART), highest_hz).support)

    def power_at(self, frequency_hz: float) -> float:
        """Returns the power of a clear line at this frequency, or 0 if there is none."""
        place = round(frequency_hz / self.step_hz)
        height = float(self.prominence[max(place - 1, 0) : place + 2].sum())
        return height * float(self.floor[place]) if height >= CLEAR_HEIGHT and place < len(self.floor) else 0

    def clear_harmonics(self, speed_hz: float) -> list[int]:
        bins = np.rint(HARMONICS * (speed_hz / self.step_hz)).astype(np.intp)[:, None] + _BESIDE
        clear: list[int] = HARMONICS[self.prominence.take(bins, mode="clip").sum(axis=1) >= CLEAR_HEIGHT].tolist()
        return clear

    def refined_hz(self, speed_hz: float) -> float:
        """Returns the speed to a small fraction of a bin, from the centres of its lines.

        Each harmonic counts only if it agrees with the lower ones, as a bearing's tones may lie just beside it.
        """
        place, variance = speed_hz / self.step_hz, PEAK_VARIANCE
        bins = np.rint(HARMONICS * place).astype(np.intp)[:, None] + _BESIDE
        lines = self.prominence.take(bins, mode="clip")
        for number, height, moment in zip(count(1), lines.sum(axis=1).tolist(), (lines * bins).sum(axis=1).tolist()):
            if height >= CLEAR_HEIGHT:
                error, own_variance = moment / height / number - place, (0.002 + 0.7 / height) / number**2
                if error**2 < 6 * (variance + own_variance):
                    gain = variance / (variance + own_variance)
                    place, variance = place + gain * error, (1 - gain) * variance
        return place * self.step_hz


def octaves_of(lowest_hz: float, highest_hz: float) -> tuple[int, int]:
    """Widens a range of speeds to whole octaves, which many machines can share."""
    return math.floor(math.log2(lowest_hz)), math.floor(math.log2(highest_hz)) + 1


def find_shaft_lines(spectrum: Spectrum, octaves: tuple[int, int]) -> list[ShaftLines] | None:
    """Takes a spectrum in each row. Returns None if their bins are too wide for most of those speeds."""
    first_octave, end_octave = octaves
    if FEWEST_BINS * spectrum.step_hz > 2.0 ** (end_octave - 1) or spectrum.power.shape[1] < 2 * FLOOR_BINS:
        return None
    reach_bins = (HARMONICS[-1] + 0.5) * 2.0**end_octave / spectrum.step_hz
    pooled = max(int(FINEST_STEP * 2.0**first_octave / spectrum.step_hz), math.ceil(reach_bins / MOST_BINS), 1)
    power, step_hz = (
        _pooled(spectrum.power[:, : math.ceil(reach_bins) + pooled * FLOOR_BINS], pooled),
        spectrum.step_hz * pooled,
    )
    bins = power.shape[1] // FLOOR_BINS * FLOOR_BINS
    if not bins:
        return None
    speeds_hz, comb, spread = _plan(step_hz, bins, first_octave, end_octave)
    medians = np.sort(power[:, :bins].reshape(len(power), bins // FLOOR_BINS, FLOOR_BINS))[..., FLOOR_BINS // 2]
    # A noiseless tone has no floor of its own.
    least = 1e-9 * power.max(axis=1, keepdims=True, initial=0) + 1e-30
    floor = np.exp(np.log(medians + least) @ spread) / np.float32(math.log(2))
    prominence = power[:, :bins] / floor
    levels = np.minimum(np.log(np.maximum(prominence / NOISE_PROMINENCE, 1)), MOST_LEVEL)
    return [ShaftLines(speeds_hz, *row, step_hz) for row in zip(levels @ comb, prominence, floor, strict=True)]


def _pooled(power: Floats, bins: int) -> Floats:
    """Each new bin is centred on an old one."""
    if bins == 1:
        return power
    padded = np.pad(power, ((0, 0), (bins // 2, 0)))
    pooled: Floats = padded[:, : padded.shape[1] // bins * bins].reshape(len(power), -1, bins).sum(axis=2)
    return pooled


@lru_cache(12)
def _plan(step_hz: float, bins: int, first_octave: int, end_octave: int) -> tuple[NDArray[np.float64], Floats, Floats]:
    """Returns the trial speeds, the matrix that sums their harmonics, and the one that interpolates the floor."""
    speeds_hz = 2.0 ** np.arange(first_octave, end_octave, 1 / TRIALS_PER_OCTAVE)
    speeds_hz = speeds_hz[(speeds_hz >= FEWEST_BINS * step_hz) & (speeds_hz < (bins - 3) * step_hz)]
    comb, trials = np.zeros((bins + 2, len(speeds_hz)), np.float32), np.arange(len(speeds_hz))
    for order, weight in (
        *zip(HARMONICS, WEIGHTS, strict=True),
        *zip(HARMONICS - 0.5, -BETWEEN_WEIGHT * WEIGHTS, strict=True),
    ):
        below, share = np.divmod(np.minimum(order * speeds_hz / step_hz, bins), 1)
        comb[below.astype(int), trials] += weight * (1 - share)
        comb[below.astype(int) + 1, trials] += weight * share
    from_mains_hz = np.abs(step_hz * np.arange(bins + 2)[:, None] - MAINS_LINES_HZ)
    comb[(from_mains_hz < 1.5 * step_hz + 0.002 * MAINS_LINES_HZ).any(axis=1)] *= MAINS_WEIGHT
    centres = FLOOR_BINS * (np.arange(bins // FLOOR_BINS) + 0.5)
    spread = np.array([np.interp(np.arange(bins), centres, row) for row in np.eye(len(centres))], np.float32)
    return speeds_hz, comb[:bins], spread.reshape(len(centres), bins)
