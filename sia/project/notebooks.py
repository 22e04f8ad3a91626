"""Opening a project's notebook for a command, and finding the notes and places that the user names."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.text import shorten
from sia.notes import note_graph, timeline
from sia.notes.anchoring import label
from sia.notes.editing import Permit
from sia.notes.notebook import Notebook
from sia.project import person
from sia.project.caller import Context
from sia.project.session import Session


@contextmanager
def reading_notes(
    context: Context, as_of: str | None = None, known_at: str | None = None
) -> Iterator[Notebook]:
    with Session(context, with_views=False) as store, timeline.notebook_at(store, as_of, known_at) as book:
        yield book


@contextmanager
def writing_notes(context: Context) -> Iterator[Notebook]:
    with Session(context) as store, store.lock, Notebook(store) as book:
        yield book


def typed_in(context: Context) -> str | None:
    """The folder from which the user's paths may be meant."""
    return None if context.root_was_given else context.cwd


def permits(book: Notebook) -> Permit:
    """How memory asks whether the user has allowed an agent a step."""
    return lambda step: person.acting(book.store, step)


def named_place(context: Context, book: Notebook, given: str) -> tuple[str, bool]:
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


def named_node(context: Context, book: Notebook, given: str) -> str:
    is_id = re.fullmatch(r"note-[0-9a-f]*|[0-9a-f]{4,10}", given.lower())
    if is_id and not os.path.lexists(os.path.join(book.store.root, given)):
        return book.require(given)["id"]
    place, exists = named_place(context, book, given)
    book.anchors.sweep()
    if not exists and not any(note_graph.encloses(place, own) for _, own in note_graph.anchored(book, place)):
        message = f"{shorten(given, 200)!r} is no note, file, folder or symbol of the project."
        raise Refusal.of("unknown-path", message, "`sia search WORDS` finds notes and code.")
    return place
