"""Keeps each channel's mean levels and some of its spectra for a year, in steps that grow with their age."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgebear.dsp.outline import Outline
from edgebear.dsp.spectrum import Spectrum
from edgebear.recording import Excerpt
from edgebear.verdict import Levels, Limits, Verdict

HOUR_S, DAY_S = 3600, 86_400
LIMITS = ("warning_rms_g", "danger_rms_g")
MEASURES = ("rms_g", "velocity_mm_s", "rpm", "kurtosis", "headroom_db", *LIMITS)
STATES = ("warning", "danger", "sensor_fault", "stopped")
TOTALS = (*MEASURES, *(f"{name}_count" for name in MEASURES), *STATES)
TOTAL_COLUMNS = ", ".join(f"{name} NUMERIC" for name in TOTALS)
TABLES = (
    # Time comes first in the keys, so that a write touches few pages of the flash.
    f"CREATE TABLE trends (step_s INT, at_s INT, sensor TEXT, channel TEXT, {TOTAL_COLUMNS},"
    " PRIMARY KEY (step_s, at_s, sensor, channel)) WITHOUT ROWID",
    "CREATE TABLE spectra (step_s INT, at_s INT, sensor TEXT, channel TEXT, outline BLOB,"
    " PRIMARY KEY (step_s, at_s, sensor, channel)) WITHOUT ROWID",
)
ROW_BYTES = {"trends": 110, "spectra": 300}
MOST_WAITING = 10_000
SHARES = {"trends": 0.7, "spectra": 0.3}

Place: TypeAlias = tuple[int, int, str, str]
"""This is a step's length and its start in Unix time, and then a sensor and its channel."""


class Tier(NamedTuple):
    span_s: int
    step_s: int
    spectrum_step_s: int


