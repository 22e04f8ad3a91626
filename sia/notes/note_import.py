"""Importing exported notes, once every fault of the document has been found. The caller holds the lock."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any, cast

from typing_extensions import TypedDict

from sia.base import actor, clock, paths, validation
from sia.base.errors import Refusal
from sia.base.findings import count, error
from sia.base.hashes import digest
from sia.base.text import shorten
from sia.notes import editing, note_export, ontology, writing
from sia.notes.documents import staging
from sia.notes.note_export import Document, ExportedEdge, ExportedNote, Period
from sia.notes.note_types import Kept
from sia.notes.notebook import Notebook
from sia.store import json_files, log

MOST_BYTES = 100_000_000
_MOST_RECORDS = 400_000
_TOO_MANY = f"It would take more than {_MOST_RECORDS:,} records. Import it in parts."
_MOST_LISTED = 50
# Redaction can leave a stored title or text a little longer than could be typed.
_SLACK = 1.25


def refuse_import(faults: Sequence[str]) -> None:
    if faults:
        fix = "Correct it and import again. `sia schema memory` prints the format."
        findings = [error("import-invalid", shorten(each, 300), fix) for each in faults[:_MOST_LISTED]]
        raise Refusal(findings, f"Nothing was imported: it has {count(len(faults), 'fault')}.")


def parse_export(source: str, name: str) -> Any:
    """A document of this format and version, whose notes and edges are not yet checked."""
    try:
        value = json_files.parse(source)
    except json_files.Unreadable as damage:
        refuse_import(
            [f"{name} cannot be read: {damage.reason}{f', at line {damage.line}' if damage.line else ''}."]
        )
    if not isinstance(value, dict) or value.get("format") != "sia-memory":
        refuse_import([f'{name} is not an export of SIA\'s memory: it lacks "format": "sia-memory".'])
    if isinstance(value.get("version"), int) and value["version"] > 1:
        message = f"{name} is of version {value['version']}, and this SIA reads version 1."
        raise Refusal.of("import-invalid", message, "Upgrade SIA, then import it again.")
    if sum(len(value[key]) for key in _lists(value)) > _MOST_RECORDS:
        refuse_import([_TOO_MANY])
    refuse_import(list(misshapen(Document, {**value, **{key: [] for key in _lists(value)}}, name)))
    return value


def _lists(value: dict[str, Any]) -> list[str]:
    return [key for key in ("notes", "edges") if isinstance(value.get(key), list)]


def misshapen(shape: type, value: object, label: str) -> Iterator[str]:
    return (f"{label}: {validation.explain([each])}." for each in validation.problems(shape, value))


def _is_time(stamp: str) -> bool:
    try:
        return clock.stamp(datetime.fromisoformat(stamp).timestamp()) == stamp
    except (ValueError, OverflowError, OSError):
        return False


def _times(valid: list[Period], recorded: list[str], others: Sequence[str] = ()) -> Iterator[str]:
    bounds = [bound or "9" for each in valid for bound in (each["since"], each["until"])]
    for stamp in dict.fromkeys([*recorded, *others, *bounds]):
        if stamp != "9" and not _is_time(stamp):
            yield f"{stamp} is not a real time"
    if any(first > second for first, second in pairwise(bounds)):
        yield "its valid times are out of order"
    if max(recorded) > clock.stamp(time.time() + 86_400):
        yield "it was recorded in the future"


def _is_inside(root: str, path: str) -> bool:
    is_absolute = path[:1] in ("/", "\\") or path[1:3] in (":/", ":\\")
    if is_absolute or "\0" in path or ".." in path.replace("\\", "/").split("/"):
        return False
    resolved = paths.resolve(root, path)
    return resolved is not None and not paths.keeper(path) and not paths.keeper(resolved)


def _of_note(root: str, note: ExportedNote) -> Iterator[str]:
    for name, size, most in (
        ("title", len(note["title"]), writing.MOST_TITLE),
        ("text", len(note["text"]), writing.MOST_TEXT),
        ("list of anchors", len(note["about"]), writing.MOST_ANCHORS),
        ("category", len(note["category"]), 200),
        ("longest tag", max(map(len, note["tags"]), default=0), 200),
        ("source", len(note.get("source", "")), 2_000),
    ):
        if size > most * _SLACK:
            yield f"its {name} has a length of {size:,}, and the limit is {most:,}"
    if not note["title"].strip() or "\n" in note["title"]:
        yield "its title is not one line of text"
    for anchor in note["about"]:
        if not _is_inside(root, anchor["path"]):
            yield f"{anchor['path']!r} is not a path among the project's own files"
    if note["about"] and note["place"] == "personal":
        yield "a personal note cannot be about one project's files"
    if "staged_for" in note and (note["trust"], note["place"]) != ("outside", "private"):
        yield "only outside content is staged, and it waits in the private place"
    if ("ended" in note) != bool(note["valid"][-1]["until"]):
        yield "`ended` and the end of its last valid time must be given together"
    expiry = [note["expires_at"]] if "expires_at" in note else []
    yield from _times(note["valid"], [note["recorded_at"], note["touched_at"]], expiry)


def _of_edge(edge: ExportedEdge, kinds: Mapping[str, str | None]) -> Iterator[str]:
    ends = (edge["source"], edge["target"])
    yield from (f"{each} is neither in the file nor in this project" for each in ends if each not in kinds)
    source, target = (kinds.get(each) for each in ends)
    if ends[0] == ends[1]:
        yield "it leads back to itself"
    elif source and target and not ontology.allows(edge["kind"], source, target):
        yield f"a {source} cannot be joined to a {target} by {edge['kind']}"
    yield from _times(edge["valid"], [edge["recorded_at"]])


def find_faults(root: str, given: Any, known: Mapping[str, str | None]) -> list[str]:
    """`known` has the kind of each note that is here, and None for one that was purged."""
    found, kinds, sound = list[str](), dict[str, str | None](), list[ExportedNote]()
    for number, note in enumerate(given["notes"]):
        if wrong := list(misshapen(ExportedNote, note, f"notes[{number}]")):
            found += wrong
            kinds[str(note.get("id")) if isinstance(note, dict) else ""] = None
        else:
            found += [f"{note['id']}: {each}." for each in _of_note(root, note)]
            kinds[note["id"]] = note["kind"]
            sound.append(note)
    repeated = Counter(each["id"] for each in sound)
    found += [f"{name} is given {times} times." for name, times in repeated.items() if times > 1]
    kinds |= known
    for number, edge in enumerate(given["edges"]):
        found += list(misshapen(ExportedEdge, edge, f"edges[{number}]")) or [
            f"{edge['source']} {edge['kind']} {edge['target']}: {each}." for each in _of_edge(edge, kinds)
        ]
    if sum(len(each["valid"]) + each["reinforced"] for each in sound) + len(given["edges"]) > _MOST_RECORDS:
        found.append(_TOO_MANY)
    return found


class Imported(TypedDict):
    """Notes by what became of them. `staged` are among the `added` and `edited`; `purged` were left out."""

    added: int
    edited: int
    ended: int
    tagged: int
    unchanged: int
    staged: int
    purged: int
    edges: int


def _said(note: Any) -> tuple[str, str, str]:
    """Redacted as an import is, since a stored note may hold what was let through when it was written."""
    return note["kind"], log.scrub(note["title"]), log.scrub(note["text"])


def _require_permission(old: ExportedNote) -> None:
    fix = "Ask the user to run the import in their own terminal."
    editing.require_permission([old], "Nothing was imported: it would end or replace", fix)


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
        self.histories = note_export.histories(book.events())
        folded = {name: note_export.note_of(own) for name, own in self.histories.items() if " " not in name}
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
        self.records += note_export.note_records(note)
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
            _require_permission(each)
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
            self.records.append((self._place(new["id"], each["id"]), note_export.ending(ended, now)))

    def _update(self, given: ExportedNote, old: ExportedNote) -> None:
        tags = [each for each in given["tags"] if each not in old["tags"]]
        is_open_to_it = not self._untrusted and _said(given) == _said(old)
        if is_open_to_it and _has_ended(old, given):
            _require_permission(old)
            place = "private" if given.get("ended_privately") else old["place"]
            self.records.append((place, note_export.ending(given, given["valid"][-1]["until"] or "")))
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
        self.records += [(place, each) for each in note_export.edge_records(edge)][skipped:]
        self.counts["edges"] += 1

    def edge(self, given: ExportedEdge) -> None:
        ends = (given["source"], given["target"])
        if any(each not in self._notes or (self._untrusted and each in self._known.notes) for each in ends):
            return
        history = self._known.histories.get(f"{ends[0]} {given['kind']} {ends[1]}")
        if here := note_export.edge_of(history) if history else None:
            if _has_ended(here, given):
                self._link({**given, "valid": given["valid"][-1:]}, skipped=1)
            return
        old = self._known.notes.get(given["target"])
        if given["kind"] == "supersedes" and old and _is_open(old) and _is_open(given):
            _require_permission(old)
        self._link(given)


def bring_in(book: Notebook, given: Any, faults: Sequence[str] = (), *, untrusted: bool) -> Imported:
    """`faults` are those that reading it has already shown."""
    known = Known(book)
    try:
        given = log.scrub(given)
    except RecursionError:
        refuse_import(["It nests too deeply."])
    kinds = {name: note["kind"] for name, note in known.notes.items()} | dict.fromkeys(known.purged)
    refuse_import([*faults, *find_faults(book.store.root, given, kinds)])
    sound, work = cast(Document, given), _Import(known, untrusted=untrusted)
    for note in sound["notes"]:
        work.note(note)
    for edge in {(each["source"], each["kind"], each["target"]): each for each in sound["edges"]}.values():
        work.edge(edge)
    # A private record may end a personal note, and must come after it.
    book.commit([each for each in work.records if each[0] == "personal"])
    book.commit([each for each in work.records if each[0] != "personal"])
    return cast(Imported, work.counts)
