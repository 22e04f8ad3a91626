"""The records of a change and its stages."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from sia.base.json_types import Json
from sia.store.records.fields import Anchor, Dated, Name, OfChange

Mode = Literal["solo", "advisory", "planning", "orchestrator"]
Stage = Literal["intake", "spec", "project-instructions", "skills", "plan", "execution", "feedback"]
ProofStatus = Literal["proven", "passed", "hollow", "failing", "stale", "unproven", "waived"]
RunStatus = Literal["passed", "failed", "timeout"]


class AcceptedRequirement(TypedDict):
    id: str
    text: str
    hash: str
    path: str
    line: int


class AcceptedTask(TypedDict):
    id: str
    hash: str
    done: bool


class Bite(TypedDict):
    """A test that would have caught the mistake, and what it failed on: the old code, or a mutant of the new."""

    test: str
    on: str


class Proof(TypedDict):
    """One row of the requirement matrix. Rows of log format 1 lack `bite`, as no trial was made."""

    id: str
    text: str
    status: ProofStatus
    reason: str
    tests: list[str]
    tasks: list[str]
    bite: NotRequired[Bite | None]
    kept: NotRequired[bool]


class OldTest(TypedDict):
    """A test that passed before the change, and no longer holds in the form that it had."""

    test: str
    path: str | None
    fate: Literal["fails", "deleted", "skipped", "deselected", "thinned"]
    message: str
    # The requirement that it is now linked to, or the reason why it was retired.
    cleared: NotRequired[str]


class Notice(TypedDict):
    """Whether any test notices a quick change."""

    bite: Bite | None
    reason: str


class LoggedRun(TypedDict):
    """The receipt of a run that a gate passed on."""

    check: str
    command: str
    at: str
    executed: int | None
    content: str
    outputs: list[str]
    failed_before: NotRequired[list[str]]
    flaky: NotRequired[list[str]]


class ChangeStarted(OfChange):
    type: Literal["change.started"]
    name: str
    mode: Mode
    stages: list[Stage]
    branch: NotRequired[str | None]
    commit: NotRequired[Annotated[str, Field(pattern="^[0-9a-f]+$")] | None]
    intent: NotRequired[str]
    by_init: NotRequired[bool]
    adopted: NotRequired[str]
    existing: NotRequired[str]  # the code that the change describes, and does not build
    inherit: NotRequired[bool]
    checks: NotRequired[dict[str, str]]  # each check's command, when the change starts at or near execution
    imported: NotRequired[Json]


class ChangeAbandoned(OfChange):
    type: Literal["change.abandoned"]
    reason: str


class StageAccepted(OfChange):
    """A gate passed, or an edit to what it passed on was accepted."""

    type: Literal["stage.completed", "stage.amended"]
    stage: Stage
    evidence: list[Anchor]
    requirements: NotRequired[list[AcceptedRequirement]]
    tasks: NotRequired[list[AcceptedTask]]
    checks: NotRequired[dict[str, str]]  # each check's command when the plan was accepted
    replaces: NotRequired[str]
    skipped: NotRequired[str]
    inherited_from: NotRequired[str]
    warnings: NotRequired[list[str]]
    runs: NotRequired[list[LoggedRun]]
    proof: NotRequired[list[Proof]]
    old_tests: NotRequired[list[OldTest]]
    notice: NotRequired[Notice]
    judged: NotRequired[str]


class StageReopened(OfChange):
    type: Literal["stage.reopened"]
    stage: Stage
    reason: str


class StageApproved(OfChange):
    type: Literal["stage.approved"]
    stage: Stage
    evidence: list[Anchor]
    via: str


class StageAssigned(Dated):
    type: Literal["owner.set"]
    stage: Stage
    owner: str


class CheckSet(Dated):
    type: Literal["check.set"]
    check: str
    command: str


class PlanTaskMarked(OfChange):
    type: Literal["plan-task.marked"]
    task: str
    hash: str
    state: Literal["done", "skipped", "expired"]
    reason: str


class TestLinked(OfChange):
    type: Literal["test.linked", "test.unlinked"]
    requirement: str
    test: str


class RequirementReworded(OfChange):
    """`tests` has the fingerprint of each test that was linked to the old wording."""

    type: Literal["requirement.reworded"]
    requirement: str
    tests: dict[str, str]


class RequirementMarked(OfChange):
    """It holds for the wording that has this `hash`. `via` says how a person acted, and is null for an agent."""

    type: Literal["requirement.marked"]
    requirement: str
    hash: str
    mark: Literal["kept", "waived"] | None
    reason: str
    via: str | None


class TestRetired(Dated):
    type: Literal["test.retired"]
    change: NotRequired[Name]
    test: str
    reason: str
