"""Linking, confirming and replacing notes, and the permission that an agent needs for the user's own.

The caller holds the store's lock.
"""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence

from sia.base import actor, clock
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.notes import anchoring, ontology, writing
from sia.notes.note_types import AddedNote, Kept
from sia.notes.notebook import Notebook
from sia.notes.writing import Placed
from sia.store.records import EdgeKind, NoteAnchor

# Asks whether the user has allowed an agent this step, such as "end note-1a2b3c4d5e".
Permit = Callable[[str], object]


def require_permission(
    notes: Iterable[Mapping[str, object]],
    would: str,
    fix: str,
    permit: Callable[[], object] = lambda: None,
) -> None:
    """`would` begins the refusal. A permit is spent by asking for it, so it is asked for last."""
    theirs = sorted({str(each["id"]) for each in notes if each["trust"] == "user"})
    if theirs and (agent := actor.agent()) and not permit():
        message = f"{would} what is in the user's own words ({some(theirs)}), and this is an agent ({agent})."
        raise Refusal.of("person-only", message, fix)


def require_permission_to_end(book: Notebook, kept: Kept, permit: Permit) -> Kept:
    """An agent does not end what the user said unless they tell it to."""
    name = writing.require_holding(book, kept)["id"]
    fix = f"Ask the user to end it, or add your own note and run `sia note link YOURS contradicts {name}`."
    require_permission([kept], "That would end", fix, lambda: permit(f"end {name}"))
    return kept


def require_permission_to_move(kept: Kept) -> None:
    """Taking a note off its code, or tying a general one to a file, would end it in all but name."""
    require_permission(
        [kept], "That would move", "Ask the user to run this command, or add a note of your own."
    )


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


def _handover(new: Kept, old: Kept) -> str | None:
    """The old note gave way when the new one began to hold. If the new one is the older, that is now."""
    began = new["spans"][-1][0] or ""
    return began if began > (old["spans"][-1][0] or "") else None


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
        writing.require_standing(writing.require_holding(book, source), writing.require_holding(book, target))
        book.commit(
            writing.replacing(source["id"], source["place"], target, valid_from or _handover(source, target))
        )
    else:
        book.commit(
            [
                writing.linking(
                    source["id"], kind, target["id"], book.place_of(source["id"], target["id"]), valid_from
                )
            ]
        )


def reanchored(book: Notebook, kept: Kept) -> list[NoteAnchor]:
    """Its anchors on the code as it is now, less those whose subject is gone."""
    tracker = book.anchors.tracker
    return [
        tracker.anchor(anchoring.label(now["path"], now["symbol"]))
        if was["hash"]
        else tracker.presence(now["path"])
        for was, now in zip(kept["about"], book.anchors.of(kept), strict=True)
        if now["freshness"] != "rotten"
    ]


def _confirming(book: Notebook, kept: Kept, about: Sequence[NoteAnchor]) -> list[Placed]:
    """A lesson gets its time again. Outside content stays outside content, whoever confirms it."""
    records = [writing.anchoring_to(kept, about)]
    if "expires_at" in kept and (kept["kind"] == "lesson" or book.status(kept) == "expired"):
        renewed = max(kept["expires_at"], clock.stamp(time.time() + writing.LESSON_DAYS * 86_400))
        records.insert(0, writing.adding({**writing.written(kept), "expires_at": renewed}, kept["place"]))
    if actor.agent() is None and kept["trust"] in ("analysis", "inference"):
        records.append(
            (kept["place"], {"type": "note.reinforced", "id": kept["id"], "trust": "user", "tags": []})
        )
    return records


def link_to_code(book: Notebook, kept: Kept, given: str, cwd: str | None, *, remove: bool) -> None:
    if kept["place"] == "personal":
        raise Refusal.of(
            "bad-input", "A personal note cannot be about one project's files.", "Add a project note."
        )
    if remove or not kept["about"]:
        require_permission_to_move(kept)
    path, _, symbol = given.partition("::")
    added = [] if remove else [book.anchors.tracker.anchor(given, cwd)]
    named = (added[0]["path"], added[0].get("symbol")) if added else (path.strip("/"), symbol or None)
    pairs = zip(kept["about"], book.anchors.of(kept), strict=True)
    others = [anchor for anchor, now in pairs if (now["path"], now["symbol"]) != named]
    if remove and others == kept["about"]:
        raise Refusal.of(
            "bad-input", f"{kept['id']} is not about {given}.", f"`sia note show {kept['id']}` says what is."
        )
    if [*others, *added] != kept["about"]:
        book.commit([writing.anchoring_to(kept, [*others, *added])])


def unlink(book: Notebook, source: Kept, edge: EdgeKind, target: Kept) -> None:
    if not any(
        (each["kind"], each["source"], each["target"]) == (edge, source["id"], target["id"])
        for each in book.edges(source["id"])
    ):
        message = f"No {edge} edge leads from {source['id']} to {target['id']}."
        raise Refusal.of("wrong-edge", message, f"`sia note show {source['id']}` lists its edges.")
    if edge == "supersedes":
        fix = "Supersede the newer note in turn, or undo both with `sia memory rollback`."
        raise Refusal.of("wrong-edge", "That one note superseded another is history, and stays.", fix)
    book.commit([writing.unlinking(book, source["id"], edge, target["id"])])


def replace_with_new(
    book: Notebook,
    old: Kept,
    title: str | None,
    text: str | None,
    about: Sequence[str],
    since: str | None,
    cwd: str | None,
) -> AddedNote:
    """The new note keeps the kind, tags, error and subjects of the old, but not its text."""
    anchors = None if about else reanchored(book, old) or None
    draft = writing.Draft(old["kind"], title or old["title"], text or "", about, anchors=anchors)
    draft = (
        draft
        if old["trust"] == "outside"
        else draft._replace(tags=old["tags"], category=old["category"], signature=old.get("signature"))
    )
    place = old.get("staged_for", old["place"])
    return writing.add(book, draft._replace(place=place, valid_from=since, cwd=cwd if about else None), old)


def confirm_note(book: Notebook, kept: Kept, about: Sequence[str], cwd: str | None) -> None:
    """Anchor it to `about` or else to its own subjects, as the code is now."""
    if about and kept["place"] == "personal":
        raise Refusal.of("bad-input", "A personal note cannot be about one project's files.", "Drop --about.")
    freshness = book.shown(kept)["freshness"]
    if (about and freshness != "rotten") or freshness == "stale":
        require_permission_to_move(kept)
    anchors = [book.anchors.tracker.anchor(each, cwd) for each in about] or reanchored(book, kept)
    if kept["about"] and not anchors:
        fix = f"Say where it went with --about PATH, or run `sia note retract {kept['id']}`."
        raise Refusal.of("note-rotten", f"All that {kept['id']} is about is gone.", fix)
    book.commit(_confirming(book, kept, anchors))
