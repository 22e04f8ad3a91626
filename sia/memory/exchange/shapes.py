"""The exported document. People keep these files, so a field is only ever added, and as optional."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from sia.base.shapes import Finding
from sia.store.records import EdgeKind, NoteId, NotePlace, Time, WrittenNote

Format = Literal["json", "obsidian", "markdown"]


class Period(TypedDict):
    """A time in which a note or an edge held. `until` is null while it still does."""

    since: Time
    until: Time | None


class ExportedNote(WrittenNote):
    place: NotePlace
    recorded_at: Time
    # When it was last written, said again or confirmed.
    touched_at: Time
    reinforced: Annotated[int, Field(ge=0, le=100_000)]
    valid: Annotated[list[Period], Field(min_length=1)]
    ended: NotRequired[Literal["superseded", "retracted"]]
    reason: NotRequired[str]
    # It has ended in one clone only, and holds for everyone else.
    ended_privately: NotRequired[bool]


class ExportedEdge(TypedDict):
    source: NoteId
    kind: EdgeKind
    target: NoteId
    recorded_at: Time
    valid: Annotated[list[Period], Field(min_length=1)]


class Document(TypedDict):
    """What `sia memory export` writes and `sia memory import` reads."""

    format: Literal["sia-memory"]
    version: Literal[1]
    notes: list[ExportedNote]
    edges: list[ExportedEdge]


class Exported(TypedDict):
    """`findings` names the files that were left alone."""

    format: Format
    output: str
    notes: int
    written: int
    removed: int
    findings: list[Finding]


class Imported(TypedDict):
    """Notes by what became of them. `staged` are among the `added` and `edited`; `purged` were left out."""

    added: int
    edited: int
    ended: int
    tagged: int
    unchanged: int
    staged: int
    purged: int
    edges: int


class Purged(TypedDict):
    """`commits` brought the note into git, which still has it. `files` still hold some of its words."""

    id: str
    removed: list[str]
    commits: list[str]
    files: list[str]
    cautions: list[str]
