"""The records of tasks that are given to agents."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from sia.base.shapes import Json
from sia.store.orchestration import Complexity, DispatchPlan, Role, Tier, Usage
from sia.store.records.common import Anchor, Name, OfChange, Severity

Temperature = Annotated[float, Field(ge=0, le=2)]


class TaskPrepared(OfChange):
    type: Literal["task.prepared"]
    task: Name
    files: list[str]
    brief: Anchor
    sources: list[str]
    requirements: list[str]
    risk: NotRequired[Severity]
    complexity: NotRequired[Complexity]
    estimated_tokens: NotRequired[int]
    depends_on: NotRequired[list[Name]]
    imported: NotRequired[Json]


class TaskDispatched(OfChange):
    type: Literal["task.dispatched"]
    task: Name
    host: str
    agent_id: str
    native_run_id: str


class Approval(TypedDict):
    """The verdict of a review or an integration. Records from before it was required have none."""

    value: Literal["approved"]
    given_by: Literal["document", "flag"]


class TaskReviewed(OfChange):
    type: Literal["task.reviewed"]
    task: Name
    host: str
    agent_id: str
    native_run_id: str
    report: Anchor
    review: Anchor
    sources: list[str]
    warnings: list[str]
    verdict: NotRequired[Approval]
    # The hash of each owned file, as the review saw it.
    content: NotRequired[dict[str, str]]


class TaskWithdrawn(OfChange):
    """A task goes back to be done again, or is given up. One that is retried keeps work that awaits a review."""

    type: Literal["task.reopened", "task.retried", "task.skipped"]
    task: Name
    reason: str


class OrchestrationPlanned(OfChange):
    type: Literal["orchestration.planned"]
    plan: DispatchPlan
    # By task: the prompting technique that its implementer is given.
    techniques: NotRequired[dict[str, str]]


class OperationSettled(OfChange):
    """The receipt of one attempt. It is `final` when it did not succeed and no further attempt is allowed."""

    type: Literal["operation.settled"]
    plan_id: str
    task: Name
    role: Role
    status: Literal["complete", "failed", "rejected"]
    final: bool
    reason: str
    tier: Tier
    requested_model_id: str
    actual_model_id: str | None
    host: str
    agent_id: str
    native_run_id: str
    provenance: str
    telemetry: Usage
    report: Anchor | None
    sources: list[str]
    # Of a finished implementation: the hash of each owned file.
    content: NotRequired[dict[str, str]]
    # Of a failed attempt that was stopped from outside. It is paid for, and counts for nothing else.
    interrupted: NotRequired[bool]
    technique: NotRequired[str]
    temperature: NotRequired[Temperature]


class IntegrationRecorded(OfChange):
    type: Literal["integration.recorded"]
    copy: Anchor
    source: Anchor | None
    evidence_sha256: str
    covered_tasks: list[str]
    verdict: NotRequired[Approval]
    files: dict[str, str]
