"""Tells a bearing's tone from those of the mains and of the shaft, which can fall on the same orders."""

import math

import numpy as np
from numpy.typing import NDArray

from edgebear.dsp.envelope import OVERSAMPLING, Lines

MAINS_HZ = np.array([50, 60])
MOST_MAINS_HARMONICS = 6  # a drive's rectifier has six pulses
MAINS_DRIFT = 0.002
# Where the shaft's lines are looked for, as its speed may have changed. Under half, the cage would pass for it.
SPEED_SHARES = (0.55, 1.25)
NEAR_SHARE = 0.03  # of the stated speed
SHAFT_LINE = 12.0  # the prominence from which a line counts
OFF_PEAK_DB = 6.0
# Of the best speed's support, which another must have to pass for the shaft's: near the stated speed, and far from it.
NEAR_SUPPORT, FAR_SUPPORT = 0.3, 0.6
SMEAR_SUPPORT = 0.4  # of a line's, which is more than a steady one leaves beside its main lobe
WANDER_SHARE, WANDER_HEIGHT = 0.05, 0.7

Hertz = NDArray[np.float64]


def is_mains(frequency_hz: float, envelope: Lines) -> bool:
    """Magnetic forces modulate a motor's noise at even multiples of the mains frequency, and a buzz at all of them."""
    for mains_hz in MAINS_HZ:
        multiple = round(frequency_hz / mains_hz)
        is_close = abs(frequency_hz - multiple * mains_hz) <= MAINS_DRIFT * frequency_hz + envelope.step_hz / 2
        if is_close and multiple <= MOST_MAINS_HARMONICS and (multiple % 2 == 0 or envelope.at(mains_hz) >= SHAFT_LINE):
            return True
    return False


def is_shaft_harmonic(frequency_hz: float, envelope: Lines, plain: Lines, stated_hz: float) -> bool:
    """Vanes and teeth strike a whole number of times in each turn, and a bearing never quite does.

    The stated speed is too rough to tell 3 from 3.04, so the shaft's own lines must decide: at once and
    twice its speed in the signal, and at once in the envelope. Where they cannot, the tone is no evidence.
    """
    lobe_hz = 2 * OVERSAMPLING * plain.step_hz  # half the width of a steady line

    def support_db(turns_hz: Hertz, without_hum: bool) -> NDArray[np.float64]:
        lines = np.array([plain.at(turns_hz), plain.at(2 * turns_hz), envelope.at(turns_hz)])
        if without_hum:
            from_hum_hz = np.abs(np.outer((1, 2), turns_hz)[..., None] - np.outer((1, 2), MAINS_HZ).ravel())
            lines[:2] *= from_hum_hz.min(axis=2) > lobe_hz
        return np.asarray(10 * np.log10(np.maximum(lines / SHAFT_LINE, 1)).sum(axis=0))

    speeds_hz = np.arange(SPEED_SHARES[0] * stated_hz, SPEED_SHARES[1] * stated_hz, plain.step_hz / 2)
    # The hum of the mains is no line of the shaft's, and must not outvote those that are.
    by_speed_db, tones_hz = support_db(speeds_hz, without_hum=True), _spread(frequency_hz, envelope)

    for strikes in range(math.ceil(frequency_hz / speeds_hz[-1]), math.floor(frequency_hz / speeds_hz[0]) + 1):
        turn_hz = frequency_hz / strikes
        apart_hz, is_near = np.abs(speeds_hz - turn_hz), abs(turn_hz / stated_hz - 1) <= NEAR_SHARE
        own_db = support_db(tones_hz / strikes, without_hum=not is_near).max()
        line = np.argmax(np.where(apart_hz <= NEAR_SHARE * stated_hz, by_speed_db, -1))
        if is_near and by_speed_db[line] < OFF_PEAK_DB:
            return True
        is_on_a_line = own_db > max(by_speed_db[apart_hz <= lobe_hz].max() - OFF_PEAK_DB, 0)
        is_in_a_smear = apart_hz[line] > lobe_hz and own_db > SMEAR_SUPPORT * by_speed_db[line]
        if (is_on_a_line or is_in_a_smear) and own_db >= (NEAR_SUPPORT if is_near else FAR_SUPPORT) * by_speed_db.max():
            return True
    return False


def _spread(frequency_hz: float, envelope: Lines) -> Hertz:
    """All the frequencies that a tone has had, while the speed wandered."""
    near, height = (
        envelope.around(frequency_hz, WANDER_SHARE * frequency_hz),
        envelope.amplitudes[envelope.around(frequency_hz)],
    )
    bins = near.start + np.flatnonzero(envelope.amplitudes[near] >= WANDER_HEIGHT * height)
    return np.append(bins * envelope.step_hz, frequency_hz)
