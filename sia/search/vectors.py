"""Vectors in one SQLite file, keyed by a digest of what was embedded.

The file is a cache: when it is damaged it is emptied, and `model` is None again. It is opened with apsw,
because some builds of the sqlite3 module cannot load extensions.
"""

from __future__ import annotations

import json
import os
from array import array
from importlib.util import find_spec

import apsw

from sia.base import paths
from sia.base.errors import Refusal
from sia.store import caches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, Self, TypeVar

    Result = TypeVar("Result")

FORMAT = 1
WAIT_MS = 60_000
# The first pass keeps this many items, and more for a long list, for the exact pass to order.
SHORTLIST = 600
SHORTLIST_PER_RESULT = 8

# The signs have a table of their own so that the first pass reads a thirtieth of the file.
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS model (identity TEXT NOT NULL, dimensions INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS items (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, vector BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS signs (id INTEGER PRIMARY KEY, bits BLOB NOT NULL);
PRAGMA user_version = {FORMAT};
"""
AMONG = "key IN (SELECT value FROM json_each(?))"
NEAREST = """
SELECT key, coalesce(1 - vec_distance_cosine(vector, :vector), 0.0) AS similarity FROM items
WHERE id IN (
    SELECT id FROM signs
    ORDER BY vec_distance_hamming(vec_bit(bits), vec_quantize_binary(:padded)) LIMIT :shortlist
)
ORDER BY similarity DESC, key LIMIT :limit
"""


class Vectors:
    def __init__(self, path: str) -> None:
        folder, name = os.path.split(path)
        self._path = os.path.join(paths.real(folder), name)

    def __enter__(self) -> Self:
        try:
            self._db = _connect(self._path)
        except (OSError, apsw.Error) as problem:
            raise self._unusable(problem) from problem
        try:
            self._attempt(self._check_format)
        except BaseException:
            self._db.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    @property
    def model(self) -> str | None:
        rows = self._read("SELECT identity FROM model")
        return rows[0][0] if rows else None

    def reset(self, model_identity: str, dimensions: int) -> None:
        """Forgets every vector, and notes which model the next ones come from."""
        statements = (
            "DELETE FROM items; DELETE FROM signs; DELETE FROM model; INSERT INTO model VALUES (?, ?)"
        )
        self._write(lambda: self._db.execute(statements, (model_identity, dimensions)))

    def keys(self) -> set[str]:
        return {key for (key,) in self._read("SELECT key FROM items")}

    def missing(self, keys: Iterable[str]) -> list[str]:
        """The keys that have no vector, once each and in the order given."""
        wanted = list(dict.fromkeys(keys))
        held = {key for (key,) in self._read(f"SELECT key FROM items WHERE {AMONG}", json.dumps(wanted))}
        return [key for key in wanted if key not in held]

    def add(self, keys: Iterable[str], matrix: Iterable[Iterable[float]]) -> None:
        """Stores all of the rows or none."""
        blobs = {key: _packed(row) for key, row in zip(keys, matrix, strict=True)}

        def insert() -> None:
            size = self._vector_size()
            if size and any(len(blob) != size for blob in blobs.values()):
                raise ValueError(f"the vectors of this file have {size // 4} dimensions")
            self._delete(list(blobs))
            self._db.executemany(
                "INSERT INTO items (key, vector) VALUES (?, ?);"
                "INSERT INTO signs VALUES (last_insert_rowid(), vec_quantize_binary(?))",
                [(key, blob, _padded(blob)) for key, blob in blobs.items()],
            )

        self._write(insert)

    def remove(self, keys: Iterable[str]) -> None:
        unwanted = list(keys)
        self._write(lambda: self._delete(unwanted))

    def get(self, keys: Iterable[str]) -> dict[str, array[float]]:
        """The vectors of those keys that have one."""
        rows = self._read(f"SELECT key, vector FROM items WHERE {AMONG}", json.dumps(list(keys)))
        return {key: array("f", blob) for key, blob in rows}

    def nearest(self, vector: Iterable[float], limit: int) -> list[tuple[str, float]]:
        """Keys with their cosine similarity, best first. Past the shortlist's size, a few can be missed."""
        blob = _packed(vector)
        limit = max(0, min(limit, 1 << 31))
        values = {
            "vector": blob,
            "padded": _padded(blob),
            "shortlist": SHORTLIST + SHORTLIST_PER_RESULT * limit,
            "limit": limit,
        }

        def search() -> list[Any]:
            with self._db:
                rows = list(self._db.execute(NEAREST, values)) if self._vector_size() == len(blob) else []
            return rows

        return self._attempt(search)

    def _vector_size(self) -> int:
        return 4 * int(self._db.execute("SELECT dimensions FROM model").get or 0)

    def _delete(self, keys: list[str]) -> None:
        self._db.execute(
            f"DELETE FROM signs WHERE id IN (SELECT id FROM items WHERE {AMONG}); DELETE FROM items WHERE {AMONG}",
            (json.dumps(keys),) * 2,
        )

    def _read(self, query: str, *values: str) -> list[Any]:
        return self._attempt(lambda: list(self._db.execute(query, values)))

    def _write(self, change: Callable[[], object]) -> None:
        self._attempt(lambda: self._transact(change))

    def _transact(self, change: Callable[[], object]) -> None:
        # A transaction that starts by reading fails, and does not wait, when it meets another writer.
        self._db.execute("BEGIN IMMEDIATE")
        try:
            change()
            self._db.execute("COMMIT")
        finally:
            if self._db.in_transaction:
                self._db.execute("ROLLBACK")

    def _check_format(self) -> None:
        found = self._db.pragma("user_version")
        if found == 0:
            self._transact(lambda: self._db.execute(SCHEMA))
        elif found != FORMAT:
            self._discard()

    def _attempt(self, work: Callable[[], Result]) -> Result:
        try:
            try:
                return work()
            except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError, UnicodeDecodeError):
                self._discard()
                return work()
        except apsw.Error as problem:
            raise self._unusable(problem) from problem

    def _discard(self) -> None:
        """Empties the file under SQLite's own lock. Deleting it would strand others who have it open."""
        self._db.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 1)
        try:
            self._db.execute("VACUUM")
        finally:
            self._db.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 0)
        self._transact(lambda: self._db.execute(SCHEMA))

    def _unusable(self, problem: Exception) -> Refusal:
        return Refusal.of(
            "vectors-unusable",
            f"The vector file {self._path} cannot be used: {problem}.",
            "Make sure that its folder can be written and has room, or delete it and run `sia index --embed`.",
        )


def _connect(path: str) -> apsw.Connection:
    flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE | apsw.SQLITE_OPEN_NOFOLLOW
    db = caches.open_database(path, lambda at: apsw.Connection(at, flags))
    db.set_busy_timeout(WAIT_MS)
    # The usual page holds two vectors and wastes a fifth of its room.
    db.pragma("page_size", 16384)
    db.enable_load_extension(True)
    db.load_extension(_extension())
    db.enable_load_extension(False)
    return db


def _extension() -> str:
    """Found without importing sqlite_vec, which would import numpy and sqlite3."""
    package = find_spec("sqlite_vec")
    if package is None or package.origin is None:
        raise OSError("the sqlite-vec package is not installed")
    return os.path.join(os.path.dirname(package.origin), "vec0")


def _packed(vector: Iterable[float]) -> bytes:
    return array("f", vector).tobytes()


def _padded(blob: bytes) -> bytes:
    """sqlite-vec takes the signs of eight numbers at a time."""
    return blob + bytes(-len(blob) % 32)
