"""The state folder: what each channel's monitor has learned, in SQLite."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from edgebear.errors import EdgebearError
from edgebear.health.memory import Memory

FORMAT_VERSION = 1
DATABASE = "state.sqlite"
SCHEMA = "CREATE TABLE IF NOT EXISTS memories (channel TEXT PRIMARY KEY, fields TEXT NOT NULL) WITHOUT ROWID"


class State:
    """One process at a time holds a folder. Without a folder, nothing outlasts the process."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        with self._explaining():
            self._database = sqlite3.connect(folder / DATABASE if folder else ":memory:", timeout=0)
            self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._database.execute("BEGIN EXCLUSIVE")
            if self._database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                self._database.close()
                raise EdgebearError(f"The state in {folder} has a newer format. Upgrade edgebear to use it.")
            self._database.execute(SCHEMA)
            self._database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            self._database.commit()

    def load(self, channel: str) -> Memory | None:
        with self._explaining():
            row = self._database.execute("SELECT fields FROM memories WHERE channel = ?", (channel,)).fetchone()
            return Memory.from_fields(json.loads(row[0])) if row else None

    def save(self, memories: Mapping[str, Memory]) -> None:
        rows = [(channel, json.dumps(asdict(memory))) for channel, memory in memories.items()]
        with self._explaining(), self._database:
            self._database.executemany("REPLACE INTO memories VALUES (?, ?)", rows)

    def channels(self) -> list[str]:
        with self._explaining():
            return [channel for (channel,) in self._database.execute("SELECT channel FROM memories")]

    def forget(self, channels: list[str]) -> None:
        with self._explaining(), self._database:
            self._database.executemany("DELETE FROM memories WHERE channel = ?", zip(channels))

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError, KeyError, TypeError) as error:
            if "locked" in str(error):
                raise EdgebearError(f"Another edgebear is using {self.folder}. Stop it first.") from error
            raise EdgebearError(
                f"The state in {self.folder} cannot be used ({error}). Check the disk and the permissions; if "
                f"{DATABASE} is damaged, restore it, or move it away to learn anew."
            ) from error
