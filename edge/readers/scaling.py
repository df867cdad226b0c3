"""Decides how a column's values become g: by its unit, by the user's options, or by gravity."""

import math
from dataclasses import dataclass

import numpy as np

from edgebear.config import units
from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers.table import Column, Table

NO_UNIT = "No unit is stated, so no level is given in g or mm/s. Give --unit, such as g or m/s2."
GRAVITY_TOLERANCE = 0.08  # a MEMS sensor's offset may be 80 mg
BIAS_SHARE = 0.4  # of their length: three offsets that are all above this may be an analogue sensor's bias
AXES, PARTS = 3, 4


@dataclass(frozen=True)
class ColumnScale:
    g_per_value: float | None
    notice: str | None = None
    is_unitless: bool = False


def scale_of(name: str, column: Column, options: SignalOptions, by_gravity: str | None) -> ColumnScale:
    unit, given = column.unit or options.unit, options.g_per_unit
    if column.unit and (stated := units.g_per(column.unit)):
        if options.sensitivity or (options.unit and not math.isclose(given or 0, stated)):
            raise EdgebearError(f"{name} has {column.name} in {unit}. Leave out --unit and --sensitivity.")
        return ColumnScale(stated)
    if column.unit and units.is_another_quantity(column.unit):
        raise EdgebearError(
            f"{name} has {column.name} in {unit}, which is not an acceleration. Give another --channel."
        )
    if options.sensitivity:
        return ColumnScale(options.scale)
    if column.counts_per_g:
        return ColumnScale(1 / column.counts_per_g)
    if unit and units.is_of_a_sensor(unit):
        advice = f"Give --sensitivity, in {unit} per g."
        return ColumnScale(None, f"The samples are in {unit}, so no level is given in g. {advice}")
    if given:  # for a unit that edgebear does not know, the user's word is enough
        return ColumnScale(given)
    if unit:
        advice = "Give --unit or --sensitivity."
        return ColumnScale(None, f"The unit {unit!r} is not understood, so no level is given in g. {advice}")
    if by_gravity:
        return ColumnScale(
            units.g_per(by_gravity), f"No unit is stated, but gravity on the three axes is in {by_gravity}."
        )
    return ColumnScale(None, NO_UNIT, is_unitless=True)


def unit_by_gravity(table: Table) -> str | None:
    """Only three axes settle it. One channel's offset of 1 or 9.8 may as well be a bias in volts."""
    axes, unknown = (
        [index for index, column in enumerate(table.columns) if column.role == role and column.unit is None]
        for role in ("signal", "unknown")
    )
    if len(axes := axes or unknown) != AXES or table.rows < PARTS:
        return None
    with np.errstate(all="ignore"):
        values = np.array(next(table.pieces(axes)), float)
        offsets = np.array([part.mean(axis=1) for part in np.array_split(values, min(PARTS, values.shape[1]), axis=1)])
        lengths = np.linalg.norm(offsets, axis=1)
        if (offsets > BIAS_SHARE * lengths[:, None]).all():
            return None
        misses = {unit: np.abs(lengths * units.G_PER_UNIT[unit] - 1).max() for unit in ("g", "m/s2")}
    return next((unit for unit, miss in misses.items() if miss < GRAVITY_TOLERANCE), None)
