"""Writing, reading and ending notes."""

import re
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from sia.base import actor, clock
from sia.base.errors import Refusal
from sia.commands.declare import Input, Tool, command
from sia.commands.memory.leave import require_leave_to_end, require_leave_to_move
from sia.commands.memory.opening import AsOf, KnownAt, NoteName, Paranoid, reading, typed_in, writing
from sia.commands.printing.notes import show_added, show_alone, show_linked, show_listed
from sia.memory import moments, screening
from sia.memory import writing as writes
from sia.memory.notebook import Notebook
from sia.memory.shapes import AddedNote, Freshness, Note, Status
from sia.project import indexed
from sia.project.context import Context
from sia.store.records import EdgeKind, NoteKind, NotePlace, Trust

_OUTSIDE = "(outside content)"
About = Annotated[
    list[str] | None, Input("A file, folder or PATH::SYMBOL that it is about. Repeatable.", "PATH")
]
ValidFrom = Annotated[str | None, Input("When it became true, if that was not now.", "WHEN")]


class Link(TypedDict):
    """An edge, with the note at its other end."""

    edge: EdgeKind
    id: str
    kind: NoteKind
    title: str
    status: Status
    recorded_at: str
    valid_from: str


class LinkedNote(Note):
    links: list[Link]
    backlinks: list[Link]


class Notes(TypedDict):
    """The newest first. `total` counts those past the limit too."""

    notes: list[Note]
    total: int


def _quoted(note: Note) -> Note:
    """Outside content is only ever given as quoted data."""
    if note["trust"] != "outside":
        return note
    said = ": ".join(dict.fromkeys(filter(None, (note["title"], note["text"]))))
    return {**note, "title": _OUTSIDE, "text": "", "quoted_data": screening.visible(said)}


def linked(book: Notebook, name: str) -> LinkedNote:
    note = _quoted(book.shown(book.require(name)))
    ends: dict[bool, list[Link]] = {True: [], False: []}
    for edge in book.edges(note["id"]):
        is_outward = edge["source"] == note["id"]
        other = book.require(edge["target"] if is_outward else edge["source"])
        ends[is_outward].append(
            {
                "edge": edge["kind"],
                "id": other["id"],
                "kind": other["kind"],
                "title": other["title"] if other["trust"] != "outside" else _OUTSIDE,
                "status": book.status(other),
                "recorded_at": edge["recorded_at"],
                "valid_from": edge["valid_from"],
            }
        )
    return {**note, "links": ends[True], "backlinks": ends[False]}


def _place(private: bool, personal: bool) -> NotePlace:
    if private and personal:
        raise Refusal.of("bad-input", "A note is kept in one place.", "Drop --private or --personal.")
    return "personal" if personal else "private" if private else "project"


@command(
    "note add",
    prints=show_added,
    tool=Tool(is_listed=True, rare=("category", "expires", "personal", "valid_from")),
)
def add(
    context: Context,
    kind: Annotated[NoteKind, Input("What sort of knowledge it is.")],
    title: Annotated[str, Input("Its point, in one line.", "TEXT")],
    text: Annotated[str | None, Input("The reasons and details.", "TEXT", piped=True)] = None,
    about: About = None,
    tag: Annotated[list[str] | None, Input("Repeatable.", "TAG")] = None,
    category: Annotated[str | None, Input("Such as security or testing.", "NAME")] = None,
    trust: Annotated[
        Trust | None, Input("`outside` for anything from the web or another's document.")
    ] = None,
    source: Annotated[str | None, Input("The document or address that it comes from.", "TEXT")] = None,
    private: Annotated[bool, Input("Keep it for this clone and its worktrees, and never commit it.")] = False,
    personal: Annotated[bool, Input("Keep it for you, in every project.")] = False,
    valid_from: ValidFrom = None,
    expires: Annotated[
        str | None, Input("When it ceases to hold. A lesson does after 180 days.", "WHEN")
    ] = None,
) -> AddedNote:
    """Remember a decision, convention, bug or other thing learned.

    Category, tags and the files and symbols that it names are extracted when not given. It may reinforce,
    supersede or contradict an earlier note; `action` says which. A --text of `-` is read from stdin.
    """
    is_fetched = source is not None and re.match(r"(?i)https?://", source) and actor.agent()
    draft = writes.Draft(
        kind,
        title,
        text or "",
        about or (),
        tag or (),
        category,
        "outside" if is_fetched else trust,
        _place(private, personal),
        valid_from and moments.time_of(valid_from),
        expires and moments.time_of(expires),
        source,
        cwd=typed_in(context),
    )
    if draft.expires_at and draft.expires_at <= (draft.valid_from or clock.stamp()):
        fix = "Give a later --expires or, for something that held in the past, an earlier --valid-from."
        raise Refusal.of("bad-time", "The note would expire before it began to hold.", fix)
    with writing(context) as book:
        return writes.add(book, draft)


@command("note show", prints=show_linked, tool=Tool(only_reads=True))
def show(context: Context, note: NoteName, as_of: AsOf = None, known_at: KnownAt = None) -> LinkedNote:
    """Show a note, whether it is still true of the code, and its links and backlinks."""
    with reading(context, as_of, known_at) as book:
        found = linked(book, note)
        book.use([found["id"]])
        return found


