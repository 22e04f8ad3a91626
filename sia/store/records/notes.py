"""The records of notes and their edges."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from sia.store.records.common import Anchor, Dated

NoteKind = Literal[
    "decision", "convention", "concept", "bug", "solution", "lesson", "research", "question", "preference"
]
# The user's own words, what was read from the project, what an agent concluded, and content from elsewhere.
Trust = Literal["user", "analysis", "inference", "outside"]
# In the log; in this clone alone, uncommitted; with this person in every project.
NotePlace = Literal["project", "private", "personal"]
EdgeKind = Literal["supersedes", "caused_by", "solves", "pertains_to", "depends_on", "contradicts"]
NoteId = Annotated[str, Field(pattern=r"^note-[0-9a-f]{10}$")]
Time = Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+00:00$")]


class NoteAnchor(Anchor):
    """A file, a folder (which has no hash), or a definition or section of a file.

    `sketch` holds the least checksums of its lines, by which it is known again after a move and an edit.
    """

    symbol: NotRequired[str]
    sketch: NotRequired[str]


class WrittenNote(TypedDict):
    id: NoteId
    kind: NoteKind
    title: str
    text: str
    category: str
    tags: list[str]
    about: list[NoteAnchor]
    trust: Trust
    # The document, address or event that it was taken from.
    source: NotRequired[str]
    expires_at: NotRequired[Time]
    # Of a lesson: the error that it answers.
    signature: NotRequired[str]
    # Outside content waits on the private shelf, and this is where promotion puts it.
    staged_for: NotRequired[NotePlace]


class NoteAdded(Dated):
    """With the id of an earlier note, it takes that note's place and holds again."""

    type: Literal["note.added"]
    note: WrittenNote
    valid_from: NotRequired[Time]


class NoteReinforced(Dated):
    """The same thing was said again."""

    type: Literal["note.reinforced"]
    id: NoteId
    trust: Trust
    tags: list[str]


class NoteAnchored(Dated):
    type: Literal["note.anchored"]
    id: NoteId
    about: list[NoteAnchor]


class NoteEnded(Dated):
    type: Literal["note.ended"]
    id: NoteId
    how: Literal["superseded", "retracted"]
    reason: str
    valid_to: NotRequired[Time]


class NoteLinked(Dated):
    """`valid` is when the edge began or ceased to hold, if not when it was recorded."""

    type: Literal["note.linked", "note.unlinked"]
    source: NoteId
    kind: EdgeKind
    target: NoteId
    valid: NotRequired[Time]


class NotePurged(Dated):
    """The note's records were taken out of the log, with the transactions that held them."""

    type: Literal["note.purged"]
    id: NoteId
    transactions: list[str]
    reason: NotRequired[str]
