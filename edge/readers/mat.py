"""Reads MATLAB's files. Vectors and matrices are channels, and variables such as `fs`, `t` and `unit` describe them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers import arrays, cwru, mat_variables, naming, statements
from edgebear.readers.file import InputFile
from edgebear.readers.table import FEWEST_SAMPLES, Column, Table

FASTEST_SHAFT_HZ = 1000  # a plain `rate` under this may be the shaft's
NAME_FIELDS = ("name", "names", "label", "labels", "channel", "channel name", "channel names", "title")
UNIT_FIELDS = ("unit", "units", "y unit", "y units", "eu")


def read(file: InputFile, options: SignalOptions) -> list[Table]:
    variables = mat_variables.load(file)
    numeric = {name: array for name, array in variables.items() if array.dtype.kind in "fiu" and array.size}
    if tables := cwru.recognise(file, numeric, options.rate_hz):
        return tables

    settings = _Settings(variables)
    by_clock: dict[tuple[int, float | None], list[tuple[Column, NDArray[Any]]]] = defaultdict(list)
    for name, array in numeric.items():
        if array.size >= FEWEST_SAMPLES and array.squeeze().ndim <= 2:
            rows = arrays.split(file, array)
            by_clock[rows.shape[1], settings.rate_hz(name)] += zip(settings.columns(name, len(rows)), rows, strict=True)
    return [_table(file, pairs, stated_hz, options) for (_, stated_hz), pairs in by_clock.items()]


def _table(
    file: InputFile, pairs: list[tuple[Column, NDArray[Any]]], stated_hz: float | None, options: SignalOptions
) -> Table:
    columns, rows = zip(*pairs, strict=True)
    try:
        return arrays.table(file, columns, [*rows].copy, stated_hz, options.rate_hz)
    except EdgebearError as error:  # the clock of a slow temperature must not cost the vibration
        return Table(naming.by_values(columns, rows), len(rows[0]), lambda _: iter(()), refusal=str(error))


class _Settings:
    """A variable is described by the fields beside it, and otherwise by those of the structs around it."""

    def __init__(self, variables: Mapping[str, NDArray[Any]]) -> None:
        self._texts: dict[str, dict[str, list[str]]] = defaultdict(dict)
        lines: dict[str, list[str]] = defaultdict(list)
        for name, array in variables.items():
            parent, _, leaf = name.rpartition(".")
            if array.dtype.kind == "U" and array.size:
                self._texts[parent][naming.words(leaf)] = [str(each).strip() for each in array.ravel()]
            if array.size == 1 and array.dtype.kind in "fiuU":
                is_shaft = leaf.lower() == "rate" and (array.dtype.kind == "U" or array.item() < FASTEST_SHAFT_HZ)
                value = array.item() if array.dtype.kind == "U" else f"{array.item():e}"
                lines[parent] += [] if is_shaft else [f"{naming.words(leaf).replace('k hz', 'khz')}: {value}"]
        self._rates_hz = {parent: statements.read(each).rate_hz for parent, each in lines.items()}

    def rate_hz(self, name: str) -> float | None:
        anywhere = set(filter(None, self._rates_hz.values()))
        return next(
            filter(None, map(self._rates_hz.get, _scopes(name))), anywhere.pop() if len(anywhere) == 1 else None
        )

    def columns(self, name: str, count: int) -> Iterator[Column]:
        parent, _, leaf = name.rpartition(".")
        own_fields = (f"{naming.words(leaf)} {field}" for field in UNIT_FIELDS)
        is_in_array = parent.rpartition(".")[2].isdigit()
        scopes = (
            [parent] if is_in_array else [*_scopes(name), *(each for each in self._texts if not each[-1:].isdigit())]
        )
        fields = (*own_fields, *UNIT_FIELDS)
        units = next(filter(None, (self._texts.get(scope, {}).get(field) for scope in scopes for field in fields)), [])
        units = units if len(units) == count else [", ".join(dict.fromkeys(units))] * count
        names = next(filter(None, map(self._texts.get(parent, {}).get, NAME_FIELDS)), [])
        is_named = len(names) == count and (is_in_array or count > 1) and naming.column(leaf).role != "time"
        for number, unit in enumerate(units):
            column = naming.column(names[number] if is_named else name)
            if count > 1 and not is_named:
                column = Column(f"{name}:{number + 1}", "unknown", column.unit)
            if unit and not column.unit and (is_in_array or is_named):
                column = naming.column(column.name, unit)
            elif unit and not column.unit and column.role in ("signal", "unknown"):
                column = replace(column, unit=unit)
            yield column


def _scopes(name: str) -> list[str]:
    """Returns the structs that hold a variable, from the innermost to the file itself."""
    parts = name.split(".")
    return [".".join(parts[:depth]) for depth in reversed(range(len(parts)))]
