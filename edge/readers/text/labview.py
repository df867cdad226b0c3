"""Reads LabVIEW's measurement files, which are delimited text with a row for each property of the channels."""

from collections.abc import Sequence

from edgebear.readers import naming, statements
from edgebear.readers.table import Column
from edgebear.readers.text.cells import cells, is_blank
from edgebear.readers.text.titles import Titles

FIRST_LINE, ABSCISSA = "LabVIEW Measurement", "X_Value"


def is_title(line: str) -> bool:
    """A row begins with its time or, if it has none, with a delimiter."""
    return line[:1].isalpha() or line.startswith("***") or is_blank(line)


def titles(lines: Sequence[str], delimiter: str) -> tuple[int, Titles]:
    """Returns the index of the first row, and what the first segment's header says."""
    first = next(index for index, line in enumerate(lines) if not is_title(line))
    properties = {row[0]: row[1:] for line in lines[:first] if (row := cells(line, delimiter))}
    units, periods = (dict(enumerate(properties.get(key, ()))) for key in ("Y_Unit_Label", "Delta_X"))
    columns = [Column(ABSCISSA, "time", "s")]
    for index, heading in enumerate(properties.get(ABSCISSA, ())):
        column = naming.column(heading, units.get(index) or None)
        columns.append(Column(heading, "time", "s") if heading == ABSCISSA else column)
    width = len(cells(lines[first], delimiter))
    columns += [Column(str(index), "unknown") for index in range(len(columns), width)]
    is_empty = [count == "0" for count in properties.get("Samples", ())]
    stated = [f"Delta_X: {text}" for n, text in periods.items() if not any(is_empty[n : n + 1])]
    stated += [f"X_Dimension: {each}" for each in properties.get("X_Dimension", ())]
    return first, Titles(columns, statements.read(stated), first)
