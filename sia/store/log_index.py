"""A SQLite copy of the log, so that a read costs the same however long the log is.

It is only a cache. When it is corrupt it is rebuilt, and when it cannot be written it is kept in memory.
"""

from __future__ import annotations

import json
import os
import time

# The `sqlite3` wrapper imports `datetime`, which the hot path has no use for.
from _sqlite3 import DatabaseError
from binascii import crc32

from sia.base import files
from sia.store import caches, layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from sqlite3 import Connection
    from typing import Any, TypeVar

    from sia.store.log_rows import Rows
    from sia.store.records import Transaction

    T = TypeVar("T")

_FORMAT = 2
# An index of another format keeps its copies for the doctor, and reads every file again.
_SCHEMA = f"""
DROP TABLE IF EXISTS parent; DROP TABLE IF EXISTS record; DROP TABLE IF EXISTS memo; DROP TABLE IF EXISTS meta;
CREATE TABLE IF NOT EXISTS txn (name TEXT PRIMARY KEY, id TEXT, signature TEXT, body BLOB, seal INTEGER);
UPDATE txn SET signature = '';
CREATE TABLE IF NOT EXISTS departed (name TEXT PRIMARY KEY, body BLOB, at REAL);
CREATE TABLE parent (name TEXT, id TEXT, PRIMARY KEY (name, id)) WITHOUT ROWID;
CREATE TABLE record (name TEXT, position INTEGER, type TEXT, change TEXT, body BLOB, seal INTEGER,
    PRIMARY KEY (name, position)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS txn_without_body ON txn (name, id, signature);
CREATE INDEX parent_by_id ON parent (id);
CREATE INDEX record_by_type ON record (type, name, position, seal);
CREATE INDEX record_by_change ON record (change, name, position) WHERE change IS NOT NULL;
CREATE TABLE memo (key TEXT PRIMARY KEY, stamp TEXT, body BLOB, seal INTEGER);
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);
PRAGMA user_version = {_FORMAT}
"""
# A record without a body is the only one of its transaction.
_RECORDS = """SELECT coalesce(record.body, txn.body), record.seal, record.body IS NULL
    FROM record CROSS JOIN txn USING (name) WHERE {} ORDER BY record.name, position"""
# How many files a scan holds in memory.
_BATCH = 500
# Editing a file in place does not touch its folder, so every read also looks at the newest files.
_WATCHED = 256
# Shorter than the two weeks for which git keeps a file that nothing refers to; the doctor asks it.
_DEPARTED_SECONDS = 7 * 86_400
_PURGED = "SELECT json_extract(CAST(body AS TEXT), '$.id') AS id FROM record WHERE type = 'note.purged'"
_OF_PURGED = f"departed WHERE EXISTS (SELECT 1 FROM ({_PURGED}) WHERE instr(departed.body, id))"
_ERASING = "REPLACE INTO meta VALUES ('erasing', '1')"


def _parsed(rows: list[Any]) -> list[Any]:
    """From rows that start with a body and its seal."""
    if all(isinstance(row[0], bytes) and crc32(row[0]) == row[1] for row in rows):
        try:
            return list(json.loads(b"[%b]" % b",".join([row[0] for row in rows])))
        except ValueError:
            pass
    raise DatabaseError("a row does not match its seal")


def _bytes(source: str) -> bytes:
    return source.replace("\r\n", "\n").encode("utf-8", "backslashreplace")


def _gathering(db: Connection) -> Rows:
    from sia.store.log_rows import Rows

    return Rows(db)


