"""The state folder's database: what each channel's monitor has learned, and the history of its verdicts."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from edgebear.errors import EdgebearError
from edgebear.health.memory import Memory

FORMAT_VERSION = 1
DATABASE = "state.sqlite"
LIMIT_BYTES, LEAST_LIMIT_BYTES = 256_000_000, 2_000_000
DATABASE_SHARE = 0.3  # of the limit. Its journal can grow as large, and the waveforms have the rest.
LIMIT_IN_MEMORY_BYTES = 16_000_000
PRUNED_ROWS = 200
SCHEMA = (
    "CREATE TABLE memories (sensor TEXT, channel TEXT, part TEXT, fields TEXT, PRIMARY KEY (sensor, channel, part))",
    "CREATE TABLE history (id INTEGER PRIMARY KEY AUTOINCREMENT, sensor TEXT, channel TEXT, kind INT, verdict TEXT)",
    "CREATE INDEX by_channel ON history (sensor, channel, id)",
    "CREATE INDEX by_kind ON history (kind, id)",
    "CREATE TABLE cursors (reader TEXT PRIMARY KEY, id INTEGER)",
)

Key: TypeAlias = tuple[str, str]
"""A sensor and one of its channels."""


class RowKind(IntEnum):
    """Of a row of history, in the order in which they make room."""

    ROUTINE = 0
    CHANGE = 1
    ALARM = 2


class HistoryRow(NamedTuple):
    sensor: str
    channel: str
    kind: RowKind
    verdict: str
    """As JSON."""


class State:
    """One process at a time holds a folder, and its threads may share it. Without one, all is lost on exit."""

    def __init__(self, folder: Path | None, limit_bytes: int = LIMIT_BYTES) -> None:
        self.folder, self.limit_bytes = folder, limit_bytes if folder else LIMIT_IN_MEMORY_BYTES
        self._lock = threading.Lock()
        self._stored: dict[tuple[str, str, str], int] = {}
        self.cursors: dict[str, int] = {}
        """The last row that each reader has passed on. They are stored with the next commit."""
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        with self._using():
            path = folder / DATABASE if folder else ":memory:"
            self._database = database = sqlite3.connect(path, timeout=0, check_same_thread=False)
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_size_limit = 65536; PRAGMA cache_size = -512"
            )
            if not self._number("PRAGMA page_count"):
                database.execute("PRAGMA auto_vacuum = FULL")
            with database:
                database.execute("BEGIN EXCLUSIVE")
                if not (version := self._number("PRAGMA user_version")):
                    for statement in (*SCHEMA, f"PRAGMA user_version = {FORMAT_VERSION}"):
                        database.execute(statement)
            if version > FORMAT_VERSION:
                database.close()
                raise EdgebearError(f"The state in {folder} has a newer format. Upgrade edgebear to use it.")
            self.cursors = dict(database.execute("SELECT reader, id FROM cursors"))

    def channels(self) -> list[Key]:
        with self._using():
            return self._database.execute("SELECT DISTINCT sensor, channel FROM memories").fetchall()

    def load(self, key: Key) -> Memory | None:
        with self._using():
            rows = self._database.execute("SELECT fields FROM memories WHERE (sensor, channel) = (?, ?)", key)
            fields = {name: value for (part,) in rows for name, value in json.loads(part).items()}
            return Memory.from_fields(fields) if fields else None

    def commit(self, memories: Mapping[Key, Memory], entries: Sequence[HistoryRow] = ()) -> None:
        """All or nothing. What has not changed is not written again, to spare the flash."""
        parts = {}
        for key, memory in memories.items():
            # The normals are most of it, and stand still once they are learned.
            fields = dict(vars(memory))
            normals = {name: normal.to_fields() for name, normal in fields.pop("normals").items()}
            parts[(*key, "normals")] = json.dumps({"normals": normals})
            parts[(*key, "monitor")] = json.dumps(fields, default=asdict)
        changed = [(*part, text) for part, text in parts.items() if self._stored.get(part) != hash(text)]
        with self._using(), self._database as database:
            database.executemany("REPLACE INTO memories VALUES (?, ?, ?, ?)", changed)
            database.executemany("INSERT INTO history (sensor, channel, kind, verdict) VALUES (?, ?, ?, ?)", entries)
            database.executemany("REPLACE INTO cursors VALUES (?, ?)", list(self.cursors.items()))
            self._prune()
        self._stored |= {part: hash(text) for part, text in parts.items()}

    def history(
        self, sensor: str | None, channel: str | None, least: RowKind, before: int | None, limit: int
    ) -> list[dict[str, Any]]:
        """Verdicts, each with its `id`, the latest first."""
        terms = {"sensor = ?": sensor, "channel = ?": channel, "kind >= ?": least or None, "id < ?": before}
        given = {term: value for term, value in terms.items() if value is not None}
        return self._verdicts(f"{' AND '.join(given) or 1} ORDER BY id DESC", *given.values(), limit)

    def changes_after(self, row: int, limit: int) -> list[dict[str, Any]]:
        """The oldest first."""
        return self._verdicts(
            f"kind IN ({RowKind.CHANGE.value}, {RowKind.ALARM.value}) AND id > ? ORDER BY id", row, limit
        )

    def forget(self, keys: Sequence[Key]) -> None:
        """The history stays."""
        with self._using(), self._database:
            self._database.executemany("DELETE FROM memories WHERE (sensor, channel) = (?, ?)", keys)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _verdicts(self, where: str, *values: object) -> list[dict[str, Any]]:
        with self._using():
            rows = self._database.execute(f"SELECT id, verdict FROM history WHERE {where} LIMIT ?", values).fetchall()
        return [{"id": row, **json.loads(verdict)} for row, verdict in rows]

    def _prune(self) -> None:
        most_pages = DATABASE_SHARE * self.limit_bytes / self._number("PRAGMA page_size")
        oldest = "DELETE FROM history WHERE id IN (SELECT id FROM history WHERE kind = ? ORDER BY id LIMIT ?)"
        for kind in RowKind:
            while self._number("PRAGMA page_count") - self._number("PRAGMA freelist_count") > most_pages:
                if not self._database.execute(oldest, (kind, PRUNED_ROWS if kind == RowKind.ROUTINE else 10)).rowcount:
                    break

    def _number(self, query: str) -> int:
        return int(self._database.execute(query).fetchone()[0])

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, ValueError, KeyError, TypeError) as error:
            if "locked" in str(error):
                raise EdgebearError(f"Another edgebear is using {self.folder}. Stop it first.") from error
            raise EdgebearError(
                f"The state in {self.folder} cannot be used ({error}). Check the disk and the permissions; if "
                f"{DATABASE} is damaged, restore it, or move it away to learn anew."
            ) from error
