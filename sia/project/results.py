"""The results of operations. These are public: a key is added, never removed or given a new meaning."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from sia.base.shapes import Finding, Json
from sia.changes.shapes import ChangeSummary, Drift, TaskState
from sia.context.results import Lead, ShownRule
from sia.dispatch.shapes import Integration, Task
from sia.memory.candidate_shapes import OfferedCandidate
from sia.memory.shapes import PacketNote
from sia.proof.shapes import CheckState, Receipt, Selection
from sia.proof.trials.verdicts import Strength
from sia.rules.shapes import Rule
from sia.store.records import Mode, Notice, OldTest, Proof, ProofStatus, Stage

LastRun = Literal["passed", "failed", "timeout", "stale", "unchecked"]


class Status(TypedDict):
    """Where the current change stands. In a very large project a last pass is `unchecked`; `sia check` tells more."""

    root: str
    mode: Mode
    framework_policy: str
    detected_frameworks: dict[str, list[str]]
    stage_owners: dict[Stage, str]
    current_stage: Stage | None
    current_stage_owner: str | None
    completed_stages: list[Stage]
    run_id: str | None
    tasks: dict[str, str]
    integration_recorded: bool
    orchestration: Json | None
    change: str | None
    change_state: Literal["open", "finished", "abandoned"] | None
    branch: str | None
    last_runs: dict[str, LastRun | None]
    drift: list[Drift]
    findings: list[Finding]


class NextTask(TypedDict):
    id: str
    text: str
    at: str
    files: list[str]
    requirements: list[str]


class Packet(Status):
    """What an agent needs to pass the next gate, in at most 4,096 bytes. `omitted` counts what was cut."""

    action: str
    commands: list[str]
    reentry_contract: list[str]
    workflow_contract: str
    missing: list[str]
    next_task: NextTask | None
    guide: str | None
    template: str | None
    template_name: str | None
    rules: list[ShownRule]
    # From the index, as of the last time that the change moved or the project was indexed.
    map: list[str]
    stack: dict[str, str]
    files: list[Lead]
    skills: list[str]
    cautions: list[str]
    notes: list[PacketNote]
    candidates: list[OfferedCandidate]
    omitted: dict[str, int]


class Ownership(TypedDict):
    stage: Stage
    owner: str
    stage_owners: dict[Stage, str]


class Approval(TypedDict):
    stage: Stage
    evidence: list[str]
    version: str


class ListedChange(ChangeSummary):
    current: bool


class ChangeList(TypedDict):
    changes: list[ListedChange]


class TaskMark(TypedDict):
    id: str
    status: TaskState
    remaining: list[str]
    findings: list[Finding]


class ReviewedTask(Task):
    findings: list[Finding]


class RecordedIntegration(Integration):
    findings: list[Finding]


class Run(Receipt):
    summary: str


class BriefProof(TypedDict):
    id: str
    status: ProofStatus
    reason: str


class RunReport(TypedDict):
    ok: bool
    runs: list[Run]
    selections: list[Selection]
    # Lessons and solutions for a failure that has been seen before.
    notes: list[PacketNote]
    requirements: list[BriefProof]
    strength: NotRequired[Strength]
    findings: list[Finding]


class Trace(TypedDict):
    """`notice` says whether any test notices a quick change. `change` is null when there is none."""

    change: str | None
    requirements: list[Proof]
    old_tests: list[OldTest]
    notice: Notice | None
    strength: NotRequired[Strength]


class CheckedChange(ChangeSummary):
    requirements: list[Proof]


class Verdict(TypedDict):
    ok: bool
    root: str
    changes: list[CheckedChange]
    checks: list[CheckState]
    findings: list[Finding]


class FoundRequirement(TypedDict):
    id: str
    text: str
    line: int


class FoundTask(FoundRequirement):
    done: bool
    optional: bool
    files: list[str]
    requirements: list[str]


class Inspection(TypedDict):
    ok: bool
    requirements: list[FoundRequirement]
    tasks: list[FoundTask]
    findings: list[Finding]


class Explanation(TypedDict):
    code: str
    title: str
    why: str
    fix: str


class LogEntry(TypedDict):
    transaction: str
    at: str
    user: str
    agent: str | None
    type: str
    change: str | None
    summary: str


class Log(TypedDict):
    entries: list[LogEntry]


class Examination(TypedDict):
    name: str
    ok: bool
    detail: Any


class Diagnosis(TypedDict):
    ok: bool
    checks: list[Examination]
    findings: list[Finding]
    repaired: list[str]


class DemoStep(TypedDict):
    command: str
    exit_code: int
    shows: str


class Demo(TypedDict):
    folder: str
    steps: list[DemoStep]


class RecordedRule(Rule):
    findings: list[Finding]


class Override(TypedDict):
    rule: str
    reason: str
    scope: list[str]
    command: str | None
    granted_at: str
    expires_at: str


class RuleHistory(RecordedRule):
    """`quotes` are the corrections that made and repeated it. `fired` counts this checkout alone."""

    quotes: list[str]
    fired: int
    last_fired: str | None
    overrides: list[Override]


class PastHit(TypedDict):
    commit: str
    subject: str
    paths: list[str]


class TestedRule(TypedDict):
    id: str
    text: str
    enforced: bool
    examples: int
    would_have_hit: list[PastHit]


class RuleTest(TypedDict):
    ok: bool
    commits: int
    rules: list[TestedRule]
    findings: list[Finding]


class SyncedFile(TypedDict):
    path: str
    status: Literal["written", "unchanged"]
    rules: int
    omitted: int


class Sync(TypedDict):
    files: list[SyncedFile]
    findings: list[Finding]


class Proposal(TypedDict):
    """`check` is given as flags of `rule learn`. `rule` is the id once it has been accepted."""

    id: str
    text: str
    scope: str
    check: str | None
    source: str
    rule: str | None


class Proposals(TypedDict):
    proposals: list[Proposal]


class GitHook(TypedDict):
    path: str
    status: Literal["installed", "unchanged", "removed", "absent"]


class GitHooks(TypedDict):
    hooks: list[GitHook]
