"""Preparing, dispatching and finishing a task. Each function runs under the lock and gives the record to log."""

from collections.abc import Sequence

from sia.base import files, paths
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.shapes import Finding
from sia.dispatch import ownership, papers
from sia.dispatch.board import Board, as_prepared, directory
from sia.dispatch.papers import Paper
from sia.dispatch.shapes import Task
from sia.store.names import require_name
from sia.store.records import TaskDispatched, TaskPrepared, TaskReviewed, TaskWithdrawn
from sia.store.store import Store
from sia.workflow import gates
from sia.workflow.documents import ids


def find(board: Board, name: str) -> Task:
    if name not in board.tasks:
        message = f"No task {name!r} is prepared. Prepared ones: {some(list(board.tasks)) or 'none'}."
        raise Refusal.of("unknown-task", message, "sia task prepare --task ID --brief FILE --files PATH")
    return board.tasks[name]


def _require_status(task: Task, wanted: str, fix: str) -> None:
    if task["status"] != wanted:
        raise Refusal.of("task-status", f"Task {task['id']} is {task['status']}, not {wanted}.", fix)


def prepare(
    store: Store, board: Board, name: str, brief: Paper, given: Sequence[str]
) -> tuple[TaskPrepared, list[Finding]]:
    require_name(name, "a task id")
    for other in board.tasks.values():
        if paths.folded(other["id"]) == paths.folded(name) and (other["id"], other["status"]) != (
            name,
            "skipped",
        ):
            fix = f"Use another id. To redo that task, run `sia task skip {other['id']} --reason WHY` first."
            raise Refusal.of("task-exists", f"Task {other['id']} already exists.", fix)
    owned = ownership.owned_paths(store.root, given)
    found = [*papers.review(brief), *ownership.overlaps(name, owned, board.unreviewed)]
    warnings = gates.decide(found, store.config, f"Task {name} was not prepared.")
    change = board.change
    record: TaskPrepared = {
        "type": "task.prepared",
        "change": change.id,
        "task": name,
        "files": owned,
        "brief": papers.keep(store, brief, f"{directory(change.id, name)}/brief.md"),
        "sources": papers.sources(brief),
        "requirements": ids.mentions(brief.content, [each["id"] for each in change.requirements]),
    }
    return record, warnings


def dispatch(store: Store, board: Board, name: str, host: str, agent: str, run: str) -> TaskDispatched:
    task = find(board, name)
    if task["status"] != "dispatched":  # an agent that was lost may be replaced
        _require_status(task, "prepared", "Prepare a new task for further work.")
    for value, flag in ((host, "--host"), (agent, "--agent-id"), (run, "--native-run-id")):
        ownership.identity(value, flag)
    # Tasks that expired, or that came from two branches, can share a file while they are only prepared.
    found = [
        *papers.tampered(store, [board.prepared[name]["brief"]]),
        *ownership.overlaps(name, task["files"], board.dispatched),
    ]
    gates.decide(found, store.config, f"Task {name} was not dispatched.")
    return {
        "type": "task.dispatched",
        "change": board.change.id,
        "task": name,
        "host": host.strip(),
        "agent_id": agent.strip(),
        "native_run_id": run.strip(),
    }


def _require_independence(board: Board, name: str, agent: str, run: str) -> None:
    """The reviewer is none of those who ever worked on the task."""
    for record in board.change.records:
        if record["type"] == "task.dispatched" and record["task"] == name:
            pairs = (
                (agent, record["agent_id"], "--reviewer-agent-id"),
                (run, record["native_run_id"], "--review-native-run-id"),
            )
            for reviewer, implementer, flag in pairs:
                if ownership.identity(reviewer, flag) == ownership.identity(implementer, flag):
                    message = f"{flag} {reviewer} is the implementer's ({implementer}), so the review is not independent."
                    raise Refusal.of(
                        "review-not-independent", message, "Have a different agent review it, in its own run."
                    )


def finish(
    store: Store, board: Board, name: str, report: Paper, review: Paper, agent: str, run: str
) -> tuple[TaskReviewed, list[Finding]]:
    task = find(board, name)
    _require_status(task, "dispatched", "Run `sia next` for this task's next step.")
    _require_independence(board, name, agent, run)
    anchor = board.prepared[name]["brief"]
    brief = papers.stored(store, "brief", anchor)
    others = [
        papers.stored(store, f"review of task {each}", record["review"])
        for each, record in board.reviews.items()
    ]
    found = [
        *papers.tampered(store, [anchor]),
        *papers.review(report, [brief]),
        *papers.review(
            review, [report, brief, *(each for each in others if _names_another(board, name, review, each))]
        ),
    ]
    warnings = gates.decide(found, store.config, f"Task {name} is not finished.")
    record: TaskReviewed = {
        "type": "task.reviewed",
        "change": board.change.id,
        "task": name,
        "host": task["dispatch"]["host"],
        "agent_id": agent.strip(),
        "native_run_id": run.strip(),
        "report": papers.keep(store, report, f"{task['directory']}/report.md"),
        "review": papers.keep(store, review, f"{task['directory']}/review.md"),
        "sources": papers.sources(report, review),
        "warnings": sorted({each["code"] for each in warnings}),
    }
    return record, warnings


def _names_another(board: Board, name: str, review: Paper, other: Paper) -> bool:
    """Short reviews of two tasks may read alike. One that is the other's, word for word, and about it, is reused."""
    about_this = any(word in review.content for word in (name, *board.tasks[name]["files"]))
    about_other = any(path in review.content for task in board.live for path in task["files"])
    return review.content == other.content and about_other and not about_this


def expired(board: Board, requirements: Sequence[str]) -> list[TaskWithdrawn]:
    """Tasks whose brief cites a reworded requirement go back to be done again."""
    reason = f"{some(requirements)} was reworded."
    return [
        {"type": "task.reopened", "change": board.change.id, "task": task["id"], "reason": reason}
        for task in board.citing(requirements)
    ]


def publish(store: Store, board: Board, name: str) -> None:
    """Write the JSON files that hosts and scripts read beside a task's brief."""
    task = board.tasks[name]
    views = {
        "task.json": as_prepared(board.prepared[name]),
        "dispatch.json": task.get("dispatch"),
        "review-dispatch.json": task.get("review_dispatch"),
    }
    for file, value in views.items():
        path = f"{task['directory'].removeprefix('.sia/')}/{file}"
        if value is None:
            files.remove(store.path(path))
        else:
            store.write(path, files.pretty(value), durable=False)
