"""Copies what can still be read from a damaged or deleted database into a new one."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

LONGEST_SKIP_ROWS = 1 << 24


def is_damage(error: Exception) -> bool:
    """Tells damaged content from a disk that is full, locked or failing."""
    signs = ("malformed", "not a database", "Could not decode")
    return isinstance(error, json.JSONDecodeError) or any(sign in str(error) for sign in signs)


def copy_table(old: sqlite3.Connection, new: sqlite3.Connection, table: str) -> bool:
    """Returns whether the table could be read to its end."""
    try:
        for row in old.execute(f"SELECT * FROM {table}"):
            new.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        return False
    return True


def copy_history(old: sqlite3.Connection, new: sqlite3.Connection, last_id: int) -> None:
    """Rows keep their ids, and new ones follow `last_id`, as readers keep their place by id."""
    new.executemany("INSERT OR IGNORE INTO history VALUES (?, ?, ?, ?, ?)", _readable_history(old))
    with suppress(sqlite3.DatabaseError):
        last_id = max(last_id, old.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()[0])
    new.execute("DELETE FROM sqlite_sequence")
    new.execute("INSERT INTO sqlite_sequence SELECT 'history', max(?, coalesce(max(id), 0)) FROM history", (last_id,))


def _readable_history(old: sqlite3.Connection) -> Iterator[tuple[Any, ...]]:
    after, skip = 0, 1
    while skip < LONGEST_SKIP_ROWS:
        try:
            for row in old.execute("SELECT * FROM history WHERE id > ? ORDER BY id", (after,)):
                after, skip = max(after, row[0]), 1
                with suppress(ValueError, TypeError):
                    if isinstance(json.loads(row[-1]), dict):
                        yield row
            return
        except sqlite3.DatabaseError:
            after, skip = after + skip, 2 * skip
