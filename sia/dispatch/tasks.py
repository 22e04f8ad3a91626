"""A task from preparing to review. Under the lock, each step gives a record, and `commit` logs it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sia.base import files, paths
from sia.base.errors import Refusal
from sia.base.findings import error, some, warning
from sia.base.json_types import Finding, Json
from sia.changes import lookup
from sia.changes.documents import ids
from sia.dispatch import claims, reviews, task_documents
from sia.dispatch.board import Board, as_prepared, directory, operation_id, receipt_path
from sia.dispatch.task_documents import TaskDocument
from sia.dispatch.task_types import Task
from sia.dispatch.undo import steps
from sia.store.records import (
    OperationSettled,
    Record,
    Severity,
    TaskDispatched,
    TaskPrepared,
    TaskReviewed,
    TaskWithdrawn,
)
from sia.store.records.fields import require_name
from sia.store.records.task_records import Complexity
from sia.store.store import Store
from sia.workflow import gates


class Outline(NamedTuple):
    """A task as it is asked for."""

    name: str
    brief: TaskDocument
    files: Sequence[str]
    risk: Severity = "medium"
    complexity: Complexity = "normal"
    estimated_tokens: int | None = None
    depends_on: Sequence[str] = ()


class Finish(NamedTuple):
    """A task's report and review, with the reviewer's ids and the owned files as the review saw them."""

    report: TaskDocument
    review: TaskDocument
    agent: str
    run: str
    content: reviews.Content


def find(board: Board, name: str) -> Task:
    if name not in board.tasks:
        message = f"No task {name!r} is prepared. Prepared ones: {some(list(board.tasks)) or 'none'}."
        raise Refusal.of("unknown-task", message, "sia task prepare --task ID --brief FILE --files PATH")
    return board.tasks[name]


def _require_status(task: Task, wanted: Sequence[str], fix: str) -> None:
    if task["status"] not in wanted:
        raise Refusal.of("task-status", f"Task {task['id']} is {task['status']}, not {wanted[0]}.", fix)


def _unordered(board: Board, name: str, depends: Sequence[str]) -> list[Task]:
    """The unreviewed tasks that could run beside this one. Tasks that wait for each other may share a file."""
    earlier = board.before(depends)
    return [
        task
        for task in board.unreviewed
        if task["id"] not in earlier and name not in board.before(task["depends_on"])
    ]


def _require_new(board: Board, name: str) -> None:
    require_name(name, "a task id")
    for other in board.tasks.values():
        is_replaced = (other["id"], other["status"]) == (name, "skipped")
        if paths.folded(other["id"]) == paths.folded(name) and not is_replaced:
            fix = f"Use another id. To replace that task, run `sia task cancel {other['id']}` first."
            raise Refusal.of("task-exists", f"Task {other['id']} already exists.", fix)


def draft(store: Store, board: Board, outline: Outline) -> tuple[TaskPrepared, list[Finding]]:
    """Nothing is written. The caller keeps the brief, with `task_documents.keep`, at the path that the record gives."""
    name, brief, change = outline.name, outline.brief, board.change
    _require_new(board, name)
    if name in board.before(outline.depends_on):
        message = f"Task {name} would wait for itself, through {some(outline.depends_on)}."
        raise Refusal.of("dependency-cycle", message, "Remove one of the dependencies.")
    depends = list(dict.fromkeys(find(board, each)["id"] for each in outline.depends_on))
    owned = claims.owned_paths(store.root, outline.files)
    found = [
        *task_documents.check(brief),
        *claims.overlaps(name, owned, _unordered(board, name, depends)),
        *claims.against(store, change.id, name, owned),
    ]
    warnings = gates.decide(found, store.config, f"Task {name} was not prepared.")
    record: TaskPrepared = {
        "type": "task.prepared",
        "change": change.id,
        "task": name,
        "files": owned,
        "brief": {
            "path": f"{directory(change.id, name)}/brief.md",
            "hash": task_documents.content_hash(brief.content),
        },
        "sources": task_documents.sources(brief),
        "requirements": ids.mentions(brief.content, [each["id"] for each in change.requirements]),
        "risk": outline.risk,
        "complexity": outline.complexity,
        "depends_on": depends,
    }
    if outline.estimated_tokens is not None:
        record["estimated_tokens"] = outline.estimated_tokens
    return record, warnings


def hindrances(store: Store, board: Board, name: str) -> Iterator[Finding]:
    """Why nobody may start on the task now."""
    task = board.tasks[name]
    yield from task_documents.tampered(store, [board.prepared[name]["brief"]])
    if awaited := board.awaited(name):
        message = f"Task {name} waits for {some(awaited)}."
        yield error("task-waiting", message, "Have those reviewed first; `sia task list` shows the order.")
    else:
        # Tasks that expired, or that came from two branches, can share a file while they are only prepared.
        yield from claims.overlaps(name, task["files"], board.dispatched)
    yield from claims.against(store, board.change.id, name, task["files"])


def dispatch(store: Store, board: Board, name: str, host: str, agent: str, run: str) -> TaskDispatched:
    # An agent that was lost may be replaced.
    _require_status(find(board, name), ("prepared", "dispatched"), f"To do it again: sia task retry {name}")
    for value, flag in ((host, "--host"), (agent, "--agent-id"), (run, "--native-run-id")):
        reviews.identity(value, flag)
    gates.decide(list(hindrances(store, board, name)), store.config, f"Task {name} was not dispatched.")
    return dispatched(board, name, host, agent, run)


def dispatched(board: Board, name: str, host: str, agent: str, run: str) -> TaskDispatched:
    return {
        "type": "task.dispatched",
        "change": board.change.id,
        "task": name,
        "host": host.strip(),
        "agent_id": agent.strip(),
        "native_run_id": run.strip(),
    }


def finish(
    store: Store, board: Board, name: str, given: Finish, found: Sequence[Finding]
) -> tuple[TaskReviewed, list[Finding]]:
    """`found` is what the caller holds against the work itself."""
    task, anchor = board.tasks[name], board.prepared[name]["brief"]
    if not reviews.unseen(store, board, name, given.content):
        _require_status(task, ("dispatched", "implemented"), "Run `sia next` for this task's next step.")
    found = [
        *task_documents.tampered(store, [anchor]),
        *task_documents.check(given.report, [task_documents.stored(store, "brief", anchor)]),
        *reviews.objections(store, board, name, given.report, given.review),
        *found,
    ]
    warnings = gates.decide(found, store.config, f"Task {name} is not finished.")
    record: TaskReviewed = {
        "type": "task.reviewed",
        "change": board.change.id,
        "task": name,
        "host": task["dispatch"]["host"],
        "agent_id": given.agent.strip(),
        "native_run_id": given.run.strip(),
        "report": task_documents.keep(store, given.report, f"{task['directory']}/report.md"),
        "review": task_documents.keep(store, given.review, f"{task['directory']}/review.md"),
        "sources": task_documents.sources(given.report, given.review),
        "warnings": sorted({each["code"] for each in warnings}),
        "verdict": task_documents.approval(given.review),
        "content": given.content,
    }
    return record, warnings


def retry(store: Store, board: Board, name: str, reason: str) -> TaskWithdrawn:
    task = find(board, name)
    if task["status"] == "prepared":
        raise Refusal.of("task-status", f"Task {name} is already waiting to be done.", "sia next")
    found = list(claims.against(store, board.change.id, name, task["files"]))
    if task["status"] == "skipped":
        found += claims.overlaps(name, task["files"], _unordered(board, name, task["depends_on"]))
    gates.decide(found, store.config, f"Task {name} was not retried.")
    return {"type": "task.retried", "change": board.change.id, "task": name, "reason": reason}


def left_by(store: Store, board: Board, name: str) -> Iterator[Finding]:
    """What cancelling the task does not take with it."""
    if changed := steps.changed(store, board.change.id, name):
        message = f"Task {name}'s edits to {some(changed)} stay in the project."
        yield warning("task-cancelled", message, f"To take them out: sia undo {name}", changed[0])
    if waiting := [task["id"] for task in board.unreviewed if name in task["depends_on"]]:
        message = f"{some(waiting)} waited for task {name}, and can now start without it."
        yield warning("task-cancelled", message, f"If that is wrong: sia task cancel {waiting[0]}")


def expired(board: Board, requirements: Sequence[str]) -> list[TaskWithdrawn]:
    """Tasks whose brief cites a reworded requirement go back to be done again."""
    reason = f"{some(requirements)} was reworded."
    return [
        {"type": "task.reopened", "change": board.change.id, "task": task["id"], "reason": reason}
        for task in board.citing(requirements)
    ]


def _write(store: Store, path: str, value: object) -> None:
    name = path.removeprefix(".sia/")
    if value is None:
        store.remove(name)
    else:
        store.write(name, files.pretty(value), durable=False)


def _shown(receipt: OperationSettled) -> Json:
    shown = {key: value for key, value in receipt.items() if key not in ("type", "content", "sources")}
    return {**shown, "schema_version": 1, "operation_id": operation_id(receipt["task"], receipt["role"])}


def publish(store: Store, board: Board, name: str) -> None:
    """Write the JSON files that hosts and scripts read beside a task's brief."""
    task = board.tasks[name]
    views = {
        f"{task['directory']}/task.json": as_prepared(board.prepared[name]),
        f"{task['directory']}/dispatch.json": task.get("dispatch"),
        f"{task['directory']}/review-dispatch.json": task.get("review_dispatch"),
        **{receipt_path(each): _shown(each) for each in board.receipts if each["task"] == name},
    }
    for path, value in views.items():
        _write(store, path, value)


def publish_plan(store: Store, board: Board) -> None:
    _write(store, board.plan_path, board.plan)


def commit(store: Store, board: Board, *records: Record, then: Callable[[], None] = lambda: None) -> Board:
    """One transaction, under the lock. `then` changes the files that the records speak of."""
    store.append(*records)
    then()
    board = Board(lookup.find(store, board.change.id))
    for name in dict.fromkeys(record.get("task") for record in records):
        if isinstance(name, str):
            publish(store, board, name)
    claims.follow(store, board)
    steps.follow(store, board)
    return board
