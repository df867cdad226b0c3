"""Defines the state folder's database, which holds each channel's state and the history of its verdicts."""

import json
import logging
import sqlite3
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from edgebear.errors import EdgebearError
from edgebear.health.state import ChannelState
from edgebear.storage import alarms, salvage, schema, trends
from edgebear.storage.migration import migrate

log = logging.getLogger(__name__)

DATABASE = "state.sqlite"
LIMIT_BYTES, LEAST_LIMIT_BYTES = 256_000_000, 2_000_000
DATABASE_SHARE = 0.3  # of the limit. Its journal can grow as large, and the waveforms have the rest.
TAILS_SHARE, TRENDS_SHARE, ALARMS_SHARE = 0.25, 0.5, 0.1  # of the database, at most
NUMBERS_TABLE = "CREATE TABLE numbers (sensor TEXT, channel TEXT, number INT, PRIMARY KEY (sensor, channel))"
LIMIT_IN_MEMORY_BYTES = 16_000_000

Key: TypeAlias = tuple[str, str]
"""This names a sensor and one of its channels."""
T = TypeVar("T")


class RowKind(IntEnum):
    ROUTINE = 0
    CHANGE = 1
    ALARM = 2
    EVENT = 3


# When the database is full, the kind that is farthest over its share of the rows makes room.
ROW_SHARES = {RowKind.ROUTINE: 0.4, RowKind.CHANGE: 0.2, RowKind.ALARM: 0.2, RowKind.EVENT: 0.2}
# Asking for a kind gives these.
LISTED_KINDS = {
    RowKind.ROUTINE: tuple(RowKind),
    RowKind.CHANGE: (RowKind.CHANGE, RowKind.ALARM),
    RowKind.ALARM: (RowKind.ALARM,),
    RowKind.EVENT: (RowKind.EVENT,),
}


class HistoryRow(NamedTuple):
    sensor: str
    channel: str
    kind: RowKind
    verdict_json: str


