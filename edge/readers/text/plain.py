"""Splits a small file of plain rows with NumPy, in less time than Arrow's reader takes to start."""

from collections.abc import Sequence

import numpy as np
import pyarrow
from numpy.typing import NDArray

from edgebear.readers.text.cells import STAMP
from edgebear.readers.text.layout import TextLayout

NOT_PLAIN = (b'"', b"\r", b"#", b"%", b"/")


class PlainRows:
    """Every line has a cell for each column, and there are no quotes or comments."""

    def __init__(self, content: bytes, ends: NDArray[np.intp], width: int) -> None:
        self._content, self._ends, self._width, self.count = content, ends, width, len(ends) // width

    @classmethod
    def of(cls, content: bytes, layout: TextLayout) -> "PlainRows | None":
        """Takes a whole file in ASCII, and returns None if its rows are not plain."""
        if layout.decimal != "." or layout.delimiter == " " or STAMP in layout.kinds:
            return None
        content = content.replace(b"\r\n", b"\n") if b"\r" in content else content
        skipped = layout.titles.count + layout.skipped_rows
        *titles, content = content.split(b"\n", skipped)
        if len(titles) < skipped or b"\r" in b"".join(titles) or any(mark in content for mark in NOT_PLAIN):
            return None
        content = content if content.endswith(b"\n") else content + b"\n"
        letters, width = np.frombuffer(content, np.uint8), len(layout.kinds)
        is_newline = letters == ord("\n")
        ends = (is_newline | (letters == ord(layout.delimiter))).nonzero()[0]
        is_even = len(ends) == np.count_nonzero(is_newline) * width and is_newline[ends[width - 1 :: width]].all()
        return cls(content, ends, width) if is_even else None

    def values(self, index: int) -> NDArray[np.float64]:
        """Raises `ArrowInvalid` if a cell is not a bare number."""
        count, width = self.count, self._width
        # Arrow sees the column's cells, with all that lies between two of them as a null.
        offsets = np.zeros(2 * count, np.int32)
        offsets[1::2] = self._ends[index::width]
        starts = self._ends[(index - 1) % width :: width]
        offsets[0 if index else 2 :: 2] = starts[: count if index else count - 1] + 1
        buffers: Sequence[object] = (b"\x55" * (count // 4 + 1), offsets, self._content)
        cells = pyarrow.Array.from_buffers(pyarrow.binary(), 2 * count - 1, [*map(pyarrow.py_buffer, buffers)])
        return np.frombuffer(cells.cast(pyarrow.float64()).buffers()[1], np.float64, 2 * count - 1)[::2]
