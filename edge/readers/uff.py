"""Reads the time responses in a Universal File, data set 58 in text or in binary, with pyuff."""

import os
from collections import Counter
from typing import Any

import numpy as np
import pyuff

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers import arrays, naming
from edgebear.readers.clock import roundest
from edgebear.readers.file import InputFile
from edgebear.readers.table import Column, Table

FUNCTION, TIME_RESPONSE, TIME, ACCELERATION = 58, 1, 17, 12
UNKNOWN_QUANTITIES = (0, 1)


def read(file: InputFile, options: SignalOptions) -> list[Table]:
    with file.path.open("rb") as stream:  # pyuff passes over a last data set that has no end
        stream.seek(-min(256, file.size_bytes), os.SEEK_END)
        if not stream.read().rstrip().endswith(b"    -1"):
            raise ValueError("its last data set has no end")
    stored, responses = pyuff.UFF(str(file.path)), []
    if not len(indices := np.flatnonzero(stored.get_set_types() == FUNCTION)):
        raise EdgebearError(f"{file} has no data set 58, which would hold its samples. Export the time signal.")
    for function in (stored.read_sets(int(index)) for index in indices):
        responses += [_kept(function)] if _is_time_response(function) else []
    if not responses:
        raise EdgebearError(f"{file} {naming.IS_A_SPECTRUM}")
    # A point may be measured twice, so the title is taken where that alone tells the sets apart.
    names = next(
        (names for key in ("rsp_ent_name", "id1") if _are_names(names := [each[key].strip() for each in responses])),
        [str(number + 1) for number in range(len(responses))],
    )
    return [_table(file, name, each, options.rate_hz) for name, each in zip(names, responses, strict=True)]


def _is_time_response(function: dict[str, Any]) -> bool:
    is_in_time = function["func_type"] == TIME_RESPONSE or function["abscissa_spec_data_type"] == TIME
    return bool(is_in_time and function["func_type"] <= TIME_RESPONSE and function["data"].dtype.kind == "f")


def _kept(function: dict[str, Any]) -> dict[str, Any]:
    count = function["num_pts"]
    if len(function["data"]) < count:
        raise ValueError(f"a data set has {len(function['data']):,} of its {count:,} samples")
    times = None if function["abscissa_spacing"] else function["x"][:count]
    return function | {"data": function["data"][:count].astype(np.float32), "x": times}


def _are_names(names: list[str]) -> bool:
    return all(count == 1 and name.upper() not in ("", "NONE") for name, count in Counter(names).items())


def _table(file: InputFile, name: str, response: dict[str, Any], given_hz: float | None) -> Table:
    unit, quantity = response["ordinate_axis_units_lab"].strip(), response["ordinate_spec_data_type"]
    column = naming.column(name, None if unit.upper() in ("", "NONE") else unit)
    if quantity not in UNKNOWN_QUANTITIES:
        column = Column(name, "signal" if quantity == ACCELERATION else "spare", column.unit)
    time_unit = response["abscissa_axis_units_lab"].strip().lower()
    time_unit = time_unit if time_unit in naming.SECONDS_PER_UNIT else "s"
    if response["x"] is not None:
        columns = [Column("time", "time", time_unit), column]
        return arrays.table(file, columns, [response["x"], response["data"]].copy, None, given_hz)
    period_s = response["abscissa_inc"] * naming.SECONDS_PER_UNIT[time_unit]
    return arrays.table(
        file, [column], [response["data"]].copy, roundest(1 / period_s) if period_s > 0 else None, given_hz
    )
