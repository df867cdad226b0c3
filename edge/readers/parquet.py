"""Reads Parquet files, through Arrow. Their metadata may state the rate and each column's unit."""

from collections.abc import Mapping
from typing import Any

import pyarrow
from numpy.typing import NDArray
from pyarrow import parquet, types

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers import arrays, naming, statements
from edgebear.readers.file import InputFile
from edgebear.readers.table import Column, Table, refuse_too_many_channels, refuse_too_many_values
from edgebear.readers.text.rows import to_array

OF_ARROW = (b"ARROW:schema", b"pandas")


def read(file: InputFile, options: SignalOptions) -> list[Table]:
    with file.path.open("rb") as stream:
        stored = parquet.ParquetFile(stream)
        fields = [field for field in stored.schema_arrow if _is_number(field.type) or _is_time(field)]
        if not fields:
            raise EdgebearError(f"{file} has no column of plain numbers. Put each sample in a row of its own.")
        refuse_too_many_channels(file, len(fields) - any(map(_is_time, fields)))
        refuse_too_many_values(file, stored.metadata.num_rows * len(fields))
        if not stored.metadata.num_rows:
            return []
        columns, values = zip(*(_column(stored, field) for field in fields), strict=True)
        stated = _statements(stored.metadata.metadata)
    return [arrays.table(file, stated.applied_to(columns), [*values].copy, stated.rate_hz, options.rate_hz)]


def _is_number(kind: pyarrow.DataType) -> bool:
    return bool(types.is_floating(kind) or types.is_integer(kind) or types.is_decimal(kind))


def _is_text(kind: pyarrow.DataType) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind))


def _is_time(field: pyarrow.Field) -> bool:
    return hasattr(field.type, "unit") or (_is_text(field.type) and naming.column(field.name).role == "time")


def _statements(metadata: Mapping[bytes, bytes] | None) -> statements.Statements:
    pairs = ((key, value) for key, value in (metadata or {}).items() if key not in OF_ARROW)
    return statements.read(b": ".join(pair).decode(errors="replace") for pair in pairs)


def _column(stored: parquet.ParquetFile, field: pyarrow.Field) -> tuple[Column, NDArray[Any]]:
    values = stored.read([field.name]).column(0).combine_chunks()
    if _is_text(field.type):
        from edgebear.readers.text.stamps import Stamps  # slow to import

        return Column(field.name, "time", "s"), Stamps().seconds(values.cast(pyarrow.string()))
    if _is_time(field):
        ticks = to_array(values.view(pyarrow.int64() if field.type.bit_width == 64 else pyarrow.int32()))
        return Column(field.name, "time", field.type.unit), ticks - ticks[0]
    if types.is_decimal(field.type) or values.null_count:
        values = values.cast(pyarrow.float64(), safe=False)
    column = naming.column(field.name, _statements(field.metadata).unit)
    return column, to_array(values)
