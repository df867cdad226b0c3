"""WAV files: floats are accelerations, integers are counts."""

import warnings
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from edgebear.errors import EdgebearError, first_line
from edgebear.recording import Recording, SignalOptions


def read(path: Path, options: SignalOptions) -> Recording:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", wavfile.WavFileWarning)  # a recorder's own chunks do no harm
            warnings.filterwarnings("error", "Reached EOF prematurely")
            rate_hz, frames = wavfile.read(path)
    except Exception as error:  # SciPy raises half a dozen types, by where the damage lies
        raise EdgebearError(
            f"{path} is cut off or not a PCM or float WAV file ({first_line(error)}). Copy it again."
        ) from error
    if frames.dtype == np.int32 and _bytes_per_sample(path) == 3:
        frames = frames >> 8  # SciPy pads 24-bit samples at the low end, but a sensitivity is in true counts
    columns = np.atleast_2d(frames.T)
    return options.recording(str(path), {str(n): column for n, column in enumerate(columns, 1)}, rate_hz)


def _bytes_per_sample(path: Path) -> int:
    try:
        return int(wavfile.read(path, mmap=True)[1].itemsize)
    except ValueError:  # the one width under four bytes that SciPy widens, and so cannot map
        return 3
