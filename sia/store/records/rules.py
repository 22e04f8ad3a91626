"""The records of events and rules."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sia.store.records.common import Dated, Severity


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


CheckKind = Literal[
    "forbid",
    "never-touch",
    "never-read",
    "require-review",
    "require-tests",
    "block-command",
    "require-file",
    "max-lines",
    "no-secrets",
    "no-new-dependency",
    "forbid-import",
]


class RuleCheck(TypedDict):
    """What a machine tests. `value` is the pattern, the command, the file, the import or the number of lines."""

    kind: CheckKind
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
