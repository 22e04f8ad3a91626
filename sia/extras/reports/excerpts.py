"""What a report may quote from notes and documents. It is made to be passed on, so it reads no private note."""

import re

from sia.base.fences import without_fenced
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.notes.anchoring import label
from sia.notes.note_types import Kept, Note
from sia.notes.notebook import Notebook
from sia.store.store import Store


def notebook(store: Store) -> Notebook:
    with Notebook(store) as whole:
        return Notebook(store, None, [event for event in whole.events() if event[0] == "project"])


def title(note: Kept | Note) -> str:
    """An agent may read a report, and outside content is only ever given to one as quoted data."""
    return "(outside content)" if note["trust"] == "outside" else note["title"]


# The labels, link targets and directives of MyST and reStructuredText, the last with their indented bodies.
_MARKUP = r"(?m)^(?:\([\w.-]+\)=|\[[^\]\n]+\]: \S+|:::.*|\.\. .*(?:\n(?: .*)?)*?(?=\n\S|\Z))$"
_ROLE = r"(?:\{[\w:]+\}|:[\w:]+:)`~?([^`<]+?)(?: *<[^`]*>)?`"


def _prose(text: str) -> str:
    """In a table's cell, blocks of code and markup cannot be read."""
    plain = re.sub(_ROLE, r"`\1`", re.sub(_MARKUP, "", without_fenced(text)))
    return re.sub(r"\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])", r"\1", plain).strip()


def grounds(note: Kept | Note) -> str:
    """What a note says beyond its title."""
    is_cut_from_it = note["text"].startswith(note["title"].removesuffix("..."))
    rest = note["text"].removeprefix(note["title"]).lstrip(" .:\n") if is_cut_from_it else note["text"]
    return "" if note["trust"] == "outside" else _prose(rest)


def subjects(note: Note) -> list[str]:
    return [label(each["path"], each["symbol"]) for each in note["about"]]


def solutions(book: Notebook) -> dict[str, Kept]:
    """By the id of each note that has been solved, the note that solves it."""
    holding = {each["id"]: each for each in book.holding()}
    solving = (edge for edge in book.edges() if edge["kind"] == "solves" and edge["source"] in holding)
    return {edge["target"]: holding[edge["source"]] for edge in solving}


_NOT_PROSE = r"(?s:\A---\n.*?\n---|<!--.*?-->)|(?m:^#.*)"


def opening(content: str | None) -> str:
    """The first paragraph of prose, without its emphasis and links. Lists, tables and badges are passed over."""
    for paragraph in map(
        str.strip, re.split(r"\n\s*\n", re.sub(_NOT_PROSE, "\n", without_fenced((content or "")[:20_000])))
    ):
        if re.match(r"(?:\*\*|`)?[^\W\d]", paragraph) and not re.match(
            r"\*\*[\w ]+(?::\*\*|\*\*:)", paragraph
        ):
            plain = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", paragraph).replace("**", "")
            if len(plain) > 30:
                return shorten(redact(plain), 600)
    return ""
