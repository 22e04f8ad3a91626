"""Tasks, claims and task advice as JSON shows them. The hot path imports these only for type checking."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sia.store.records import Severity
from sia.store.records.task_records import Complexity

TaskStatus = Literal["prepared", "dispatched", "implemented", "blocked", "reviewed", "skipped"]


class Agent(TypedDict):
    task: str
    host: str
    agent_id: str
    native_run_id: str


class Dispatch(Agent):
    dispatched_at: str


class ReviewDispatch(Agent):
    reviewed_at: str


class Task(TypedDict):
    """A piece of the plan that owns files and is reviewed by an agent other than its implementer."""

    id: str
    files: list[str]
    status: TaskStatus
    risk: Severity
    complexity: Complexity
    estimated_tokens: int | None
    depends_on: list[str]
    prepared_at: str
    directory: str
    dispatch: NotRequired[Dispatch]
    reviewed_at: NotRequired[str]
    review_dispatch: NotRequired[ReviewDispatch]


class Integration(TypedDict):
    """The record that the reviewed tasks work together."""

    path: str
    recorded_at: str
    covered_tasks: list[str]
    evidence_sha256: str
    # The hash of each stored receipt and of each report and review, and one of both lists.
    receipt_manifest: dict[str, str]
    report_manifest: dict[str, str]
    evidence_manifest_sha256: str


class Claim(TypedDict):
    """A lease on files and folders. One that was taken by hand has no change and no task."""

    paths: list[str]
    change: str | None
    task: str | None
    agent: str | None
    user: str
    worktree: str
    expires_at: str


class Lease(Claim):
    checkout: str


class Claims(TypedDict):
    claims: list[Claim]


Dimension = Literal["technique", "tier", "temperature"]


class OptionEvidence(TypedDict):
    """`lead` is its success rate less that of other options on like work, and `p` is corrected.

    Both are null when there is too little to compare.
    """

    dimension: Dimension
    option: str
    tried: int
    succeeded: int
    lead: float | None
    p: float | None
    proven: bool


class Advised(TypedDict):
    option: str
    basis: Literal["preference", "proven", "default"]
    why: str


class TaskCluster(TypedDict):
    words: list[str]
    tasks: int
    evidence: list[OptionEvidence]
    advice: dict[Dimension, Advised]


class Learned(TypedDict):
    """`profiles` has a term vector for each cluster, by which a new task is placed with no model."""

    stamp: str
    vectors: Literal["model", "terms"]
    overall: TaskCluster
    clusters: list[TaskCluster]
    profiles: list[dict[str, float]]
    rarity: dict[str, float]
