"""Acting on the current change's tasks: when that is allowed, what the diff says of one, marking and integrating."""

from collections.abc import Sequence
from typing import Literal

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import count, error, errors, some, warning
from sia.base.json_types import Finding
from sia.changes import lookup
from sia.changes.change_types import PlanTask, TaskState
from sia.dispatch import integration, task_documents, tasks
from sia.dispatch.board import Board
from sia.dispatch.following import follow
from sia.dispatch.undo import steps
from sia.dispatch.workers.unmerged_work import forget, unmerged
from sia.project import execution_gate
from sia.project.caller import Context
from sia.project.position import Position
from sia.proof.baseline import Baseline
from sia.proof.working_tree import Tree
from sia.store.records import Record
from sia.store.store import Store
from sia.workflow import gates


class TaskMark(TypedDict):
    id: str
    status: TaskState
    remaining: list[str]
    findings: list[Finding]


def executing(store: Store, *, dispatched: bool | None) -> Position:
    """`dispatched` is the mode that the operation needs, and None when either will do."""
    at = Position(store, lookup.require_current(store))
    stage = lookup.require_open(at.change)
    if stage != "execution" and not (at.change.is_executing and at.follows_plan):
        raise Refusal.of(
            "wrong-stage", f"Tasks belong to the execution stage, and this change is at {stage}.", "sia next"
        )
    if dispatched is True and not at.change.is_dispatched:
        fix = "Tick the task in the plan, or run `sia task done ID`."
        raise Refusal.of(
            "wrong-mode", "This change does not dispatch tasks; only orchestrator mode does.", fix
        )
    if dispatched is False and at.change.is_dispatched:
        raise Refusal.of(
            "wrong-mode", "In orchestrator mode a task ends with its review.", "sia task finish --help"
        )
    gates.decide(errors(at.drift_findings()), store.config, "Nothing was recorded.")
    return at


def owned_by_sia(store: Store) -> Position:
    at = executing(store, dispatched=True)
    if at.owner != "sia":
        message = f"Execution belongs to {at.owner}, so SIA does not orchestrate it."
        raise Refusal.of("wrong-mode", message, "sia owner --stage execution --to sia")
    return at


def unowned(store: Store, board: Board, given: Sequence[str | None] = ()) -> list[Finding]:
    """Agents share the tree, so a file that no task owns cannot be laid at one door. It is a warning.

    `given` are the reports and receipts that come with this call.
    """
    known = [*board.owned, *lookup.documents(store), *filter(None, given)]
    return list(execution_gate.unowned_files(Baseline.of(Tree(store), board.change), board.change, known))


def against_the_diff(store: Store, board: Board, name: str, given: Sequence[str | None]) -> list[Finding]:
    found = [*unmerged(store, board, name), *unowned(store, board, given)]
    owned, changed = board.tasks[name]["files"], steps.changed(store, board.change.id, name)
    if changed is not None and not any(paths.overlap(own, path) for own in owned for path in changed):
        message = f"Task {name} is to change {some(owned)}, and has changed nothing there."
        found.append(warning("task-files-untouched", message, "Check that the work was saved.", owned[0]))
    return found


def mark(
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
    at.store.append(record)
    plan = Position(at.store, lookup.find(at.store, at.change.id)).plan
    follow(at.store, at.change)
    remaining = [each["id"] for each in plan.remaining()]
    return {"id": task["id"], "status": plan.states[task["id"]], "remaining": remaining, "findings": warnings}


def withdraw(at: Position, task: str, reason: str) -> TaskMark:
    """A second time records nothing, since a record would void the integration."""
    board = at.board
    if tasks.find(board, task)["status"] != "skipped":
        record: Record = {"type": "task.skipped", "change": at.change.id, "task": task, "reason": reason}
        board = tasks.commit(at.store, board, record)
    forget(at.store, board, task)
    remaining, found = [each["id"] for each in board.unreviewed], list(tasks.left_by(at.store, board, task))
    return {"id": task, "status": "skipped", "remaining": remaining, "findings": found}


def integrate_merged_work(context: Context, store: Store) -> tuple[Board, list[Finding]]:
    """No worker saw the others' work, so the checks run on what was merged. With no check, nothing is claimed."""
    at = executing(store, dispatched=True)
    tree, standings, output = execution_gate.refresh(context, Tree(store), [at])
    if not all(each.passed for each in standings):  # they may have failed before the change too
        _, standings = execution_gate.try_out(context, tree, [at])
    if failed := [each.name for each in standings if not each.passed]:
        message = f"Check {failed[0]} does not pass on the merged work.\n{output}".strip()
        fix = "Prepare a task that mends it and plan again, or take a task out with `sia undo`."
        return at.board, [error("check-failed", message, fix)]
    if not standings:
        return at.board, []
    merged = f"`sia orchestrate run` merged {count(len(at.board.live), 'reviewed task')} and ran every check on the result."
    lines = [
        "# Integration",
        "",
        merged,
        "",
        *(f"- Check `{each.name}` passed." for each in standings),
        "",
        "Verdict: approved\n",
    ]
    with store.lock:
        board = executing(store, dispatched=True).board
        try:
            record, warnings = integration.record(
                store,
                board,
                task_documents.TaskDocument("integration", "the integration", "\n".join(lines), None),
            )
        except Refusal as refusal:
            return board, list(refusal.findings)
        return tasks.commit(store, board, record), warnings
