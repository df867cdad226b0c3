"""Chooses the wanted channels from a file's tables."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers import naming, scaling
from edgebear.readers.file import DamagedFileError
from edgebear.readers.signals import Signal
from edgebear.readers.table import Column, Table


def select(name: str, tables: Sequence[Table], options: SignalOptions, settled_unit: str | None) -> list[Signal]:
    """Returns a signal for each set of channels that share a clock and a kind of scale."""
    places = [(number, index) for number, table in enumerate(tables) for index in range(len(table.columns))]
    places = [(number, index) for number, index in places if tables[number].columns[index].role != "time"]
    roles = [tables[number].columns[index].role for number, index in places]
    if "spectrum" in roles and not {"signal", "unknown"} & set(roles):
        raise EdgebearError(f"{name} {naming.IS_A_SPECTRUM}")
    places = [place for place, role in zip(places, roles, strict=True) if role != "spectrum"]
    columns = _named_apart([tables[number].columns[index] for number, index in places])
    if not columns or not any(table.rows for table in tables):
        raise DamagedFileError(f"{name} holds no samples. Copy or record it again.")
    accelerations, auxiliary = _choose(name, columns, options)
    if refusal := next(filter(None, (tables[places[each][0]].refusal for each in (*accelerations, *auxiliary))), None):
        raise EdgebearError(refusal)
    groups: dict[tuple[int, bool, bool], list[tuple[int, str, scaling.ColumnScale]]] = defaultdict(list)
    by_gravity: dict[int, str | None] = {}
    for chosen in accelerations:
        (number, index), column = places[chosen], columns[chosen]
        if column.unit is None and not (options.unit or options.sensitivity) and number not in by_gravity:
            by_gravity[number] = settled_unit or scaling.unit_by_gravity(tables[number])
        scale = scaling.scale_of(name, column, options, by_gravity.get(number))
        groups[number, scale.g_per_value is not None, scale.is_unitless].append((index, column.name, scale))

    signals = []
    for (number, in_g, is_unitless), members in groups.items():
        table, (indices, channels, scales), followers = tables[number], zip(*members, strict=True), []
        for chosen in auxiliary:
            other, index = places[chosen]
            if other != number:
                table, index = table.with_column_of(tables[other], index), len(table.columns)
            followers.append((index, columns[chosen].name))
        rate_hz = options.rate_of(name, table.rate_hz)
        g_per_value = [scale.g_per_value for scale in scales] if in_g else None
        notices = (*table.notices, *dict.fromkeys(scale.notice for scale in scales if scale.notice))
        extras = is_unitless, tuple(followers), by_gravity.get(number)
        signals.append(Signal(name, table, list(indices), channels, rate_hz, g_per_value, notices, *extras))
    return signals


def _named_apart(columns: list[Column]) -> list[Column]:
    counts, seen, named = Counter(column.name.casefold() for column in columns), Counter[str](), []
    for column in columns:
        seen[key := column.name.casefold()] += 1
        named.append(replace(column, name=f"{column.name} {seen[key]}") if counts[key] > 1 else column)
    return named


def _choose(name: str, columns: list[Column], options: SignalOptions) -> tuple[list[int], list[int]]:
    """Returns the places of the accelerations and of the auxiliary channels."""
    names, auxiliary = [column.name for column in columns], list[int]()
    if options.channels or options.auxiliary_channels:
        known = {each.casefold() for each in names}
        wanted, followers = (  # a heading may be given whole, with its unit
            tuple(each if each.casefold() in known else naming.column(each).name for each in given)
            for given in (options.channels, options.auxiliary_channels)
        )
        picked = replace(options, channels=wanted, auxiliary_channels=followers).pick(name, names)
        places, count = [names.index(each) for each in picked], len(picked) - len(followers)
        auxiliary = places[count:]
        if wanted:
            return places[:count], auxiliary
    signals, unknown = (
        [n for n, column in enumerate(columns) if column.role == role and n not in auxiliary]
        for role in ("signal", "unknown")
    )
    if signals or len(unknown) == 1:
        return signals or unknown, auxiliary
    offered = ", ".join(
        f"{each.name} ({each.unit})" if each.unit not in (None, naming.COUNTS) else each.name for each in columns
    )
    raise EdgebearError(f"{name} does not say which column is an acceleration. Give --channel, from {offered}.")
