"""Reads a shaft's speed from the lines that it leaves at whole multiples of that speed in the spectrum."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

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


class Peak(NamedTuple):
    speed_hz: float
    support: float
    """About 5 is one clear line, and noise alone gives under 3."""


class ShaftLines(NamedTuple):
    """This says how far one spectrum supports each of many speeds.

    Its methods read a few bins each, for which plain Python is several times quicker than NumPy.
    """

    speeds_hz: Sequence[float]
    support: Floats
    prominence: Floats
    """This is the spectrum's low end, as power over its floor."""
    floor: Floats
    step_hz: float

    def best(self, lowest_hz: float, highest_hz: float) -> Peak:
        first, end = bisect_left(self.speeds_hz, lowest_hz), bisect_left(self.speeds_hz, highest_hz)
        if first >= end:
            return Peak(math.nan, -math.inf)
        index = first + int(self.support[first:end].argmax())
        return Peak(self.speeds_hz[index], self.support.item(index))

    def rival_support(self, peak: Peak, lowest_hz: float, highest_hz: float) -> float:
        below = self.best(lowest_hz, peak.speed_hz / (1 + RIVAL_APART))
        return max(below.support, self.best(peak.speed_hz * (1 + RIVAL_APART), highest_hz).support)

    def heights_and_floors(self, speed_hz: float, orders: Iterable[float]) -> Iterator[tuple[float, float]]:
        """Yields the prominence of the three bins at each order together, and the floor there."""
        prominence, floor, place = self.prominence.data, self.floor.data, speed_hz / self.step_hz
        for order in orders:
            if 0 < (at := round(order * place)) < len(floor) - 1:
                yield prominence[at - 1] + prominence[at] + prominence[at + 1], floor[at]
            else:
                yield 0, 0

    def power_at(self, frequency_hz: float) -> float:
        """Returns the power of a clear line at this frequency, or 0 if there is none."""
        ((height, floor),) = self.heights_and_floors(frequency_hz, (1,))
        return height * floor if height >= CLEAR_HEIGHT else 0

    def clear_harmonics(self, speed_hz: float) -> list[int]:
        return [number for number, _, _ in self._clear_lines(speed_hz)]

    def refined_hz(self, speed_hz: float) -> float:
        """Returns the speed to a small fraction of a bin, from the centres of its lines.

        Each harmonic counts only if it agrees with the lower ones, as a bearing's tones may lie just beside it.
        """
        place, variance = speed_hz / self.step_hz, PEAK_VARIANCE
        for number, height, centre in self._clear_lines(speed_hz):
            error, own_variance = centre / number - place, (0.002 + 0.7 / height) / (number * number)
            if error * error < 6 * (variance + own_variance):
                gain = variance / (variance + own_variance)
                place, variance = place + gain * error, (1 - gain) * variance
        return place * self.step_hz

    def _clear_lines(self, speed_hz: float) -> Iterator[tuple[int, float, float]]:
        """Yields the number of each clear harmonic, the height of its five bins together, and its centre in bins."""
        prominence, place = self.prominence.data, speed_hz / self.step_hz
        for number in range(1, len(HARMONICS) + 1):
            if 2 <= (at := round(number * place)) < len(prominence) - 2:
                lowest, lower, middle, higher, highest = prominence[at - 2 : at + 3].tolist()
                if (height := lowest + lower + middle + higher + highest) >= CLEAR_HEIGHT:
                    yield number, height, at + (2 * (highest - lowest) + higher - lower) / height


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
    speeds_hz, combs, spread = _plan(step_hz, bins, first_octave, end_octave)
    medians = np.sort(power[:, :bins].reshape(len(power), bins // FLOOR_BINS, FLOOR_BINS))[..., FLOOR_BINS // 2]
    # A noiseless tone has no floor of its own.
    least = 1e-9 * power.max(axis=1, keepdims=True, initial=0) + 1e-30
    floor = np.exp(np.log(medians + least) @ spread) / np.float32(math.log(2))
    prominence = power[:, :bins] / floor
    levels = np.minimum(np.log(np.maximum(prominence / NOISE_PROMINENCE, 1)), MOST_LEVEL)
    support = np.concatenate([levels[:, : len(comb)] @ comb for comb in combs], axis=1)
    return [ShaftLines(speeds_hz, *row, step_hz) for row in zip(support, prominence, floor, strict=True)]


def _pooled(power: Floats, bins: int) -> Floats:
    """Each new bin is centred on an old one."""
    if bins == 1:
        return power
    padded = np.pad(power, ((0, 0), (bins // 2, 0)))
    pooled: Floats = padded[:, : padded.shape[1] // bins * bins].reshape(len(power), -1, bins).sum(axis=2)
    return pooled


@lru_cache(12)
def _plan(step_hz: float, bins: int, first_octave: int, end_octave: int) -> tuple[list[float], list[Floats], Floats]:
    """Returns the trial speeds, the matrices that sum their harmonics, and the one that interpolates the floor."""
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
    # Each octave of speeds has its own matrix, which ends at the last bin that it reads.
    octaves = np.split(comb[:bins], range(TRIALS_PER_OCTAVE, len(speeds_hz), TRIALS_PER_OCTAVE), axis=1)
    combs = [each[: np.flatnonzero(each.any(axis=1)).max(initial=0) + 1].copy() for each in octaves]
    return speeds_hz.tolist(), combs, spread.reshape(len(centres), bins)
