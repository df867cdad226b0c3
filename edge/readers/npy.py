"""Reads NumPy's files: one array of samples by channel, or of named fields. Nothing is unpickled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgebear.config.signal import SignalOptions
from edgebear.readers import arrays, naming
from edgebear.readers.file import InputFile
from edgebear.readers.table import Table


def read(file: InputFile, options: SignalOptions) -> list[Table]:
    def mapped() -> list[NDArray[Any]]:
        array = np.lib.format.open_memmap(file.path, "r")
        return [array[name].reshape(len(array)) for name in fields] or list(arrays.split(file, array))

    dtype = np.lib.format.open_memmap(file.path, "r").dtype
    fields = [name for name in dtype.names or () if dtype[name].kind in "fiu"]
    names = fields or [str(number + 1) for number in range(len(mapped()))]
    return [arrays.table(file, [naming.column(name) for name in names], mapped, None, options.rate_hz)]
