"""Bringing a document's notes into a notebook. The caller holds the lock."""

from collections.abc import Sequence
from typing import Any, cast

from sia.base import actor, clock
from sia.base.hashes import digest
from sia.memory import leave, ontology
from sia.memory.documents import staging
from sia.memory.exchange import checking, document
from sia.memory.exchange.shapes import Document, ExportedEdge, ExportedNote, Imported
from sia.memory.notebook import Notebook
from sia.memory.shapes import Kept
from sia.store import scrubbing


def _said(note: Any) -> tuple[str, str, str]:
    """Redacted as an import is, since a stored note may hold what was let through when it was written."""
    return note["kind"], scrubbing.scrub(note["title"]), scrubbing.scrub(note["text"])


def _require_leave(old: ExportedNote) -> None:
    fix = "Ask the user to run the import in their own terminal."
    leave.require([old], "Nothing was imported: it would end or replace", fix)


def _id_of_edit(note: ExportedNote) -> str:
    """The same edit has the same id wherever and however often it is imported."""
    return "note-" + digest(ascii([note["id"], *_said(note)]), 10)


def _is_open(held: ExportedNote | ExportedEdge) -> bool:
    return held["valid"][-1]["until"] is None


def _has_ended(here: ExportedNote | ExportedEdge, given: ExportedNote | ExportedEdge) -> bool:
    """Not when it has been brought back here since."""
    return (
        _is_open(here) and not _is_open(given) and here["valid"][-1]["since"] <= given["valid"][-1]["since"]
    )


class Known:
    """What a notebook has already."""

    def __init__(self, book: Notebook) -> None:
        self.histories = document.histories(book.events())
        folded = {name: document.note_of(own) for name, own in self.histories.items() if " " not in name}
        self.notes = {name: note for name, note in folded.items() if note}
        self.purged = {
            name for name in folded if any(each["type"] == "note.purged" for _, each in self.histories[name])
        }

    def has_words_of(self, note: ExportedNote) -> bool:
        """Now or earlier, under its own id or as an edit."""
        versions = (each["note"] for _, each in self.histories.get(note["id"], ()) if "note" in each)
        return _said(note) in map(_said, versions) or _id_of_edit(note) in self.histories


