"""Marking the plan's tasks in solo mode, and recording dispatched ones in orchestrator mode."""

from typing import Annotated

from sia.base.bounds import Field
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.json_types import Finding
from sia.commands.common.declare import Input, Tool, VerdictFlag, command
from sia.commands.common.terminal import Lines, findings_of, styled
from sia.context import packet
from sia.dispatch import reviews, task_documents, tasks
from sia.dispatch.task_types import Dispatch, Task
from sia.project import capturing, execution_gate, task_actions
from sia.project.caller import Context
from sia.project.session import Session
from sia.project.task_actions import TaskMark, mark, withdraw
from sia.proof.baseline import Baseline
from sia.proof.working_tree import Tree
from sia.store.records import Severity
from sia.store.records.task_records import Complexity
from sia.workflow import gates

TaskId = Annotated[str, Input("The task's id.", "ID")]
PlanTaskId = Annotated[str, Input("The task's id, as `sia status` shows it.", "ID", positional=True)]


class ReviewedTask(Task):
    findings: list[Finding]


def show_cancelled(result: TaskMark) -> Lines:
    yield styled(f"Task {result['id']} is cancelled. Left to do: {some(result['remaining']) or 'nothing'}.")
    yield from findings_of(result["findings"])


def show_standing(task: ReviewedTask) -> Lines:
    yield styled(f"Task {task['id']} is {task['status']}. It owns {some(task['files'], 4)}. Next: sia next")
    yield from findings_of(task.get("findings", []))


@command("task done", tool=Tool(is_listed=True))
def done(context: Context, task: PlanTaskId) -> TaskMark:
    """Mark a task of the plan done. It is refused while its files or its subtasks say otherwise."""
    with Session(context, thorough=True) as store, store.lock:
        at = task_actions.executing(store, dispatched=False)
        found = at.plan.find(task)
        objections = [
            *at.plan.objections(found, by_command=True),
            *execution_gate.untouched_files(Baseline.of(Tree(store), at.change), at.change, at.plan, [found]),
        ]
        return mark(
            at, found, "done", "", gates.decide(objections, store.config, f"Task {found['id']} is not done.")
        )


@command("task skip")
def skip(
    context: Context, task: PlanTaskId, reason: Annotated[str, Input("Why it is not needed.", "TEXT")]
) -> TaskMark:
    """Drop a task and its subtasks, with the reason in the log."""
    with Session(context, thorough=True) as store, store.lock:
        at = task_actions.executing(store, dispatched=None)
        if not at.change.is_dispatched:
            return mark(at, at.plan.find(task), "skipped", reason, [])
        return withdraw(at, task, reason)


@command("task cancel", prints=show_cancelled)
def cancel(
    context: Context, task: PlanTaskId, reason: Annotated[str, Input("Why.", "TEXT")] = "Cancelled."
) -> TaskMark:
    """Withdraw a prepared task, with its claim and its reservation (orchestrator mode).

    A worker that `sia orchestrate run` started on it is ended. Edits already in the project stay: see `sia undo`.
    """
    with Session(context, thorough=True) as store, store.lock:
        return withdraw(task_actions.executing(store, dispatched=True), task, reason)


@command("task retry", prints=show_standing)
def retry(
    context: Context, task: PlanTaskId, reason: Annotated[str, Input("Why.", "TEXT")] = "Retried."
) -> Task:
    """Give a blocked, cancelled or finished task a new set of attempts (orchestrator mode)."""
    with Session(context, thorough=True) as store, store.lock:
        board = task_actions.executing(store, dispatched=True).board
        return tasks.commit(store, board, tasks.retry(store, board, task, reason)).tasks[task]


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
        board = task_actions.executing(store, dispatched=True).board
        document = task_documents.read(store, "brief", brief, context.cwd)
        outline = tasks.Outline(task, document, files, risk, complexity, estimated_tokens, after or ())
        record, warnings = tasks.draft(store, board, outline)
        task_documents.keep(store, document, record["brief"]["path"])
        board = tasks.commit(store, board, record)
        packet.refresh_stage_context(store)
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
        board = task_actions.executing(store, dispatched=True).board
        record = tasks.dispatch(store, board, task, host, agent_id, native_run_id)
        return tasks.commit(store, board, record).tasks[task]["dispatch"]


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
        board = task_actions.executing(store, dispatched=True).board
        owned, ids = tasks.find(board, task)["files"], (reviewer_agent_id, review_native_run_id)
        given = tasks.Finish(
            task_documents.read(store, "report", report, context.cwd),
            task_documents.read(store, "review", review, context.cwd, verdict),
            *ids,
            reviews.owned_content(store.root, owned),
        )
        reviews.require_independence(board, task, *ids, ("--reviewer-agent-id", "--review-native-run-id"))
        found = task_actions.against_the_diff(
            store, board, task, task_documents.sources(given.report, given.review)
        )
        try:
            record, warnings = tasks.finish(store, board, task, given, found)
        except Refusal as refusal:
            what = f"task {task} of {board.change.name}"
            capturing.after_refused_review(store, refusal.findings, what, given.review, owned)
            raise
        return {**tasks.commit(store, board, record).tasks[task], "findings": warnings}
