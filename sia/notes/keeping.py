"""Making a candidate a note. The caller holds the store's lock."""

from collections.abc import Mapping, Sequence
from typing import cast

from sia.base.errors import Refusal
from sia.notes import candidates, editing, ontology, screening, writing
from sia.notes.editing import Permit
from sia.notes.note_types import AddedNote, Candidate, Kept
from sia.notes.notebook import Notebook
from sia.notes.writing import Draft
from sia.store.records import NoteAnchor, NoteKind, Trust


def _anchors(book: Notebook, found: Candidate) -> list[NoteAnchor]:
    """A statement holds while its file is there, or still to come. A moment or a fix is about the code as it is.

    A symbol that is gone leaves its file.
    """
    tracker, outdated = book.anchors.tracker, {each["path"]: each for each in found.get("outdated", ())}
    is_of_content = candidates.lapses(found) or (
        found["source"] in ("commit", "seed") and candidates.kind_of(found) != "decision"
    )

    def exact(given: str) -> NoteAnchor | None:
        try:
            return tracker.anchor(given)
        except Refusal:
            return None

    def anchor(given: str) -> NoteAnchor | None:
        path, _, symbol = given.partition("::")
        own = outdated.get(path) or (exact(given) if symbol else None)
        return own or (exact(path) if is_of_content else tracker.presence(path.rstrip("/")))

    return [*filter(None, map(anchor, found["files"]))]


def _trust(found: Candidate, *, is_anchored: bool) -> Trust | None:
    """Keeping is not saying, so only a flag, which is its writer's own words, can become the user's."""
    if found["source"] == "flag":
        return None
    is_read = is_anchored and found["source"] not in ("agent", "model") and "outdated" not in found
    return "analysis" if is_read else "inference"


def _source(found: Candidate) -> str | None:
    if origin := found.get("origin"):
        return f"model {origin['model']}, prompt {origin['prompt_hash']}"
    quote = found.get("quote")
    if quote is None or quote["where"] == "conversation":
        return None
    return f"commit {quote['source']}" if quote["where"] == "commit" else quote["source"]


def _oppose(book: Notebook, new: Kept, old: Kept, permit: Permit | None = None) -> None:
    """With a `permit`, it replaces the old note where the rules of trust let it."""
    if new["id"] == old["id"] or not (book.holds(new) and book.holds(old)):
        return
    if permit and ontology.allows("supersedes", new["kind"], old["kind"]):
        try:
            editing.require_permission_to_end(book, old, permit)
            return editing.link(book, new, "supersedes", old)
        except Refusal:
            pass
    if ontology.allows("contradicts", new["kind"], old["kind"]):
        editing.link(book, new, "contradicts", old)


def _renamed(found: Candidate, names: Mapping[str, str]) -> Candidate:
    """The candidates that it is in conflict with have become the notes of these `names`."""
    own = found.copy()
    if "contradicts" in own:
        own["contradicts"] = [names.get(each, each) for each in own["contradicts"]]
    if "replaces" in own:
        own["replaces"] = names.get(own["replaces"], own["replaces"])
    return own


def _hand_on(book: Notebook, found: Candidate, kept: Kept, permit: Permit, rivals: Sequence[str]) -> None:
    """Its conflicts pass to its note."""
    store, name = book.store, kept["id"]
    for other in found.get("contradicts", ()):
        is_replaced = other == found.get("replaces")
        if old := book.get(other):
            _oppose(book, kept, old, permit if is_replaced else None)
        elif book.holds(kept) and (older := candidates.reread(store, other)):
            if is_replaced and (candidates.user_said(found) or not candidates.user_said(older)):
                candidates.dismiss(store, older)
            else:
                candidates.save(store, {**older, "reversed_by": [*older.get("reversed_by", ()), name]})
    for new in filter(None, map(book.get, found.get("reversed_by", ()))):
        _oppose(book, new, kept)
    for newer in filter(None, (candidates.reread(store, each) for each in rivals)):
        candidates.save(store, _renamed(newer, {found["id"]: name}))


def _draft(
    book: Notebook,
    found: Candidate,
    title: str | None = None,
    text: str | None = None,
    kind: NoteKind | None = None,
) -> Draft:
    found = candidates.to_share(found)
    about, is_moment = _anchors(book, found), candidates.lapses(found)
    is_rewritten = (title or text) if is_moment and "origin" not in found else (title and text)
    body = candidates.body({**found, "text": text} if text else found)
    draft = Draft(
        kind or candidates.kind_of(found),
        title or found["title"],
        body,
        anchors=about or (None if is_moment else []),
        valid_from=found.get("dated"),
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
        return draft._replace(trust="outside")
    return draft


def _settle(
    book: Notebook, found: Candidate, added: AddedNote, waiting: Sequence[Candidate], permit: Permit
) -> AddedNote:
    kept = book.require(added["id"])
    # It may have reinforced a note that was written by hand, and so knows no error.
    if "signature" in found and "signature" not in kept:
        book.commit(
            [writing.adding({**writing.written(kept), "signature": found["signature"]}, kept["place"])]
        )
    rivals = [each["id"] for each in waiting if found["id"] in each.get("contradicts", ())]
    _hand_on(book, found, kept, permit, rivals)
    candidates.remove(book.store, found["id"]) if candidates.lapses(found) else candidates.dismiss(
        book.store, found
    )
    if "contradicts" not in found and "reversed_by" not in found:
        return added
    now = book.shown(book.require(kept["id"]))
    ended = [
        each["target"]
        for each in book.edges(kept["id"])
        if (each["source"], each["kind"]) == (kept["id"], "supersedes")
    ]
    action = "superseded" if ended else "contradicts" if "contradicts" in now else added["action"]
    return cast(AddedNote, {**now, "action": action, "others": ended or now.get("contradicts", [])})


def keep(
    book: Notebook,
    found: Candidate,
    permit: Permit,
    title: str | None = None,
    text: str | None = None,
    kind: NoteKind | None = None,
) -> AddedNote:
    """With any of its title, text and kind replaced."""
    added = writing.add(book, _draft(book, found, title, text, kind))
    return _settle(book, found, added, candidates.waiting(book.store), permit)


def keep_all(book: Notebook, lot: Sequence[Candidate], permit: Permit) -> list[AddedNote]:
    """An agent's points were compared with each other as they were offered, so they share one transaction."""
    points = [each for each in lot if each["source"] == "agent"]
    added = {each["id"]: writing.add(book, _draft(book, each)) for each in lot if each["source"] != "agent"}
    notes = writing.add_together(book, [_draft(book, each) for each in points])
    added |= {each["id"]: note for each, note in zip(points, notes, strict=True)}
    names = {name: note["id"] for name, note in added.items()}
    left = [each for each in candidates.waiting(book.store) if each["id"] not in added]
    return [_settle(book, _renamed(each, names), added[each["id"]], left, permit) for each in lot]