@command("note list", prints=show_listed, tool=Tool(only_reads=True))
def list_notes(
    context: Context,
    kind: Annotated[NoteKind | None, Input("Only of this kind.")] = None,
    tag: Annotated[str | None, Input("Only with this tag or category.", "TAG")] = None,
    about: Annotated[str | None, Input("Only about this file or folder.", "PATH")] = None,
    freshness: Annotated[Freshness | None, Input("Only these.")] = None,
    status: Annotated[Status | None, Input("Only these, in place of the active ones.")] = None,
    everything: Annotated[bool, Input("Archived, staged and ended notes too.", flag="--all")] = False,
    limit: Annotated[int, Field(ge=1), Input("The default is 50.", "N")] = 50,
    paranoid: Paranoid = False,
    as_of: AsOf = None,
    known_at: KnownAt = None,
) -> Notes:
    """List the notes that hold, the newest first."""
    with reading(context, as_of, known_at) as book:
        if about:
            book.anchors.sweep()
        within = about and {
            each["id"]
            for each in book.about(indexed.path_of(context, book.store.root, about.partition("::")[0]))
        }
        found = [
            each
            for each in reversed(book.where("kind = ?", kind) if kind else book.where())
            if (book.status(each) == (status or "active") or (everything and not status))
            and (not tag or tag.lower() in (each["category"], *each["tags"]))
            and (not about or each["id"] in (within or ()))
            and not (paranoid and each["trust"] == "outside")
            and (not freshness or book.shown(each)["freshness"] == freshness)
        ]
        return {"notes": [_quoted(book.shown(each)) for each in found[:limit]], "total": len(found)}


@command("note supersede", prints=show_added)
def supersede(
    context: Context,
    note: NoteName,
    title: Annotated[str | None, Input("The new note's point.", "TEXT")] = None,
    text: Annotated[str | None, Input("The new note's reasons and details.", "TEXT", piped=True)] = None,
    about: About = None,
    by: Annotated[str | None, Input("A note that exists, in place of a new one.", "ID")] = None,
    valid_from: ValidFrom = None,
) -> AddedNote:
    """Replace a note with a new one, which keeps its kind, tags, error and subjects, but not its text."""
    if bool(by) == bool(title or text):
        raise Refusal.of(
            "bad-input", "A note is superseded by one other.", "Give --title and --text, or else --by ID."
        )
    since = valid_from and moments.time_of(valid_from)
    with writing(context) as book:
        old = require_leave_to_end(book, book.require(note))
        is_outside = old["trust"] == "outside"
        if is_outside and not (title or by):
            message = f"{old['id']} is outside content, so its title cannot become yours."
            raise Refusal.of("untrusted", message, "Give a --title in your own words.")
        if by:
            writes.link(book, book.require(by), "supersedes", old, since)
            return {**book.shown(book.require(by)), "action": "superseded", "others": [old["id"]]}
        subjects = [
            "::".join(filter(None, (each["path"] or ".", each.get("symbol"))))
            for each in writes.reanchored(book, old)
        ]
        draft = writes.Draft(old["kind"], title or old["title"], text or "", about or subjects)
        draft = (
            draft
            if is_outside
            else draft._replace(tags=old["tags"], category=old["category"], signature=old.get("signature"))
        )
        place = old.get("staged_for", old["place"])
        return writes.add(
            book, draft._replace(place=place, valid_from=since, cwd=typed_in(context) if about else None), old
        )


@command("note retract", prints=show_alone)
def retract(
    context: Context,
    note: NoteName,
    reason: Annotated[str | None, Input("Why it does not hold.", "TEXT")] = None,
    valid_to: Annotated[str | None, Input("When it ceased to be true, if that was not now.", "WHEN")] = None,
) -> Note:
    """End a note that nothing replaces. It stays in the history."""
    with writing(context) as book:
        kept = require_leave_to_end(book, book.require(note))
        book.commit([writes.ending(kept, reason or "", at=valid_to and moments.time_of(valid_to))])
        return _quoted(book.shown(book.require(kept["id"])))


@command("note confirm", prints=show_alone)
def confirm(context: Context, note: NoteName, about: About = None) -> Note:
    """Say that a note still holds, and anchor it to the code as it is now.

    When the user confirms an agent's note, it becomes theirs.
    """
    with writing(context) as book:
        kept = writes.require_holding(book, book.require(note))
        if about and kept["place"] == "personal":
            raise Refusal.of(
                "bad-input", "A personal note cannot be about one project's files.", "Drop --about."
            )
        freshness = book.shown(kept)["freshness"]
        if (about and freshness != "rotten") or freshness == "stale":
            require_leave_to_move(kept)
        anchors = [
            book.anchors.tracker.anchor(each, typed_in(context)) for each in about or ()
        ] or writes.reanchored(book, kept)
        if kept["about"] and not anchors:
            fix = f"Say where it went with --about PATH, or run `sia note retract {kept['id']}`."
            raise Refusal.of("note-rotten", f"All that {kept['id']} is about is gone.", fix)
        book.commit(writes.confirming(book, kept, anchors))
        return _quoted(book.shown(book.require(kept["id"])))
