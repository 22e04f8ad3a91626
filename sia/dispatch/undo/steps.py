"""Following tasks as they open and close, so that each one's edits are known."""

from __future__ import annotations

import os

from sia.base import paths
from sia.base.errors import Refusal
from sia.changes import lookup
from sia.dispatch.undo import ledger, watches
from sia.dispatch.undo.ledger import Step
from sia.dispatch.undo.watches import Watches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from sia.changes.change import Change
    from sia.dispatch.board import Board
    from sia.dispatch.undo.ledger import Edit
    from sia.store.store import Store


def _watch(store: Store, change_id: str, wanted: Mapping[str, Sequence[str]]) -> None:
    try:  # noqa: SIM105 - the records are logged by now, and a file that cannot be copied must not fail them
        Watches(store, change_id).follow(wanted)
    except OSError:
        pass


def follow(store: Store, board: Board) -> None:
    """A task is open from when nothing holds it up until its review, since no record need say when work began."""
    waiting = board.unreviewed if board.change.stage else []
    begun = (task for task in waiting if task["status"] != "prepared" or not board.awaited(task["id"]))
    _watch(store, board.change.id, {task["id"]: task["files"] for task in begun})


def _remaining(store: Store, change: Change) -> dict[str, list[str]]:
    from sia.changes.plan import Plan

    plan, found, documents = Plan(store, change), {}, set(lookup.documents(store))
    for task in plan.remaining():
        names = dict.fromkeys((*task["files"], *task["new_files"], *task["changed_files"]))
        places = (paths.resolve(store.root, each) for name in names for each in plan.locate(name) or [name])
        found[task["id"]] = [
            path for path in places if path and not paths.keeper(path) and path not in documents
        ]
    return found


def follow_plan(store: Store, change_id: str) -> None:
    """In solo mode a task is open from the start of execution until it is ticked, marked or skipped."""
    change = lookup.load(store, change_id)
    if change and not change.is_dispatched and (change.is_executing or not change.stage):
        _watch(store, change.id, _remaining(store, change) if change.stage else {})


def changed(store: Store, change_id: str, task: str) -> list[str] | None:
    """The paths that the task has changed so far. None when this checkout did not see it begin."""
    key: ledger.Key = ("task", change_id, task)
    watched, step = Watches(store, change_id), ledger.load(store, key)
    if task in watched.open:
        try:
            (step := step or Step(key)).take(watched.pending(task))
        except OSError:
            return None
    if step is None:
        return None
    from sia.dispatch.undo import mainline

    try:
        mainline.take_off(store, [step])
    except (OSError, Refusal):
        return None
    return sorted(step.files)


def _written(store: Store, edits: Sequence[Edit]) -> float:
    """A file that is gone is dated by its folder."""
    times = [0.0]
    for path, _, _ in edits:
        place = os.path.join(store.root, path)
        while not os.path.lexists(place):
            place = os.path.dirname(place)
        times.append(os.lstat(place).st_mtime)
    return max(times)


def everything(store: Store) -> list[Step]:
    """Oldest first, with the work of open tasks. A file that several of those name counts for the first."""
    found = {step.key: step for step in ledger.everything(store)}
    for watched in watches.everywhere(store):
        taken: set[str] = set()
        for task in watched.open:
            edits = [edit for edit in watched.pending(task) if edit[0] not in taken]
            taken.update(edit[0] for edit in edits)
            key: ledger.Key = ("task", watched.change, task)
            found.setdefault(key, Step(key)).take(edits, _written(store, edits))
    return sorted((step for step in found.values() if step.at or step.files), key=lambda step: step.at)
