"""Marking the plan's tasks in solo mode, and recording dispatched ones in orchestrator mode."""

from typing import Annotated, Literal

from pydantic import Field

from sia.base.errors import Refusal
from sia.base.shapes import Finding
from sia.changes import lookup
from sia.changes.shapes import PlanTask
from sia.commands.declare import Input, Tool, VerdictFlag, command
from sia.commands.printing.tasks import show_cancelled, show_integrated, show_standing
from sia.context import packet
from sia.dispatch import integration, papers, recording, reviewing, tasks
from sia.dispatch.shapes import Dispatch, Task
from sia.dispatch.standalone.work import forget
from sia.project import boards, capturing
from sia.project.context import Context
from sia.project.position import Position
from sia.project.results import RecordedIntegration, ReviewedTask, TaskMark
from sia.project.session import Session
from sia.proof.baseline import Baseline
from sia.proof.tree import Tree
from sia.store.orchestration import Complexity
from sia.store.records import Record, Severity
from sia.store.store import Store
from sia.workflow import gates, work

TaskId = Annotated[str, Input("The task's id.", "ID")]
PlanTaskId = Annotated[str, Input("The task's id, as `sia status` shows it.", "ID", positional=True)]


def _after(store: Store, at: Position, record: Record) -> Position:
    store.append(record)
    return Position(store, lookup.find(store, at.change.id))


def _mark(
    at: Position, task: PlanTask, state: Literal["done", "skipped"], reason: str, warnings: list[Finding]
) -> TaskMark:
    record: Record = {
        "type": "plan-task.marked",
        "change": at.change.id,
        "task": task["id"],
        "hash": task["hash"],
        "state": state,
        "reason": reason,
    }
    plan = _after(at.store, at, record).plan
    recording.follow(at.store, at.change)
    remaining = [each["id"] for each in plan.remaining()]
    return {"id": task["id"], "status": plan.states[task["id"]], "remaining": remaining, "findings": warnings}


@command("task done", tool=Tool(is_listed=True))
def done(context: Context, task: PlanTaskId) -> TaskMark:
    """Mark a task of the plan done. It is refused while its files or its subtasks say otherwise."""
    with Session(context, thorough=True) as store, store.lock:
        at = boards.executing(store, dispatched=False)
        found = at.plan.find(task)
        objections = [
            *at.plan.objections(found, by_command=True),
            *work.untouched_files(Baseline.of(Tree(store), at.change), at.change, at.plan, [found]),
        ]
        return _mark(
            at, found, "done", "", gates.decide(objections, store.config, f"Task {found['id']} is not done.")
        )


@command("task skip")
def skip(
    context: Context, task: PlanTaskId, reason: Annotated[str, Input("Why it is not needed.", "TEXT")]
) -> TaskMark:
    """Drop a task and its subtasks, with the reason in the log."""
    with Session(context, thorough=True) as store, store.lock:
        at = boards.executing(store, dispatched=None)
        if not at.change.is_dispatched:
            return _mark(at, at.plan.find(task), "skipped", reason, [])
        return _withdraw(at, task, reason)


def _withdraw(at: Position, task: str, reason: str) -> TaskMark:
    """A second time records nothing, since a record would void the integration."""
    board = at.board
    if tasks.find(board, task)["status"] != "skipped":
        record: Record = {"type": "task.skipped", "change": at.change.id, "task": task, "reason": reason}
        board = recording.commit(at.store, board, record)
    forget(at.store, board, task)
    remaining, found = [each["id"] for each in board.unreviewed], list(tasks.left_by(at.store, board, task))
    return {"id": task, "status": "skipped", "remaining": remaining, "findings": found}


@command("task cancel", prints=show_cancelled)
def cancel(
    context: Context, task: PlanTaskId, reason: Annotated[str, Input("Why.", "TEXT")] = "Cancelled."
) -> TaskMark:
    """Withdraw a prepared task, with its claim and its reservation (orchestrator mode).

    A worker that `sia orchestrate run` started on it is ended. Edits already in the project stay: see `sia undo`.
    """
    with Session(context, thorough=True) as store, store.lock:
        return _withdraw(boards.executing(store, dispatched=True), task, reason)


@command("task retry", prints=show_standing)
def retry(
    context: Context, task: PlanTaskId, reason: Annotated[str, Input("Why.", "TEXT")] = "Retried."
) -> Task:
    """Give a blocked, cancelled or finished task a new set of attempts (orchestrator mode)."""
    with Session(context, thorough=True) as store, store.lock:
        board = boards.executing(store, dispatched=True).board
        return recording.commit(store, board, tasks.retry(store, board, task, reason)).tasks[task]


