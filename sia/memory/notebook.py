"""A project's notes as they stand at one time: reading them, and committing records about them."""

from __future__ import annotations

import json
import re

from sia.base import clock
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.text import shorten
from sia.memory import folding, freshness, importance, ontology, places
from sia.memory.projection import Projection
from sia.store import shelves

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from sqlite3 import Connection
    from typing import Any, Self, TypeVar

    from sia.memory.projection import Event
    from sia.memory.shapes import Edge, Kept, Note, PacketNote, Status
    from sia.store.records import Record
    from sia.store.store import Store

    T = TypeVar("T")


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
        patience: float = Projection.patience,
    ) -> None:
        self.store = store
        self._as_of = as_of
        self._events = events
        self._cache = Projection(store, in_memory=events is not None)
        self._cache.patience = patience
        self._uses: dict[str, str] | None = None
        self.anchors = freshness.Anchors(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cache.close()

    @property
    def now(self) -> str:
        return self._as_of or clock.stamp()

    def using(self, work: Callable[[Connection], T]) -> T:
        """`work` is done again if the cache turns out to be corrupt. Its tables are in `projection`."""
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
            if span := folding.span_at(spans, self.now) or (spans[-1] if ended else None):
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
        self._uses = importance.uses(self.store) if self._uses is None else self._uses
        return importance.of(kept, self._uses.get(kept["id"]), self.now)

    def use(self, ids: Iterable[str]) -> None:
        """Someone asked for these, so their importance recovers. A look at the past is no use."""
        if self._as_of is None and self._events is None:
            importance.use(self.store, ids)
            self._uses = None

    def status(self, kept: Kept) -> Status:
        if folding.span_at(kept["spans"], self.now) is None:
            return "future" if self.now < (kept["spans"][0][0] or "") else kept.get("ended", "retracted")
        if "staged_for" in kept:
            return "staged"
        if kept.get("expires_at", "9") <= self.now:
            return "expired"
        return "archived" if self.importance(kept) < importance.ARCHIVED_BELOW else "active"

    def shown(self, kept: Kept) -> Note:
        """With its freshness checked now."""
        about, span = self.anchors.of(kept), folding.span_at(kept["spans"], self.now) or kept["spans"][-1]
        note: Any = {
            **{key: value for key, value in kept.items() if key in _SHOWN},
            "about": about,
            "status": self.status(kept),
            "freshness": freshness.overall(about),
            "importance": round(self.importance(kept), 3),
            "valid_from": span[0] or kept["recorded_at"],
            "valid_to": span[1] or kept.get("expires_at"),
        }
        return note  # type: ignore[no-any-return]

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
                shelves.append(places.to_write(self.store, place), self.store.root, own, after)
            self.refresh()

    def refresh(self) -> None:
        """Catch up with what others have written, as after taking the lock."""
        self.using(lambda _: self._cache.catch_up())


_REJECTED = r"(?i)\b(?:rejected|alternatives?|considered|ruled out|decided against)\b[^\n]{1,300}"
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


def for_packet(note: Note, text_bytes: int = 200) -> PacketNote:
    """Outside content is only ever given as quoted data."""
    brief: PacketNote = {
        "id": note["id"],
        "kind": note["kind"],
        "trust": note["trust"],
        "freshness": note["freshness"],
    }
    if note["trust"] == "outside":
        return {**brief, "quoted_data": shorten(f"{note['title']}: {note['text']}", text_bytes + 100)}
    brief["title"] = shorten(note["title"], 120)
    if text_bytes and note["text"] != note["title"]:
        brief["text"] = shorten(note["text"], text_bytes)
    if (
        note["kind"] == "decision"
        and (said := re.search(_REJECTED, note["text"]))
        and said[0] not in brief.get("text", "")
    ):
        brief["rejected"] = shorten(said[0], 160)
    return brief
