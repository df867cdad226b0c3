"""From a file's tables and the user's options to the wanted channels, in g."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from edgebear.config import units
from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers import naming
from edgebear.readers.table import Column, Table
from edgebear.recording import Block, Recording

MOST_WHOLE_SAMPLES = 1 << 24  # of each channel
GRAVITY_M_S2 = (8.8, 10.8)
TAKEN_AS_G = "No unit is stated, so the samples are taken as g. Give --unit if they are not."


@dataclass(frozen=True)
class Signal:
    """Some channels of one file that share a clock, not yet read."""

    name: str
    table: Table
    indices: list[int]
    channels: tuple[str, ...]
    rate_hz: float
    g_per_value: list[float] | None
    notices: tuple[str, ...]

    @property
    def in_g(self) -> bool:
        return self.g_per_value is not None

    @property
    def span_samples(self) -> int:
        """With the holes."""
        return self.table.rows + sum(hole.lost_rows for hole in self.table.holes)

    @property
    def unbroken_rows(self) -> range:
        """The longest stretch."""
        edges = [0, *(hole.row for hole in self.table.holes), self.table.rows]
        return max((range(*ends) for ends in pairwise(edges)), key=len)

    def only(self, number: int) -> "Signal":
        """One of its channels."""
        one = slice(number, number + 1)
        scales = self.g_per_value and self.g_per_value[one]
        return replace(self, indices=self.indices[one], channels=self.channels[one], g_per_value=scales)

    def blocks(self, most_samples: int) -> Iterator[Block]:
        holes, row, lost_so_far = deque(self.table.holes), 0, 0
        for columns in self.table.pieces(self.indices):
            start, end = 0, len(columns[0])
            while start < end:
                lost = holes.popleft().lost_rows if holes and holes[0].row == row else 0
                count = min(most_samples, end - start, holes[0].row - row if holes else end)
                with np.errstate(over="ignore", invalid="ignore"):  # junk becomes infinite, and is reported as such
                    samples = np.array([column[start : start + count] for column in columns], np.float32)
                    samples *= np.array(self.g_per_value or [1], np.float32)[:, None]
                lost_so_far += lost
                recording = Recording(samples, self.rate_hz, self.channels, self.in_g)
                yield Block(recording, row + lost_so_far, lost, notices=() if row else self.notices)
                start, row = start + count, row + count

    def whole(self) -> Recording:
        """The longest unbroken stretch, in memory."""
        if self.table.rows > MOST_WHOLE_SAMPLES:
            raise EdgebearError(
                f"{self.name} has over {MOST_WHOLE_SAMPLES:,} samples, too many for a snapshot. Give it alone."
            )
        pieces, rows = [block.signal for block in self.blocks(self.table.rows)], self.unbroken_rows
        samples = pieces[0].samples if len(pieces) == 1 else np.concatenate([each.samples for each in pieces], axis=1)
        return replace(pieces[0], samples=samples[:, rows.start : rows.stop])


def select(name: str, tables: Sequence[Table], options: SignalOptions) -> list[Signal]:
    places = [(number, index) for number, table in enumerate(tables) for index in range(len(table.columns))]
    places = [(number, index) for number, index in places if tables[number].columns[index].role != "time"]
    columns = _named_apart([tables[number].columns[index] for number, index in places])
    if not columns or not any(table.rows for table in tables):
        raise EdgebearError(f"{name} holds no samples. Copy or record it again.")
    groups: dict[tuple[int, bool], list[tuple[int, Column, float | None]]] = defaultdict(list)
    for chosen in _choose(name, columns, options):
        (number, index), column = places[chosen], columns[chosen]
        scale = _g_per_value(name, column, options)
        groups[number, scale is not None].append((index, column, scale))

    signals = []
    for (number, in_g), members in groups.items():
        table, (indices, chosen_columns, scales) = tables[number], zip(*members, strict=True)
        rate_hz = options.rate_of(name, table.rate_hz)
        notices = [*table.notices, *filter(None, (_about_unit(column, options) for column in chosen_columns))]
        channels = tuple(column.name for column in chosen_columns)
        signal = Signal(name, table, list(indices), channels, rate_hz, list(scales) if in_g else None, tuple(notices))
        if TAKEN_AS_G in notices:
            _refuse_gravity_in_m_s2(signal)
        signals.append(signal)
    return signals


def _named_apart(columns: list[Column]) -> list[Column]:
    counts, seen, named = Counter(column.name.casefold() for column in columns), Counter[str](), []
    for column in columns:
        seen[key := column.name.casefold()] += 1
        named.append(replace(column, name=f"{column.name} {seen[key]}") if counts[key] > 1 else column)
    return named


def _choose(name: str, columns: list[Column], options: SignalOptions) -> list[int]:
    names = [column.name for column in columns]
    if options.channels:
        # A heading may be given whole, with its unit.
        known = {each.casefold() for each in names}
        wanted = [each if each.casefold() in known else naming.column(each).name for each in options.channels]
        return [names.index(each) for each in replace(options, channels=tuple(wanted)).pick(name, names)]
    signals, unknown = (
        [n for n, column in enumerate(columns) if column.role == role] for role in ("signal", "unknown")
    )
    if signals or len(unknown) == 1:
        return signals or unknown
    offered = ", ".join(
        f"{each.name} ({each.unit})" if each.unit not in (None, naming.COUNTS) else each.name for each in columns
    )
    raise EdgebearError(f"{name} does not say which column is an acceleration. Give --channel, from {offered}.")


def _g_per_value(name: str, column: Column, options: SignalOptions) -> float | None:
    given = units.G_PER_UNIT[options.unit or "g"]
    if column.unit is None:
        return given / (options.sensitivity or 1)
    if stated := units.g_per(column.unit):
        if options.sensitivity or (options.unit and not math.isclose(given, stated)):
            raise EdgebearError(f"{name} has {column.name} in {column.unit}. Leave out --unit and --sensitivity.")
        return stated
    if units.is_another_quantity(column.unit):
        raise EdgebearError(
            f"{name} has {column.name} in {column.unit}, which is no acceleration. Give another --channel."
        )
    if options.sensitivity:
        return given / options.sensitivity
    # Counts and volts need a sensitivity. For a unit that edgebear does not know, the user's word is enough.
    return given if options.unit and not units.is_unit(column.unit) else None


def _about_unit(column: Column, options: SignalOptions) -> str | None:
    if options.sensitivity or (column.unit and units.g_per(column.unit)):
        return None
    if column.unit and units.is_unit(column.unit):
        return (
            f"The samples are in {column.unit}, so no level is given in g. Give --sensitivity, in {column.unit} per g."
        )
    if options.unit:
        return None
    return f"The samples are in {column.unit}, so no level is given in g. Give --unit." if column.unit else TAKEN_AS_G


def _refuse_gravity_in_m_s2(signal: Signal) -> None:
    with np.errstate(all="ignore"):
        offset = np.linalg.norm(next(signal.blocks(round(signal.rate_hz))).signal.samples.mean(axis=1))
    if GRAVITY_M_S2[0] < offset < GRAVITY_M_S2[1]:
        raise EdgebearError(
            f"{signal.name} states no unit, and its offset of {offset:.1f} is gravity's in m/s2. Give --unit."
        )
