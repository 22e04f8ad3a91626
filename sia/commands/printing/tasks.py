"""Imported and listed tasks, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sia.base.findings import count, some
from sia.base.text import shorten
from sia.commands.terminal import Lines, findings_of, styled, table_of

if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.commands.scheduling import ImportedTasks, ListedTask, TaskList
    from sia.project.results import RecordedIntegration, ReviewedTask, TaskMark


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


def show_cancelled(result: TaskMark) -> Lines:
    yield styled(f"Task {result['id']} is cancelled. Left to do: {some(result['remaining']) or 'nothing'}.")
    yield from findings_of(result["findings"])


def show_standing(task: ReviewedTask) -> Lines:
    yield styled(f"Task {task['id']} is {task['status']}. It owns {some(task['files'], 4)}. Next: sia next")
    yield from findings_of(task.get("findings", []))


def show_integrated(result: RecordedIntegration) -> Lines:
    yield styled(f"The integration of {some(result['covered_tasks'])} is recorded. Next: sia advance")
    yield from findings_of(result["findings"])
