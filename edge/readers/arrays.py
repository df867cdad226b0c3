"""Tables from columns that are arrays, or that can be sliced like them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgebear.errors import EdgebearError
from edgebear.readers import naming
from edgebear.readers.clock import Clock
from edgebear.readers.file import InputFile
from edgebear.readers.table import Column, Table, slices
from edgebear.recording import MOST_CHANNELS

JUDGED_ROWS = 1 << 16


def split(file: InputFile, array: NDArray[Any]) -> NDArray[Any]:
    """Returns the array with a row for each channel. Its longer side is taken as time."""
    if array.dtype.kind not in "fiu" or array.squeeze().ndim not in (1, 2) or min(array.squeeze().shape) == 0:
        raise EdgebearError(f"{file} holds {array.dtype} values shaped {array.shape}. Give real samples by channel.")
    matrix = np.atleast_2d(array.squeeze())
    if min(matrix.shape) > MOST_CHANNELS:
        raise EdgebearError(f"{file} is shaped {array.shape}, which is over {MOST_CHANNELS} channels. Give fewer.")
    return matrix if len(matrix) < matrix.shape[1] else matrix.T


def table(
    file: InputFile,
    columns: Sequence[Column],
    arrays: Callable[[], Sequence[NDArray[Any]] | NDArray[Any]],
    stated_hz: float | None,
    given_hz: float | None,
) -> Table:
    """`arrays` is called anew for each piece, so that the pages of a mapped file do not pile up in memory."""
    count, columns = len(arrays()[0]), naming.by_values(columns, [each[:JUDGED_ROWS] for each in arrays()])

    def pieces(chosen: Sequence[int]) -> Iterator[list[NDArray[Any]]]:
        return ([np.array(arrays()[index][rows]) for index in chosen] for rows in slices(count, len(columns)))

    time = next((index for index, column in enumerate(columns) if column.role == "time"), None)
    if time is None:
        return Table(columns, count, pieces, stated_hz)
    clock, first = Clock(str(file), "sample"), 1
    for (times,) in pieces([time]):
        clock.take(times.astype(np.float64), np.arange(first, first + len(times)))
        first += len(times)
    unit_s = naming.SECONDS_PER_UNIT.get((columns[time].unit or "").lower())
    rate_hz, holes, notices = clock.finish(unit_s, given_hz or stated_hz)
    return Table(columns, count, pieces, rate_hz or stated_hz, holes, notices)
