"""Candidates as notes of low trust, so that they are searched, judged and shown as notes are. On the hot path."""

from __future__ import annotations

from sia.base import paths
from sia.base.text import shorten
from sia.notes import candidates

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from sia.notes.bearing import Edit
    from sia.notes.note_types import Candidate, PacketNote
    from sia.notes.notebook import Notebook
    from sia.notes.recall import Ask, Recalled
    from sia.store.records import NoteAnchor, WrittenNote
    from sia.store.store import Store

# These say that something happened, and come back only with their error or when someone asks.
_MOMENTS = ("fix", "revert", "review")


def _rank(found: Candidate) -> tuple[bool, bool, bool]:
    return not candidates.user_said(found), found["source"] in _MOMENTS, found["source"] == "seed"


def recallable(store: Store, *, moments: bool = False) -> list[Candidate]:
    """What the user said comes first, then the newest."""
    sound = (each for each in candidates.waiting(store) if "planted" not in each)
    return sorted((each for each in sound if moments or each["source"] not in _MOMENTS), key=_rank)


def files_of(found: Candidate) -> list[str]:
    return [each.partition("::")[0].rstrip("/") for each in found["files"]]


def place_near(found: Candidate, path: str) -> str | None:
    """What it names that is this file or folder, or is in it, or holds it."""
    own = zip(found["files"], files_of(found), strict=True)
    return next((given for given, file in own if path == "." or paths.overlap(path, file)), None)


def _signs(found: Candidate) -> list[str]:
    if "rejected" not in found:
        return []
    from sia.notes import rejections

    return rejections.signs(found["rejected"], found["title"])


def for_edit(waiting: Sequence[Candidate], edit: Edit) -> tuple[list[Candidate], list[Candidate]]:
    """Those about its files, and those that its words bring up."""
    named, loose = [], {}
    for each in waiting:
        if any(place_near(each, path) for path in edit.paths):
            named.append(each)
        elif each["source"] != "seed" and not edit.is_placed(files_of(each)):
            loose[each["id"]] = each
    if not loose:
        return named, []
    from sia.search import terms

    points = [
        (name, terms.joined(each["title"]), files_of(each), _signs(each)) for name, each in loose.items()
    ]
    return named, [loose[name] for name in edit.by_words(points)]


def as_note(found: Candidate) -> WrittenNote:
    """It is anchored on its files being there, but for those that a seed has outlived."""
    outdated = {each["path"]: each for each in found.get("outdated", ())}
    about: list[NoteAnchor] = [
        outdated.get(path) or {"path": path, "hash": None} for path in dict.fromkeys(files_of(found))
    ]
    return {
        "id": found["id"],
        "kind": candidates.kind_of(found),
        "title": found["title"],
        "text": candidates.body(found) or found["title"],
        "category": "",
        "tags": [],
        "about": about,
        "trust": "inference",
    }


def _notebook(store: Store, found: Sequence[Candidate]) -> Notebook:
    """It holds only these, and is never written."""
    from sia.notes.notebook import Notebook

    records = ({"type": "note.added", "at": each["at"], "note": as_note(each)} for each in found)
    return Notebook(store, events=[("private", f"{0:014d}", at, each) for at, each in enumerate(records)])


def packets(store: Store, found: Sequence[Candidate], text_bytes: int = 200) -> list[PacketNote]:
    """A quote that could not be checked is left out."""
    if not found:
        return []
    from sia.notes.note_summaries import for_packet

    given = []
    with _notebook(store, found) as book:
        for each in found:
            (kept,) = book.where("id = ?", each["id"])
            packet = for_packet({**book.shown(kept), "text": each["text"] or each["title"]}, text_bytes)
            packet["unkept"] = True
            if text_bytes and (words := candidates.user_said(each)):
                packet["user_said"] = shorten(words, max(text_bytes, 600))
            if "rejected" in each:
                packet["rejected"] = shorten(f"Rejected: {'; '.join(each['rejected'])}", 160)
            given.append(packet)
    return given


def find(store: Store, ask: Ask, found: Sequence[Candidate]) -> list[tuple[Candidate, Recalled]]:
    """By the same search as notes."""
    from sia.notes import recall

    wanted = {
        each["id"]: each
        for each in found
        if not ask.within or any(place_near(each, path or ".") for path in ask.within)
    }
    if ask.paranoid or not wanted:
        return []
    near: Mapping[str, float] = {
        name: max(likely)
        for name, each in wanted.items()
        if (likely := [share for path, share in ask.near.items() if place_near(each, path)])
    }
    asked = ask._replace(near={}, within=(), meant=near, archived=True, by_model=False)
    with _notebook(store, [*wanted.values()]) as book:
        return [(wanted[each.note["id"]], each) for each in recall.find(book, asked)]