# Each step is a whole number of the first.
TIERS = (
    Tier(HOUR_S, 10, 30),
    Tier(DAY_S, 120, HOUR_S // 2),
    Tier(31 * DAY_S, HOUR_S, 6 * HOUR_S),
    Tier(366 * DAY_S, 12 * HOUR_S, 4 * DAY_S),
)


@dataclass(frozen=True)
class Trend:
    step_s: int
    starts_s: NDArray[np.float64]
    """The steps in which there were readings start at these Unix times."""
    means: dict[str, NDArray[np.float64]]
    """These are listed by measure, and are NaN where the machine did not run."""
    states: dict[str, NDArray[np.bool_]]
    """These say in which steps each alarm stood, the sensor was faulty or the machine was stopped."""
    spectra: list[tuple[int, Outline]]


class TrendBuffer:
    """This holds what has not been written yet. Its totals are added to those in the database."""

    def __init__(self) -> None:
        self._totals: dict[Place, list[float]] = {}
        self._spectra: dict[Place, bytes] = {}

    def add(self, key: tuple[str, str], verdict: Verdict, recent: Excerpt | None) -> None:
        at_s, finest = unix_time_s(verdict.time), TIERS[0]
        totals = self._totals.setdefault(_place(finest.step_s, at_s, key), [0] * len(TOTALS))
        is_running = verdict.status not in ("stopped", "sensor_fault")
        rpm = verdict.speed.rpm if verdict.speed else None
        for index, value in enumerate(measures(verdict.levels, rpm, verdict.limits)):
            if value is not None and (is_running or MEASURES[index] in LIMITS):
                totals[index] += value
                totals[len(MEASURES) + index] += 1
        for state in (verdict.alarm and verdict.alarm.severity, None if is_running else verdict.status):
            if state:
                totals[TOTALS.index(state)] += 1
        if is_running and recent and _place(finest.spectrum_step_s, at_s, key) not in self._spectra:
            samples = recent.pieces[-1][-round(recent.rate_hz) :]
            content = Outline.of(Spectrum.of(samples, recent.rate_hz)).to_bytes()
            self._spectra |= {_place(tier.spectrum_step_s, at_s, key): content for tier in TIERS}

    def forget_oldest(self) -> None:
        """Keeps the buffer small while the disk takes nothing."""
        self._totals = dict(list(self._totals.items())[-MOST_WAITING:])
        self._spectra = dict(list(self._spectra.items())[-MOST_WAITING:])

    def write(self, database: sqlite3.Connection, limit_bytes: float) -> None:
        if not self._totals:
            return
        sums = ", ".join(f"{name} = {name} + excluded.{name}" for name in TOTALS)
        database.executemany(
            f"INSERT INTO trends VALUES ({', '.join('?' * (4 + len(TOTALS)))}) ON CONFLICT DO UPDATE SET {sums}",
            ((*place, *totals) for tier in TIERS for place, totals in self._in_steps(tier.step_s)),
        )
        database.executemany(
            "REPLACE INTO spectra VALUES (?, ?, ?, ?, ?)", [(*place, each) for place, each in self._spectra.items()]
        )
        prune(database, limit_bytes)

    def read(self, database: sqlite3.Connection, key: tuple[str, str], span_s: float, end_s: float) -> Trend:
        """Returns what is stored and what is still to be written. A history under the span gets finer steps."""
        index = next((index for index, each in enumerate(TIERS) if each.span_s >= span_s), len(TIERS) - 1)
        trend = self._read(database, key, TIERS[index], span_s, end_s)
        for tier in reversed(TIERS[:index]):
            if not len(trend.starts_s) or end_s - trend.starts_s[0] > tier.span_s:
                break
            finer = self._read(database, key, tier, tier.span_s, end_s)
            if not len(finer.starts_s) or finer.starts_s[0] >= trend.starts_s[0] + trend.step_s:
                break
            trend = finer
        return trend

    def _read(
        self, database: sqlite3.Connection, key: tuple[str, str], tier: Tier, span_s: float, end_s: float
    ) -> Trend:
        def rows(table: str, step_s: int, columns: str, waiting: Iterable[tuple[Place, Any]]) -> list[tuple[Any, ...]]:
            first_s = end_s - span_s - step_s
            where = "step_s = ? AND at_s > ? AND at_s <= ? AND sensor = ? AND channel = ?"
            found = database.execute(
                f"SELECT at_s, {columns} FROM {table} WHERE {where}", (step_s, first_s, end_s, *key)
            )
            return [*found, *((place[1], *each) for place, each in waiting if first_s < place[1] <= end_s)]

        table = np.array(rows("trends", tier.step_s, ", ".join(TOTALS), self._in_steps(tier.step_s, key)), float)
        table = table.reshape(-1, 1 + len(TOTALS))
        starts_s, steps = np.unique(table[:, 0], return_inverse=True)
        totals = {name: np.bincount(steps, column) for name, column in zip(TOTALS, table.T[1:], strict=True)}
        with np.errstate(invalid="ignore"):
            means = {name: totals[name] / totals[f"{name}_count"] for name in MEASURES}
        step_s = tier.spectrum_step_s
        waiting = [(place, [each]) for place, each in self._spectra.items() if (place[0], *place[2:]) == (step_s, *key)]
        spectra = sorted(dict(rows("spectra", step_s, "outline", waiting)).items())
        states = {name: totals[name] > 0 for name in STATES}
        states["warning"] &= ~states["danger"]
        return Trend(
            tier.step_s,
            starts_s,
            means,
            states,
            [(at_s + step_s // 2, Outline.from_bytes(each)) for at_s, each in spectra],
        )

    def _in_steps(self, step_s: int, only: tuple[str, str] | None = None) -> Iterator[tuple[Place, list[float]]]:
        for (_, at_s, sensor, channel), totals in self._totals.items():
            if only in (None, (sensor, channel)):
                yield _place(step_s, at_s, (sensor, channel)), totals


def prune(database: sqlite3.Connection, limit_bytes: float) -> None:
    """Steps are counted and not aged, so that a clock which jumps ahead deletes nothing."""
    for table, steps_s in (("trends", [t.step_s for t in TIERS]), ("spectra", [t.spectrum_step_s for t in TIERS])):
        counts = [tier.span_s // step_s + 1 for tier, step_s in zip(TIERS, steps_s, strict=True)]
        for step_s, count in zip(steps_s, counts, strict=True):
            most_rows = int(limit_bytes * SHARES[table] / ROW_BYTES[table] * count / sum(counts))
            for distinct, kept in (("DISTINCT", count), ("", most_rows)):
                # As a subquery, SQLite 3.40 gives a row for this even where the offset is past the end.
                query = f"SELECT {distinct} at_s FROM {table} WHERE step_s = ? ORDER BY at_s DESC LIMIT 1 OFFSET ?"
                for (at_s,) in database.execute(query, (step_s, kept)).fetchall():
                    database.execute(f"DELETE FROM {table} WHERE step_s = ? AND at_s <= ?", (step_s, at_s))


def measures(levels: Levels, rpm: float | None, limits: Limits | None) -> tuple[float | None, ...]:
    """Returns the values that MEASURES names."""
    of_limits = (limits.headroom_db, limits.warning_rms_g, limits.danger_rms_g) if limits else (None,) * 3
    return levels.rms_g, levels.velocity_rms_mm_s, rpm, levels.kurtosis, *of_limits


@lru_cache(4)
def unix_time_s(time: str) -> float:
    return datetime.fromisoformat(time.replace("Z", "+00:00")).timestamp()


def _place(step_s: int, at_s: float, key: tuple[str, str]) -> Place:
    return step_s, int(at_s // step_s * step_s), *key
