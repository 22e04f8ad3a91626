"""What crosses to the hub, and what a member keeps. Nothing from the hub is used before it fits its shape."""

from typing import Annotated, NamedTuple, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from sia.memory.writing import MOST_TEXT, MOST_TITLE
from sia.store.records import Examples, NoteKind, RuleCheck, Severity, Time

# Redaction can lengthen a text that was within its limit.
_Line = Annotated[str, Field(min_length=1, max_length=5 * MOST_TITLE)]
_Text = Annotated[str, Field(min_length=1, max_length=2 * MOST_TEXT)]


class SharedNote(TypedDict):
    """Its anchors, source, edges and times stay at home."""

    kind: NoteKind
    title: _Line
    text: _Text
    category: Annotated[str, Field(max_length=MOST_TITLE)]
    tags: list[_Line]
    is_outside: bool
    expires_at: NotRequired[Time]
    signature: NotRequired[_Line]


class SharedRule(TypedDict):
    """The user's words that it was learned from stay at home."""

    text: _Text
    scope: _Line
    severity: Severity
    error_class: _Line
    check: RuleCheck | None
    examples: Examples


class TeamProposal(TypedDict):
    """A teammate's rule. It binds nothing until it is accepted, and its id changes if the rule does."""

    id: str
    author: str
    rule: SharedRule


class FailureCounts(TypedDict):
    sender: str
    counts: dict[str, int]


class Membership(TypedDict):
    """`member` stands for this clone and `project` for all clones of the repository."""

    url: str
    role: str
    can_write: bool
    member: str
    project: str
    sender: str
    sends_statistics: bool


class Progress(TypedDict):
    """How far one checkout has come."""

    member: str
    # The number and the server's time of the last record that was taken in.
    cursor: int
    cursor_at: str
    # Each shared id, with the digest of what the hub was last told of it.
    shared: dict[str, str]
    # The log's versions when nothing was left to send, and when copies were last compared with it.
    sent_for: str
    merged_for: str
    proposals: dict[str, TeamProposal]
    declined: list[str]
    synced_at: str | None


class Row(NamedTuple):
    """A record of the hub. With no body, its author has withdrawn it."""

    number: int
    at: str
    author: str
    id: str
    body: str | None
