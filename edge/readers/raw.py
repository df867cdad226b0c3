"""Reads files of bare samples, which `--format` and `--interleaved` describe as they do a stream."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers.file import InputFile
from edgebear.readers.naming import COUNTS
from edgebear.readers.table import Column, Table, slices


def read(file: InputFile, options: SignalOptions) -> list[Table]:
    dtype, channels = options.raw_dtype, options.interleaved_channels
    count, spare_bytes = divmod(file.size_bytes, dtype.itemsize * channels)
    if spare_bytes:
        raise EdgebearError(
            f"{file} has {file.size_bytes:,} bytes, which is not a whole number of samples of {channels} channel(s) in "
            f"{options.sample_format}. Check --format and --interleaved, and that the file has no header."
        )

    def pieces(chosen: Sequence[int]) -> Iterator[list[NDArray[Any]]]:
        with file.path.open("rb") as stream:
            for rows in slices(count, channels):
                frames = np.fromfile(stream, dtype, (min(rows.stop, count) - rows.start) * channels)
                yield [frames[index::channels] for index in chosen]

    unit = None if dtype.kind == "f" else COUNTS
    return [Table([Column(str(number + 1), "signal", unit) for number in range(channels)], count, pieces)]
