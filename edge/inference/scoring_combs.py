"""Runs `bearing-net` on stretches of signal from any machines, in batches and on the network's own device."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp.combs import PARTS, RANKS, SIDEBANDS, FaultOrders, find_combs, network_inputs, plan_demodulation
from edgebear.dsp.demodulation import Demodulation, EnvelopeSpectra
from edgebear.dsp.libraries import array_library, in_whole_lanes, to_host
from edgebear.dsp.tones import strongest_tones_hz
from edgebear.inference.model import Model

LABELS = ("healthy", "faint", "damaged")  # a faint comb is the part's own, but a good bearing may have it too
LOWEST_IMPACT_ORDER = 1.5
USUAL_SHAFT_HZ, USUAL_BEARING, WIDEST_BEARING = 30.0, FaultOrders(3.6, 5.4), FaultOrders(6.0, 8.0)
TRIED_TONES, TONE_ORDERS, TONES_HZ = 2, (2.2, 16), (35, 600)
BATCH_SAMPLES = 1 << 22  # bounds the memory, however many channels are due at once
CACHED_SAMPLES = 1 << 20  # are demodulated at once on the CPU, so that they stay in its cache


@dataclass(frozen=True)
class SteadySignal:
    """This is an unbroken stretch of one channel's signal, at a steady speed and in any unit."""

    pieces: Sequence[Floats]
    rate_hz: float
    shaft_hz: float | None
    """It may be 2% off. Without it there can be no `bearings`."""
    bearings: Sequence[FaultOrders]
    """They share one set of spectra, so each further one costs little."""
    ratios: Sequence[float] = ()
    """Each bearing's own shaft turns this many times as fast, or else just as fast."""
    tries_tones: bool = False
    """The strongest tones are also scored, each as if it were some bearing's BPFO and its BPFI."""
    keeps_spectra: bool = False

    @property
    def mounted(self) -> list[tuple[float, FaultOrders]]:
        """Returns each bearing with the speed of its own shaft."""
        ratios = self.ratios or [1] * len(self.bearings)
        return [(ratio * (self.shaft_hz or 0), each) for ratio, each in zip(ratios, self.bearings, strict=True)]

    @property
    def demodulation(self) -> Demodulation:
        usual = [(self.shaft_hz or USUAL_SHAFT_HZ, WIDEST_BEARING)] * (not self.bearings)
        shaft_hz, bearing = max(self.mounted + usual, key=lambda pair: pair[0] * max(pair[1].completed))
        return plan_demodulation(sum(map(len, self.pieces)), self.rate_hz, shaft_hz, [bearing])


@dataclass(frozen=True)
class ScoredComb:
    """This is the comb that speaks most for one part of one bearing."""

    part: str
    damaged: float
    """This is the probability that the part is damaged."""
    own: float
    """This is the probability that the part makes the comb at all, however faintly."""
    frequency_hz: float
    band_hz: tuple[float, float]
    depth: float
    """This is the depth of modulation of the tone and its harmonics together."""
    harmonics: list[float]
    """These are the prominences at 1, 2, 3... times the tone."""
    sidebands: list[tuple[float, float]]
    """Each is a frequency and its prominence."""


@dataclass(frozen=True)
class ScoredSignal:
    bearings: list[list[ScoredComb]]
    """Each bearing has a comb for each of its parts whose order is known."""
    deepest_line: float
    """This is the depth of modulation of whatever strikes hardest, faster than the shaft turns."""
    tones: Sequence[ScoredComb] = ()
    spectra: EnvelopeSpectra | None = None
    """These are this signal's alone, in the host's memory."""


