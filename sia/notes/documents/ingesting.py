"""Bringing the notes of some documents in line with what those say now.

An ingested note's id is a hash of its source and its words. So two branches that ingest one section agree on
its id, and a note that someone wrote by hand with the same `source` is never taken for an ingested one.
"""

import contextlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from typing_extensions import TypedDict

from sia.base import clock
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.base.text import shorten
from sia.notes import ontology, screening, writing
from sia.notes.documents import chunking, decision_records
from sia.notes.documents.originals import Document, is_address
from sia.notes.note_types import Kept
from sia.notes.notebook import Notebook
from sia.rules import instructions
from sia.store.records import NoteAnchor, NoteKind, Record, Trust, WrittenNote


class Ingested(TypedDict):
    """How many of a document's notes were added as news, took an earlier one's place, were ended or stayed."""

    source: str
    trust: Trust
    added: int
    superseded: int
    ended: int
    unchanged: int
    # Those that this call wrote.
    notes: list[str]


_GONE = "Its section is gone from the document"


class _Record(NamedTuple):
    said: decision_records.Decision
    note: Kept
    holds: bool


def _name(note: WrittenNote) -> str:
    return "note-" + digest(
        "\0".join((note.get("source", ""), note["kind"], note["title"], note["text"])), 10
    )


def by_source(book: Notebook, condition: str = "1") -> dict[str, list[Kept]]:
    """The ingested notes, in any state."""
    found: dict[str, list[Kept]] = {}
    for each in book.where(f"json_extract(body, '$.source') IS NOT NULL AND {condition}"):
        if each["id"] == _name(each):
            found.setdefault(each["source"], []).append(each)
    return found


def is_open(kept: Kept) -> bool:
    return kept["spans"][-1][1] is None


def _moved_to(book: Notebook, source: str, notes: Sequence[Kept]) -> str:
    """Where a document is now. Its notes keep their `source`, and so their ids and their edges."""
    if is_address(source) or os.path.lexists(os.path.join(book.store.root, source)):
        return source
    ending = os.path.splitext(source)[1]
    own = (
        [each for each in book.anchors.of(kept) if each["path"].endswith(ending)][-1:]
        for kept in notes
        if is_open(kept)
    )
    found = Counter(each["path"] for last in own for each in last if each["freshness"] != "rotten")
    return found.most_common(1)[0][0] if found else source


def _anchor(book: Notebook, path: str, heading: str) -> NoteAnchor:
    part = book.anchors.tracker.contents.parts(path).get(heading) if heading else None
    if part is None:
        return book.anchors.tracker.anchor(path)
    return {"path": path, "symbol": heading, "hash": part.hash, "sketch": part.sketch}


def _composed(book: Notebook, document: Document, kind: NoteKind, title: str, text: str) -> WrittenNote:
    """An anchor is given, so that no index is opened to look for one."""
    about, source = [document.source] if document.is_own else [], document.source
    # A download can lie in the project too, so a section that fails screening is not taken on trust.
    is_trusted = document.is_own and (kind == "decision" or not screening.planted(f"{title}\n\n{text}"))
    trust: Trust = "analysis" if is_trusted else "outside"
    note = writing.compose(book, writing.Draft(kind, title, text, about, trust=trust, source=source))
    return {**note, "id": _name(note)}


def _of_sections(book: Notebook, document: Document, kind: NoteKind) -> Iterator[WrittenNote]:
    name = shorten(os.path.basename(document.source.rstrip("/")), 120)
    for heading, number, text in chunking.sections(document.text):
        note = _composed(book, document, kind, (heading or name) + f" ({number})" * (number > 1), text)
        yield {**note, "about": [_anchor(book, document.source, heading)]} if document.is_own else note


def _of_record(book: Notebook, document: Document, said: decision_records.Decision) -> WrittenNote:
    lead = f"{said.status.capitalize()}: " if said.status in ("proposed", "draft", "rejected") else ""
    text = said.text[: writing.MOST_TEXT]
    note, affected = (
        _composed(book, document, "decision", (lead + said.title)[: writing.MOST_TITLE], text),
        [],
    )
    for each in said.affects[: writing.MOST_ANCHORS - 1]:
        # An old record may name code that has gone since.
        with contextlib.suppress(Refusal):
            affected.append(book.anchors.tracker.anchor(each))
    return {**note, "about": [*affected, *note["about"]]}


