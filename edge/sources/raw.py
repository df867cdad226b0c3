"""Raw samples from standard input or a FIFO."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgebear.errors import EdgebearError
from edgebear.recording import SignalOptions
from edgebear.sources.base import Block, Source

FORMATS = {
    f"{name}{order_name}": np.dtype(order + code)
    for name, code in {"f32": "f4", "f64": "f8", "s16": "i2", "s32": "i4"}.items()
    for order_name, order in {"le": "<", "be": ">"}.items()
}


class RawSource(Source):
    def __init__(self, device: str, options: SignalOptions) -> None:
        if options.sample_format not in FORMATS:
            raise EdgebearError(f"Unknown format {options.sample_format!r}. Choose from {', '.join(FORMATS)}.")
        self.name = "stdin" if device == "-" else Path(device).name
        self._device, self._options = device, options
        self._rate_hz = options.rate_of(self.name, None)

    def blocks(self) -> Iterator[Block]:
        options, dtype = self._options, FORMATS[self._options.sample_format]
        frame_bytes, first_sample = dtype.itemsize * options.interleaved_channels, 0
        with sys.stdin.buffer if self._device == "-" else Path(self._device).open("rb") as stream:
            while content := stream.read(round(self._rate_hz) * frame_bytes):
                count, spare_bytes = divmod(len(content), frame_bytes)
                frames = np.frombuffer(content[: count * frame_bytes], dtype).reshape(
                    count, options.interleaved_channels
                )
                stored = {str(number): column for number, column in enumerate(frames.T, 1)}
                yield Block(options.recording(self.name, stored, None), first_sample)
                first_sample += count
                if spare_bytes:
                    raise EdgebearError(f"{self.name} is cut off within a sample. Check --format and --interleaved.")
