"""Notes and places as the user names them, and a note in the few words that a list has room for."""

import os

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.errors import Refusal
from sia.memory.anchoring import label
from sia.memory.notebook import Notebook
from sia.memory.shapes import Kept
from sia.project.context import Context
from sia.store.records import NoteKind, Trust


class NamedNote(TypedDict):
    id: str
    kind: NoteKind
    title: str
    trust: Trust


def named(kept: Kept) -> NamedNote:
    title = "(outside content)" if kept["trust"] == "outside" else kept["title"]
    return {"id": kept["id"], "kind": kept["kind"], "title": title, "trust": kept["trust"]}


def place(context: Context, book: Notebook, given: str) -> tuple[str, bool]:
    """PATH or PATH::SYMBOL from the project's root, which is `.`, and whether it exists."""
    (name, _, symbol), root = given.partition("::"), book.store.root
    here = os.path.join(context.cwd, name)
    is_new_here = not os.path.lexists(os.path.join(root, name)) and os.path.isdir(os.path.dirname(here))
    is_here = not context.root_was_given and (os.path.lexists(here) or is_new_here)
    path = paths.within(root, name, context.cwd if is_here else None) or "."
    if not symbol:
        return path, os.path.lexists(os.path.join(root, path))
    try:
        return label(path, book.anchors.tracker.anchor(label(path, symbol)).get("symbol")), True
    except Refusal:
        if any(f".{each}".endswith(f".{symbol}") for each in book.anchors.tracker.contents.parts(path)):
            raise
        return label(path, symbol), False
