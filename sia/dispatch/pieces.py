"""The accepted plan as pieces of work that can be handed out: what each owns, serves and waits for."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import error
from sia.changes import evidence, lookup, passages
from sia.changes.change import Change
from sia.changes.documents.blocks import Block
from sia.changes.documents.paths import named_paths
from sia.changes.plan import SETTLED, Plan
from sia.changes.shapes import PlanTask
from sia.dispatch import ownership
from sia.store.store import Store

_PARALLEL = re.compile(r"(?:\[\w+\] ?)*[\[(]P[\])]")
_FILE_LIST = re.compile(r"(?i)\W*files?\W{0,3}:")
# The plan reader passes over a path that leaves the project. Spelled like this, it reads one as any other.
_DISGUISES = (
    (r"(?<![\w.])\.\.[/\\]", "__up__/", "../"),
    (r"(?<![^\s`])~/", "__home__/", "~/"),
    (r"(?<![^\s`])/(?=\w)", "__root__/", "/"),
)


class Piece(NamedTuple):
    task: PlanTask
    # The tasks that it is a part of, the nearest first.
    parents: list[PlanTask]
    files: list[str]
    # Names that fit several files, and so are owned by nobody.
    unclear: list[str]
    requirements: list[str]
    # The ids of other pieces.
    depends: list[str]
    # In a plan with `[P]` marks, a piece follows all those of a lower step. In any other, every step is 0.
    step: int


def _meant(blocks: Sequence[Block]) -> Iterator[str]:
    """The paths that a task plainly creates, changes or removes, or lists as its files, wherever they lead."""
    disguised = []
    for block in blocks:
        text = block.text
        for pattern, disguise, _ in _DISGUISES:
            text = re.sub(pattern, disguise, text)
        disguised.append(replace(block, text=text))
    listed = named_paths([block for block in disguised if _FILE_LIST.match(block.text)])
    for path, _ in [*listed, *(each for each in named_paths(disguised) if each[1] != "named")]:
        for _, disguise, original in _DISGUISES:
            path = path.replace(disguise, original)
        yield path


class _Reader:
    def __init__(self, store: Store, change: Change, plan: Plan) -> None:
        self._root, self._plan = store.root, plan
        self._documents = set(lookup.documents(store))
        self._blocks = passages.of_tasks(plan.files)
        self._citing = evidence.citations(plan.tasks, change.requirements)
        self._planned = {name.rstrip("/") for task in plan.tasks for name in task["files"] if "/" in name}
        by_id = {task["id"]: task for task in plan.tasks}
        self._parents: dict[str, list[PlanTask]] = {}
        self._parts: dict[str, list[PlanTask]] = {name: [] for name in by_id}
        for task in plan.tasks:
            above = task["parent"]
            self._parents[task["id"]] = [by_id[above], *self._parents[above]] if above else []
            for parent in self._parents[task["id"]]:
                self._parts[parent["id"]].append(task)

    def _located(self, task: PlanTask, name: str) -> list[str]:
        if name in task["new_files"] or os.path.lexists(os.path.join(self._root, name)):
            return [name]
        coming = (each for each in self._planned if each.endswith(f"/{name}"))
        found = {*self._plan.locate(name), *coming} if not name.endswith("/") else set()
        return sorted(found) or [name]

    def _named(self, task: PlanTask) -> tuple[list[str], list[str]]:
        """Its files, and the names that fit several. A passing mention of what no task may own is left out."""
        meant, files, unclear = list(_meant(self._blocks[task["id"]])), [], []
        for name in dict.fromkeys([*task["files"], *meant]):
            found = self._located(task, name) if name in task["files"] else [name]
            if name not in meant and self._documents.intersection(found):
                continue
            if len(found) > 1:
                unclear.append(name)
                continue
            try:
                files += ownership.owned_paths(self._root, [found[0]])
            except Refusal as refusal:
                if name in meant and self._plan.states[task["id"]] not in SETTLED:
                    cause, fix = refusal.findings[0], "Correct the path in the plan, then run `sia amend`."
                    message = f"Task {task['id']}: {cause['message']}"
                    raise Refusal([error(cause["code"], message, fix, task["path"], task["line"])]) from None
        return sorted(set(files)), unclear

    def _owners(self) -> dict[str, tuple[list[str], list[str]]]:
        """A subtask with no files has its parent's. A parent is a piece only for files that no subtask has."""
        named = {task["id"]: self._named(task) for task in self._plan.tasks}
        found: dict[str, tuple[list[str], list[str]]] = {}
        for name in reversed(named):
            if not self._parts[name]:
                line = [name, *(each["id"] for each in self._parents[name])]
                found[name] = next((named[each] for each in line if any(named[each])), named[name])
                continue
            below = [path for each in self._parts[name] for path in found.get(each["id"], ([], []))[0]]
            if rest := [own for own in named[name][0] if not any(paths.overlap(own, path) for path in below)]:
                found[name] = rest, named[name][1]
        return dict(reversed(found.items()))

    def _steps(self, tasks: Sequence[PlanTask]) -> list[int]:
        """Marked tasks in a row, under one heading, share a step."""
        steps, last = [0], None
        for task in tasks:
            is_marked = any(_PARALLEL.match(each["text"]) for each in (task, *self._parents[task["id"]]))
            run = (task["path"], self._blocks[task["id"]][0].headings) if is_marked else None
            steps.append(steps[-1] + (run is None or run != last))
            last = run
        has_marks = any(_PARALLEL.match(task["text"]) for task in self._plan.tasks)
        return steps[1:] if has_marks else [0] * len(tasks)

    def pieces(self) -> list[Piece]:
        owners, found = self._owners(), []
        tasks = [task for task in self._plan.tasks if task["id"] in owners]
        for task, step in zip(tasks, self._steps(tasks), strict=True):
            name, parents = task["id"], self._parents[task["id"]]
            line = [task, *parents]
            family = {each["id"] for each in line}
            # A task cannot wait for a whole that it is a part of.
            said = [other for other in task["depends"] if other not in family] + [
                other
                for parent in parents
                for other in parent["depends"]
                if other not in family and parent not in self._parents[other]
            ]
            awaited = [*said, *(part["id"] for other in (*said, name) for part in self._parts[other])]
            depends = [other for other in dict.fromkeys(awaited) if other in owners]
            cited = [each for each, by in self._citing.items() if any(one["id"] in family for one in by)]
            found.append(Piece(task, parents, *owners[name], cited, depends, step))
        return found


def of(store: Store, change: Change, plan: Plan) -> list[Piece]:
    """In the plan's order. Refuses an open task that would change something outside the project."""
    return _Reader(store, change, plan).pieces()
