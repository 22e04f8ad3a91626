"""The types of a rule and of a verdict, which the hot path imports under `TYPE_CHECKING` only."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sia.base.json_types import Finding
from sia.store.records import Examples, RuleCheck, RuleOverridden, Severity


class Rule(TypedDict):
    """A rule as it stands. One that is not `enforced` has no machine check, and is only shown."""

    id: str
    text: str
    scope: str
    severity: Severity
    error_class: str
    source_event: str | None
    evidence: str
    introduced_at: str | None
    status: Literal["active", "retired"]
    retired_at: NotRequired[str]
    retirement_reason: NotRequired[str]
    forbid: str | None
    check: RuleCheck | None
    enforced: bool
    examples: Examples
    origin: Literal["project", "unmerged", "policy", "starter", "user"]
    strength: int


class Compiled(TypedDict):
    """All that a verdict needs. `scopes` holds each active rule's scope in its normal form."""

    rules: list[Rule]
    scopes: dict[str, str]
    needles: dict[str, str]
    overrides: list[RuleOverridden]


class Violation(Finding):
    rule: str


class Preflight(TypedDict):
    """Whether an edit, a read, a command or a reply may go ahead."""

    scopes: list[str]
    relevant_rules: list[Rule]
    unacknowledged_gates: list[str]
    clear: bool
    findings: list[Violation]
    writes: list[str]
    unseen: list[str]


class ShownRule(TypedDict):
    id: str
    text: str
    scope: str
    enforced: bool