class Database:
    """One process at a time holds a folder, and its threads may share it. Without a folder, all is lost on exit."""

    def __init__(self, folder: Path | None, limit_bytes: int = LIMIT_BYTES) -> None:
        self.folder, self.limit_bytes = folder, limit_bytes if folder else LIMIT_IN_MEMORY_BYTES
        self.cursors: dict[str, int] = {}
        """These are the last rows that each reader has passed on. They are stored with the next commit."""
        self.needs_every_state = False
        """The file was written anew, and may lack some channels' states."""
        self._lock, self._path = threading.Lock(), folder and folder / DATABASE
        self._stored: dict[tuple[str, str, str], int] = {}
        self._last_id = self._inode = self._size_bytes = 0
        if self._path and self._path.is_file() and not self._path.stat().st_size:
            log.warning("The database in %s is empty, so any baselines and alarms are lost. Learning anew.", folder)
        try:
            self._connection = self._connect(self._path)
        except (sqlite3.Error, ValueError, KeyError) as error:
            raise self._unusable(error) from error
        self._note_file()
        self.cursors = self._run(lambda: dict(self._connection.execute("SELECT reader, id FROM cursors")))
        self.numbers: dict[Key, int] = self._run(
            lambda: {(row[0], row[1]): row[2] for row in self._connection.execute("SELECT * FROM numbers")}
        )
        """These are the channels' places in the Modbus map. They are stored with the next commit."""
        self._stored_numbers = dict(self.numbers)

    def channels(self) -> list[Key]:
        return self._run(lambda: self._connection.execute("SELECT DISTINCT sensor, channel FROM channels").fetchall())

    def load(self, key: Key) -> ChannelState | None:
        def read() -> ChannelState | None:
            parts = dict(
                self._connection.execute("SELECT part, fields FROM channels WHERE (sensor, channel) = (?, ?)", key)
            )
            return schema.from_parts(parts) if parts else None

        return self._run(read)

    def load_tail(self, key: Key) -> bytes | None:
        """Returns the end of the last recording, if the channel has taken nothing since."""
        query = "SELECT content FROM tails WHERE (sensor, channel) = (?, ?)"
        return self._run(lambda: next((content for (content,) in self._connection.execute(query, key)), None))

    def commit(
        self,
        states: Mapping[Key, ChannelState],
        rows: Sequence[HistoryRow] = (),
        tails: Mapping[Key, bytes] = {},
        write_more: Callable[[sqlite3.Connection], None] = lambda _: None,
    ) -> None:
        """Writes all of it or nothing. What has not changed is not written again, to spare the flash."""
        parts = {(*key, name): text for key, state in states.items() for name, text in schema.to_parts(state).items()}
        fit = sum(map(len, tails.values())) <= TAILS_SHARE * DATABASE_SHARE * self.limit_bytes

        def write() -> None:
            changed = [(*part, text) for part, text in parts.items() if self._stored.get(part) != hash(text)]
            with self._connection as database:
                database.executemany("REPLACE INTO channels VALUES (?, ?, ?, ?)", changed)
                database.executemany("DELETE FROM tails WHERE (sensor, channel) = (?, ?)", states)
                database.executemany("REPLACE INTO tails VALUES (?, ?, ?)", [(*k, tails[k]) for k in tails if fit])
                database.executemany("INSERT INTO history (sensor, channel, kind, verdict) VALUES (?, ?, ?, ?)", rows)
                database.executemany("REPLACE INTO cursors VALUES (?, ?)", list(self.cursors.items()))
                if (numbers := dict(self.numbers)) != self._stored_numbers:
                    database.execute("DELETE FROM numbers")
                    database.executemany("INSERT INTO numbers VALUES (?, ?, ?)", [(*k, n) for k, n in numbers.items()])
                write_more(database)
                self._prune()
            self._stored_numbers = numbers
            self._last_id = self._number("SELECT coalesce(max(id), 0) FROM history")
            self._stored |= {part: hash(text) for part, text in parts.items()}

        self.check_file()
        self._run(write)

    def history(
        self, sensor: str | None, channel: str | None, kind: RowKind, before: int | None, limit: int
    ) -> list[dict[str, Any]]:
        """Returns verdicts, each with its `id`, the latest first."""
        terms = {"sensor = ?": sensor, "channel = ?": channel, "id < ?": before}
        given = {term: value for term, value in terms.items() if value is not None}
        return self._verdicts(f"{' AND '.join([_is_of(kind), *given])} ORDER BY id DESC", *given.values(), limit)

    def changes_after(self, row: int, limit: int, kind: RowKind = RowKind.CHANGE) -> list[dict[str, Any]]:
        """Returns the changes of status, or the rows of another kind, that follow a row. The oldest comes first."""
        return self._verdicts(f"{_is_of(kind)} AND id > ? ORDER BY id", row, limit)

    def read(self, query: Callable[[sqlite3.Connection], T]) -> T:
        return self._run(lambda: query(self._connection))

    def forget(self, keys: Sequence[Key]) -> None:
        """Removes the channels' states. Their history stays."""

        def delete() -> None:
            with self._connection as database:
                for table in ("channels", "tails"):
                    database.executemany(f"DELETE FROM {table} WHERE (sensor, channel) = (?, ?)", keys)

        self._run(delete)

    def check_file(self) -> None:
        """Writes the database again if it was deleted or emptied while in use."""

        def check() -> None:
            assert self._path
            status = self._path.stat() if self._path.exists() else None
            if status and status.st_size and status.st_ino != self._inode:
                raise EdgebearError(f"Another file has replaced {self._path}. Start edgebear again to use it.")
            if not status or status.st_size < self._size_bytes:
                self._rebuild("was deleted or emptied while in use, so it is written again")

        if self._path:
            self._run(check)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _connect(self, path: Path | None) -> sqlite3.Connection:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path or ":memory:", timeout=0, check_same_thread=False)
        database.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_size_limit = 65536; PRAGMA cache_size = -512"
        )
        if not database.execute("PRAGMA page_count").fetchone()[0]:
            database.execute("PRAGMA auto_vacuum = FULL")
        with database:
            database.execute("BEGIN EXCLUSIVE")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if not version:
                for statement in (*schema.TABLES, *alarms.TABLES, *trends.TABLES, NUMBERS_TABLE):
                    database.execute(statement)
            elif version < schema.FORMAT_VERSION:
                migrate(database, version)
            if version < schema.FORMAT_VERSION:
                database.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION}")
        if version > schema.FORMAT_VERSION:
            database.close()
            raise EdgebearError(f"The state in {self.folder} has a newer format. Upgrade edgebear to use it.")
        return database

    def _rebuild(self, what_happened: str) -> None:
        """A baseline that cannot be read, and that this process does not hold either, is an error."""
        assert self._path
        draft, old = self._path.with_name(f".{DATABASE}.new"), self._connection
        draft.unlink(missing_ok=True)
        try:
            with closing(self._connect(draft)) as new, new:
                if not salvage.copy_table(old, new, "channels") and not self._stored:
                    raise sqlite3.DatabaseError("its baselines are damaged")
                for table in ("cursors", "numbers", "alarms", "trends", "spectra"):
                    salvage.copy_table(old, new, table)
                salvage.copy_history(old, new, max([self._last_id, *self.cursors.values()]))
            old.close()
            draft.replace(self._path)
        finally:
            draft.unlink(missing_ok=True)
        self._connection, self._stored, self.needs_every_state = self._connect(self._path), {}, True
        self._stored_numbers = {}
        log.warning("The database in %s %s.", self.folder, what_happened)

    def _note_file(self) -> None:
        if self._path and self._path.exists():
            status = self._path.stat()
            self._inode, self._size_bytes = status.st_ino, status.st_size

    def _verdicts(self, where: str, *values: object) -> list[dict[str, Any]]:
        query = f"SELECT id, verdict FROM history WHERE {where} LIMIT ?"
        return self._run(lambda: [{"id": n, **json.loads(text)} for n, text in self._connection.execute(query, values)])

    def _prune(self) -> None:
        most_pages, counts = DATABASE_SHARE * self.limit_bytes / self._number("PRAGMA page_size"), None
        oldest = "DELETE FROM history WHERE id IN (SELECT id FROM history WHERE kind = ? ORDER BY id LIMIT ?)"
        while self._number("PRAGMA page_count") - self._number("PRAGMA freelist_count") > most_pages:
            counts = counts or dict(self._connection.execute("SELECT kind, count(*) FROM history GROUP BY kind"))
            if not any(counts.values()):
                return
            _, kind = max((count / ROW_SHARES[kind], kind) for kind, count in counts.items())
            counts[kind] -= self._connection.execute(oldest, (kind, 1 + counts[kind] // 100)).rowcount or counts[kind]

    def _number(self, query: str) -> int:
        return int(self._connection.execute(query).fetchone()[0])

    def _run(self, action: Callable[[], T]) -> T:
        """Damage in the history costs the rows that it touches, and no more."""
        try:
            with self._lock:
                connection, changes = self._connection, self._connection.total_changes
                try:
                    result = action()
                except (sqlite3.DatabaseError, ValueError) as error:
                    if not self._path or not salvage.is_damage(error):
                        raise
                    self._rebuild("was damaged. It is repaired, without the history that could not be read")
                    result = action()
                if self._connection is not connection or connection.total_changes != changes:
                    self._note_file()
                return result
        except (sqlite3.Error, ValueError, KeyError, TypeError, OSError) as error:
            raise self._unusable(error) from error

    def _unusable(self, error: Exception) -> EdgebearError:
        if "locked" in str(error):
            return EdgebearError(f"Another edgebear is using {self.folder}. Stop it first.")
        return EdgebearError(
            f"The state in {self.folder} cannot be used ({error}). Check the disk and the permissions; if "
            f"{DATABASE} is damaged, restore it, or move it away to learn anew."
        )


def _is_of(kind: RowKind) -> str:
    return f"kind IN ({', '.join(str(each.value) for each in LISTED_KINDS[kind])})" if kind else "1"
