"""Preparing tasks from the accepted plan, and listing them in the order in which they can run."""

from typing import Annotated, NamedTuple

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import as_errors
from sia.base.shapes import Finding
from sia.base.text import shorten
from sia.changes import evidence, lookup
from sia.changes.shapes import TaskState
from sia.commands.declare import Input, Tool, command
from sia.commands.printing.tasks import show_imported, show_list
from sia.context import packet, task_risks
from sia.context.task_briefs import Briefs
from sia.dispatch import importing, papers, pieces, recording, tasks, waves
from sia.dispatch.board import Board, as_prepared
from sia.dispatch.shapes import TaskStatus
from sia.project import boards
from sia.project.context import Context
from sia.project.position import Position
from sia.project.session import Session
from sia.retrieval.index import Index
from sia.store.records import Mode, Severity, TaskPrepared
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


class _Draft(NamedTuple):
    record: TaskPrepared
    brief: papers.Paper
    risk_reason: str


def _listed(board: Board, name: str, brief: papers.Paper, wave: int | None) -> ListedTask:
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


def _selected(at: Position) -> importing.Selection:
    if not at.plan.tasks:
        fix = "List them as `- [ ] T1 Create src/cart.py` and run `sia amend`, or use `sia task prepare`."
        raise Refusal.of("nothing-to-import", "No task was recognised in the accepted plan.", fix)
    found = importing.Selection(at.store, at.board, at.plan, pieces.of(at.store, at.change, at.plan))
    if found.findings and not found.new and not at.board.tasks:
        raise Refusal(as_errors(found.findings), "No task could be imported.")
    return found


def _drafts(
    at: Position, index: Index, chosen: importing.Selection, dry_run: bool
) -> tuple[list[_Draft], ImportedTasks]:
    """Nothing is written: the drafts go on a board of their own, where each sees those before it."""
    store, board, briefs = at.store, Board(at.change), Briefs(at, index)
    drafts, found = [], list(chosen.findings)
    for piece in chosen.new:
        name = chosen.names[piece.task["id"]]
        risk, why = task_risks.suggest(store, index, piece.files)
        brief = briefs.of(piece, name, f"{risk}: {why}")
        outline = tasks.Outline(name, brief, piece.files, risk, depends_on=chosen.depends(board, piece))
        if all(path.lower().endswith(paths.PROSE) for path in piece.files):
            outline = outline._replace(complexity="simple")
        record, warnings = tasks.draft(store, board, outline)
        # A note in the brief may mention a requirement that the task does not serve.
        record["requirements"] = piece.requirements
        board.prepared[name], board.tasks[name] = record, as_prepared({**record, "at": ""})
        drafts.append(_Draft(record, brief, why))
        found += warnings
    found += task_risks.couplings(index, board, {each.record["task"] for each in drafts})
    order = waves.of(board)
    shown: list[ImportedTask] = [
        {**_listed(board, record["task"], brief, order.get(record["task"])), "risk_reason": why}
        for record, brief, why in drafts
    ]
    return drafts, {
        "dry_run": dry_run,
        "tasks": sorted(shown, key=lambda each: each["wave"] or 0),
        "left_out": chosen.left_out,
        "findings": gates.decide(found, store.config, "No task was imported."),
    }


@command("task import", prints=show_imported)
def import_tasks(
    context: Context, dry_run: Annotated[bool, Input("Show the tasks, and prepare none.")] = False
) -> ImportedTasks:
    """Prepare the accepted plan's open tasks, in waves that share no file (orchestrator mode).

    Each gets its files, dependencies, a suggested risk and a brief. A second import adds only what is new.
    """
    with Session(context, thorough=True) as store:
        boards.executing(store, dispatched=True)
        # A first index can take minutes, and nobody should wait that long for the lock.
        with context.meter() as progress:
            Index.of(store).use(lambda _: None, progress)
        with store.lock:
            at = boards.executing(store, dispatched=True)
            chosen = _selected(at)
            drafts, result = Index.of(store).use(lambda index: _drafts(at, index, chosen, dry_run))
            if drafts and not dry_run:
                for each in drafts:
                    papers.keep(store, each.brief, each.record["brief"]["path"])
                recording.commit(store, at.board, *(each.record for each in drafts))
                packet.take_bearings(store)
            return result


def _of_board(at: Position) -> list[ListedTask]:
    board, order = at.board, waves.of(at.board)
    return [
        _listed(board, name, papers.stored(at.store, "brief", board.prepared[name]["brief"]), order.get(name))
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
