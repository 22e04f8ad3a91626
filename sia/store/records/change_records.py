"""The records of a change and its stages."""

from typing import Annotated, Literal, NotRequired

from typing_extensions import TypedDict

from sia.base.bounds import Field
from sia.base.json_types import Json
from sia.store.records.fields import Anchor, Dated, Name, OfChange

Mode = Literal["solo", "advisory", "planning", "orchestrator"]
BuiltInStage = Literal["intake", "spec", "project-instructions", "skills", "plan", "execution", "feedback"]
# It names a file, and is printed in commands with no quotes.
StageName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{0,39}$")]
Stage = BuiltInStage | StageName
ProofStatus = Literal["proven", "passed", "hollow", "failing", "stale", "unproven", "waived"]
RunStatus = Literal["passed", "failed", "timeout"]


class AddedStage(TypedDict):
    """A team's own stage. `guide` and `template` are paths, and its document must have the `headings`."""

    name: StageName
    after: NotRequired[StageName]
    before: NotRequired[StageName]
    guide: NotRequired[str]
    template: NotRequired[str]
    headings: NotRequired[list[Annotated[str, Field(pattern=r"\S")]]]


class AcceptedRequirement(TypedDict):
    id: str
    text: str
    hash: str
    path: str
    line: int
    drafted_from: NotRequired[list[str]]


class AcceptedTask(TypedDict):
    """It keeps what is needed to show the task once its plan has been moved or edited. Older ones lack that."""

    id: str
    hash: str
    done: bool
    text: NotRequired[str]
    files: NotRequired[list[str]]
    parent: NotRequired[str]
    optional: NotRequired[bool]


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
    # The living requirements that it held, of which nobody has said what becomes.
    holds: NotRequired[list[str]]
    # Those that it still holds in its new form, on an agent's word alone.
    vouched_for: NotRequired[list[str]]


class HeldTest(TypedDict):
    """A test's code as it was when it was linked, by which it is known again under another name."""

    fingerprint: str
    assertions: int


class Holding(TypedDict):
    """What a requirement takes with it when its change finishes: its tests, and the code that it is about."""

    tests: dict[str, HeldTest]
    files: list[str]


class Reference(TypedDict):
    """A requirement, by the id of its change and its own id there."""

    change: Name
    requirement: str


class Reproven(TypedDict):
    """A living requirement whose test was edited, and was seen to bite in its new form."""

    target: Reference
    bite: Bite
    fingerprint: str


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
    added: NotRequired[list[AddedStage]]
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
    routine: NotRequired[bool]  # skipped by `advance --all`, as there was nothing to decide
    inherited_from: NotRequired[str]
    warnings: NotRequired[list[str]]
    runs: NotRequired[list[LoggedRun]]
    proof: NotRequired[list[Proof]]
    old_tests: NotRequired[list[OldTest]]
    notice: NotRequired[Notice]
    judged: NotRequired[str]
    holds: NotRequired[dict[str, Holding]]
    moved: NotRequired[dict[str, str]]  # the new name of each living requirement's test that was renamed
    reproven: NotRequired[list[Reproven]]


class Round(TypedDict):
    """Where the work on a reopened change begins, when other changes have been built on it since."""

    branch: str | None
    commit: Annotated[str, Field(pattern="^[0-9a-f]+$")] | None
    checks: dict[str, str]


class StageReopened(OfChange):
    type: Literal["stage.reopened"]
    stage: Stage
    reason: str
    round: NotRequired[Round]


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
    # A link of a drafted spec belongs to the requirement that names this, whatever its id has become.
    drafted_from: NotRequired[str]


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


class RequirementAltered(Dated):
    """With a `change`, it takes effect when that finishes. `overrules` has the tokens of alterations that it undoes."""

    type: Literal[
        "requirement.superseded", "requirement.dropped", "requirement.restored", "requirement.renamed"
    ]
    change: NotRequired[Name]
    target: Reference
    wording: NotRequired[str]  # the hash that the target had
    by: NotRequired[Reference]
    title: NotRequired[str]
    reason: str
    overrules: NotRequired[list[str]]
    via: NotRequired[str | None]


class RequirementRelinked(Dated):
    """Tests that hold a living requirement from now on, and those that no longer do."""

    type: Literal["requirement.linked", "requirement.unlinked"]
    change: NotRequired[Name]
    target: Reference
    tests: dict[str, HeldTest | None]
    released: list[str]
    via: NotRequired[str | None]


class TestRetired(Dated):
    type: Literal["test.retired"]
    change: NotRequired[Name]
    test: str
    reason: str