class _Import:
    def __init__(self, known: Known, *, untrusted: bool) -> None:
        self._known, self._notes, self._untrusted = known, dict(known.notes), untrusted
        self.records: list[tuple[str, Any]] = []
        self.counts = dict.fromkeys(Imported.__annotations__, 0)

    def _believed(self, note: ExportedNote) -> ExportedNote:
        """Trust in a file is only a claim."""
        if self._untrusted or note["trust"] == "outside":
            if self._untrusted or "staged_for" in note or staging.screened(cast(Kept, note)):
                place = note.get("staged_for", note["place"])
                staged = {"trust": "outside", "place": "private", "staged_for": place}
                return cast(ExportedNote, {**note, **staged, "valid": note["valid"][-1:]})
            return note
        return {**note, "trust": "inference"} if actor.agent() else note

    def _add(self, note: ExportedNote, outcome: str) -> ExportedNote:
        note = self._notes[note["id"]] = self._believed(note)
        self.records += document.note_records(note)
        self.counts[outcome] += 1
        self.counts["staged"] += "staged_for" in note
        return note

    def _edit(self, given: ExportedNote, old: ExportedNote) -> None:
        """It takes the place of the note, or of the last edit of that note."""
        now, source = clock.stamp(), f"An edit of {old['id']}"
        edited: Any = {key: value for key, value in given.items() if not key.startswith(("ended", "reason"))}
        edited |= {"id": _id_of_edit(given), "source": source, "recorded_at": now, "touched_at": now}
        edited |= {"reinforced": 0, "valid": [{"since": now, "until": None}]}
        if old["trust"] == "outside":
            edited["trust"] = "outside"
        if "staged_for" in old:
            edited |= {"place": "private", "staged_for": old["staged_for"]}
        earlier = [old, *(each for each in self._notes.values() if each.get("source") == source)]
        new = self._add(edited, "edited")
        for each in filter(_is_open, earlier):
            is_weaker = self._untrusted or (new["trust"] == "outside" != each["trust"])
            if is_weaker or ("staged_for" in new and "staged_for" not in each):
                continue
            _require_leave(each)
            ended = cast(ExportedNote, {**each, "ended": "retracted", "reason": f"By {new['id']}"})
            if ontology.allows("supersedes", new["kind"], each["kind"]):
                ended["ended"] = "superseded"
                self._link(
                    ExportedEdge(
                        source=new["id"],
                        kind="supersedes",
                        target=each["id"],
                        recorded_at=now,
                        valid=new["valid"],
                    )
                )
            self.records.append((self._place(new["id"], each["id"]), document.ending(ended, now)))

    def _update(self, given: ExportedNote, old: ExportedNote) -> None:
        tags = [each for each in given["tags"] if each not in old["tags"]]
        is_open_to_it = not self._untrusted and _said(given) == _said(old)
        if is_open_to_it and _has_ended(old, given):
            _require_leave(old)
            place = "private" if given.get("ended_privately") else old["place"]
            self.records.append((place, document.ending(given, given["valid"][-1]["until"] or "")))
            self.counts["ended"] += 1
        elif is_open_to_it and tags:
            record = {"type": "note.reinforced", "id": old["id"], "trust": old["trust"], "tags": tags}
            self.records.append((old["place"], record))
            self.counts["tagged"] += 1
        else:
            self.counts["unchanged"] += 1

    def note(self, given: ExportedNote) -> None:
        if given["id"] in self._known.purged or _id_of_edit(given) in self._known.purged:
            self.counts["purged"] += 1
        elif (old := self._known.notes.get(given["id"])) is None:
            self._add(given, "added")
        elif self._known.has_words_of(given):
            self._update(given, old)
        else:
            self._edit(given, old)

    def _place(self, source: str, target: str) -> str:
        place = self._notes[source]["place"]
        return place if place == self._notes[target]["place"] else "private"

    def _link(self, edge: ExportedEdge, skipped: int = 0) -> None:
        place = self._place(edge["source"], edge["target"])
        self.records += [(place, each) for each in document.edge_records(edge)][skipped:]
        self.counts["edges"] += 1

    def edge(self, given: ExportedEdge) -> None:
        ends = (given["source"], given["target"])
        if any(each not in self._notes or (self._untrusted and each in self._known.notes) for each in ends):
            return
        history = self._known.histories.get(f"{ends[0]} {given['kind']} {ends[1]}")
        if here := document.edge_of(history) if history else None:
            if _has_ended(here, given):
                self._link({**given, "valid": given["valid"][-1:]}, skipped=1)
            return
        old = self._known.notes.get(given["target"])
        if given["kind"] == "supersedes" and old and _is_open(old) and _is_open(given):
            _require_leave(old)
        self._link(given)


def bring_in(book: Notebook, given: Any, faults: Sequence[str] = (), *, untrusted: bool) -> Imported:
    """`faults` are those that reading it has already shown."""
    known = Known(book)
    try:
        given = scrubbing.scrub(given)
    except RecursionError:
        checking.refuse(["It nests too deeply."])
    kinds = {name: note["kind"] for name, note in known.notes.items()} | dict.fromkeys(known.purged)
    checking.refuse([*faults, *checking.faults(book.store.root, given, kinds)])
    sound, work = cast(Document, given), _Import(known, untrusted=untrusted)
    for note in sound["notes"]:
        work.note(note)
    for edge in {(each["source"], each["kind"], each["target"]): each for each in sound["edges"]}.values():
        work.edge(edge)
    # A private record may end a personal note, and must come after it.
    book.commit([each for each in work.records if each[0] == "personal"])
    book.commit([each for each in work.records if each[0] != "personal"])
    return cast(Imported, work.counts)