def score_signals(model: Model, signals: Sequence[SteadySignal]) -> list[ScoredSignal]:
    """Those of one length and rate, at about the same speed, go through together."""
    alike: dict[Demodulation, list[int]] = defaultdict(list)
    for index, each in enumerate(signals):
        alike[each.demodulation].append(index)
    results: dict[int, ScoredSignal] = {}
    for demodulate, indices in alike.items():
        size = max(BATCH_SAMPLES // demodulate.samples, 1)
        for batch in (indices[first : first + size] for first in range(0, len(indices), size)):
            results.update(zip(batch, _score_batch(model, demodulate, [signals[each] for each in batch]), strict=True))
    return [results[index] for index in range(len(signals))]


def score_spectra(
    model: Model,
    spectra: EnvelopeSpectra,
    channels: Sequence[int],
    shafts_hz: Sequence[float],
    bearings: Sequence[FaultOrders],
) -> list[list[ScoredComb]]:
    """Scores each bearing on its channel of the spectra. Make those and call this in `model.runner.on_device()`."""
    combs = find_combs(spectra, channels, shafts_hz, bearings)
    outputs = model.runner.infer(network_inputs(combs.features))
    probabilities = np.stack([outputs[part] for part in PARTS], axis=1).reshape(-1, RANKS, len(PARTS), len(LABELS))
    if not np.isfinite(probabilities).all():
        raise ArithmeticError("its outputs are not numbers")
    singles = (each[..., None] for each in (combs.is_impostor, combs.frequency_hz, combs.band))
    columns = (*singles, combs.harmonic_depths, combs.harmonics)
    evidence = to_host(array_library(combs.band).concatenate((*columns, combs.sidebands), axis=-1))  # in one copy
    is_impostor, evidence = evidence[..., 0] > 0, evidence[..., 1:]
    probabilities[is_impostor] = (1, 0, 0)

    # A damaged part's comb comes before a faint one's, and that before something else's.
    ranks = (probabilities @ np.array([0, 0.1, 1], np.float32)).argmax(axis=1)[:, None, :, None]
    chosen, evidence = (np.take_along_axis(each, ranks, 1)[:, 0].tolist() for each in (probabilities, evidence))
    return [
        [_comb(spectra, bearing, *each) for each in zip(bearing.parts, *rows, strict=False)]
        for bearing, *rows in zip(bearings, chosen, evidence, strict=True)
    ]


def _score_batch(model: Model, demodulate: Demodulation, signals: Sequence[SteadySignal]) -> list[ScoredSignal]:
    with model.runner.on_device() as xp:
        size = in_whole_lanes(CACHED_SAMPLES // demodulate.samples) if xp is np else len(signals)
        groups = (_rows(signals[first : first + size], demodulate.samples) for first in range(0, len(signals), size))
        spectra = EnvelopeSpectra.joined([demodulate(xp.asarray(rows)) for rows in groups])
        lowest_hz = [LOWEST_IMPACT_ORDER * (each.shaft_hz or USUAL_SHAFT_HZ / 2) for each in signals]
        deepest = spectra.deepest_lines(lowest_hz).tolist()
        on_host = [
            spectra.of_channel(channel) if each.keeps_spectra or (each.tries_tones and depth) else None
            for channel, (each, depth) in enumerate(zip(signals, deepest, strict=True))
        ]
        trials = [
            _trials(own, each) if own and each.tries_tones else [] for each, own in zip(signals, on_host, strict=True)
        ]
        asked = [(channel, *pair) for channel, each in enumerate(signals) for pair in (*each.mounted, *trials[channel])]
        scored = iter(score_spectra(model, spectra, *zip(*asked, strict=True)) if asked else ())
    results = []
    for each, depth, own, tried in zip(signals, deepest, on_host, trials, strict=True):
        bearings = list(islice(scored, len(each.bearings)))
        tones = [combs[index % 2] for index, combs in enumerate(islice(scored, len(tried)))]
        results.append(ScoredSignal(bearings, depth, tones, own))
    return results


def _rows(signals: Sequence[SteadySignal], samples: int) -> Floats:
    """Returns the last so many samples of each signal."""
    lengths = [sum(map(len, each.pieces)) for each in signals]
    rows = np.empty((len(signals), max(lengths)), np.float32)
    for row, each, length in zip(rows, signals, lengths, strict=True):
        np.concatenate(each.pieces, out=row[-length:])
    return rows[:, -samples:]


def _trials(spectra: EnvelopeSpectra, signal: SteadySignal) -> list[tuple[float, FaultOrders]]:
    """Returns two made-up bearings and speeds for each strong tone: it is the first's BPFO, and the second's BPFI."""
    shaft_hz = signal.shaft_hz
    lowest_hz, highest_hz = [order * shaft_hz for order in TONE_ORDERS] if shaft_hz else TONES_HZ
    trials = []
    for tone_hz in strongest_tones_hz(spectra, lowest_hz, highest_hz, TRIED_TONES):
        for own_order in (USUAL_BEARING.bpfo, USUAL_BEARING.bpfi):
            scale = tone_hz / shaft_hz / own_order if shaft_hz else 1
            trials.append(
                (shaft_hz or tone_hz / own_order, FaultOrders(scale * USUAL_BEARING.bpfo, scale * USUAL_BEARING.bpfi))
            )
    return trials


def _comb(spectra: EnvelopeSpectra, bearing: FaultOrders, part: str, chances: Any, evidence: Any) -> ScoredComb:
    tone_hz, band, *lines = evidence
    count = (len(lines) - len(SIDEBANDS)) // 2
    depths, harmonics, beside = lines[:count], lines[count : 2 * count], lines[2 * count :]
    orders = bearing.completed
    spacing = (orders[-1] if part == "rolling_element" else 1) / orders[PARTS.index(part)]
    sidebands = [
        (tone_hz * (harmonic + side * spacing), prominence)
        for (harmonic, side), prominence in zip(SIDEBANDS, beside, strict=True)
        if harmonic
    ]
    depth = sum(each**2 for each in depths) ** 0.5
    return ScoredComb(
        part, chances[2], 1 - chances[0], tone_hz, spectra.bands_hz[int(band)], depth, harmonics, sidebands
    )
