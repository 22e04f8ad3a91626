"""The accepted plan as tasks to hand out: what each owns and waits for, which are new, and their waves."""

import graphlib
import heapq
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import as_errors, error, some, warning
from sia.base.hashes import digest
from sia.base.json_types import Finding
from sia.base.lazy_pattern import lazy_pattern
from sia.changes import evidence, lookup
from sia.changes.change import Change
from sia.changes.change_types import PlanTask
from sia.changes.documents import ids
from sia.changes.documents.blocks import Block
from sia.changes.documents.task_references import named_paths
from sia.changes.plan import SETTLED, Plan
from sia.dispatch import claims, task_documents
from sia.dispatch.board import Board
from sia.store.store import Store

_PARALLEL = lazy_pattern(r"(?:\[\w+\] ?)*[\[(]P[\])]")
_FILE_LIST = lazy_pattern(r"(?i)\W*files?\W{0,3}:")
# The plan reader passes over a path that leaves the project. Spelled like this, it reads one as any other.
_DISGUISES = (
    (r"(?<![\w.])\.\.[/\\]", "__up__/", "../"),
    (r"(?<![^\s`])~/", "__home__/", "~/"),
    (r"(?<![^\s`])/(?=\w)", "__root__/", "/"),
)
_STAMP = lazy_pattern(r"<!-- imported from plan task (\S+), requirements \w+ -->(?=\s*\Z)")


def share_a_file(first: Sequence[str], second: Sequence[str]) -> bool:
    return any(paths.overlap(one, other) for one in first for other in second)


def ordered(depends: Mapping[str, Sequence[str]]) -> list[str]:
    """The given order, as far as the dependencies among them allow. Raises `graphlib.CycleError`."""
    places = {name: place for place, name in enumerate(depends)}
    sorter = graphlib.TopologicalSorter(
        {name: [each for each in its if each in places] for name, its in depends.items()}
    )
    sorter.prepare()
    ready: list[tuple[int, str]] = []
    found = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(ready, (places[name], name))
        found.append(heapq.heappop(ready)[1])
        sorter.done(found[-1])
    return found


def wave_numbers(board: Board) -> dict[str, int]:
    """The wave of each unreviewed task, from 1. Tasks in a cycle, as a merge can leave them, have none."""
    tasks = {task["id"]: task for task in board.unreviewed}
    earlier = {name: board.before(task["depends_on"]) for name, task in tasks.items()}
    depends = {name: board.awaited(name) for name in tasks if name not in earlier[name]}
    found: dict[str, int] = {}
    for name in ordered(depends):
        wave = 1 + max((found.get(each, 0) for each in depends[name]), default=0)
        files = tasks[name]["files"]
        while any(its == wave and share_a_file(files, tasks[other]["files"]) for other, its in found.items()):
            wave += 1
        found[name] = wave
    return found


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
    is_checkpoint: bool = False


def _meant(blocks: Sequence[Block]) -> Iterator[str]:
    """The paths that a task plainly creates, changes or removes, or lists as its files, wherever they lead."""
    disguised = []
    for block in [each for each in blocks if each.lists_file] or blocks:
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
        self._blocks = evidence.task_blocks(plan.files)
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
        if self._blocks[task["id"]][0].is_checkpoint:
            return [], []
        meant, files, unclear = list(_meant(self._blocks[task["id"]])), [], []
        for name in dict.fromkeys([*task["files"], *meant]):
            found = self._located(task, name) if name in task["files"] else [name]
            if name not in meant and self._documents.intersection(found):
                continue
            if len(found) > 1:
                unclear.append(name)
                continue
            try:
                files += claims.owned_paths(self._root, [found[0]])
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
            is_checkpoint = self._blocks[name][0].is_checkpoint
            found.append(Piece(task, parents, *owners[name], cited, depends, step, is_checkpoint))
        return found


def read_pieces(store: Store, change: Change, plan: Plan) -> list[Piece]:
    """In the plan's order. Refuses an open task that would change something outside the project."""
    return _Reader(store, change, plan).pieces()


def stamp(change: Change, piece: Piece) -> str:
    """The last line of a brief. By it a later import knows the task, even under another number."""
    cited = [each["hash"] for each in change.requirements if each["id"] in piece.requirements]
    return (
        f"<!-- imported from plan task {piece.task['hash']}, requirements {digest(' '.join(cited), 12)} -->"
    )


def _usable(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name)
    return re.sub(r"[^A-Za-z0-9._-]+", "-", plain)[-70:].strip("._-") or "task"


def _in_order(pieces: Sequence[Piece]) -> list[Piece]:
    by_id = {piece.task["id"]: piece for piece in pieces}
    try:
        return [by_id[name] for name in ordered({name: each.depends for name, each in by_id.items()})]
    except graphlib.CycleError as cycle:
        names = cycle.args[1][::-1]
        task, message = by_id[names[0]].task, f"The plan goes in a circle: {' waits for '.join(names)}."
        fix = "Remove one of these dependencies from the plan, then run `sia amend`."
        raise Refusal([error("dependency-cycle", message, fix, task["path"], task["line"])]) from None


