"""Runs `bearing-net` on stretches of signal from any machines, in batches and on the network's own device."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp.combs import PARTS, RANKS, SIDEBANDS, FaultOrders, find_combs, network_inputs, plan_demodulation
from edgebear.dsp.demodulation import Demodulation, EnvelopeSpectra
from edgebear.dsp.libraries import array_library, to_host
from edgebear.inference.model import Model

LABELS = ("healthy", "faint", "damaged")  # a faint comb is the part's own, but a good bearing may have it too
BATCH_SAMPLES = 1 << 21  # bounds the memory, however many channels are due at once


@dataclass(frozen=True)
class SteadySignal:
    """This is an unbroken piece of one channel's signal, at a steady speed and in any unit."""

    samples: Floats
    rate_hz: float
    shaft_hz: float
    """It may be 2% off."""
    bearings: Sequence[FaultOrders]
    """They share one set of spectra, so each further one costs little."""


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


class CombScorer:
    def __init__(self, model: Model) -> None:
        self.model = model

    def score(self, stretches: Sequence[SteadySignal]) -> list[list[list[ScoredComb]]]:
        """Returns, for each stretch and each of its bearings, a comb for each part whose order is known."""
        batches: dict[Demodulation, list[int]] = defaultdict(list)
        for index, each in enumerate(stretches):
            batches[plan_demodulation(len(each.samples), each.rate_hz, each.shaft_hz, each.bearings)].append(index)
        results: list[list[list[ScoredComb]]] = [[] for _ in stretches]
        for demodulate, indices in batches.items():
            size = max(BATCH_SAMPLES // demodulate.samples, 1)
            for batch in (indices[first : first + size] for first in range(0, len(indices), size)):
                samples = np.stack([stretches[index].samples[-demodulate.samples :] for index in batch])
                channels, shafts_hz, bearings = zip(
                    *(
                        (channel, stretches[index].shaft_hz, bearing)
                        for channel, index in enumerate(batch)
                        for bearing in stretches[index].bearings
                    ),
                    strict=True,
                )
                with self.model.runner.on_device() as xp:
                    spectra = demodulate(xp.asarray(samples, np.float32))
                    scored = self.score_spectra(spectra, channels, shafts_hz, bearings)
                for channel, combs in zip(channels, scored, strict=True):
                    results[batch[channel]].append(combs)
        return results

    def score_spectra(
        self,
        spectra: EnvelopeSpectra,
        channels: Sequence[int],
        shafts_hz: Sequence[float],
        bearings: Sequence[FaultOrders],
    ) -> list[list[ScoredComb]]:
        """Scores each bearing on its channel of the spectra. Make those and call this inside `runner.on_device()`."""
        combs = find_combs(spectra, channels, shafts_hz, bearings)
        outputs = self.model.runner.infer(network_inputs(combs.features))
        probabilities = np.stack([outputs[part] for part in PARTS], axis=1).reshape(-1, RANKS, len(PARTS), len(LABELS))
        xp = array_library(combs.features)
        columns = (combs.frequency_hz[..., None], combs.band[..., None], combs.harmonic_depths)
        evidence = to_host(xp.concatenate((*columns, combs.harmonics, combs.sidebands), axis=-1))  # in one copy

        # A damaged part's comb comes before a faint one's, and that before something else's.
        ranks = (probabilities @ np.array([0, 0.1, 1], np.float32)).argmax(axis=1)[:, None, :, None]
        chosen, evidence = (np.take_along_axis(each, ranks, 1)[:, 0].tolist() for each in (probabilities, evidence))
        return [
            [_comb(spectra, bearing, *each) for each in zip(bearing.parts, *rows, strict=False)]
            for bearing, *rows in zip(bearings, chosen, evidence, strict=True)
        ]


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