@command("task prepare", prints=show_standing)
def prepare(
    context: Context,
    task: TaskId,
    brief: Annotated[str, Input("What the implementer is to do.", "FILE")],
    files: Annotated[list[str], Input("A file or folder that the task owns. Repeat it for several.", "PATH")],
    risk: Annotated[Severity, Input("What a mistake would cost. It helps to choose the model.")] = "medium",
    complexity: Annotated[Complexity, Input("How hard it is. It helps to choose the model.")] = "normal",
    estimated_tokens: Annotated[
        int | None, Field(gt=0, le=10**12), Input("The tokens to reserve for its implementer.", "N")
    ] = None,
    after: Annotated[
        list[str] | None, Input("A task that must be reviewed first. Repeat it for several.", "ID")
    ] = None,
) -> ReviewedTask:
    """Prepare a task that owns exact files (orchestrator mode)."""
    with Session(context, thorough=True) as store, store.lock:
        board = boards.executing(store, dispatched=True).board
        paper = papers.read(store, "brief", brief, context.cwd)
        outline = tasks.Outline(task, paper, files, risk, complexity, estimated_tokens, after or ())
        record, warnings = tasks.draft(store, board, outline)
        papers.keep(store, paper, record["brief"]["path"])
        board = recording.commit(store, board, record)
        packet.take_bearings(store)
        return {**board.tasks[task], "findings": warnings}


@command("task dispatch")
def dispatch(
    context: Context,
    task: TaskId,
    host: Annotated[str, Input("The agent host, such as claude.", "HOST")],
    agent_id: Annotated[str, Input("The implementer's id in that host.", "ID")],
    native_run_id: Annotated[str, Input("The host's id for the implementer's run.", "ID")],
) -> Dispatch:
    """Record which agent has a task (orchestrator mode)."""
    with Session(context, thorough=True) as store, store.lock:
        board = boards.executing(store, dispatched=True).board
        record = tasks.dispatch(store, board, task, host, agent_id, native_run_id)
        return recording.commit(store, board, record).tasks[task]["dispatch"]


@command("task finish", prints=show_standing)
def finish(
    context: Context,
    task: TaskId,
    report: Annotated[str, Input("The implementer's report.", "FILE")],
    review: Annotated[str, Input("A different agent's review.", "FILE")],
    reviewer_agent_id: Annotated[str, Input("The reviewer's id.", "ID")],
    review_native_run_id: Annotated[str, Input("The host's id for the reviewer's run.", "ID")],
    verdict: VerdictFlag = None,
) -> ReviewedTask:
    """Record a task's report and its independent review (orchestrator mode).

    The review is bound to the task's files as they are now. After a later edit, they need a new one.
    """
    with Session(context, thorough=True) as store, store.lock:
        board = boards.executing(store, dispatched=True).board
        owned, ids = tasks.find(board, task)["files"], (reviewer_agent_id, review_native_run_id)
        given = tasks.Finish(
            papers.read(store, "report", report, context.cwd),
            papers.read(store, "review", review, context.cwd, verdict),
            *ids,
            reviewing.owned_content(store.root, owned),
        )
        reviewing.require_independence(board, task, *ids, ("--reviewer-agent-id", "--review-native-run-id"))
        found = boards.against_the_diff(store, board, task, papers.sources(given.report, given.review))
        try:
            record, warnings = tasks.finish(store, board, task, given, found)
        except Refusal as refusal:
            what = f"task {task} of {board.change.name}"
            capturing.after_refused_review(store, refusal.findings, what, given.review, owned)
            raise
        return {**recording.commit(store, board, record).tasks[task], "findings": warnings}


@command("integration", prints=show_integrated)
def integrate(
    context: Context,
    evidence: Annotated[str, Input("What was run on the combined work, and the verdict.", "FILE")],
    verdict: VerdictFlag = None,
) -> RecordedIntegration:
    """Record that the reviewed tasks work together (orchestrator mode).

    The record is bound to its own text and to the content of the files that the tasks own.
    """
    with Session(context, thorough=True) as store, store.lock:
        at = boards.executing(store, dispatched=True)
        record, warnings = integration.record(
            store, at.board, papers.read(store, "integration", evidence, context.cwd, verdict)
        )
        made = _after(store, at, record).board.integration
        assert made is not None
        return {**made, "findings": warnings}
