"""Reads text in which a channel is one long row."""

import re

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import csv

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError, first_line
from edgebear.readers import arrays, naming, statements
from edgebear.readers.file import InputFile
from edgebear.readers.table import Table, refuse_too_many_channels
from edgebear.readers.text.cells import DELIMITERS, is_number
from edgebear.readers.text.rows import to_array
from edgebear.recording import MOST_CHANNELS

MOST_BYTES = 250_000_000
SHORTEST_ROW = 2 * MOST_CHANNELS  # characters
JUDGED_CHARACTERS = 1 << 16


def delimiter_of(line: str) -> str | None:
    """Returns None unless the line has more numbers than a file may have channels."""
    for delimiter in DELIMITERS if len(line) > SHORTEST_ROW else ():
        cells = line[:JUDGED_CHARACTERS].split(delimiter)
        if sum(is_number(cell.strip(' "')) for cell in cells) > MOST_CHANNELS + 1:
            return delimiter
    return None


def read(file: InputFile, delimiter: str, options: SignalOptions) -> Table:
    if file.size_bytes > MOST_BYTES:
        raise EdgebearError(
            f"{file} is over the limit of {MOST_BYTES / 1e9:g} GB for samples in a row. Put each on a line of its own."
        )
    columns, rows, titles = [], list[NDArray[np.float64]](), []
    with file.open_text() as stream:
        for number, line in enumerate(stream, 1):
            if len(line) <= SHORTEST_ROW:
                titles.append(line)
                continue
            refuse_too_many_channels(file, len(rows) + 1)
            line = line.strip(f"{delimiter}[] \n")
            label, _, rest = line.partition(delimiter)
            is_labelled = not is_number(label := label.strip(' "'))
            columns.append(naming.column(label if is_labelled else str(len(rows) + 1)))
            rows.append(_numbers(f"Line {number:,} of {file}", rest if is_labelled else line, delimiter))
    if len({len(row) for row in rows}) > 1:
        raise EdgebearError(f"The rows of {file} differ in length. Put each sample on a line of its own.")
    stated = statements.read(titles)
    return arrays.table(file, stated.applied_to(columns), rows.copy, stated.rate_hz, options.rate_hz)


def _numbers(place: str, line: str, delimiter: str) -> NDArray[np.float64]:
    text = (re.sub(" +", " ", line) if delimiter == " " else line).replace(delimiter, "\n")
    try:
        table = csv.read_csv(
            pyarrow.BufferReader(text.encode()),
            csv.ReadOptions(column_names=["0"]),
            csv.ParseOptions(delimiter="\t", ignore_empty_lines=False),
            csv.ConvertOptions(column_types={"0": pyarrow.float64()}, decimal_point="," if "," in text else "."),
        )
    except pyarrow.ArrowInvalid as error:
        value = first_line(error).rpartition("invalid value ")[2][:40]
        raise EdgebearError(f"{place} holds {value} in place of a number. Mend or remove it.") from error
    return to_array(table.column(0).combine_chunks())
