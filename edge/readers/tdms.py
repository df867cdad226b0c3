"""Reads NI's TDMS files with npTDMS, a segment at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from nptdms import TdmsChannel, TdmsFile, log, scaling
from numpy.typing import NDArray

from edgebear.config.signal import SignalOptions
from edgebear.readers import arrays, naming, statements
from edgebear.readers.clock import roundest
from edgebear.readers.file import InputFile
from edgebear.readers.table import Column, Table, refuse_too_many_values

UNSCALED = "raw units"


def read(file: InputFile, options: SignalOptions) -> list[Table]:
    log.log_manager.set_level("ERROR")  # it warns of a cut-off file and of an unknown scale, which are handled here
    with file.path.open("rb") as stream, TdmsFile.open(stream) as stored:
        if stored.file_status.incomplete_final_segment:
            raise ValueError("its last segment is incomplete")
        groups = {
            group: [each for each in group.channels() if len(each) > 1 and each.dtype.kind in "fiu"]
            for group in stored.groups()
        }
        names, tables = Counter(each.name for channels in groups.values() for each in channels), []
        for group, channels in groups.items():
            levels = [(each.properties, group.properties, stored.properties) for each in channels]
            columns = [
                _column(*pair, is_unique=names[pair[0].name] == 1) for pair in zip(channels, levels, strict=True)
            ]
            notices = [
                [f"{file} has a scale for {column.name} that cannot be applied, so its raw values are read."]
                * _lacks_its_scale(properties)
                for column, properties in zip(columns, levels, strict=True)
            ]
            if any(column.role == "time" for column in columns) and len({len(each) for each in channels}) == 1:
                refuse_too_many_values(file, len(channels) * len(channels[0]))
                table = arrays.table(file, columns, [each[:] for each in channels].copy, None, options.rate_hz)
                tables.append(replace(table, notices=[*table.notices, *(line for each in notices for line in each)]))
                continue
            for column, each, properties, said in zip(columns, channels, levels, notices, strict=True):
                pieces = partial(_pieces, file, group.name, each.name)
                tables.append(Table([column], len(each), pieces, _rate_hz(properties), notices=said))
        return tables


def _stated(properties: Mapping[str, Any]) -> statements.Statements:
    return statements.read(
        f"{key.removeprefix('wf_')}: {f'{value:e}' if isinstance(value, float) else value}"
        for key, value in properties.items()
        if not key.startswith("NI_") and key != "wf_increment"
    )


def _lacks_its_scale(levels: Sequence[Mapping[str, Any]]) -> bool:
    """For a kind of scale that it does not know, npTDMS gives the raw values."""
    needs_one = any(
        each.get("NI_Scaling_Status") != "scaled" and any(key.endswith("_Scale_Type") for key in each)
        for each in levels
        if each.get("NI_Number_Of_Scales") != 0
    )
    return needs_one and scaling.get_scaling(*levels) is None


def _column(channel: TdmsChannel, levels: Sequence[Mapping[str, Any]], is_unique: bool) -> Column:
    unit = str(levels[0].get("unit_string") or levels[0].get("NI_UnitDescription") or "").strip()
    stated = _stated(levels[0])
    column = naming.column(channel.name, unit or stated.unit)
    if not column.unit:
        (column,) = _stated({**levels[2], **levels[1]}).applied_to([column])
    if stated.is_spectrum:
        column = replace(column, role="spectrum")
    elif column.role != "time" and _lacks_its_scale(levels):
        column = replace(column, unit=UNSCALED)
    elif not column.unit and column.role != "time" and channel.dtype.kind != "f":
        column = replace(column, unit=naming.COUNTS)
    return column if is_unique else replace(column, name=f"{channel.group_name}/{column.name}")


def _rate_hz(levels: Sequence[Mapping[str, Any]]) -> float | None:
    """LabVIEW writes an increment of 1 where it knows none."""
    increment = float(levels[0].get("wf_increment", 1))
    unit_s = naming.SECONDS_PER_UNIT.get(str(levels[0].get("wf_xunit_string") or "s").lower())
    if unit_s and 0 < increment * unit_s != 1:
        return roundest(1 / (increment * unit_s))
    return next(filter(None, (_stated(each).rate_hz for each in levels)), None)


def _pieces(file: InputFile, group: str, name: str, _: Sequence[int]) -> Iterator[list[NDArray[Any]]]:
    with file.path.open("rb") as stream, TdmsFile.open(stream) as stored:
        yield from ([chunk[:]] for chunk in stored[group][name].data_chunks())
