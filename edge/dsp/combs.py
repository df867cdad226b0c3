"""Finds the combs that a bearing's faults would leave in envelope spectra, and describes each for `bearing-net`.

A comb is a tone with its harmonics. Every number of its description is read at a place that physics gives, so the
sample rate, the unit and the machine never reach the network. All of it runs on NumPy or CuPy arrays.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgebear.arrays import Floats
from edgebear.config.bearings import Bearing, MountedBearing
from edgebear.dsp.demodulation import ENVELOPE_FLOOR_BINS, Demodulation, EnvelopeSpectra
from edgebear.dsp.libraries import array_library

PARTS = ("outer_race", "inner_race", "rolling_element")
RANKS = 2  # combs of each part, as a vane or the mains may lie beside a fault's tone and be stronger
REACH = 0.035  # how far from its expected frequency a tone is looked for: 2% of speed, and 1.5% of slip
TRIALS = 128
APART = 0.006  # the least distance between two combs, as a share of their frequency
HARMONICS, SEARCHED_HARMONICS = 5, 4
LINE_BINS = 5
# Each is a harmonic of the tone, and a number of turns of the shaft or the cage beside it.
SIDEBANDS = ((1, -1), (1, 1), (1, -2), (1, 2), (2, -1), (2, 1), (0, 1), (0, 2))
SUBHARMONICS = (1 / 2, 3 / 2, 1 / 3, 2 / 3)
SHAFT_HARMONICS = (1, 2, 3, 4)
MOST_STRIKES = 16  # in a turn, of vanes on a shaft whose speed is not the stated one
SHAFT_LINE, EXACT = 15.0, 0.0025  # a clear line's prominence, and the share by which it may lie off its place
MESH_TONES = 12
MAINS_HZ, MAINS_DRIFT = (50, 60), 0.001
FEATURES = 85


@dataclass(frozen=True)
class FaultOrders:
    """A bearing, as the impacts that each of its faults gives in one turn of the shaft."""

    bpfo: float
    bpfi: float
    twice_bsf: float | None = None
    """A damaged element strikes both races as it spins. Without this, no element is named."""
    ftf: float | None = None

    @classmethod
    def of(cls, bearing: Bearing) -> "FaultOrders":
        orders = bearing.fault_orders
        return cls(orders["outer_race"], orders["inner_race"], orders["rolling_element"], bearing.cage_order)

    @classmethod
    def mounted(cls, bearing: MountedBearing) -> "FaultOrders":
        """These are in turns of the bearing's own shaft."""
        return cls(bearing.bpfo, bearing.bpfi, bearing.twice_bsf, bearing.ftf)

    @property
    def parts(self) -> tuple[str, ...]:
        """These are the parts that can be named."""
        return PARTS if self.twice_bsf else PARTS[:2]

    @property
    def completed(self) -> tuple[float, float, float, float]:
        """All four. One that is not known is that of a bearing with these races and no contact angle."""
        ftf = self.bpfo / (self.bpfo + self.bpfi)
        ratio = max(1 - 2 * ftf, 0.05)
        return self.bpfo, self.bpfi, self.twice_bsf or min((1 - ratio**2) / ratio, 2 * self.bpfi), self.ftf or ftf


def plan_demodulation(samples: int, rate_hz: float, shaft_hz: float, bearings: Sequence[FaultOrders]) -> Demodulation:
    """Returns the demodulation whose spectra suit all of these bearings."""
    highest_order = max(max(each.bpfo, each.bpfi, each.twice_bsf or 0) for each in bearings)
    return Demodulation.plan(samples, rate_hz, (SEARCHED_HARMONICS + 0.3) * highest_order * shaft_hz)


@dataclass(frozen=True)
class Combs:
    """The best combs of some bearings. Each array's shape begins with (bearings, RANKS, parts)."""

    features: Floats
    frequency_hz: Floats
    band: Floats
    """The index of the band that shows it best."""
    depth: Floats
    """Of the modulation at the tone, in the band where that is deepest."""
    harmonics: Floats
    """The prominence at 1 to `HARMONICS` times the tone."""
    harmonic_depths: Floats
    sidebands: Floats
    """The prominence at `SIDEBANDS`, spaced by the shaft or, for an element, by the cage."""
    is_impostor: Floats
    """It is 1 where the shaft or the mains explains the tone exactly, and 0 elsewhere."""


