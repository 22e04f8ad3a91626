"""The records of tasks that are given to agents, and the settings and plan of their orchestration."""

from typing import Annotated, Literal, NotRequired

from typing_extensions import TypedDict

from sia.base.bounds import Field
from sia.base.json_types import Json
from sia.store.records.fields import Anchor, Name, OfChange, Severity

Tier = Literal["cheap", "current", "strong"]
Role = Literal["implementer", "reviewer"]
Backend = Literal["native-host", "standalone"]
Complexity = Literal["simple", "normal", "complex"]
Quality = Literal["actual", "calculated", "estimated", "unknown"]
Dollars = Annotated[float, Field(ge=0, le=1e9, allow_inf_nan=False)]
Tokens = Annotated[int, Field(ge=0, le=10**15)]
_Seconds = Annotated[float, Field(gt=0, le=86_400)]
_Bytes = Annotated[int, Field(gt=0, le=10**8)]
_Slots = Annotated[int, Field(gt=0, le=256)]


class Model(TypedDict):
    id: Annotated[str, Field(pattern=r"^[^\s\x00-][^\n\x00]*$")]
    input_usd_per_million: Dollars
    output_usd_per_million: Dollars


class Ceilings(TypedDict):
    max_tokens: Annotated[Tokens, Field(gt=0)]
    max_cost_usd: Dollars
    warning_fraction: Annotated[float, Field(gt=0, le=1)]


class Routing(TypedDict):
    low: Tier
    normal: Tier
    high: Tier
    review: Tier
    escalation: list[Tier]


class Worker(TypedDict):
    """A command, or the name of a host whose command SIA knows. With a `preset`, `argv` is filled in from it."""

    argv: list[str]
    preset: NotRequired[str]
    env_allow: list[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]]
    timeout_seconds: _Seconds
    max_output_bytes: _Bytes


class Settings(TypedDict):
    """With every default filled in."""

    models: dict[Tier, Model]
    budget: Ceilings
    concurrency: dict[Literal["global"] | Tier, _Slots]
    routing: Routing
    allow_model_fallback: bool
    max_reworks: Annotated[int, Field(ge=0, le=10)]
    worktrees: bool
    timeout_seconds: _Seconds
    max_output_bytes: _Bytes
    workers: dict[Literal["default"] | Tier, Worker]


class Reservation(Ceilings):
    reserved_tokens: int
    reserved_cost_usd: float
    warning: bool


class Operation(TypedDict):
    """One agent's turn at a task."""

    operation_id: str
    task_id: str
    role: Role
    depends_on: list[str]
    owned_files: list[str]
    task_directory: str
    brief_path: str
    brief_sha256: str
    tier: Tier
    requested_model_id: str
    routing_reason: str
    estimated_tokens: Tokens
    estimate_source: Literal["user", "heuristic"]
    estimated_cost_usd: float


class DispatchPlan(TypedDict):
    """`plan_hash` is the SHA-256 of the rest, as compact, sorted UTF-8 JSON."""

    schema_version: Literal[1]
    plan_id: Annotated[str, Field(pattern="^plan-[0-9a-f]{12}$")]
    plan_hash: str
    run_id: str
    backend: Backend
    host: str
    stage_owner: str
    generated_at: str
    models: dict[Tier, str]
    model_specs: dict[Tier, Model]
    worker_specs: dict[Literal["default"] | Tier, Worker]
    concurrency: dict[Literal["global"] | Tier, _Slots]
    escalation: list[Tier]
    allow_model_fallback: bool
    max_reworks: int
    worktrees: bool
    budget: Reservation
    operations: list[Operation]


class Usage(TypedDict):
    """`quality` is actual with a reported cost, calculated with reported tokens, and otherwise estimated."""

    input_tokens: Tokens
    output_tokens: Tokens
    total_tokens: int
    cost_usd: float
    source: str
    quality: Quality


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
