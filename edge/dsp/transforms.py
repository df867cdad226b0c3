"""FFTs in FP32 along the last axis, for calls that come often.

`scipy.fft` takes longer to dispatch a short transform than to compute it, and cannot write into a given array. Its
compiled core can. That core is not public, so a SciPy that has moved it is called in the usual way.
"""

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from edgebear.arrays import Floats

try:
    from scipy.fft._pocketfft import pypocketfft as core
except ImportError:
    core = None

UNSCALED, OVER_LENGTH = 0, 2  # the core's names for what a result is divided by


def rfft(samples: Floats) -> NDArray[np.complex64]:
    spectra = np.empty((*samples.shape[:-1], samples.shape[-1] // 2 + 1), np.complex64)
    rfft_into(samples, spectra)
    return spectra


def rfft_into(samples: Floats, spectra: NDArray[np.complex64]) -> None:
    if core:
        core.r2c(samples, (-1,), True, UNSCALED, spectra)
    else:
        spectra[...] = scipy.fft.rfft(samples)


def ifft_into(spectra: NDArray[np.complex64], signals: NDArray[np.complex64]) -> None:
    if core:
        core.c2c(spectra, (-1,), False, OVER_LENGTH, signals)
    else:
        signals[...] = scipy.fft.ifft(spectra)
