"""Joining a note to another, or to code."""

import re
from typing import Annotated

from sia.base.errors import Refusal
from sia.commands.declare import Input, command
from sia.commands.memory.leave import require_leave_to_end, require_leave_to_move
from sia.commands.memory.notes import LinkedNote, ValidFrom, linked
from sia.commands.memory.opening import NoteName, typed_in, writing
from sia.commands.printing.notes import show_linked
from sia.memory import moments, ontology
from sia.memory import writing as writes
from sia.memory.notebook import Notebook
from sia.memory.shapes import Kept
from sia.project.context import Context
from sia.store.records import EdgeKind

Edge = Annotated[
    EdgeKind,
    Input("supersedes, caused_by, solves, pertains_to, depends_on or contradicts.", "EDGE", positional=True),
]


@command("note link", prints=show_linked)
def link(
    context: Context,
    note: NoteName,
    edge: Edge,
    target: Annotated[
        str, Input("Another note; for pertains_to, also PATH or PATH::SYMBOL.", "TARGET", positional=True)
    ],
    valid_from: ValidFrom = None,
    remove: Annotated[bool, Input("End the edge instead.")] = False,
) -> LinkedNote:
    """Join two notes by an edge that fits their kinds, as in `sia note link A solves B`."""
    with writing(context) as book:
        source = book.require(note)
        if edge == "pertains_to" and not re.fullmatch(r"note-[0-9a-f]+|[0-9a-f]{4,10}", target):
            _link_to_code(book, source, target, typed_in(context), remove=remove)
        elif remove:
            _unlink(book, source, edge, book.require(target))
        else:
            other = book.require(target)
            if (
                edge == "supersedes"
                and book.holds(other)
                and ontology.allows(edge, source["kind"], other["kind"])
            ):
                require_leave_to_end(book, other)
            writes.link(book, source, edge, other, valid_from and moments.time_of(valid_from))
        return linked(book, source["id"])


def _link_to_code(book: Notebook, kept: Kept, given: str, cwd: str | None, *, remove: bool) -> None:
    if kept["place"] == "personal":
        raise Refusal.of(
            "bad-input", "A personal note cannot be about one project's files.", "Add a project note."
        )
    if remove or not kept["about"]:
        require_leave_to_move(kept)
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
        book.commit([writes.anchoring_to(kept, [*others, *added])])


def _unlink(book: Notebook, source: Kept, edge: EdgeKind, target: Kept) -> None:
    if not any(
        (each["kind"], each["source"], each["target"]) == (edge, source["id"], target["id"])
        for each in book.edges(source["id"])
    ):
        message = f"No {edge} edge leads from {source['id']} to {target['id']}."
        raise Refusal.of("wrong-edge", message, f"`sia note show {source['id']}` lists its edges.")
    if edge == "supersedes":
        fix = "Supersede the newer note in turn, or undo both with `sia memory rollback`."
        raise Refusal.of("wrong-edge", "That one note superseded another is history, and stays.", fix)
    book.commit([writes.unlinking(book, source["id"], edge, target["id"])])