class Selection:
    """`new` is in an order in which the pieces can be prepared. The mappings are by the plan's ids."""

    def __init__(self, store: Store, board: Board, plan: Plan, pieces: Sequence[Piece]) -> None:
        self._board, self._pieces = board, pieces
        self.names: dict[str, str] = {}
        self.new: list[Piece] = []
        self.left_out: dict[str, str] = {}
        self.findings: list[Finding] = []
        self._stamps = {
            name: found
            for name, record in board.prepared.items()
            if (found := _STAMP.search(task_documents.stored(store, "brief", record["brief"]).content))
        }
        self._recognise()
        for piece in pieces:
            if (state := plan.states[piece.task["id"]]) in SETTLED:
                self.left_out[piece.task["id"]] = f"it is {state} in the plan"
        self._missing: set[str] = set()
        for piece in _in_order([each for each in pieces if each.task["id"] not in self.left_out]):
            if reason := self._known(piece) or self._hindered(piece):
                self.left_out[piece.task["id"]] = reason
            else:
                self._add(piece)

    def _recognise(self) -> None:
        """By its wording or else, for one that was reworded or prepared by hand, by its id."""
        by_hash = {found[1]: name for name, found in self._stamps.items()}
        self.names = {
            piece.task["id"]: by_hash[piece.task["hash"]]
            for piece in self._pieces
            if piece.task["hash"] in by_hash
        }
        rest = {ids.task_key(name): name for name in self._board.tasks if name not in self.names.values()}
        for name in (piece.task["id"] for piece in self._pieces):
            if name not in self.names and (found := rest.pop(ids.task_key(_usable(name)), None)):
                self.names[name] = found

    def _known(self, piece: Piece) -> str | None:
        name = self.names.get(piece.task["id"])
        if name is None:
            return None
        status = self._board.tasks[name]["status"]
        is_outdated = name in self._stamps and self._stamps[name][0] != stamp(self._board.change, piece)
        if status == "skipped":
            return None if is_outdated else "it was cancelled"
        if is_outdated:
            message = f"Task {name} or one of its requirements was reworded after its brief was written."
            fix = f"For a new brief, run `sia task cancel {name}` and import again."
            self._warn("brief-outdated", piece, message, fix)
        return f"it is already {status}"

    def _hindered(self, piece: Piece) -> str | None:
        name = piece.task["id"]
        if piece.unclear:
            message = (
                f"Task {name} names {some(piece.unclear)}, which fits several files, so it owns none of them."
            )
            self._warn(
                "task-file-unclear", piece, message, "Give the whole path in the plan, then `sia amend`."
            )
        awaited = [each for each in piece.depends if each in self._missing]
        if piece.files and not awaited:
            return None
        self._missing.add(name)
        if piece.is_checkpoint:
            return f"it is a checkpoint: ask the user, run `sia task done {name}` and import again"
        if piece.files:
            return f"it waits for {some(awaited)}, which could not be imported"
        fix = (
            "Name its files in the plan (Files: `src/cart.py`) and run `sia amend`, or do it yourself and tick it. "
            "Then import again."
        )
        self._warn("task-no-files", piece, f"Task {name} names no file.", fix)
        return "it names no file"

    def _warn(self, code: str, piece: Piece, message: str, fix: str) -> None:
        self.findings.append(warning(code, message, fix, piece.task["path"], piece.task["line"]))

    def _add(self, piece: Piece) -> None:
        self.new.append(piece)
        if piece.task["id"] not in self.names:
            taken = {paths.folded(each) for each in (*self._board.tasks, *self.names.values())}
            base = _usable(piece.task["id"])
            free = (base, *(f"{base}-{number}" for number in range(2, len(taken) + 2)))
            self.names[piece.task["id"]] = next(each for each in free if paths.folded(each) not in taken)

    def _followed(self, board: Board, piece: Piece) -> Iterator[str]:
        """The latest first, since waiting for that one often covers the rest."""
        steps = {self.names.get(each.task["id"]): each.step for each in self._pieces}
        for task in reversed(board.unreviewed):
            if steps.get(task["id"], piece.step) < piece.step or share_a_file(piece.files, task["files"]):
                yield task["id"]

    def depends(self, board: Board, piece: Piece) -> list[str]:
        """What the plan says, then the fewest more that keep its order and its files apart. `board` has the drafts."""
        name = self.names[piece.task["id"]]
        found = [self.names[each] for each in piece.depends if self.names.get(each) in board.tasks]
        earlier = board.before(found)
        for other in self._followed(board, piece):
            if other not in earlier and name not in (its := board.before([other])):
                found.append(other)
                earlier |= its
        return sorted(found, key=list(board.tasks).index)


def select(store: Store, board: Board, plan: Plan) -> Selection:
    if not plan.tasks:
        fix = "List them as `- [ ] T1 Create src/cart.py` and run `sia amend`, or use `sia task prepare`."
        raise Refusal.of("nothing-to-import", "No task was recognised in the accepted plan.", fix)
    found = Selection(store, board, plan, read_pieces(store, board.change, plan))
    if found.findings and not found.new and not board.tasks:
        raise Refusal(as_errors(found.findings), "No task could be imported.")
    return found
