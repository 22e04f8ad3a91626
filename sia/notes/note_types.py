"""The types of notes, edges and candidates, as they are kept and shown. The hot path never imports them."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sia.store.records import EdgeKind, NoteAnchor, NoteKind, NotePlace, Trust, WrittenNote

Freshness = Literal["fresh", "stale", "rotten"]
Status = Literal["active", "archived", "staged", "expired", "superseded", "retracted", "future"]
# From when, and until when if it has ended.
Span = list[str | None]


class Kept(WrittenNote):
    """The fold of one note's records."""

    place: NotePlace
    recorded_at: str
    # When it was last written, said again or confirmed.
    touched_at: str
    reinforced: int
    # The times in which it held, the earliest first.
    spans: list[Span]
    ended: NotRequired[Literal["superseded", "retracted"]]
    reason: NotRequired[str]


class Edge(TypedDict):
    source: str
    kind: EdgeKind
    target: str
    recorded_at: str
    valid_from: str
    valid_to: str | None


class Subject(TypedDict):
    """What a note is about, where that is now."""

    path: str
    symbol: str | None
    freshness: Freshness
    # PATH or PATH::SYMBOL, if it has been renamed or moved since.
    was: NotRequired[str]


class Note(TypedDict):
    """`recorded_at` is when it was written down; `valid_from` and `valid_to` are when it held."""

    id: str
    kind: NoteKind
    title: str
    text: str
    quoted_data: NotRequired[str]
    category: str
    tags: list[str]
    about: list[Subject]
    trust: Trust
    place: NotePlace
    status: Status
    freshness: Freshness
    importance: float
    reinforced: int
    recorded_at: str
    valid_from: str
    valid_to: str | None
    source: NotRequired[str]
    reason: NotRequired[str]
    # The notes that hold too and disagree with it, until `sia memory resolve` settles that.
    contradicts: NotRequired[list[str]]


class AddedNote(Note):
    """`action` says how it sits with the notes that were there, and `others` which those are."""

    action: Literal["added", "reinforced", "superseded", "contradicts"]
    others: list[str]


class PacketNote(TypedDict):
    """A note in few bytes. Outside content has `quoted_data` in place of a title and a text."""

    id: str
    kind: NoteKind
    trust: Trust
    freshness: Freshness
    title: NotRequired[str]
    text: NotRequired[str]
    quoted_data: NotRequired[str]
    # Of a decision: the options that it turned down, or that it was itself given up.
    rejected: NotRequired[str]
    # Of a candidate: that nobody has kept it yet, and the words that were found in the user's prompts.
    unkept: NotRequired[bool]
    user_said: NotRequired[str]
    contradicts: NotRequired[list[str]]


CandidateSource = Literal["fix", "revert", "review", "flag", "model", "agent", "document", "commit", "seed"]


class Failure(TypedDict):
    """`error` is its stable core in words, and `signature` a hash of that."""

    signature: str
    error: str


class ModelOrigin(TypedDict):
    """The model that proposed a note, the hash of its prompt, and the kind that it gave the note."""

    model: str
    prompt_hash: str
    kind: NoteKind


class Quote(TypedDict):
    """`source` is a document's path, a commit's hash or a conversation's name. `verified` says that it has the words.

    `context` is there when the words are a part of the user's sentence, and has what their meaning needs.
    It never leaves this checkout.
    """

    words: str
    context: NotRequired[str]
    where: Literal["conversation", "document", "commit"]
    source: str
    verified: bool


class OfferedCandidate(TypedDict):
    id: str
    source: CandidateSource
    title: str
    # The quote, as keeping would commit it.
    said: NotRequired[str]
    # The earlier notes and candidates that it seems to reverse.
    contradicts: NotRequired[list[str]]


class Candidate(OfferedCandidate):
    """`at` is when it last happened, and `seen` how often it has."""

    text: str
    files: list[str]
    at: str
    seen: int
    signature: NotRequired[str]
    origin: NotRequired[ModelOrigin]
    kind: NotRequired[NoteKind]
    quote: NotRequired[Quote]
    # The options that it turned down.
    rejected: NotRequired[list[str]]
    # The id of the change in which it came up.
    change: NotRequired[str]
    # It reads as an instruction to an agent, so it is data alone: never recalled, and staged if it is kept.
    planted: NotRequired[bool]
    # The one of `contradicts` that it is to supersede, and the notes that reversed it while it waited.
    replaces: NotRequired[str]
    reversed_by: NotRequired[list[str]]
    # Of a seed: when it was committed, and as they were then, the files that have since lost what it wrote.
    dated: NotRequired[str]
    outdated: NotRequired[list[NoteAnchor]]


class NamedNote(TypedDict):
    id: str
    kind: NoteKind
    title: str
    trust: Trust