def find_combs(
    spectra: EnvelopeSpectra, channels: Sequence[int], shafts_hz: Sequence[float], bearings: Sequence[FaultOrders]
) -> Combs:
    """Takes, for each bearing, its channel in the spectra and its shaft's speed, which may be 2% off."""
    return _Search(spectra, channels, shafts_hz, [each.completed for each in bearings]).combs()


def network_inputs(features: Floats) -> Floats:
    """The network judges the first rank, and reads the other beside it. So each bearing gives a row for each rank."""
    both: Floats = array_library(features).stack((features, features[:, ::-1]), axis=1)
    return both.reshape(-1, RANKS * len(PARTS), FEATURES)


class _Search:
    """Arrays here are shaped (bearings, RANKS, parts, readings), with 1 for an axis that they do not vary along."""

    def __init__(self, spectra: EnvelopeSpectra, channels: Sequence[int], shafts_hz: Sequence[float], orders: Any):
        self.spectra = spectra
        self.xp = xp = array_library(spectra.plain)
        self.channel = xp.asarray(np.asarray(channels, np.int64)).reshape(-1, 1, 1, 1)
        self.stated_hz = self._floats(shafts_hz).reshape(-1, 1, 1, 1)
        orders = self._floats(orders)
        self.order, self.cage_order = orders[:, None, :3, None], orders[:, None, 3:, None]
        self.shares = self._floats(np.linspace(1 - REACH, 1 + REACH, TRIALS))
        self.bands = spectra.prominence.shape[1]

        self.band, rough_hz, self.score = self._choose()
        self.numbers = self._floats(range(1, HARMONICS + 1))
        centres_hz, self.lines = self._line(self._envelope, spectra.step_hz, rough_hz * self.numbers)
        weights = xp.maximum(self.lines.max(axis=-1) - 3, 1e-3) * self.numbers
        self.tone_hz = (centres_hz / self.numbers * weights).sum(-1, keepdims=True) / weights.sum(-1, keepdims=True)

    def combs(self) -> Combs:
        xp, spectra = self.xp, self.spectra
        harmonics = self.lines[..., 1:-1].max(axis=-1)
        harmonic_depths = self._depth(self.lines, self.tone_hz * self.numbers, self.band)
        every_band = xp.arange(self.bands)
        in_bands = self._line(lambda hz: self._envelope(hz, every_band[:, None]), spectra.step_hz, self.tone_hz)[1]
        depths = self._depth(in_bands, self.tone_hz, every_band)
        # Noise alone gives a depth in a narrow band, so a band counts as far as its line stands out.
        prominences = in_bands.max(axis=-1)
        depth = (depths * _presence(prominences)).max(axis=-1, keepdims=True)
        by_shaft, by_cage = (self._sidebands(order) for order in (1, self.cage_order))
        edges = self._floats(np.array(spectra.bands_hz) / spectra.bands_hz[-1][1])
        reach_hz = spectra.prominence.shape[2] * spectra.step_hz

        columns = [
            self._floats(np.eye(len(PARTS))),
            _level(harmonics),
            _level(self.lines.sum(axis=-1)[..., :3] / 2) - _level(harmonics[..., :3]),  # how wide the lines are
            _depth_level(harmonic_depths[..., :4]),
            _depth_level(xp.concatenate((depth, depths[..., :1], depths[..., -1:]), axis=-1)),
            _level(xp.concatenate((prominences[..., :1], prominences[..., -1:]), axis=-1)),
            _level(prominences).mean(axis=-1, keepdims=True),
            edges[self.band[..., 0]],
            (self.score - self.score.max(axis=(1, 2), keepdims=True)) / 20,
            xp.minimum(xp.abs(self.tone_hz - self.tone_hz[:, ::-1]) / spectra.step_hz / 8, 1),
            _level(by_shaft),
            _level(by_cage),
            _level(self._envelope(self.tone_hz * self._floats(SUBHARMONICS))),
            xp.log(xp.minimum(self.tone_hz * spectra.duration_s, 4000) / 400) / 3,
            xp.minimum(reach_hz / self.tone_hz, HARMONICS + 1) / HARMONICS,
            *self._shaft_columns(),
            *self._mains_columns(),
        ]
        shape = self.tone_hz.shape[:3]
        features = xp.concatenate([xp.broadcast_to(each, (*shape, each.shape[-1])) for each in columns], axis=-1)
        sidebands = xp.concatenate((by_shaft[:, :, :2], by_cage[:, :, 2:]), axis=2)
        band = self.band[..., 0].astype(np.float32)
        return Combs(
            xp.clip(features, -2, 2),
            self.tone_hz[..., 0],
            band,
            depth[..., 0],
            harmonics,
            harmonic_depths,
            sidebands,
            (self._is_shaft_harmonic() | self._is_from_mains()).astype(np.float32),
        )

    def _choose(self) -> tuple[Any, Floats, Floats]:
        """Returns the band, frequency and score of the combs whose harmonics are highest together."""
        xp = self.xp
        trials_hz = self.order * self.stated_hz * self.shares
        numbers = self._floats(range(1, SEARCHED_HARMONICS + 1))
        # The axis of the ranks holds the bands here.
        every_band = xp.arange(self.bands).reshape(-1, 1, 1, 1)
        lines = 1 + self._envelope(trials_hz[..., None, :] * numbers[:, None], every_band)
        scores = xp.log(lines).sum(axis=3) + xp.log(lines[:, :, :, 0])  # the tone itself counts twice
        bands, best = scores.argmax(axis=1)[:, None], scores.max(axis=1, keepdims=True)
        first = best.argmax(axis=-1)[..., None]
        apart = xp.maximum(APART, 3 * self.spectra.step_hz / trials_hz)
        second = (best * (xp.abs(self.shares - self.shares[first]) > apart)).argmax(axis=-1)[..., None]
        band, tone_hz, score = (
            xp.concatenate([xp.take_along_axis(each, trial, -1) for trial in (first, second)], axis=1)
            for each in (bands, trials_hz, best)
        )
        return band, tone_hz, score

    def _sidebands(self, spacing_order: Any) -> Floats:
        numbers, sides = self._floats(SIDEBANDS).T
        places_hz = self.tone_hz * (numbers + sides * spacing_order / self.order)
        highest: Floats = self._line(self._envelope, self.spectra.step_hz, places_hz)[1].max(axis=-1)
        return highest

    def _shaft_columns(self) -> Iterator[Floats]:
        """Vanes and teeth strike a whole number of times in each turn, and a bearing never quite does.

        The stated speed is too rough to tell 3 from 3.04, so the shaft's own lines must show it.
        """
        xp, spectra, tone_hz = self.xp, self.spectra, self.tone_hz
        strikes = xp.maximum(xp.rint(self.order), 1)
        plain_hz, plain = self._shaft_lines(self._plain, spectra.plain_step_hz, SHAFT_HARMONICS)
        envelope_hz, envelope = self._shaft_lines(self._envelope, spectra.step_hz, SHAFT_HARMONICS[:2])
        # A line at the tone itself says nothing of the shaft.
        plain = plain * (self._floats(SHAFT_HARMONICS) != strikes)
        weight = weighted_hz = xp.zeros_like(tone_hz)
        for speeds_hz, lines in ((plain_hz, plain), (envelope_hz, envelope)):
            is_there = _presence(lines)
            yield _level(lines)
            yield _nearness(tone_hz / speeds_hz / strikes - 1) * is_there
            yield (tone_hz / speeds_hz[..., :1] / self.order - 1) / REACH * is_there[..., :1]
            # Together, each line counts by how exactly it gives the speed.
            weights = xp.minimum(lines, 1000) * is_there * xp.square(self.numbers[: lines.shape[-1]]) + 1e-3
            weight = weight + weights.sum(axis=-1, keepdims=True)
            weighted_hz = weighted_hz + (speeds_hz * weights).sum(axis=-1, keepdims=True)
        shaft_hz = weighted_hz / weight
        off_whole = xp.abs(tone_hz / shaft_hz / strikes - 1)
        doubt = 0.001 + 2 / (xp.sqrt(weight) * self.stated_hz * spectra.duration_s)
        yield _nearness(doubt)
        yield _nearness(off_whole) * _presence(weight)
        yield xp.minimum(off_whole / doubt, 8) / 6
        yield _nearness(tone_hz / self.stated_hz / strikes - 1)
        yield (tone_hz / self.stated_hz / self.order - 1) / REACH
        yield _nearness(self.order / strikes - 1)
        yield self._mains_nearness(plain_hz[..., :2] * self._floats(SHAFT_HARMONICS[:2]), 1)

        turn_hz = tone_hz / strikes
        beside = xp.concatenate((strikes - 1, strikes + 1, 0 * strikes + 1, 0 * strikes + 2), axis=-1)
        yield _level(self._plain(turn_hz * beside))
        own_lines = self._line(self._plain, spectra.plain_step_hz, tone_hz * self.numbers[:3])[1]
        yield _level(own_lines.max(axis=-1))

        # The tone may be a harmonic of a shaft at quite another speed.
        others = self._floats(range(2, MOST_STRIKES + 1))
        once, twice, swing = (
            _level(lines) * (others != strikes)
            for lines in (
                self._plain(tone_hz / others),
                self._plain(2 * tone_hz / others) * (others > 2),
                self._envelope(tone_hz / others),
            )
        )
        for support in (once, (once + twice + swing) / 2):
            yield support.max(axis=-1, keepdims=True)
        yield from self._mesh_columns(shaft_hz)

    def _is_shaft_harmonic(self) -> Any:
        xp, tone_hz = self.xp, self.tone_hz
        strikes, numbers = xp.maximum(xp.rint(self.order), 1), self._floats((1, 2))
        expected_hz = tone_hz / strikes * numbers
        is_there = xp.zeros(expected_hz.shape, bool)
        for read, step_hz in ((self._plain, self.spectra.plain_step_hz), (self._envelope, self.spectra.step_hz)):
            centres_hz, lines = self._line(read, step_hz, expected_hz)
            is_there |= (lines.max(axis=-1) >= SHAFT_LINE) & (xp.abs(centres_hz / expected_hz - 1) <= EXACT)
        # With an even number of strikes the second line lies at a fraction of the tone, where a bearing has its own.
        is_there &= (numbers < strikes) & ((numbers == 1) | (strikes % 2 == 1))
        is_there &= xp.abs(tone_hz / strikes / self.stated_hz - 1) <= 2 * REACH
        return is_there.any(axis=-1)

    def _is_from_mains(self) -> Any:
        """A motor throbs at twice the mains frequency, and that beats with any stronger tone, such as the vanes'."""
        xp, tone_hz, step_hz = self.xp, self.tone_hz, self.spectra.step_hz
        throbs_hz = 2 * self._floats(MAINS_HZ) + 0 * tone_hz
        throb, under, over = (
            self._line(self._envelope, step_hz, each_hz)[1][..., 1:-1].max(axis=-1)
            for each_hz in (throbs_hz, xp.abs(throbs_hz - tone_hz), throbs_hz + tone_hz)
        )
        is_beat = xp.minimum(throb, xp.maximum(under, over)) > self.lines[..., :1, :].max(axis=-1)
        return (is_beat | (xp.abs(tone_hz / throbs_hz - 1) <= MAINS_DRIFT)).any(axis=-1)

    def _mesh_columns(self, shaft_hz: Floats) -> Iterator[Floats]:
        """A chipped tooth strikes once in each turn of its own shaft. Its mesh is a harmonic of both shafts."""
        xp, spectra = self.xp, self.spectra
        width = spectra.plain.shape[1] // (MESH_TONES + 1)
        blocks = spectra.plain[:, width : (MESH_TONES + 1) * width].reshape(-1, MESH_TONES, width)
        peaks = (blocks.argmax(axis=-1) + width * xp.arange(1, MESH_TONES + 1))[self.channel[..., 0]]
        step_hz = spectra.plain_step_hz
        mesh_hz, lines = self._line(self._plain, step_hz, peaks.astype(np.float32) * step_hz)
        levels = _level(lines.max(axis=-1))
        of_tone, of_shaft = (
            xp.exp(-xp.square((mesh_hz / hz - xp.rint(mesh_hz / hz)) / width))
            for hz, width in ((self.tone_hz, 0.03), (shaft_hz, 0.12))
        )
        # A bearing's own harmonics lie there too, but none of them towers over the next.
        beside_hz = mesh_hz[..., None] + self.tone_hz[..., None] * self._floats((-1, 1))
        beside = self._line(self._plain, step_hz, beside_hz)[1].max(axis=-1)
        towering = xp.maximum(levels - _level(beside.max(axis=-1)), 0)
        has_sidebands = _presence(beside.min(axis=-1))
        for share in (1, has_sidebands, of_shaft, of_shaft * has_sidebands):
            yield 2 * (towering * of_tone * share).max(axis=-1, keepdims=True)

    def _mains_columns(self) -> Iterator[Floats]:
        """Magnetic forces modulate a motor's noise at even multiples of the mains frequency, and a buzz at all."""
        yield self._mains_nearness(self.tone_hz, 1)
        yield self._mains_nearness(self.tone_hz, 2)
        yield self.xp.log(self.xp.clip(self.tone_hz, 25, 1000) / 150) / 2  # as only low multiples are common

    def _mains_nearness(self, frequencies_hz: Floats, multiple: int) -> Floats:
        xp, ratios = self.xp, frequencies_hz[..., None] / (multiple * self._floats(MAINS_HZ))
        return _nearness(xp.abs(ratios / xp.maximum(xp.rint(ratios), 1) - 1).min(axis=-1))

    def _shaft_lines(self, read: Any, step_hz: float, harmonics: Sequence[int]) -> tuple[Floats, Floats]:
        """Returns the speed that the line near each harmonic of the stated speed implies, and its prominence."""
        xp, numbers = self.xp, self._floats(harmonics)
        trials_hz = self.stated_hz * numbers
        best = read(trials_hz[..., None] * self.shares).argmax(axis=-1)
        centres_hz, lines = self._line(read, step_hz, trials_hz * self.shares[best])
        is_near = xp.abs(centres_hz / trials_hz - 1) <= REACH  # or it is the skirt of some other line
        return xp.where(is_near, centres_hz, trials_hz) / numbers, lines.max(axis=-1) * is_near

    def _line(self, read: Any, step_hz: float, near_hz: Floats) -> tuple[Floats, Floats]:
        """Returns the centre of each line, to a fraction of a bin, and the prominence of the bins around it."""
        xp = self.xp
        places_hz = (
            xp.rint(near_hz / step_hz)[..., None] + self._floats(np.arange(LINE_BINS) - LINE_BINS // 2)
        ) * step_hz
        lines = read(places_hz)
        weights = xp.square(lines) + 1e-6
        return (places_hz * weights).sum(axis=-1) / weights.sum(axis=-1), lines

    def _depth(self, lines: Floats, frequencies_hz: Floats, band: Any) -> Floats:
        xp, spectra = self.xp, self.spectra
        blocks = (frequencies_hz / (spectra.step_hz * ENVELOPE_FLOOR_BINS)).astype(np.int64)
        floor = spectra.floor[self.channel, band, xp.minimum(blocks, spectra.floor.shape[2] - 1)]
        depth: Floats = xp.sqrt(xp.maximum(lines.sum(axis=-1) - LINE_BINS, 0) * floor / 2.5)
        return depth

    def _envelope(self, frequencies_hz: Floats, band: Any = None) -> Floats:
        """Reads the comb's own band, unless another is given."""
        extra = (..., *[None] * (frequencies_hz.ndim - 4))
        row = self.channel[extra] * self.bands + (self.band[extra] if band is None else band)
        return self._read(self.spectra.prominence, row, frequencies_hz / self.spectra.step_hz)

    def _plain(self, frequencies_hz: Floats) -> Floats:
        row = self.channel[(..., *[None] * (frequencies_hz.ndim - 4))]
        return self._read(self.spectra.plain, row, frequencies_hz / self.spectra.plain_step_hz)

    def _read(self, spectra: Floats, row: Any, places: Floats) -> Floats:
        """A place beyond the spectrum is read at its first bin, which is 0."""
        bins, count = (places + 0.5).astype(np.int64), spectra.shape[-1]
        read: Floats = spectra.take(row * count + bins * ((bins > 0) & (bins < count)))
        return read

    def _floats(self, values: Any) -> Floats:
        floats: Floats = self.xp.asarray(np.asarray(values, np.float32))
        return floats


def _level(prominence: Floats) -> Floats:
    """Returns 0 for no line at all, and 1 for one that is 26 dB over the floor."""
    level: Floats = array_library(prominence).log1p(prominence) / 6
    return level


def _presence(prominence: Floats) -> Floats:
    """Returns 0 for a line that noise often gives, and 1 for one that it seldom does."""
    presence: Floats = array_library(prominence).clip(prominence / 6 - 0.5, 0, 1)
    return presence


def _depth_level(depth: Floats) -> Floats:
    level: Floats = array_library(depth).log(depth + 0.03) / 2 + 0.8
    return level


def _nearness(share: Floats) -> Floats:
    """Returns 1.3 for two frequencies that are equal, and 0 for two that are 5% apart or more."""
    xp = array_library(share)
    nearness: Floats = xp.log(0.05 / xp.minimum(xp.abs(share) + 0.001, 0.05)) / 3
    return nearness
