"""Reads raw samples from a serial port."""

from collections.abc import Generator
from pathlib import Path

import numpy as np
import serial

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.recording import Block
from edgebear.sources.base import LiveSource
from edgebear.sources.raw import Frames

READ_S = 0.05
JUDGED_SAMPLES = 200
CLEARER = 3  # times, that another byte must look like the top one


class SerialSource(LiveSource):
    jitter_s = 0.1

    def __init__(self, device: str, options: SignalOptions) -> None:
        self.name, self._device, self._options = Path(device).name, device, options
        self._frames = Frames(self.name, options)

    def blocks(self) -> Generator[Block, None, None]:
        frames, gathered, dropped_bytes = self._frames, b"", 0
        with serial.Serial(self._device, self._options.baud, timeout=READ_S, exclusive=True) as port:
            while True:
                gathered += port.read(frames.second_bytes)
                if len(gathered) < JUDGED_SAMPLES * frames.dtype.itemsize:
                    yield frames.take(b"")
                    continue
                gathered, frames.spare = frames.spare + gathered, b""
                if slip := misalignment(gathered, frames.dtype):
                    if self._options.interleaved_channels > 1:  # the channels may have changed places too
                        raise EdgebearError(
                            f"{self.name} is out of step. It must start with a whole frame when opened."
                        )
                    # Bytes were lost somewhere in here, so all of it goes, up to the start of a sample.
                    kept = (len(gathered) - slip) % frames.dtype.itemsize
                    gathered, dropped_bytes = gathered[len(gathered) - kept :], dropped_bytes + len(gathered) - kept
                    continue
                yield Block(frames.take(gathered).signal, lost_samples=-(-dropped_bytes // frames.dtype.itemsize))
                gathered, dropped_bytes = b"", 0


def misalignment(content: bytes, dtype: np.dtype[np.generic]) -> int:
    """Returns by how many bytes the last samples start late.

    Nothing marks a sample's start, but its top byte varies least.
    """
    size = dtype.itemsize
    columns = np.frombuffer(content[: len(content) // size * size], np.uint8).reshape(-1, size)[-JUDGED_SAMPLES:].T
    values = np.array([len(np.unique(column)) for column in columns])
    top, onwards = (0, -1) if dtype.byteorder == ">" else (size - 1, 1)
    # And it lies next to another sample's lowest byte, which varies most, unless that is mere padding.
    contrasts = np.roll(values, -onwards) / values
    is_padded = size > 2 and not columns[(top + onwards) % size].any()
    if is_padded or contrasts.max() < CLEARER * max(contrasts[top], 1):
        return 0
    return int(contrasts.argmax() - top) % size
