"""Following tasks as they open and close. What differs from the files as a task found them is its work."""

from __future__ import annotations

import os

from sia.base import paths
from sia.base.errors import Refusal
from sia.changes import lookup
from sia.dispatch.undo import step_log
from sia.dispatch.undo.step_log import Step
from sia.store import images, lasting
from sia.store.lasting import STEPS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from sia.base.json_types import Json
    from sia.changes.change import Change
    from sia.dispatch.board import Board
    from sia.dispatch.undo.step_log import Edit
    from sia.store.store import Store


_ENDING = ".open.json"


def _owns(watch: Json, path: str) -> bool:
    return any(paths.contains(own, path) for own in watch["owned"])


class Watches:
    def __init__(self, store: Store, change_id: str) -> None:
        self._store = store
        self.change = change_id
        self._name = change_id + _ENDING
        self.open: dict[str, Json] = store.lasting.load(STEPS, self._name).get("tasks", {})

    def _save(self) -> None:
        self._store.lasting.save(STEPS, self._name, {"tasks": self.open} if self.open else {})

    def pending(self, task: str) -> list[Edit]:
        """What the task has changed since it was opened."""
        store, watch = self._store, self.open[task]
        found = sorted({*watch["images"], *images.under(store.root, watch["owned"])})
        edits = ((path, watch["images"].get(path), images.keep(store, path)) for path in found)
        return [edit for edit in edits if edit[1] != edit[2]]

    def _pass_over(self, edits: Iterable[Edit]) -> None:
        for path, _, after in edits:
            for watch in self.open.values():
                if _owns(watch, path):
                    watch["images"][path] = after

    def follow(self, wanted: Mapping[str, Sequence[str]]) -> None:
        """`wanted` gives the paths of each task that is open now. Only a difference from before costs anything."""
        closed = [task for task in self.open if task not in wanted]
        for task in closed:
            edits = self.pending(task)
            step_log.add(self._store, ("task", self.change, task), edits)
            del self.open[task]
            self._pass_over(edits)
        widened = [
            task for task in wanted if not {*wanted[task]} <= {*self.open.get(task, {}).get("owned", ())}
        ]
        for task in widened:
            watch = self.open.setdefault(task, {"owned": [], "images": {}})
            for path in images.under(self._store.root, wanted[task]):
                if not _owns(watch, path):
                    watch["images"][path] = images.keep(self._store, path)
            watch["owned"] = sorted({*watch["owned"], *wanted[task]})
        if closed or widened:
            self._save()

    def make_way(self, edits: Sequence[Edit], at: float) -> None:
        """For edits that are no task's: what an open task had done to those files until then is booked first."""
        for edit in edits:
            path, before, _ = edit
            task = next((task for task, watch in self.open.items() if _owns(watch, path)), None)
            if task is not None and (found := self.open[task]["images"].get(path)) != before:
                step_log.add(self._store, ("task", self.change, task), [(path, found, before)], at=at)
            self._pass_over([edit])
        self._save()


def all_watches(store: Store) -> list[Watches]:
    names = sorted({*map(os.path.basename, lasting.within(*store.lasting.to_read(STEPS)))})
    return [Watches(store, name.removesuffix(_ENDING)) for name in names if name.endswith(_ENDING)]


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
    key: step_log.Key = ("task", change_id, task)
    watched, step = Watches(store, change_id), step_log.load(store, key)
    if task in watched.open:
        try:
            (step := step or Step(key)).take(watched.pending(task))
        except OSError:
            return None
    if step is None:
        return None
    from sia.dispatch.undo import merging

    try:
        merging.exclude_theirs(store, [step])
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
    found = {step.key: step for step in step_log.everything(store)}
    for watched in all_watches(store):
        taken: set[str] = set()
        for task in watched.open:
            edits = [edit for edit in watched.pending(task) if edit[0] not in taken]
            taken.update(edit[0] for edit in edits)
            key: step_log.Key = ("task", watched.change, task)
            found.setdefault(key, Step(key)).take(edits, _written(store, edits))
    return sorted((step for step in found.values() if step.at or step.files), key=lambda step: step.at)
