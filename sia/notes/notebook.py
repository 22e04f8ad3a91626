"""A project's notes as they stand at one time, with the status, importance and freshness of each."""

from __future__ import annotations

import json
import os
import time

from sia.base import clock, system
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.text import shorten
from sia.notes import note_index, ontology, places
from sia.notes.note_index import NoteIndex
from sia.store import side_logs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from sqlite3 import Connection
    from typing import Any, Self, TypeVar

    from sia.notes.anchoring import Tracker
    from sia.notes.note_index import Event
    from sia.notes.note_types import Edge, Freshness, Kept, Note, Status, Subject
    from sia.store.records import Record
    from sia.store.store import Store

    T = TypeVar("T")


_SHOWN = {
    "id",
    "kind",
    "title",
    "text",
    "category",
    "tags",
    "trust",
    "place",
    "reinforced",
    "recorded_at",
    "source",
    "reason",
}


# Reached after 3.3 half-lives with no use.
_ARCHIVED_BELOW = 0.1
_USES = "note-uses.json"


_ANCHOR_COLUMNS = """SELECT note, position, path, symbol, freshness, seen, body,
    (SELECT born FROM note WHERE id = anchor.note) FROM anchor"""
# A file's times may lag the clock by this many nanoseconds.
_TICK = 20_000_000


def _last_uses(store: Store) -> dict[str, str]:
    """When each note was last used."""
    return store.read_local(_USES)


def _record_use(store: Store, ids: Iterable[str]) -> None:
    known, now = _last_uses(store), clock.stamp()
    if due := [each for each in ids if known.get(each, "")[:10] != now[:10]]:
        try:  # noqa: SIM105 - a read-only checkout can still be read
            store.write_local(_USES, known | dict.fromkeys(due, now))
        except OSError:
            pass


def _importance(kept: Kept, used_at: str | None, now: str) -> float:
    """From 1 down towards 0, in steps of a day. It recovers with use, which is counted in this checkout alone."""
    last = max((each for each in (kept["touched_at"], used_at) if each and each <= now), default=now)
    return float(0.5 ** ((clock.day(now) - clock.day(last)) / ontology.HALF_LIVES[kept["kind"]]))


def overall_freshness(about: Sequence[Subject]) -> Freshness:
    """A note about nothing in the code is always fresh."""
    states = {each["freshness"] for each in about}
    return "fresh" if states <= {"fresh"} else "rotten" if states == {"rotten"} else "stale"


class Anchors:
    """Whether what a note is about has changed or gone. A verdict is kept while the file stays as it is."""

    def __init__(self, book: Notebook) -> None:
        self._book = book
        self._tracker: Tracker | None = None

    @property
    def tracker(self) -> Tracker:
        if self._tracker is None:
            from sia.notes.anchoring import Tracker

            self._tracker = Tracker(self._book.store)
        return self._tracker

    def _signature(self, path: str) -> str | None:
        """None for a file that is gone, or so young that another edit could leave its times as they are."""
        try:
            status = os.stat(os.path.join(self._book.store.root, path))
        except (OSError, ValueError):
            return None
        tick = _TICK if system.changed_at(status) % 1_000_000_000 else 2_000_000_000
        is_young = 0 <= time.time_ns() - system.changed_at(status) < tick
        return None if is_young else f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"

    def _seen(self, path: str, written: str) -> str | None:
        """What a verdict rests on: the file where it is and, while that is there, the file where it was."""
        own = self._signature(path)
        if path == written or not os.path.lexists(os.path.join(self._book.store.root, written)):
            return own
        other = self._signature(written)
        return own and other and f"{own} {other}"

    def _judged(self, row: Sequence[Any]) -> tuple[str, str | None, Freshness, str]:
        """Where it was written comes first, then where it was last seen, then anywhere."""
        _, _, path, symbol, freshness, seen, body, born = row
        anchor = json.loads(body)
        written = (anchor["path"], anchor.get("symbol"))
        if seen == self._seen(path, written[0]):
            return path, symbol, freshness, seen
        tracker = self.tracker
        # A file that git ignores is no part of the tree's stamp.
        if freshness == "rotten" and seen == f"{tracker.stamp} {self._signature(path)}":
            return path, symbol, freshness, seen
        before = {each: self._seen(each, written[0]) for each in (written[0], path)}
        places = dict.fromkeys([written, (path, symbol)])
        since = int(born[:14]) * 1_000_000 - _TICK
        found = next(filter(None, (tracker.in_place(anchor, *each) for each in places)), None) or next(
            filter(None, (tracker.elsewhere(anchor, *each, since) for each in reversed(places))), None
        )
        if found is None:
            return path, symbol, "rotten", f"{tracker.stamp} {self._signature(path)}"
        return *found, before.get(found.path) or ""

    def _check(self, rows: Sequence[Any]) -> list[tuple[str, str | None, Freshness, str]]:
        verdicts = [self._judged(row) for row in rows]
        changed = [(*new, *row[:2]) for row, new in zip(rows, verdicts, strict=True) if new != row[2:6]]

        def keep(db: Any) -> None:
            db.execute("BEGIN IMMEDIATE")
            with db:
                query = "UPDATE anchor SET path = ?, symbol = ?, freshness = ?, seen = ? WHERE note = ? AND position = ?"
                db.executemany(query, changed)

        if changed:
            self._book.using(keep)
        return verdicts

    def of(self, kept: Kept) -> list[Subject]:
        rows = (
            self._book.rows(f"{_ANCHOR_COLUMNS} WHERE note = ? ORDER BY position", kept["id"])
            if kept["about"]
            else []
        )
        found: list[Subject] = []
        for anchor, (path, symbol, freshness, _) in zip(kept["about"], self._check(rows), strict=False):
            found.append({"path": path, "symbol": symbol, "freshness": freshness})
            if (path, symbol) != (anchor["path"], anchor.get("symbol")):
                found[-1]["was"] = "::".join(filter(None, (anchor["path"], anchor.get("symbol"))))
        return found

    def sweep(self) -> None:
        """Follow every anchor of a note that holds, so that each is filed under the path that it has now."""
        self._tracker = None
        seen = self._book.rows("SELECT DISTINCT path, seen FROM anchor")
        moved = json.dumps(sorted({path for path, signature in seen if signature != self._signature(path)}))
        holding = "EXISTS (SELECT 1 FROM note WHERE id = anchor.note AND until > ?)"
        query = f"{_ANCHOR_COLUMNS} WHERE path IN (SELECT value FROM json_each(?)) AND {holding}"
        self._check(self._book.rows(query, moved, self._book.now))


