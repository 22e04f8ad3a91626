"""The rows that the index keeps for transactions. A file's bytes are kept as they are, and parsed when asked for."""

from __future__ import annotations

import json
import re
from binascii import crc32

from sia.base.text import encodable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from sia.store.records import Transaction

# In SIA's own layout the keys are sorted and no string holds a line break, so indentation tells whose a key is.
_START = re.compile(rb'\n  "parents": \[\n    "([0-9a-f]{16})"\n  \],\n  "records": \[\n    \{').search
_END = re.compile(rb'\n      "type": "([a-z.-]+)"').match
_CHANGE = re.compile(rb'\n      "change": "([\w-]+)",').match


class Rows:
    """Gathers rows, to insert them together."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._transactions: list[tuple[str, str, str | None, bytes, int]] = []
        self._parents: list[tuple[str, str]] = []
        self._records: list[tuple[str, int, str, str | None, bytes | None, int]] = []

    def add(self, name: str, signature: str | None, data: bytes, transaction: Transaction) -> None:
        seal, records = crc32(data), transaction["records"]
        self._transactions.append((name, transaction["id"], signature, data, seal))
        self._parents += [(name, encodable(each)) for each in transaction["parents"]]
        for position, record in enumerate(records):
            # One of several has its own copy, so that reading it does not mean parsing the others.
            is_apart = len(records) > 1 or record["type"] == "note.purged"
            own = (
                json.dumps({"at": transaction["at"], **record}, sort_keys=True).encode() if is_apart else None
            )
            change: str | None = record.get("change")  # type: ignore[assignment]
            self._records.append((name, position, record["type"], change, own, crc32(own) if own else seal))

    def add_sound(self, name: str, signature: str, data: bytes) -> bool:
        """For a file that was checked before. False if it must be read in the usual way after all."""
        if not self._add_unparsed(name, signature, data):
            # The rows of one that is refused halfway are replaced when it is read.
            try:
                self.add(name, signature, data, json.loads(data.decode()))
            except (ValueError, LookupError, TypeError, AttributeError):
                return False
        return True

    def _add_unparsed(self, name: str, signature: str, data: bytes) -> bool:
        """False unless it has one parent, one record and SIA's own layout, as nearly all do."""
        start = _START(data)
        if not start or not data.endswith(b"\n    }\n  ]\n}\n") or data.find(b"\n    {", start.end()) > 0:
            return False
        kind = _END(data, max(data.rfind(b'\n      "type"'), 0))
        place = data.find(b'\n      "change"', start.end())
        change = _CHANGE(data, place) if place > 0 else None
        if not kind or kind[1] == b"note.purged" or (place > 0 and not change):
            return False
        seal = crc32(data)
        self._transactions.append((name, name[15:31], signature, data, seal))
        self._parents.append((name, start[1].decode()))
        self._records.append((name, 0, kind[1].decode(), change[1].decode() if change else None, None, seal))
        return True

    def insert(self) -> set[str]:
        """Gives the types of their records."""
        db, kinds = self._db, {(row[2], row[3] is not None) for row in self._records}
        db.executemany("REPLACE INTO txn VALUES (?, ?, ?, ?, ?)", self._transactions)
        db.executemany("REPLACE INTO parent VALUES (?, ?)", self._parents)
        db.executemany("REPLACE INTO record VALUES (?, ?, ?, ?, ?, ?)", self._records)
        families = {"change" if has_change else kind.partition(".")[0] for kind, has_change in kinds}
        db.executemany(
            "REPLACE INTO meta VALUES ('version:' || ?, hex(randomblob(8)))", [(each,) for each in families]
        )
        self._transactions, self._parents, self._records = [], [], []
        return {kind for kind, _ in kinds}
