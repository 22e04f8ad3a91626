"""Recalling candidates before anyone has kept them: after the notes, at low trust, and marked. On the hot path."""

from __future__ import annotations

import os

from sia.base import paths
from sia.base.text import shorten
from sia.notes import candidates

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from typing import Any

    from sia.notes.note_types import Candidate, PacketNote
    from sia.notes.recall import Ask, Recalled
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


def for_edit(store: Store, edited: Sequence[str], written: str) -> list[Candidate]:
    """One that names no file that exists is matched by its point's words, against the paths and what is written."""
    found, near = [], None
    for each in recallable(store):
        if any(place_near(each, path) for path in edited):
            found.append(each)
        elif each["source"] != "seed" and not any(
            os.path.lexists(os.path.join(store.root, path)) for path in files_of(each)
        ):
            from sia.search import terms

            near = near or (
                {*terms.of(" ".join(os.path.splitext(os.path.basename(path))[0] for path in edited))},
                {*terms.of(written[:20_000])},
            )
            point = {*terms.of(each["title"])} - {*terms.of("use keep always never must only new")}
            shared = len(point & near[1])
            found += [each] * bool(point & near[0] or (shared > 1 and 3 * shared >= len(point)))
    return found


def for_packet(found: Candidate, text_bytes: int = 200) -> PacketNote:
    """A quote that could not be checked is left out."""
    note: PacketNote = {
        "id": found["id"],
        "kind": candidates.kind_of(found),
        "trust": "inference",
        "freshness": "fresh",
        "unkept": True,
        "title": shorten(found["title"], 120),
    }
    if text_bytes and found["text"] not in ("", found["title"]):
        note["text"] = shorten(found["text"], text_bytes)
    if text_bytes and (words := candidates.user_said(found)):
        note["user_said"] = shorten(words, max(text_bytes, 240))
    if "rejected" in found:
        note["rejected"] = shorten(f"Rejected: {'; '.join(found['rejected'])}", 160)
    return note


def _events(found: Sequence[Candidate]) -> Iterator[Any]:
    for at, each in enumerate(found):
        note = {
            "id": each["id"],
            "kind": candidates.kind_of(each),
            "title": each["title"],
            "text": candidates.body(each),
            "category": "",
            "tags": [os.path.splitext(path)[0] for path in files_of(each)],
            "about": [],
            "trust": "inference",
        }
        yield "private", f"{0:014d}", at, {"type": "note.added", "at": each["at"], "note": note}


def find(store: Store, ask: Ask, found: Sequence[Candidate]) -> list[tuple[Candidate, Recalled]]:
    """By the same search as notes, in a notebook that holds only these and is never written."""
    from sia.notes import recall
    from sia.notes.notebook import Notebook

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
    with Notebook(store, events=[*_events([*wanted.values()])]) as book:
        return [(wanted[each.note["id"]], each) for each in recall.find(book, asked)]
