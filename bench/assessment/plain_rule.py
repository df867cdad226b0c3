"""Defines the textbook envelope rule, beside which the diagnosis is scored."""

import numpy as np
import scipy.fft
import scipy.signal

from edgebear.arrays import Floats
from edgebear.dsp.combs import PARTS, FaultOrders

BAND = (0.2, 0.8)  # of the Nyquist frequency
REACH = 0.02
LEAST_PROMINENCE_DB = 20.0


def name_part(samples: Floats, rate_hz: float, shaft_hz: float, bearing: FaultOrders) -> str | None:
    """Returns the part with the highest envelope line near its order, if that is far over the median."""
    ringing = scipy.signal.sosfiltfilt(scipy.signal.butter(4, BAND, "bandpass", output="sos"), samples)
    envelope = np.abs(scipy.signal.hilbert(ringing))
    lines = np.abs(scipy.fft.rfft((envelope - envelope.mean()) * np.hanning(len(envelope))))
    orders = scipy.fft.rfftfreq(len(envelope), 1 / rate_hz) / shaft_hz
    floor = np.median(lines[orders <= 3 * bearing.bpfi])
    heights = [lines[np.abs(orders / order - 1) <= REACH].max(initial=0) for order in bearing.completed[: len(PARTS)]]
    return PARTS[int(np.argmax(heights))] if max(heights) >= floor * 10 ** (LEAST_PROMINENCE_DB / 20) else None
