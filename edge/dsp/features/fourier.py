"""The magnitude spectrum and the Hilbert transform of long windows, from FFTs of every fourth sample.

SciPy vectorises only across transforms, so four short ones take well under half the time of one long one.
"""

from functools import cache

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from edgebear.arrays import Floats

PHASES = 4
# From the phases' spectra to the four quarters of the whole one, and back with positive frequencies turned by -90
# degrees and negative ones by +90.
_TO_QUARTERS = scipy.fft.fft(np.eye(PHASES)).astype(np.complex64)
_TO_TURNED_PHASES = (_TO_QUARTERS.conj() / PHASES * np.repeat([-1j, 1j], PHASES // 2)).astype(np.complex64)


def means_magnitudes_hilberts(windows: Floats) -> tuple[Floats, Floats, Floats]:
    """Each window's mean, and then its two-sided spectrum and its Hilbert transform without that mean."""
    count, length = len(windows), windows.shape[1] // PHASES
    delays, advances = _twiddles(length)
    phases = scipy.fft.rfft(windows.reshape(count, length, PHASES).transpose(0, 2, 1))
    phases *= delays
    quarters = _TO_QUARTERS @ phases  # the first half of each: the second mirrors another quarter's first
    means: Floats = quarters[:, 0, :1].real / windows.shape[1]
    quarters[:, 0, 0] = 0

    magnitudes, half = np.empty((count, PHASES, length), np.float32), length // 2
    np.abs(quarters, out=magnitudes[:, :, : half + 1])
    magnitudes[:, :, half + 1 :] = magnitudes[:, ::-1, half - 1 : 0 : -1]

    quarters[:, PHASES // 2, 0] = 0  # the Nyquist frequency is neither positive nor negative
    np.matmul(_TO_TURNED_PHASES, quarters, out=phases)
    phases *= advances
    hilberts = scipy.fft.irfft(phases.transpose(0, 2, 1), axis=1, overwrite_x=True)
    return means, magnitudes.reshape(windows.shape), hilberts.reshape(windows.shape)


@cache
def _twiddles(length: int) -> tuple[NDArray[np.complex64], NDArray[np.complex64]]:
    turns = np.outer(np.arange(PHASES), np.arange(length // 2 + 1)) / (PHASES * length)
    delays = np.exp(-2j * np.pi * turns).astype(np.complex64)
    return delays, delays.conj()
