"""Turns simulated signals into the network's inputs and their labels."""

import numpy as np
from numpy.typing import NDArray

from edgebear.arrays import Floats
from edgebear.dsp.combs import Combs, FaultOrders, find_combs, network_inputs, plan_demodulation
from edgebear.trainer.bearing_net.machines import DrawnSignal, Setting, draw_signal

# Good bearings tick, with depths of modulation up to about 0.2. Each signal draws where damage begins.
DAMAGE_DEPTHS = (0.12, 0.2)
OWN_SHARE, SHOULDER_SHARE = 0.004, 0.02  # of a part's frequency: how far from it a comb may lie
SAME_LINE_BINS = 4
UNSURE = -100  # PyTorch's loss passes over this label
LEAST_PROMINENCE = 4.0  # of the tone or its second harmonic, under which a comb lies on a fault's tone by chance
WIDEST_BEARING = FaultOrders(10.0, 12.0)


def describe(seed: list[int], setting: Setting | None = None) -> tuple[DrawnSignal, Floats, NDArray[np.int64]]:
    """Draws a signal, and returns it with the network's inputs and their labels with a row for each rank."""
    signal, random = draw_signal(seed, setting), np.random.default_rng([*seed, 1, 1])
    drawn, orders = signal.setting, FaultOrders.of(signal.setting.bearing)
    # A sensor's spectra may have been made for a larger bearing too.
    sharing = [orders, WIDEST_BEARING] if not setting and random.random() < 0.25 else [orders]
    demodulate = plan_demodulation(drawn.samples, drawn.rate_hz, drawn.stated_hz, sharing)
    spectra = demodulate(signal.samples[None])
    combs = find_combs(spectra, [0], [drawn.stated_hz], [orders])
    labels = _label(signal, combs, spectra.step_hz, random.uniform(*DAMAGE_DEPTHS))
    return signal, network_inputs(combs.features), labels


def simulate(seed: int, numbers: range) -> tuple[Floats, NDArray[np.int64]]:
    """Returns the inputs and labels of these machines. Each depends only on the seed and on its own number."""
    inputs, labels = zip(*(describe([seed, number])[1:] for number in numbers), strict=True)
    return np.concatenate(inputs), np.concatenate(labels)


def _label(signal: DrawnSignal, combs: Combs, step_hz: float, damage_depth: float) -> NDArray[np.int64]:
    """Returns, for each rank and part, the comb's index in `LABELS`, or `UNSURE`."""
    frequency_hz, resolution_hz = combs.frequency_hz[0], signal.setting.rate_hz / signal.setting.samples
    apart = (np.abs(frequency_hz - signal.tones_hz) - resolution_hz / 3) / frequency_hz
    is_own = (apart <= OWN_SHARE) & (combs.harmonics[0, ..., :2].max(axis=-1) >= LEAST_PROMINENCE)
    noise_share = np.maximum(combs.harmonics[0, ..., 0], LEAST_PROMINENCE) ** -0.5
    is_deep = combs.depth[0] * (1 - noise_share) >= damage_depth
    # A deep comb may be the shoulder of a fault's smeared line, or something else that lies over a faint tick.
    is_unsure = is_deep & np.where(signal.is_damaged, ~is_own & (apart <= SHOULDER_SHARE), is_own)
    labels = np.where(is_unsure, UNSURE, is_own * (1 + is_deep))
    labels[1, np.ptp(frequency_hz, axis=0) < SAME_LINE_BINS * step_hz] = 0  # the first comb speaks for that line
    return labels
