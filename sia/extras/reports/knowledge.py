"""The notes and rules that any clone would have. A report is made to be passed on, so it reads no others."""

from sia.memory.anchoring import label
from sia.memory.notebook import Notebook
from sia.memory.shapes import Kept, Note
from sia.store.store import Store


def notebook(store: Store) -> Notebook:
    with Notebook(store) as whole:
        return Notebook(store, None, [event for event in whole.events() if event[0] == "project"])


def title(note: Kept | Note) -> str:
    """An agent may read a report, and outside content is only ever given to one as quoted data."""
    return "(outside content)" if note["trust"] == "outside" else note["title"]


def grounds(note: Kept | Note) -> str:
    """What a note says beyond its title."""
    is_cut_from_it = note["text"].startswith(note["title"].removesuffix("..."))
    rest = note["text"].removeprefix(note["title"]).lstrip(" .:\n") if is_cut_from_it else note["text"]
    return "" if note["trust"] == "outside" else rest


def subjects(note: Note) -> list[str]:
    return [label(each["path"], each["symbol"]) for each in note["about"]]


def solutions(book: Notebook) -> dict[str, Kept]:
    """By the id of each note that has been solved, the note that solves it."""
    holding = {each["id"]: each for each in book.holding()}
    solving = (edge for edge in book.edges() if edge["kind"] == "solves" and edge["source"] in holding)
    return {edge["target"]: holding[edge["source"]] for edge in solving}
