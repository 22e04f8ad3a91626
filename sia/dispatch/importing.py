"""Which pieces of the plan become tasks now, under which ids, and what each must wait for."""

import graphlib
import re
import unicodedata
from collections.abc import Iterator, Sequence

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import error, some, warning
from sia.base.hashes import digest
from sia.base.shapes import Finding
from sia.changes.change import Change
from sia.changes.documents import ids
from sia.changes.plan import SETTLED, Plan
from sia.dispatch import papers, waves
from sia.dispatch.board import Board
from sia.dispatch.pieces import Piece
from sia.store.store import Store

_STAMP = re.compile(r"<!-- imported from plan task (\S+), requirements \w+ -->(?=\s*\Z)")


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
        return [by_id[name] for name in waves.ordered({name: each.depends for name, each in by_id.items()})]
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
            if (found := _STAMP.search(papers.stored(store, "brief", record["brief"]).content))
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
            if steps.get(task["id"], piece.step) < piece.step or waves.share_a_file(
                piece.files, task["files"]
            ):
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
