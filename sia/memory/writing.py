"""Writing notes and edges. The caller holds the store's lock, and has refreshed the notebook under it."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, Any, NamedTuple

from sia.base import actor, clock
from sia.base.errors import Refusal
from sia.base.text import shorten
from sia.memory import anchoring, consolidation, extracting, ontology
from sia.store import scrubbing

if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.memory.notebook import Notebook
    from sia.memory.shapes import AddedNote, Kept
    from sia.store.records import EdgeKind, NoteAnchor, NoteKind, NotePlace, Record, Trust, WrittenNote

    # A record, with the place that it goes to.
    Placed = tuple[str, Record]

MOST_TITLE, MOST_TEXT, MOST_ANCHORS = 200, 20_000, 50
LESSON_DAYS = 180


class Draft(NamedTuple):
    """What is not given is extracted. Times are stamps, and `about` is as the user typed it in `cwd`."""

    kind: NoteKind
    title: str
    text: str = ""
    about: Sequence[str] = ()
    tags: Sequence[str] = ()
    category: str | None = None
    trust: Trust | None = None
    place: NotePlace = "project"
    valid_from: str | None = None
    expires_at: str | None = None
    source: str | None = None
    signature: str | None = None
    cwd: str | None = None


def trust_for(claimed: Trust | None, *, is_anchored: bool) -> Trust:
    if actor.agent() is None:
        return claimed or "user"
    if claimed == "user":
        message = f"Only the user can give a note the trust of their own words, and this is an agent ({actor.agent()})."
        raise Refusal.of(
            "person-only", message, "Leave --trust out. The user can raise it with `sia note confirm ID`."
        )
    if claimed == "analysis" and not is_anchored:
        raise Refusal.of(
            "bad-input",
            "What was read from the code must say where.",
            "Add --about PATH, or leave --trust out.",
        )
    return claimed or "inference"


def _require_fitting(draft: Draft) -> None:
    for name, size, most in (
        ("title", len(draft.title), MOST_TITLE),
        ("text", len(draft.text), MOST_TEXT),
        ("list of anchors", len(draft.about), MOST_ANCHORS),
    ):
        if size > most:
            fix = "Keep a note to one point. For a document, use `sia memory ingest FILE`."
            raise Refusal.of("bad-input", f"The {name} has a length of {size:,}; the limit is {most:,}.", fix)
    if not draft.title.strip():
        raise Refusal.of("bad-input", "A note needs a title.", "Say its point in one line.")
    if draft.expires_at and draft.valid_from and draft.expires_at <= draft.valid_from:
        raise Refusal.of(
            "bad-input", "The note would expire before it began to hold.", "Check the two dates."
        )
    if draft.place == "personal" and draft.about:
        message = "A personal note follows you to every project, so it cannot be about one's files."
        raise Refusal.of("bad-input", message, "Drop --about, or make it --private.")


def compose(book: Notebook, draft: Draft) -> WrittenNote:
    """The note as it would be written. Secrets go first, so that none comes back as a tag."""
    _require_fitting(draft)
    said = (draft.title, draft.text, "\n".join(draft.tags), draft.category or "", draft.source or "")
    title, text, tags, category, source = (scrubbing.scrub(each).strip() for each in said)
    title = " ".join(title.split())
    anchors = (book.anchors.tracker.anchor(each, draft.cwd) for each in draft.about)
    given = {(each["path"], each.get("symbol")): each for each in anchors}
    is_local = draft.place != "personal" and draft.trust != "outside"
    about = list(given.values()) or (extracting.mentioned(book, f"{title}\n{text}") if is_local else [])
    note: WrittenNote = {
        "id": f"note-{os.urandom(5).hex()}",
        "kind": draft.kind,
        "title": title,
        "text": text or title,
        "category": shorten(category, 40).lower() or extracting.category(title, text),
        "tags": list(dict.fromkeys(shorten(each, 60).lower() for each in tags.splitlines() if each.strip()))
        or extracting.tags(title, text),
        "about": about,
        "trust": trust_for(draft.trust, is_anchored=bool(about)),
    }
    if expires := draft.expires_at or (
        draft.kind == "lesson" and clock.stamp(time.time() + LESSON_DAYS * 86_400)
    ):
        note["expires_at"] = expires
    if source:
        note["source"] = shorten(source, 500)
    if draft.signature:
        note["signature"] = draft.signature
    if note["trust"] == "outside":
        note["staged_for"] = draft.place
    return note


def written(kept: Kept) -> WrittenNote:
    """A note without what the fold adds, to be written again."""
    folded = ("place", "recorded_at", "touched_at", "reinforced", "spans", "ended", "reason")
    return {key: value for key, value in kept.items() if key not in folded}  # type: ignore[return-value]


def adding(note: WrittenNote, place: str, valid_from: str | None = None) -> Placed:
    record: Record = (
        {"type": "note.added", "note": note, "valid_from": valid_from}
        if valid_from
        else {"type": "note.added", "note": note}
    )
    return "private" if "staged_for" in note else place, record


def ending(
    old: Kept, reason: str, *, superseded: bool = False, at: str | None = None, place: str | None = None
) -> Placed:
    record: Record = {
        "type": "note.ended",
        "id": old["id"],
        "how": "superseded" if superseded else "retracted",
        "reason": reason,
    }
    return place or old["place"], {**record, "valid_to": at} if at else record  # type: ignore[return-value,misc,unused-ignore]


def _linking(source: str, kind: EdgeKind, target: str, place: str, valid: str | None = None) -> Placed:
    record: Record = {"type": "note.linked", "source": source, "kind": kind, "target": target}
    return place, {**record, "valid": valid} if valid else record  # type: ignore[return-value,misc,unused-ignore]


def replacing(new: str, place: str, old: Kept, at: str | None = None) -> list[Placed]:
    place = place if place == old["place"] else "private"
    return [
        _linking(new, "supersedes", old["id"], place, at),
        ending(old, f"By {new}", superseded=True, at=at, place=place),
    ]


def _repeating(book: Notebook, new: WrittenNote, old: Kept, draft: Draft) -> list[Placed]:
    """Saying it again confirms it against the code as it is now, and gives a lesson its time again.

    What an agent repeats of the user's is only counted.
    """
    if old["trust"] == "user" != new["trust"]:
        return [
            (old["place"], {"type": "note.reinforced", "id": old["id"], "trust": new["trust"], "tags": []})
        ]
    renewed = written(old)
    if "source" in new and "source" not in old:
        renewed["source"] = new["source"]
    if "expires_at" in new and (draft.expires_at or new["expires_at"] > old.get("expires_at", "9")):
        renewed["expires_at"] = new["expires_at"]
    is_changed = draft.valid_from or renewed != written(old)
    records = [adding(renewed, old["place"], draft.valid_from)] if is_changed else []
    records.append(
        (
            old["place"],
            {"type": "note.reinforced", "id": old["id"], "trust": new["trust"], "tags": new["tags"]},
        )
    )
    now = {
        (each["path"], each["symbol"]): anchor
        for each, anchor in zip(book.anchors.of(old), old["about"], strict=True)
    }
    about = list((now | {(each["path"], each.get("symbol")): each for each in new["about"]}).values())[
        :MOST_ANCHORS
    ]
    return [*records, anchoring_to(old, about)] if about != old["about"] else records


def require_holding(book: Notebook, kept: Kept) -> Kept:
    if (status := book.status(kept)) in ("superseded", "retracted"):
        raise Refusal.of(
            "note-ended", f"{kept['id']} is already {status}.", f"`sia note show {kept['id']}` says why."
        )
    return kept


def require_standing(new: WrittenNote, old: Kept) -> None:
    """Whether `new` may take the place of `old`."""
    ontology.require("supersedes", new["kind"], old["kind"])
    if new["trust"] == "outside" != old["trust"] or ("staged_for" in new and "staged_for" not in old):
        fix = "Write a note of your own that says what you take from it."
        raise Refusal.of("untrusted", f"Outside content cannot supersede {old['id']}.", fix)


def add(book: Notebook, draft: Draft, supersedes: Kept | None = None) -> AddedNote:
    new, place = compose(book, draft), draft.place
    how, others = ("superseded", [supersedes]) if supersedes else consolidation.related(book, new, place)
    if how == "reinforced":
        name, others, records = (
            others[0]["id"],
            [],
            _repeating(book, new, others[0], draft),
        )
    else:
        name, records = new["id"], [adding(new, place, draft.valid_from)]
    for old in others:
        if how == "superseded":
            require_standing(new, require_holding(book, old))
            records += replacing(name, records[0][0], old, draft.valid_from)
        elif how == "contradicts":
            records.append(
                _linking(name, "contradicts", old["id"], place if place == old["place"] else "private")
            )
    book.commit(records)
    action: Any = "added" if how in (None, "resembles") else how
    return {
        **book.shown(book.require(name)),
        "action": action,
        "others": [each["id"] for each in others],
    }  # type: ignore[typeddict-item,unused-ignore]


def _replaced_by(book: Notebook, name: str) -> set[str]:
    found, waiting = set[str](), [name]
    while waiting:
        source = waiting.pop()
        onward = {
            each["target"]
            for each in book.edges(source)
            if each["kind"] == "supersedes" and each["source"] == source
        }
        waiting += onward - found
        found |= onward
    return found


def link(book: Notebook, source: Kept, kind: EdgeKind, target: Kept, valid_from: str | None = None) -> None:
    """Linking twice adds nothing. `supersedes` also ends the target."""
    ontology.require(kind, source["kind"], target["kind"])
    if source["id"] == target["id"] or (
        kind == "supersedes" and source["id"] in _replaced_by(book, target["id"])
    ):
        raise Refusal.of(
            "wrong-edge", f"{source['id']} would lead back to itself by {kind}.", "Name another note."
        )
    ends = [(source["id"], target["id"]), *[(target["id"], source["id"])] * (kind == "contradicts")]
    if any(
        each["kind"] == kind and (each["source"], each["target"]) in ends for each in book.edges(source["id"])
    ):
        return
    if kind == "supersedes":
        require_standing(require_holding(book, source), require_holding(book, target))
        book.commit(replacing(source["id"], source["place"], target, valid_from))
    else:
        book.commit(
            [
                _linking(
                    source["id"], kind, target["id"], book.place_of(source["id"], target["id"]), valid_from
                )
            ]
        )


def unlinking(book: Notebook, source: str, kind: EdgeKind, target: str) -> Placed:
    return book.place_of(source, target), {
        "type": "note.unlinked",
        "source": source,
        "kind": kind,
        "target": target,
    }


def anchoring_to(kept: Kept, about: Sequence[NoteAnchor]) -> Placed:
    return kept["place"], {"type": "note.anchored", "id": kept["id"], "about": list(about)}


def reanchored(book: Notebook, kept: Kept) -> list[NoteAnchor]:
    """Its anchors on the code as it is now, less those whose subject is gone."""
    present = [each for each in book.anchors.of(kept) if each["freshness"] != "rotten"]
    return [
        book.anchors.tracker.anchor(anchoring.label(each["path"] or ".", each["symbol"])) for each in present
    ]


def confirming(book: Notebook, kept: Kept, about: Sequence[NoteAnchor]) -> list[Placed]:
    """A lesson gets its time again. Outside content stays outside content, whoever confirms it."""
    records = [anchoring_to(kept, about)]
    if "expires_at" in kept and (kept["kind"] == "lesson" or book.status(kept) == "expired"):
        renewed = max(kept["expires_at"], clock.stamp(time.time() + LESSON_DAYS * 86_400))
        records.insert(0, adding({**written(kept), "expires_at": renewed}, kept["place"]))
    if actor.agent() is None and kept["trust"] in ("analysis", "inference"):
        records.append(
            (kept["place"], {"type": "note.reinforced", "id": kept["id"], "trust": "user", "tags": []})
        )
    return records
