"""How far the plan's tasks have got. A tick is a claim; the files decide.

Marks on tasks are records. SIA never edits a plan, which may belong to another tool.
"""

from __future__ import annotations

import os

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import Fix, error, some
from sia.base.text import shorten
from sia.changes import evidence
from sia.changes.documents import ids

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from sia.base.json_types import Finding
    from sia.changes.change import Change
    from sia.changes.change_types import PlanTask, TaskState
    from sia.store.store import Store

SETTLED = ("done", "skipped", "optional")


def or_replan(lead: str, task: PlanTask) -> Fix:
    skip = f"sia task skip {paths.quoted(task['id'])} --reason WHY"
    return Fix(f"{lead} If the plan is wrong, correct it and run `%s`, or run `%s`.", "sia amend", skip)


class Plan:
    def __init__(self, store: Store, change: Change) -> None:
        self._root = store.root
        self._marks = dict(change.marks)
        self._requirements = change.requirements
        self._citations: dict[str, list[PlanTask]] | None = None
        self._listing: list[str] | None = None
        self.files = evidence.standing(
            store, change.latest["plan"]["evidence"] if "plan" in change.latest else []
        )
        self.tasks = evidence.tasks(self.files)
        self._keep_expiries(change)
        self._by_id = {task["id"]: task for task in self.tasks}
        self._children: dict[str | None, list[PlanTask]] = {}
        for task in self.tasks:
            self._children.setdefault(task["parent"], []).append(task)
        self.states: dict[str, TaskState] = {}
        for task in reversed(self.tasks):  # children first
            self.states[task["id"]] = self._state(task)
        self.states = {task["id"]: self.states[task["id"]] for task in self.tasks}

    def _mark(self, task: PlanTask) -> str | None:
        return self._marks[task["hash"]]["state"] if task["hash"] in self._marks else None

    def _keep_expiries(self, change: Change) -> None:
        """Rewording an expired task, as one does to match the new requirement, does not revive its tick."""
        present = {task["hash"] for task in self.tasks}
        latest = {record["task"]: record for record in change.records if record["type"] == "plan-task.marked"}
        for task in self.tasks:
            mark = latest.get(task["id"])
            if mark and mark["state"] == "expired" and mark["hash"] not in present:
                self._marks.setdefault(task["hash"], mark)

    def _lineage(self, task: PlanTask) -> list[PlanTask]:
        line = [task]
        while (parent := self._by_id.get(line[-1]["parent"] or "")) and parent not in line:
            line.append(parent)
        return line

    def is_claimed(self, task: PlanTask) -> bool:
        return self._mark(task) == "done" or (task["done"] and self._mark(task) is None)

    def _state(self, task: PlanTask) -> TaskState:
        lineage = self._lineage(task)
        if self.is_claimed(task) and not self.objections(task):
            return "done"
        if any(self._mark(each) == "skipped" for each in lineage):
            return "skipped"
        if any(each["optional"] for each in lineage):
            return "optional"
        return "expired" if self._mark(task) == "expired" else "open"

    def locate(self, name: str) -> list[str]:
        """The files a plan means by `name`, which may leave out the folders that lead to it."""
        path = paths.resolve(self._root, name)
        if path is None or os.path.lexists(os.path.join(self._root, path)):
            return [path or name]
        if "/" in path and os.path.isdir(os.path.join(self._root, path.partition("/")[0])):
            return []
        if self._listing is None:
            from sia.base.tree import listing

            self._listing = listing(self._root)
        return [file for file in self._listing if paths.names(path, file)]

    def objections(self, task: PlanTask, *, by_command: bool = False) -> list[Finding]:
        """Why a task that is said to be done is not."""
        found, name, place = [], task["id"], (task["path"], task["line"])
        stated = (file for file in task["new_files"] if file not in task["guessed_files"])
        if absent := [file for file in stated if not self.locate(file)]:
            message = f"Task {name} is to create {some(absent)}, which does not exist."
            found.append(error("task-files-missing", message, or_replan("Create it.", task), *place))
        waiting = [
            each["id"] for each in self._children.get(name, []) if self.states.get(each["id"]) not in SETTLED
        ]
        if not by_command and self._mark(task) != "done":
            waiting += [repr(shorten(step, 60)) for step in task["open_steps"]]
        if waiting:
            message = f"Task {name} is not done while these parts of it are open: {some(waiting)}."
            found.append(
                error(
                    "task-parts-open",
                    message,
                    "Finish them. Then mark each subtask done, or tick each step.",
                    *place,
                )
            )
        return found

    def remaining(self) -> list[PlanTask]:
        return [task for task in self.tasks if self.states[task["id"]] not in SETTLED]

    def false_claims(self) -> list[Finding]:
        return [
            finding for task in self.remaining() if self.is_claimed(task) for finding in self.objections(task)
        ]

    def unfinished(self) -> list[Finding]:
        """One finding for the tasks that nobody claims to have done, and one for each that expired."""
        found = []
        unclaimed = [task for task in self.remaining() if not self.is_claimed(task)]
        if waiting := [task for task in unclaimed if self.states[task["id"]] == "open"]:
            message = f"Tasks not done: {some([task['id'] for task in waiting], 12)}."
            fix = (
                "Do each, then tick it or run `sia task done ID`; `sia task skip ID --reason WHY` drops one."
            )
            found.append(error("tasks-open", message, fix, waiting[0]["path"], waiting[0]["line"]))
        for task in unclaimed:
            if self.states[task["id"]] == "expired":
                message = f"Task {task['id']} expired: {self._marks[task['hash']]['reason']}"
                fix = f"Bring the work up to date, then run `sia task done {paths.quoted(task['id'])}`."
                found.append(error("task-expired", message, fix, task["path"], task["line"]))
        return found

    def next_ready(self) -> PlanTask | None:
        """The first remaining task that waits for no other; a cycle falls back to the plan's order."""
        remaining = self.remaining()
        waiting = {ids.task_key(task["id"]) for task in remaining}
        parents = {task["parent"] for task in remaining}
        leaves = [task for task in remaining if task["id"] not in parents]
        ready = (task for task in leaves if waiting.isdisjoint(map(ids.task_key, task["depends"])))
        return next(ready, remaining[0] if remaining else None)

    def citing(self, requirements: Iterable[str]) -> list[PlanTask]:
        """The tasks that cite any of these requirements of the accepted spec."""
        hashes: set[str] = set()
        for name in requirements:
            if self._citations is None:
                found = evidence.citations(self.tasks, self._requirements)
                self._citations = {ids.key(each): tasks for each, tasks in found.items()}
            hashes.update(task["hash"] for task in self._citations.get(ids.key(name), []))
        return [task for task in self.tasks if task["hash"] in hashes]

    def find(self, name: str) -> PlanTask:
        matches = [task for task in self.tasks if ids.task_key(task["id"]) == ids.task_key(name)]
        if name in self._by_id or len(matches) == 1:
            return self._by_id.get(name) or matches[0]
        known = some(list(self._by_id), 12) or "none"
        raise Refusal.of("unknown-task", f"The plan has no task {name!r}. Its tasks: {known}.", "sia status")
