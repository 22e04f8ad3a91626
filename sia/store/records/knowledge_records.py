"""The records of what a project has learned: events, rules, notes, skills and the packs that bring them."""

from typing import Annotated, Literal, NotRequired

from typing_extensions import TypedDict

from sia.base.bounds import Field
from sia.store.records.fields import Anchor, Dated, Severity


class Event(TypedDict):
    """An outcome: a proposal that passed, or a deviation from what was wanted."""

    id: str
    timestamp: str
    outcome: Literal["PASS", "DEVIATION"]
    signal_type: str
    context: str
    severity: Severity
    error_class: str | None


class EventRecorded(Dated):
    type: Literal["event.recorded"]
    event: Event


class RuleCheck(TypedDict):
    """What a machine tests. `value` is the pattern, the command, the file, the import or the number of lines."""

    kind: Annotated[str, Field(pattern="^[a-z-]+$")]  # one of `rules.checks.KINDS`
    value: NotRequired[str]
    only_in: NotRequired[Literal["edits", "replies"]]


class Examples(TypedDict):
    bad: list[str]
    good: list[str]


class Rule(TypedDict):
    id: str
    text: str
    scope: str
    severity: Severity
    error_class: str
    source_event: str | None  # null for a rule imported from an instruction file
    evidence: str
    introduced_at: str
    status: Literal["active", "retired"]
    retired_at: NotRequired[str]
    retirement_reason: NotRequired[str]
    forbid: NotRequired[str | None]
    check: NotRequired[RuleCheck | None]
    examples: NotRequired[Examples]


class RuleAdded(Dated):
    type: Literal["rule.added"]
    rule: Rule


class RuleReinforced(Dated):
    """The same correction was given again."""

    type: Literal["rule.reinforced"]
    id: str
    event: str
    quote: str
    text: str | None  # new words for the rule, when they say more than the old
    severity: Severity
    check: RuleCheck | None
    examples: Examples


class RuleRetired(Dated):
    type: Literal["rule.retired"]
    id: str
    reason: str
    by_person: bool


class RuleOverridden(Dated):
    """A person lifted a rule until `expires_at`, for some paths or for one command."""

    type: Literal["rule.overridden"]
    id: str
    reason: str
    scope: list[str]
    command: str | None
    expires_at: str
    content: dict[str, str]  # hashes of the edited files that the person had before them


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
    # Outside content waits among the private notes, and this is where promotion puts it.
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


SKILL_NAME_PATTERN = r"^[a-z0-9]+(-[a-z0-9]+)*$"


class Citation(TypedDict):
    """Words of a document. `id` and `hash` are those of the requirement that holds them, if one does."""

    source: str
    quote: str
    id: NotRequired[str]
    hash: NotRequired[str]


class Skill(TypedDict):
    """`files` maps each path to the SHA-256 of its text, with LF line ends."""

    name: str
    description: str
    status: Literal["active", "retired"]
    version: int
    paths: list[str]
    hosts: list[str]
    requirements: list[Citation]
    updated_at: str
    files: dict[str, str]
    pack: NotRequired[str]  # the pack that it came from, in which case it quotes no requirement
    retired_at: NotRequired[str]
    retirement_reason: NotRequired[str]


class SkillWritten(Dated):
    type: Literal["skill.written"]
    skill: Skill


class SkillRefreshed(Dated):
    """The rules in these files of a skill were brought up to date."""

    type: Literal["skill.refreshed"]
    name: str
    files: dict[str, str]


class SkillRetired(Dated):
    type: Literal["skill.retired"]
    name: str
    reason: str


ItemKind = Literal["rule", "skill", "note"]


class PackItem(TypedDict):
    """`id` is that of the rule or note, or the skill's name. `hash` is of what the pack said."""

    kind: ItemKind
    id: str
    hash: str


class Pack(TypedDict):
    name: str
    version: str | None
    source: str
    digest: str
    items: list[PackItem]


class PackInstalled(TypedDict):
    """It takes the place of an earlier version. Its items' own records are in the same transaction."""

    type: Literal["pack.installed"]
    at: NotRequired[str]
    pack: Pack


class PackRemoved(TypedDict):
    type: Literal["pack.removed"]
    at: NotRequired[str]
    name: str