class Index:
    def __init__(self, log: str, cache: str | None) -> None:
        self._log = log
        self._path = os.path.join(cache, layout.INDEX) if cache else caches.IN_MEMORY
        self._connection: Connection | None = None
        self.was_added_to = False

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _open(self) -> Connection:
        if self._connection is None:
            self._connection = caches.open_plain(self._path, patience=20)
            if self._connection.execute("PRAGMA user_version").fetchone()[0] != _FORMAT:
                self._create(self._connection)
        return self._connection

    def _create(self, db: Connection) -> None:
        db.execute("PRAGMA page_size = 16384")
        db.execute("BEGIN IMMEDIATE")
        with db:
            # Another process may have been first.
            if db.execute("PRAGMA user_version").fetchone()[0] != _FORMAT:
                for statement in _SCHEMA.split(";"):
                    db.execute(statement)

    def _using(self, work: Callable[[Connection], T]) -> T:
        try:
            return work(self._open())
        except (DatabaseError, UnicodeDecodeError) as cause:
            unusable = not caches.is_damage(cause)
        except OSError:
            unusable = True
        self.close()
        if not unusable:
            try:
                self.discard()
                self._scan(self._open(), thorough=True)
                return work(self._open())
            except (DatabaseError, OSError):
                self.close()
        self._path = caches.IN_MEMORY
        self._scan(self._open(), thorough=True)
        return work(self._open())

    def discard(self) -> None:
        self.close()
        caches.discard(self._path)

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self._using(lambda db: db.execute(query, values).fetchall())

    def _documents(self, query: str, *values: object) -> list[Any]:
        return self._using(lambda db: _parsed(db.execute(query, values).fetchall()))

    def _records(self, condition: str, *values: object) -> list[Any]:
        def load(db: Connection) -> list[Any]:
            rows = db.execute(_RECORDS.format(condition), values).fetchall()
            return [
                {"at": each["at"], **each["records"][0]} if row[2] else each
                for each, row in zip(_parsed(rows), rows, strict=True)
            ]

        return self._using(load)

    def refresh(self, *, thorough: bool = False) -> None:
        """Catch up with the log. `thorough` looks at every file, however old, and takes no checkpoint's word."""
        self._using(
            lambda db: None if not thorough and self._is_current(db) else self._scan(db, thorough=thorough)
        )

    def _names(self) -> list[str]:
        return os.listdir(self._log) if os.path.isdir(self._log) else []

    def _is_current(self, db: Connection) -> bool:
        meta = dict(db.execute("SELECT key, value FROM meta"))
        if meta.get("folder", "") != files.signature(self._log) or "erasing" in meta:
            return False
        if meta.get("settled") != "1":
            if str(len(self._names())) != meta.get("entries"):
                return False
            if self._has_settled():
                db.execute(
                    "UPDATE meta SET value = '1' WHERE key = 'settled' AND "
                    "(SELECT value FROM meta WHERE key = 'folder') = ?",
                    (meta["folder"],),
                )
        newest = db.execute("SELECT name, signature FROM txn ORDER BY name DESC LIMIT ?", (_WATCHED,))
        return all(files.signature(f"{self._log}{os.sep}{name}") == seen for name, seen in newest.fetchall())

    def _has_settled(self) -> bool:
        """Whether the folder's time is old enough that a further change must move it."""
        changed = os.stat(self._log).st_mtime_ns
        tick = 2_000_000_000 if changed % 1_000_000_000 == 0 else 20_000_000
        return time.time_ns() - changed > tick

    def _scan(self, db: Connection, *, thorough: bool) -> None:
        db.execute("BEGIN IMMEDIATE")
        with db:
            folder = files.signature(self._log)
            settled = folder is not None and self._has_settled()
            names = self._names()
            known = dict(db.execute("SELECT name, signature FROM txn"))
            if thorough and db.execute("DELETE FROM meta WHERE key = 'vouched'").rowcount:
                known = dict.fromkeys(known, "")
            unread = sorted(names)
            if not known and not thorough:
                unread = self._take_vouched(db, list(filter(layout.is_transaction, unread)))
            changed = [
                (name, signature)
                for name in unread
                if known.pop(name, "") != (signature := files.signature(self._log + os.sep + name))
                and layout.is_transaction(name)
            ]
            for start in range(0, len(changed), _BATCH):
                self._take(db, changed[start : start + _BATCH])
            if known:
                self._forget(db, list(known))
            self._note_folder(db, folder, len(names), settled)
        if db.execute("SELECT 1 FROM meta WHERE key = 'erasing'").fetchall():
            self._erase(db)

    def _take(self, db: Connection, changed: list[tuple[str, str | None]]) -> None:
        from sia.store import log

        rows = _gathering(db)
        for name, signature in changed:
            source, transaction = log.read_with_source(self._log, name)
            rows.add(name, signature, _bytes(source), transaction)
        if "note.purged" in rows.insert():
            db.execute(_ERASING)

    def _take_vouched(self, db: Connection, names: list[str]) -> list[str]:
        """Take in the files that a checkpoint vouches for, unchecked, and name the rest."""
        from sia.store import checkpoints

        rows, taken = _gathering(db), set[str]()
        for _, stretch in checkpoints.matching(self._log, names):
            taken.update([file[0] for file in stretch if rows.add_sound(*file)])
            if "note.purged" in rows.insert():
                db.execute(_ERASING)
        if taken:
            db.execute("REPLACE INTO meta VALUES ('vouched', '1')")
        return [name for name in names if name not in taken]

    def _erase(self, db: Connection) -> None:
        """Leave no copy of a purged note, here or beside here. `erasing` stays set until that is done."""
        if self._path != caches.IN_MEMORY:
            from sia.store import erasure

            ids = [name for (name,) in db.execute(_PURGED)]
            copies = [json.loads(body) for (body,) in db.execute(f"SELECT body FROM {_OF_PURGED}")]
            records = [own for each in copies for own in each["records"]]
            sought = erasure.marks(own for own in records if any(erasure.is_about(own, name) for name in ids))
            erasure.erase(os.path.dirname(self._log), ids, sought)
            db.executescript(f"DELETE FROM {_OF_PURGED}; DELETE FROM memo; VACUUM")
        db.execute("DELETE FROM meta WHERE key = 'erasing'")

    def erase_purged(self) -> None:
        self._rows(_ERASING)
        self.refresh()

    def _forget(self, db: Connection, names: list[str]) -> None:
        """A checkout and a slip of `rm` look alike here, so a copy is kept for the doctor to tell them apart."""
        now, rows = time.time(), [(name,) for name in names]
        db.execute("DELETE FROM departed WHERE at < ?", (now - _DEPARTED_SECONDS,))
        db.executemany(f"REPLACE INTO departed SELECT name, body, {now} FROM txn WHERE name = ?", rows)
        for table in ("txn", "parent", "record"):
            db.executemany(f"DELETE FROM {table} WHERE name = ?", rows)
        if db.execute(f"SELECT 1 FROM {_OF_PURGED} LIMIT 1").fetchall():
            db.execute(_ERASING)
        db.execute("UPDATE meta SET value = hex(randomblob(8)) WHERE key LIKE 'version:%'")

    def _note_folder(self, db: Connection, folder: str | None, entries: int, settled: bool) -> None:
        values = [("folder", folder or ""), ("entries", str(entries)), ("settled", str(int(settled)))]
        db.executemany("REPLACE INTO meta VALUES (?, ?)", values)

    def _insert(self, db: Connection, name: str, signature: str | None, transaction: Transaction) -> None:
        rows = _gathering(db)
        rows.add(name, signature, _bytes(files.pretty(transaction)), transaction)
        rows.insert()

    def add(self, name: str, transaction: Transaction) -> None:
        """Take in a transaction that this process has just written, without a scan."""

        def insert(db: Connection) -> None:
            db.execute("BEGIN IMMEDIATE")
            with db:
                if not db.execute("SELECT 1 FROM txn WHERE name = ?", (name,)).fetchall():
                    entries = db.execute("SELECT value + 1 FROM meta WHERE key = 'entries'").fetchall()
                    self._insert(db, name, files.signature(os.path.join(self._log, name)), transaction)
                    count = entries[0][0] if entries else -1
                    self._note_folder(db, files.signature(self._log), count, settled=False)

        self.was_added_to = True
        self._using(insert)

    def variant(self, without: Sequence[str], others: dict[str, Transaction]) -> Index:
        """A copy in memory that lacks some transactions, and holds others."""
        copy = Index(self._log, None)
        db = copy._open()
        self._using(lambda own: own.backup(db))
        copy._forget(db, [*without, *others])
        for name, transaction in others.items():
            copy._insert(db, name, None, transaction)
        return copy

    def of_change(self, change: str) -> list[Any]:
        return self._records("change = ?", change)

    def of_type(self, *types: str) -> list[Any]:
        return self._records(f"type IN ({','.join('?' * len(types))})", *types)

    def tally(self, types: Sequence[str], upto: str) -> str:
        """A value that changes when any record of these types, up to the transaction `upto`, comes or goes."""
        query = f"SELECT count(*), total(seal) FROM record WHERE type IN ({','.join('?' * len(types))}) AND name <= ?"
        return str(self._rows(query, *types, upto)[0])

    def holding(self, types: Sequence[str], after: str = "") -> list[str]:
        """The names of the transactions with records of these types."""
        query = f"SELECT name FROM record WHERE type IN ({','.join('?' * len(types))}) AND name > ?"
        return sorted({name for (name,) in self._rows(query, *types, after)})

    def named(self, names: Sequence[str]) -> list[Transaction]:
        query = "SELECT body, seal FROM txn WHERE name IN (SELECT value FROM json_each(?)) ORDER BY name"
        return self._documents(query, json.dumps(list(names)))

    def transactions(self, limit: int = -1, change: str | None = None) -> list[Transaction]:
        """The newest first."""
        query = "SELECT body, seal FROM txn {} ORDER BY name DESC LIMIT ?"
        if change is None:
            return self._documents(query.format(""), limit)
        only = "WHERE name IN (SELECT name FROM record WHERE change = ?)"
        return self._documents(query.format(only), change, limit)

    def changes_in(self, names: Sequence[str]) -> set[str]:
        query = "SELECT change FROM record WHERE name = ? AND change IS NOT NULL"
        return {row[0] for name in names for row in self._rows(query, name)}

    def salvage(self, *, departed: bool = False) -> dict[str, str]:
        """The index's copy of each transaction, read without catching up with a log that may be damaged.

        `departed` adds those that left the log in the last few days.
        """
        query = "SELECT name, CAST(body AS TEXT) FROM txn"
        if departed:
            since = time.time() - _DEPARTED_SECONDS
            query += f" UNION ALL SELECT name, CAST(body AS TEXT) FROM departed WHERE at > {since}"
        try:
            rows = self._open().execute(query).fetchall() if os.path.exists(self._path) else []
        except (DatabaseError, UnicodeDecodeError):
            return {}
        return {str(name): str(body) for name, body in rows if layout.is_transaction(str(name))}

    def contents(self) -> list[Any]:
        return [self._rows(f"SELECT * FROM {table} ORDER BY 1, 2") for table in ("txn", "parent", "record")]

    def size(self) -> int:
        """How many entries the log's folder has."""
        return int(self._rows("SELECT total(value) FROM meta WHERE key = 'entries'")[0][0])

    def stamp_of_oldest(self, count: int) -> int:
        """A value that changes when one of so many oldest transactions comes, goes or is edited."""
        oldest = "SELECT name, signature FROM txn ORDER BY name LIMIT ?"
        ((listing,),) = self._rows(f"SELECT group_concat(name || signature) FROM ({oldest})", count)
        return crc32((listing or "").encode())

    def latest_clock(self) -> int | None:
        name = self._rows("SELECT max(name) FROM txn")[0][0]
        return None if name is None else int(name.partition("-")[0])

    def heads(self) -> list[str]:
        return [
            row[0]
            for row in self._rows("SELECT id FROM txn WHERE id NOT IN (SELECT id FROM parent) ORDER BY name")
        ]

    def lineage(self, limit: int) -> dict[str, list[str]]:
        """The names of the newest transactions, the oldest first, each with those of its parents."""
        query = """SELECT own.name, parent.id FROM (SELECT name FROM txn ORDER BY name DESC LIMIT ?) own
            LEFT JOIN parent USING (name) ORDER BY 1"""
        rows = self._rows(query, limit)
        names = {name[15:].removesuffix(".json"): name for name, _ in rows}
        found: dict[str, list[str]] = {name: [] for name, _ in rows}
        for name, parent in rows:
            found[name] += [names[parent]] if parent in names else []
        return found

    def version(self, *families: str) -> str:
        """A token that changes whenever those families' records do. Empty while there are none."""
        query = f"SELECT value FROM meta WHERE key IN ({','.join('?' * len(families))}) ORDER BY key"
        return "".join(str(row[0]) for row in self._rows(query, *("version:" + each for each in families)))

    def memo(self, key: str, stamp: str, compute: Callable[[], T]) -> T:
        """The JSON value of `compute`, worked out again only when `stamp` or SIA itself changes."""
        key, stamp = ascii(key), f"{caches.BUILD} {stamp}"
        for kept in self._documents("SELECT body, seal FROM memo WHERE key = ? AND stamp = ?", key, stamp):
            return kept  # type: ignore[no-any-return]
        value = compute()
        body = json.dumps(value).encode()
        self._rows("REPLACE INTO memo VALUES (?, ?, ?, ?)", key, stamp, body, crc32(body))
        return value
