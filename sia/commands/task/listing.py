"""Preparing tasks from the accepted plan, and listing them in the order in which they can run."""

from collections.abc import Sequence
from typing import Annotated

from typing_extensions import TypedDict

from sia.base.findings import count, some
from sia.base.json_types import Finding
from sia.base.text import shorten
from sia.changes import evidence, lookup
from sia.changes.change_types import TaskState
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.context import packet, task_briefs
from sia.dispatch import plan_import, task_documents, tasks
from sia.dispatch.board import Board
from sia.dispatch.task_types import TaskStatus
from sia.project import task_actions
from sia.project.caller import Context
from sia.project.position import Position
from sia.project.session import Session
from sia.search.index import Index
from sia.store.records import Mode, Severity
from sia.workflow import gates


class ListedTask(TypedDict):
    """Only a prepared task has a risk, and only an unreviewed one a wave. Those of one wave share no file."""

    id: str
    text: str
    status: TaskStatus | TaskState
    wave: int | None
    risk: Severity | None
    files: list[str]
    requirements: list[str]
    depends_on: list[str]


class ImportedTask(ListedTask):
    risk_reason: str


class ImportedTasks(TypedDict):
    dry_run: bool
    tasks: list[ImportedTask]
    # Why, by the plan's id.
    left_out: dict[str, str]
    findings: list[Finding]


class TaskList(TypedDict):
    mode: Mode
    tasks: list[ListedTask]


def _about(task: ListedTask) -> str:
    after = f"after {some(task['depends_on'])}" if task["depends_on"] else ""
    risk = f"{task['risk']} risk" if task["risk"] else ""
    why = task.get("risk_reason")
    facts = "; ".join(filter(None, [some(task["files"], 4), after, "" if why else risk]))
    return "\n".join(filter(None, [shorten(task["text"], 100), facts, f"{risk}: {why}" if why else ""]))


def _by_wave(tasks: Sequence[ListedTask], *, with_status: bool) -> Lines:
    for wave in dict.fromkeys(task["wave"] for task in tasks):
        if wave:
            yield styled(f"Wave {wave}", "bold")
        its = [task for task in tasks if task["wave"] == wave]
        yield from table_of([(task["id"], *[task["status"]] * with_status, _about(task)) for task in its])


def show_imported(result: ImportedTasks) -> Lines:
    tasks = result["tasks"]
    yield from _by_wave(tasks, with_status=False)
    for reason in dict.fromkeys(result["left_out"].values()):
        names = [name for name, why in result["left_out"].items() if why == reason]
        yield styled(f"Left out {some(names, 12)}: {reason}.", "dim")
    yield from findings_of(result["findings"])
    if not tasks:
        yield styled("Nothing new to import.")
    elif result["dry_run"]:
        yield styled(f"{count(len(tasks), 'task')} would be prepared. Nothing was changed.")
    else:
        yield styled(f"Prepared {count(len(tasks), 'task')}. Next: sia next")


def show_list(result: TaskList) -> Lines:
    yield from _by_wave(result["tasks"], with_status=True)
    if not result["tasks"]:
        yield styled("This change has no tasks yet. `sia next` says what comes first.")


def _listed(board: Board, name: str, brief: task_documents.TaskDocument, wave: int | None) -> ListedTask:
    task = board.tasks[name]
    return {
        "id": name,
        "text": shorten(brief.content.strip().partition("\n")[0].lstrip("# "), 200),
        "status": task["status"],
        "wave": wave,
        "risk": task["risk"],
        "files": task["files"],
        "requirements": board.prepared[name]["requirements"],
        "depends_on": task["depends_on"],
    }


def _imported(
    at: Position, index: Index, chosen: plan_import.Selection, dry_run: bool
) -> tuple[list[task_briefs.Draft], ImportedTasks]:
    board, drafts, found = task_briefs.draft_tasks(at, index, chosen)
    order = plan_import.wave_numbers(board)
    shown: list[ImportedTask] = [
        {**_listed(board, record["task"], brief, order.get(record["task"])), "risk_reason": why}
        for record, brief, why in drafts
    ]
    return drafts, {
        "dry_run": dry_run,
        "tasks": sorted(shown, key=lambda each: each["wave"] or 0),
        "left_out": chosen.left_out,
        "findings": gates.decide(found, at.store.config, "No task was imported."),
    }


@command("task import", prints=show_imported)
def import_tasks(
    context: Context, dry_run: Annotated[bool, Input("Show the tasks, and prepare none.")] = False
) -> ImportedTasks:
    """Prepare the accepted plan's open tasks, in waves that share no file (orchestrator mode).

    Each gets its files, dependencies, a suggested risk and a brief. A second import adds only what is new.
    """
    with Session(context, thorough=True) as store:
        task_actions.executing(store, dispatched=True)
        # A first index can take minutes, and nobody should wait that long for the lock.
        with context.meter() as progress:
            Index.of(store).use(lambda _: None, progress)
        with store.lock:
            at = task_actions.executing(store, dispatched=True)
            chosen = plan_import.select(store, at.board, at.plan)
            drafts, result = Index.of(store).use(lambda index: _imported(at, index, chosen, dry_run))
            if drafts and not dry_run:
                for each in drafts:
                    task_documents.keep(store, each.brief, each.record["brief"]["path"])
                tasks.commit(store, at.board, *(each.record for each in drafts))
                packet.refresh_stage_context(store)
            return result


def _of_board(at: Position) -> list[ListedTask]:
    board, order = at.board, plan_import.wave_numbers(at.board)
    return [
        _listed(
            board,
            name,
            task_documents.stored(at.store, "brief", board.prepared[name]["brief"]),
            order.get(name),
        )
        for name in sorted(board.tasks, key=lambda name: order.get(name, 0))
    ]


def _of_plan(at: Position) -> list[ListedTask]:
    citing = evidence.citations(at.plan.tasks, at.change.requirements)
    states: dict[str, TaskState] = at.tasks() or at.plan.states  # type: ignore[assignment]
    return [
        {
            "id": task["id"],
            "text": task["text"],
            "status": states[task["id"]],
            "wave": None,
            "risk": None,
            "files": task["files"],
            "requirements": [name for name, by in citing.items() if task in by],
            "depends_on": task["depends"],
        }
        for task in at.plan.tasks
    ]


@command("task list", prints=show_list, tool=Tool(only_reads=True))
def list_tasks(context: Context) -> TaskList:
    """List the change's tasks: the prepared ones by wave in orchestrator mode, and otherwise the plan's."""
    with Session(context) as store:
        at = Position(store, lookup.require_current(store))
        return {"mode": at.change.mode, "tasks": _of_board(at) if at.change.is_dispatched else _of_plan(at)}
