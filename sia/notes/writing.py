"""Adding a note, and making the records that change one. The caller holds the store's lock.

A category, tags and anchors that are not given are inferred from the note's own words.
"""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sia.base import actor, clock
from sia.base.errors import Refusal
from sia.base.text import shorten, word_stem
from sia.code import roles
from sia.notes import consolidation, ontology
from sia.notes.note_types import AddedNote, Kept
from sia.notes.notebook import Notebook
from sia.search import terms
from sia.store import log
from sia.store.records import EdgeKind, NoteAnchor, NoteKind, NotePlace, Record, Trust, WrittenNote

if TYPE_CHECKING:
    from sia.search.index import Index

# A record, with the place that it goes to.
Placed = tuple[str, Record]


MOST_TITLE, MOST_TEXT, MOST_ANCHORS = 200, 20_000, 50
LESSON_DAYS = 180
_CATEGORIES = {
    "security": "security secure auth authentication authorization token password secret "
    "encrypt permission csrf xss injection login session oauth jwt tls",
    "performance": "performance slow fast latency cache memory throughput optimize optimise benchmark profile timeout",
    "testing": "test pytest jest mock fixture coverage flaky assert",
    "data": "database sql postgres postgresql mysql sqlite redis schema "
    "migration table query index orm transaction storage column",
    "api": "api endpoint http rest graphql grpc request response route webhook client json",
    "ui": "ui ux css component button page screen layout render accessibility frontend form",
    "operations": "deploy deployment ci docker kubernetes release pipeline log "
    "logging monitor infrastructure terraform production",
    "dependencies": "dependency library package upgrade version pin npm pip licence license",
    "architecture": "architecture layer module service boundary interface design pattern queue event",
    "style": "style naming format lint comment docstring indent wording",
}
_PLAIN = """always never must use used using instead now new one two make made get set need want keep only every each more
less other same first last before out up down over under way thing don doesn chose choose decide decided prefer per"""
_PATH = r"(?<![\w/.:-])(?:[\w.-]+/)*[\w-][\w.-]*\.[A-Za-z]\w{0,9}(?:::[\w.]*\w)?|(?<![\w/.:-])(?:[\w.-]+/)+(?![\w.-])"
_SYMBOL = r"`([A-Za-z_][\w.]*)(?:\(\))?`|\b([A-Za-z_][\w.]*)\(\)|\b([a-z]+(?:_[a-z\d]+)+|[A-Za-z][a-z]+(?:[A-Z][a-z\d]+)+)\b"
_MOST_INFERRED = 6


def infer_category(title: str, text: str) -> str:
    said = Counter([*terms.of(title), *terms.of(title), *terms.of(text)])
    scores = {name: sum(said[term] for term in {*terms.of(words)}) for name, words in _CATEGORIES.items()}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ontology.NO_CATEGORY


def infer_tags(title: str, text: str) -> list[str]:
    """Its #hashtags, or else the words that it leans on most."""
    if marked := re.findall(r"(?<!\S)#([^\W\d][\w-]*)", f"{title} {text}"):
        return list(dict.fromkeys(each.lower() for each in marked))[:_MOST_INFERRED]
    left_out, forms, times = terms.STOP | {*_PLAIN.split()}, dict[str, str](), Counter[str]()
    for part, weight in ((title, 2), (text, 1)):
        for word in re.findall(r"[^\W\d_]{3,30}", re.sub(_PATH, " ", part).lower()):
            if word not in left_out:
                times[forms.setdefault(word_stem(word), word)] += weight
    return [word for word, weight in times.most_common(4) if weight > 1]


def _in_index(index: Index, files: Sequence[str], symbols: Sequence[str]) -> list[str]:
    """A name counts only where it can mean one thing."""
    found = []
    for name in files:
        file, _, symbol = name.partition("::")
        fitting = [path for path in index.graph.files if path.endswith(f"/{file}")]
        found += [f"{fitting[0]}::{symbol}".removesuffix("::")] if len(fitting) == 1 else []
    sources = {*index.graph.of_role(roles.SOURCE).values()} if symbols else set()
    for name in symbols:
        defined = {
            f"{path}::{symbol.qualified}" for path, symbol in index.graph.definitions(name) if path in sources
        }
        found += defined if len(defined) == 1 else ()
    return found


def _indexed(book: Notebook, files: Sequence[str], symbols: Sequence[str]) -> list[str]:
    from sia.search.index import FarBehind, Index

    try:
        return Index.of(book.store).use(lambda index: _in_index(index, files, symbols), briefly=True)
    except FarBehind:
        return []