class Ingestion:
    """Gathers `records` and commits nothing. The caller holds the lock."""

    def __init__(self, book: Notebook, kind: NoteKind | None = None) -> None:
        self._book, self._kind = book, kind
        self.known: dict[str, list[Kept]] = {}
        for source, notes in by_source(book).items():
            self.known.setdefault(_moved_to(book, source, notes), []).extend(notes)
        purged = "SELECT subject FROM event WHERE subject NOT IN (SELECT id FROM note) AND body LIKE '%note.purged%'"
        self._purged = {name for (name,) in book.rows(purged)}
        self._decisions: dict[tuple[str, int | None], _Record] = {}
        self.records: list[tuple[str, Record]] = []

    def vanished(self) -> list[Document]:
        """The project's documents that have notes and no file any more."""
        return [
            Document(source, "", is_own=True)
            for source, notes in self.known.items()
            if not is_address(source)
            and any(is_open(each) and each["trust"] != "outside" for each in notes)
            and not os.path.lexists(os.path.join(self._book.store.root, source))
        ]

    def _kind_of(self, document: Document, standing: Sequence[Kept]) -> NoteKind:
        if self._kind or standing:
            return self._kind or standing[-1]["kind"]
        if not document.is_own:
            return "research"
        return "convention" if instructions.is_instruction_file(document.source) else "concept"

    def _replace(self, new: WrittenNote, old: Kept) -> None:
        """What has been promoted holds until its successor is promoted too."""
        if "staged_for" in new and "staged_for" not in old and old["trust"] == "outside":
            return
        if ontology.allows("supersedes", new["kind"], old["kind"]) and ("staged_for" in new) == (
            "staged_for" in old
        ):
            self.records += superseding(self._book, new["id"], old["place"], old)
        else:
            self.records.append(writing.ending(old, _GONE))

    def take(self, document: Document, trust: Trust | None = None) -> Ingested:
        """`trust` is that of its author, where that is known."""
        book, earlier = self._book, {each["id"]: each for each in self.known.get(document.source, [])}
        standing = [each for each in earlier.values() if is_open(each)]
        is_record = (
            document.is_own
            and document.text.strip()
            and decision_records.is_record(document.source, document.text)
        )
        said = decision_records.read(document.source, document.text) if is_record else None
        notes = (
            [_of_record(book, document, said)]
            if said
            else list(_of_sections(book, document, self._kind_of(document, standing)))
        )
        by_words = {(old["kind"], old["title"], old["text"]): old for old in earlier.values()}
        for note in notes:
            if alike := by_words.get((note["kind"], note["title"], note["text"])):
                note.update({"id": alike["id"], "source": alike["source"]})
        wanted = {each["id"]: each for each in notes if each["id"] not in self._purged}
        left: dict[str, list[Kept]] = {}
        for each in standing:
            if each["id"] not in wanted:
                left.setdefault("" if said else each["title"], []).append(each)
        report: Ingested = {
            "source": document.source,
            "trust": trust or ("analysis" if document.is_own else "outside"),
            "added": 0,
            "superseded": 0,
            "ended": 0,
            "unchanged": 0,
            "notes": [],
        }
        for new in wanted.values():
            same = earlier.get(new["id"])
            if same and not _may_return(same, earlier):
                report["unchanged"] += 1
                self._reanchor(same, new)
                if said:
                    self._decisions[_key(document.source)] = _Record(said, same, is_open(same))
                continue
            replaced = left.pop("" if said else new["title"], [])
            since = _since(said) if said and not earlier else None
            self.records.append(writing.adding({**new, "trust": trust or new["trust"]}, "project", since))
            for old in replaced:
                self._replace(new, old)
            report["superseded" if replaced else "added"] += 1
            report["notes"].append(new["id"])
            if said:
                self._decisions[_key(document.source)] = _Record(said, _as_kept(new), holds=True)
        titles = {each["title"] for each in wanted.values() if "staged_for" in earlier.get(each["id"], {})}
        for old in (each for group in left.values() for each in group):
            if "staged_for" in old or old["title"] not in titles:
                self.records.append(writing.ending(old, _GONE))
                report["ended"] += 1
        return report

    def _reanchor(self, kept: Kept, new: WrittenNote) -> None:
        """Only on its own document, which is the last anchor. Ingesting says nothing of the code that it affects."""
        if is_open(kept) and new["about"] and new["about"][-1] not in kept["about"]:
            others = [
                each
                for each in kept["about"]
                if each["path"] not in (kept["source"], new["about"][-1]["path"])
            ]
            self.records.append(writing.anchoring_to(kept, [*others, new["about"][-1]]))

    def follow_statuses(self) -> None:
        """End the decisions that their own record, or a later one, says no longer hold."""
        claims: dict[tuple[str, int | None], _Record] = {
            (folder, number): each
            for (folder, own), each in self._decisions.items()
            for number in each.said.supersedes
            if number != own and each.said.status not in ("proposed", "draft", "rejected")
        }
        for (folder, number), (said, note, holds) in self._decisions.items():
            later = self._decisions.get((folder, said.superseded_by)) or claims.get((folder, number))
            if holds and later and later.note is not note:
                self.records += superseding(self._book, later.note["id"], "project", note, _since(later.said))
            elif holds and said.status in ("superseded", "superceded", "deprecated", "obsolete", "withdrawn"):
                reason = f"Its record is marked {said.status}"
                self.records.append(writing.ending(note, reason, superseded=said.status.startswith("super")))


def superseding(
    book: Notebook, new: str, place: str, old: Kept, at: str | None = None
) -> list[tuple[str, Record]]:
    """When a section goes back to what it said before, the edge that led the other way ends."""
    turned = ("supersedes", old["id"], new)
    is_return = any((each["kind"], each["source"], each["target"]) == turned for each in book.edges(new))
    ending = [writing.unlinking(book, old["id"], "supersedes", new)] if is_return else []
    return [*ending, *writing.replacing(new, place, old, at)]


def _as_kept(note: WrittenNote) -> Kept:
    """A record can be added and superseded in one transaction, before anything is folded."""
    return cast("Kept", {**note, "place": "project"})


def _key(source: str) -> tuple[str, int | None]:
    return os.path.dirname(source), decision_records.number_of(source)


def _since(said: decision_records.Decision) -> str | None:
    return f"{said.day}T00:00:00+00:00" if said.day and "1970" < said.day < clock.stamp()[:10] else None


def _may_return(kept: Kept, siblings: dict[str, Kept]) -> bool:
    """What ingesting ended comes back with its words. What someone ended stays ended."""
    reason = kept.get("reason", "")
    return not is_open(kept) and (reason == _GONE or reason.removeprefix("By ") in siblings)
