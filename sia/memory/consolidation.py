"""How a new note sits with the old: it repeats one, resembles one, may contradict one, or is news.

Only the very same words are a repeat. The rest is a reading of English, so it points a note out and changes none.
"""

from __future__ import annotations

import re
from functools import lru_cache
from heapq import nlargest
from typing import TYPE_CHECKING, Literal, NamedTuple

from sia.memory import claims, ontology, projection
from sia.memory.claims import Sentence
from sia.retrieval import terms
from sia.retrieval.lexicon import Shelf, rarity

if TYPE_CHECKING:
    from sqlite3 import Connection

    from sia.memory.notebook import Notebook
    from sia.memory.shapes import Kept
    from sia.store.records import NoteAnchor, WrittenNote

    Relation = Literal["reinforced", "resembles", "contradicts"]

_CANDIDATES = 12


def _holds(outer: NoteAnchor, inner: NoteAnchor) -> bool:
    if outer["hash"] is None:
        return f"{inner['path']}/".startswith(f"{outer['path']}/".lstrip("/"))
    return outer["path"] == inner["path"] and outer.get("symbol") in (None, inner.get("symbol"))


def _apart(new: WrittenNote, old: WrittenNote) -> bool:
    """They are about different code, or answer different errors."""
    meet = (_holds(one, other) or _holds(other, one) for one in new["about"] for other in old["about"])
    errors = {new.get("signature"), old.get("signature")} - {None}
    return len(errors) > 1 or (bool(new["about"] and old["about"]) and not any(meet))


class _Said(NamedTuple):
    title: Sentence
    text: Sentence
    whole: Sentence


@lru_cache(maxsize=4)
def _said(title: str, text: str) -> _Said:
    return _Said(Sentence(title), Sentence(text), Sentence(title if text == title else f"{title}\n{text}"))


def _resembles(new: _Said, old: _Said) -> bool:
    is_bare = new.text.said == new.title.said
    return (
        bool(new.title.terms)
        and claims.is_within(new.title, old.title)
        and claims.is_within(old.title, new.title)
        and (is_bare or claims.is_within(new.text, old.text))
    )


def _disagrees(new: _Said, old: _Said) -> bool:
    """Under one title, by their texts."""
    if (
        new.title.terms != old.title.terms
        or new.text.said == new.title.said
        or old.text.said == old.title.said
    ):
        return False
    names = [{word.term for word in each.text.words if word.is_name} for each in (new, old)]
    return (
        claims.denies(new.text, old.text)
        or claims.chooses_otherwise(new.text, old.text)
        or bool(names[0] - old.whole.terms and names[1] - new.whole.terms)
        or (claims.is_a_topic(new.title) and bool(old.text.terms - new.whole.terms))
    )


def _signs(note: WrittenNote) -> set[str]:
    """Operators, which are no words and yet can be the whole point."""
    return set(re.findall(r"[=<>!&|+*?~^%#@]{2,}|[=<>&|+*~^#@]", f"{note['title']} {note['text']}"))


def _plain(said: str) -> str:
    """Less what never changes the meaning: spacing, a full stop, and the capital that starts a sentence."""
    words = " ".join(said.split()).removesuffix(".")
    return words[:1].lower() + words[1:] if words[1:2].islower() else words


def _repeats(new: WrittenNote, old: WrittenNote) -> bool:
    title, text = _plain(new["title"]), _plain(new["text"])
    # Repeating a note's title vouches for none of its text.
    is_title_enough = text == title and not ontology.outranks(new["trust"], old["trust"])
    return title == _plain(old["title"]) and (text == _plain(old["text"]) or is_title_enough)


def relation(new: WrittenNote, old: WrittenNote) -> Relation | None:
    if not ontology.allows("supersedes", new["kind"], old["kind"]) or _apart(new, old):
        return None
    # What holds everywhere must not be narrowed to one file by being said of it.
    is_narrower = new["about"] and not old["about"]
    is_news = "signature" in new and "signature" not in old
    is_peer = new["kind"] == old["kind"] and not (is_narrower or is_news)
    if _repeats(new, old):
        return "reinforced" if is_peer else None
    ours, theirs = _said(new["title"], new["text"]), _said(old["title"], old["text"])
    if not ours.whole.terms & theirs.title.terms or claims.are_of_a_series(ours.title, theirs.title):
        return None
    if _resembles(ours, theirs):
        return "resembles" if is_peer and _signs(new) <= _signs(old) else None
    is_choice = new["kind"] in ("decision", "convention", "preference")
    differs = claims.denies(ours.title, theirs.title) or (
        is_choice and claims.chooses_otherwise(ours.title, theirs.title)
    )
    gives_up = is_choice and claims.gives_up(ours.whole, theirs.title)
    is_flagged = differs or gives_up or (is_choice and _disagrees(ours, theirs))
    return "contradicts" if is_flagged and ontology.allows("contradicts", new["kind"], old["kind"]) else None


def _as_it_stands(book: Notebook, old: Kept) -> Kept:
    """With its anchors where their subjects are now."""
    about: list[NoteAnchor] = []
    for anchor, now in zip(old["about"], book.anchors.of(old), strict=True):
        about.append({"path": now["path"], "hash": anchor["hash"]})
        if now["symbol"]:
            about[-1]["symbol"] = now["symbol"]
    return {**old, "about": about}


def _nearest(db: Connection, words: set[str]) -> list[int]:
    shelf = Shelf(db, projection.SHELF)
    documents, holders = shelf.size()[0], shelf.holders(words)
    scores = shelf.scores({term: rarity(held, documents) for term, held in holders.items()}, 8)
    return nlargest(_CANDIDATES * 4, scores, key=scores.__getitem__)


def related(book: Notebook, new: WrittenNote, place: str) -> tuple[Relation | None, list[Kept]]:
    """Outside content can repeat other outside content, and has no say over anything else."""
    numbers = book.using(lambda db: _nearest(db, {*terms.of(f"{new['title']} {new['text']}")}))
    near = (
        book.where(f"number IN ({','.join(map(str, numbers))})")
        if numbers
        else book.where("kind = ?", new["kind"])[-_CANDIDATES:]
    )
    is_outside = new["trust"] == "outside"
    found: dict[Relation | None, list[Kept]] = {}
    for old in near:
        if (old["trust"] == "outside") == is_outside and book.status(old) in ("active", "archived", "staged"):
            how = relation({**new, "about": []}, old)
            if how and new["about"]:
                how = relation(new, _as_it_stands(book, old))
            # A private note must not swallow one that was meant for the team, nor the other way round.
            is_beside = old.get("staged_for", old["place"]) == place
            if not is_outside if how == "contradicts" else is_beside:
                found.setdefault(how, []).append(old)
    order: tuple[Relation, ...] = ("reinforced", "contradicts", "resembles")
    return next(((how, found[how]) for how in order if how in found), (None, []))
