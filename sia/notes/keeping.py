"""Making a candidate a note. The caller holds the store's lock."""

from collections.abc import Iterator

from sia.base.errors import Refusal
from sia.notes import candidates, screening, writing
from sia.notes.note_types import AddedNote, Candidate
from sia.notes.notebook import Notebook
from sia.notes.writing import Draft
from sia.store.records import NoteKind, Trust


def _places(book: Notebook, found: Candidate) -> Iterator[str]:
    """Those that are there. A symbol that is gone leaves its file."""
    for given in found["files"]:
        for each in dict.fromkeys((given, given.partition("::")[0])):
            try:
                book.anchors.tracker.anchor(each)
            except Refusal:
                continue
            yield each
            break


def _trust(found: Candidate, *, is_anchored: bool) -> Trust | None:
    """Keeping is not saying, so only a flag, which is its writer's own words, can become the user's."""
    if found["source"] == "flag":
        return None
    return "analysis" if is_anchored and found["source"] not in ("agent", "model") else "inference"


def _source(found: Candidate) -> str | None:
    if origin := found.get("origin"):
        return f"model {origin['model']}, prompt {origin['prompt_hash']}"
    quote = found.get("quote")
    if quote is None or quote["where"] == "conversation":
        return None
    return f"commit {quote['source']}" if quote["where"] == "commit" else quote["source"]


def keep(
    book: Notebook,
    found: Candidate,
    title: str | None = None,
    text: str | None = None,
    kind: NoteKind | None = None,
) -> AddedNote:
    """With any of its title, text and kind replaced."""
    about = list(_places(book, found))
    is_rewritten = (title and text) if "origin" in found or "kind" in found else (title or text)
    body = candidates.body({**found, "text": text} if text else found)
    draft = Draft(
        kind or candidates.kind_of(found),
        title or found["title"],
        body,
        about,
        trust=None if is_rewritten else _trust(found, is_anchored=bool(about)),
        source=None if is_rewritten and "origin" in found else _source(found),
        signature=found.get("signature"),
    )
    # An error message can quote anything that the program was fed.
    captured: Candidate = {
        **found,
        "title": "" if title else found["title"],
        "text": "" if text else found["text"],
    }
    if screening.planted(candidates.to_screen(captured)):
        draft = draft._replace(trust="outside")
    added = writing.add(book, draft)
    kept = book.require(added["id"])
    # It may have reinforced a note that was written by hand, and so knows no error.
    if draft.signature and "signature" not in kept:
        book.commit([writing.adding({**writing.written(kept), "signature": draft.signature}, kept["place"])])
    candidates.settle(book.store, found) if "kind" in found else candidates.remove(book.store, found["id"])
    return added