def mentioned_anchors(book: Notebook, words: str) -> list[NoteAnchor]:
    """A file is left out when one of its definitions is named too."""
    anchors: dict[tuple[str, str], NoteAnchor] = {}

    def take(given: str) -> bool:
        try:
            anchor = book.anchors.tracker.anchor(given)
        except Refusal:
            return False
        anchors[anchor["path"], anchor.get("symbol", "")] = anchor
        return True

    words = re.sub(r"\w+://\S+", " ", words[:8_000])
    unplaced = [each for each in list(dict.fromkeys(re.findall(_PATH, words)))[:20] if not take(each)]
    symbols = list(
        dict.fromkeys("".join(each) for each in re.findall(_SYMBOL, re.sub(r"\S*/\S*", " ", words)))
    )[:20]
    files = [path for path, symbol in anchors if not symbol]
    symbols = [name for name in symbols if not sum(take(f"{path}::{name}") for path in files)]
    for each in _indexed(book, unplaced, symbols) if unplaced or symbols else ():
        take(each)
    narrowed = {path for path, symbol in anchors if symbol}
    return [each for (path, symbol), each in anchors.items() if path and (symbol or path not in narrowed)][
        :_MOST_INFERRED
    ]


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
    # In place of `about`. None are then inferred, even if this is empty.
    anchors: Sequence[NoteAnchor] | None = None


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
    title, text, tags, category, source = (log.scrub(each).strip() for each in said)
    title = " ".join(title.split())
    anchors = draft.anchors or (book.anchors.tracker.anchor(each, draft.cwd) for each in draft.about)
    given = {(each["path"], each.get("symbol")): each for each in anchors}
    is_local = draft.place != "personal" and draft.trust != "outside" and draft.anchors is None
    about = list(given.values()) or (mentioned_anchors(book, f"{title}\n{text}") if is_local else [])
    note: WrittenNote = {
        "id": f"note-{os.urandom(5).hex()}",
        "kind": draft.kind,
        "title": title,
        "text": text or title,
        "category": shorten(category, 40).lower() or infer_category(title, text),
        "tags": list(dict.fromkeys(shorten(each, 60).lower() for each in tags.splitlines() if each.strip()))
        or infer_tags(title, text),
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


def linking(source: str, kind: EdgeKind, target: str, place: str, valid: str | None = None) -> Placed:
    record: Record = {"type": "note.linked", "source": source, "kind": kind, "target": target}
    return place, {**record, "valid": valid} if valid else record  # type: ignore[return-value,misc,unused-ignore]


def replacing(new: str, place: str, old: Kept, at: str | None = None) -> list[Placed]:
    place = place if place == old["place"] else "private"
    return [
        linking(new, "supersedes", old["id"], place, at),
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


class _Addition(NamedTuple):
    name: str
    how: str | None
    others: list[Kept]
    records: list[Placed]


def _addition(book: Notebook, draft: Draft, supersedes: Kept | None = None) -> _Addition:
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
                linking(name, "contradicts", old["id"], place if place == old["place"] else "private")
            )
    return _Addition(name, how, others, records)


def add(book: Notebook, draft: Draft, supersedes: Kept | None = None) -> AddedNote:
    addition = _addition(book, draft, supersedes)
    book.commit(addition.records)
    return _as_added(book, addition)


def add_together(book: Notebook, drafts: Sequence[Draft]) -> list[AddedNote]:
    """In one transaction. Each is compared with the notes that were there, but not with the other drafts."""
    additions = [_addition(book, each) for each in drafts]
    book.commit([record for each in additions for record in each.records])
    return [_as_added(book, each) for each in additions]


def _as_added(book: Notebook, addition: _Addition) -> AddedNote:
    name, how, others, _ = addition
    action: Any = "added" if how in (None, "resembles") else how
    return {
        **book.shown(book.require(name)),
        "action": action,
        "others": [each["id"] for each in others],
    }  # type: ignore[typeddict-item,unused-ignore]


def unlinking(book: Notebook, source: str, kind: EdgeKind, target: str) -> Placed:
    return book.place_of(source, target), {
        "type": "note.unlinked",
        "source": source,
        "kind": kind,
        "target": target,
    }


def anchoring_to(kept: Kept, about: Sequence[NoteAnchor]) -> Placed:
    return kept["place"], {"type": "note.anchored", "id": kept["id"], "about": list(about)}