class Notebook:
    """A context manager. `as_of` is the time at which notes are judged to hold, and is now when not given.

    With `events` it knows those alone, as of an earlier commit say, and cannot be written.
    """

    def __init__(
        self,
        store: Store,
        as_of: str | None = None,
        events: Sequence[Event] | None = None,
        *,
        patience: float = NoteIndex.patience,
    ) -> None:
        self.store = store
        self._as_of = as_of
        self._events = events
        self._cache = NoteIndex(store, in_memory=events is not None)
        self._cache.patience = patience
        self._uses: dict[str, str] | None = None
        self.anchors = Anchors(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cache.close()

    @property
    def now(self) -> str:
        return self._as_of or clock.stamp()

    @property
    def is_present(self) -> bool:
        return self._as_of is None and self._events is None

    def using(self, work: Callable[[Connection], T]) -> T:
        """`work` is done again if the cache turns out to be corrupt. Its tables are in `note_index`."""
        cache = self._cache

        def attempt() -> T:
            if not cache.is_open:
                cache.open()
                cache.catch_up() if self._events is None else cache.take_in(self._events)
            return work(cache.db)

        return cache.recovering(attempt)

    def rows(self, query: str, *values: object) -> list[Any]:
        return self.using(lambda db: db.execute(query, values).fetchall())

    def where(self, condition: str = "1", *values: object) -> list[Kept]:
        """Notes in any state, the oldest first, by a condition on the columns of the `note` table."""
        query = f"SELECT body FROM note WHERE {condition} ORDER BY since, born, id"
        return self.using(lambda db: [json.loads(body) for (body,) in db.execute(query, values)])

    def holding(self, condition: str = "1", *values: object) -> list[Kept]:
        """Those of them that hold: begun, not ended, not expired and not staged. They may be archived."""
        found = self.where(
            f"({condition}) AND NOT staged AND since <= ? AND until > ?", *values, self.now, self.now
        )
        return [each for each in found if self.holds(each)]

    def holds(self, kept: Kept) -> bool:
        return self.status(kept) in ("active", "archived")

    def get(self, name: str) -> Kept | None:
        return next(iter(self.where("id = ?", name)), None)

    def require(self, given: str) -> Kept:
        """By its id, or by the start of that."""
        start = "note-" + shorten(given, 60).lower().removeprefix("note-")
        found = self.where("id >= ? AND id < ?", start, start + "~") if len(start) > 8 else []
        if len(found) > 1:
            message = f"{given} is the start of {some([each['id'] for each in found])}."
            raise Refusal.of("unknown-note", message, "Give the whole id.")
        if not found:
            fix = "Find its id with `sia note list --all` or `sia search WORDS --kind note`."
            raise Refusal.of("unknown-note", f"There is no note {shorten(given, 60)!r} on this branch.", fix)
        return found[0]

    def about(self, path: str) -> list[Kept]:
        """The notes that hold about a file or a folder above it or, given a folder, about anything in it.

        Call `anchors.sweep` first, so that those about a file's former name are among them.
        """
        above = [path[:end] for end, char in enumerate(path + "/") if char == "/"]
        inside = (path + "/", path + "0") if path else ("", "\U0010ffff")
        anchored = f"path IN ({','.join('?' * len(above))}) OR (path >= ? AND path < ?)"
        return self.holding(f"id IN (SELECT note FROM anchor WHERE {anchored})", *above, *inside)

    def events(self, subject: str | None = None) -> list[Event]:
        """In the order of their clocks: all of them, or those of one note or edge."""
        query = f"SELECT place, name, position, body FROM event WHERE {'subject = ?' if subject else '?'} ORDER BY 2, 3"
        return self.using(
            lambda db: [(*row[:3], json.loads(row[3])) for row in db.execute(query, (subject or 1,))]
        )

    def edges(self, note: str | None = None, *, ended: bool = False) -> list[Edge]:
        """The edges that hold, from and to one note or among all. `ended` adds those that no longer do."""
        query = f"""SELECT source, edge.kind, target, at, spans FROM edge
            JOIN note first ON first.id = source JOIN note second ON second.id = target
            WHERE {"source = ?1 OR target = ?1" if note else "?1"} ORDER BY at, 1, 2, 3"""
        found: list[Edge] = []
        for source, kind, target, at, spans in self.using(
            lambda db: [(*row[:4], json.loads(row[4])) for row in db.execute(query, (note or 1,))]
        ):
            if span := note_index.span_at(spans, self.now) or (spans[-1] if ended else None):
                found.append(
                    {
                        "source": source,
                        "kind": kind,
                        "target": target,
                        "recorded_at": at,
                        "valid_from": span[0] or at,
                        "valid_to": span[1],
                    }
                )
        return found

    def importance(self, kept: Kept) -> float:
        self._uses = _last_uses(self.store) if self._uses is None else self._uses
        return _importance(kept, self._uses.get(kept["id"]), self.now)

    def use(self, ids: Iterable[str]) -> None:
        """Someone asked for these, so their importance recovers. A look at the past is no use."""
        if self.is_present:
            _record_use(self.store, ids)
            self._uses = None

    def status(self, kept: Kept) -> Status:
        if note_index.span_at(kept["spans"], self.now) is None:
            return "future" if self.now < (kept["spans"][0][0] or "") else kept.get("ended", "retracted")
        if "staged_for" in kept:
            return "staged"
        if kept.get("expires_at", "9") <= self.now:
            return "expired"
        return "archived" if self.importance(kept) < _ARCHIVED_BELOW else "active"

    def shown(self, kept: Kept) -> Note:
        """With its freshness checked now."""
        about, span = self.anchors.of(kept), note_index.span_at(kept["spans"], self.now) or kept["spans"][-1]
        note: Any = {
            **{key: value for key, value in kept.items() if key in _SHOWN},
            "about": about,
            "status": self.status(kept),
            "freshness": overall_freshness(about),
            "importance": round(self.importance(kept), 3),
            "valid_from": span[0] or kept["recorded_at"],
            "valid_to": span[1] or kept.get("expires_at"),
        }
        if others := self._opponents(kept["id"]):
            note["contradicts"] = others
        return note  # type: ignore[no-any-return]

    def _opponents(self, name: str) -> list[str]:
        """The notes that still hold and are known to contradict it."""
        edges = (each for each in self.edges(name) if each["kind"] == "contradicts")
        others = (self.get(each["target" if each["source"] == name else "source"]) for each in edges)
        return sorted({each["id"] for each in others if each and self.status(each) in ("active", "archived")})

    def place_of(self, *ids: str) -> str:
        """A record goes where the most private of its notes is, so that none of them is given away."""
        held = {kept["place"] for name in ids if (kept := self.get(name))}
        return held.pop() if len(held) == 1 else "private"

    def commit(self, records: Sequence[tuple[str, Record]]) -> None:
        """Each record comes with its place, and each place gets one transaction. The caller holds the lock."""
        assert self._events is None and self._as_of is None, "the past cannot be written"
        for place in ontology.PLACES:
            if not (own := [record for where, record in records if where == place]):
                continue
            # A note's records may lie in several places, and are folded in the order of their clocks.
            latest = (
                self.rows("SELECT max(name) FROM event WHERE place = ?", each)[0][0]
                for each in ontology.PLACES
            )
            after = max((int(name[:14]) for name in latest if name), default=0)
            if place == "project":
                self.store.append(*own, after=after)
            else:
                side_logs.append(places.to_write(self.store, place), self.store.root, own, after)
            self.refresh()

    def refresh(self) -> None:
        """Catch up with what others have written, as after taking the lock."""
        self.using(lambda _: self._cache.catch_up())
