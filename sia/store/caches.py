"""Opening the SQLite files in `.sia/cache/`, each of which can be thrown away and built again."""

from __future__ import annotations

import json
import os

# The `sqlite3` wrapper imports `datetime`, which the hot path has no use for.
from _sqlite3 import DatabaseError, connect

from sia.base import files, version
from sia.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from sqlite3 import Connection
    from typing import TypeVar

    T = TypeVar("T")

# An install from git may bring new code under the same version, but it always rewrites the files.
BUILD = f"{version.__version__} {files.signature(version.__file__)}"
IN_MEMORY = ":memory:"
# Building the file again would not help with these.
_NOT_DAMAGE = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL")


def open_database(path: str, driver: Callable[[str], T]) -> T:
    """Every SQLite file is opened here: in a folder that git ignores, and never through a link."""
    if path != IN_MEMORY:
        layout.make_ignored(os.path.dirname(path))
        if os.path.islink(path):
            files.remove(path)
    return driver(path)


def open_plain(path: str, patience: float) -> Connection:
    """With the standard library's driver. It waits `patience` seconds for another writer."""
    db: Connection = open_database(path, lambda at: connect(at, timeout=patience, isolation_level=None))
    try:
        db.execute("PRAGMA synchronous = OFF")
    except BaseException:
        db.close()
        raise
    return db


def is_damage(cause: Exception) -> bool:
    return not (getattr(cause, "sqlite_errorname", None) or "").startswith(_NOT_DAMAGE)


def discard(path: str) -> bool:
    """Whether the file and its journals are gone."""
    try:
        for ending in ("", "-journal", "-wal", "-shm"):
            files.remove(path + ending)
    except OSError:
        return False
    return True


class Cache:
    """When it is corrupt it is rebuilt, and when it cannot be written it is kept in memory.

    One that has another `stamp`, or is from another build of SIA, is started again.
    """

    db: Connection
    # The seconds for which it waits on another writer.
    patience: float = 60

    def __init__(self, path: str | None, schema: str, stamp: str) -> None:
        self._path = path or IN_MEMORY
        self._schema = f"{schema}; CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT)"
        self._stamp = ascii(f"{BUILD} {stamp}")
        self.is_open = False

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self.db.close()

    def recovering(self, work: Callable[[], T]) -> T:
        """`work` opens the cache if it is not open, and may be done again."""
        for attempt in range(2):
            try:
                return work()
            except (DatabaseError, json.JSONDecodeError, UnicodeDecodeError) as cause:
                self.close()
                if attempt or not is_damage(cause) or not discard(self._path):
                    break
        self._path = IN_MEMORY
        return work()

    def open(self) -> None:
        try:
            self.db = open_plain(self._path, self.patience)
        except OSError:
            self._path = IN_MEMORY
            self.db = open_plain(self._path, self.patience)
        self.is_open = True
        # With a write-ahead log, readers never wait for an update, nor it for them.
        for setting in ("page_size = 16384", "cache_size = -32000", "journal_mode = WAL"):
            self.db.execute(f"PRAGMA {setting}")
        if not self._is_ours():
            with self.writing():
                if not self._is_ours():
                    self._start_again()

    def _is_ours(self) -> bool:
        has_tables = self.db.execute("SELECT 1 FROM sqlite_master WHERE name = 'meta'").fetchone()
        return bool(has_tables) and self.noted("stamp") == self._stamp

    def _start_again(self) -> None:
        query = "SELECT type, name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY rootpage"
        for kind, name in self.db.execute(query).fetchall():
            self.db.execute(f"DROP {kind} IF EXISTS [{name}]")
        for statement in self._schema.split(";"):
            self.db.execute(statement)
        self.note("stamp", self._stamp)

    def writing(self) -> Connection:
        """One transaction, for a `with` statement."""
        self.db.execute("BEGIN IMMEDIATE")
        return self.db

    def noted(self, key: str) -> str:
        row = self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else ""

    def note(self, key: str, value: str) -> None:
        self.db.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))
