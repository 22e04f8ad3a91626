"""What the operations on tasks share: the change that is executing, and what its diff says of a task."""

from collections.abc import Sequence

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import errors, some, warning
from sia.base.shapes import Finding
from sia.changes import lookup
from sia.dispatch.board import Board
from sia.dispatch.standalone.work import unmerged
from sia.dispatch.undo import steps
from sia.project.position import Position
from sia.proof.baseline import Baseline
from sia.proof.tree import Tree
from sia.store.store import Store
from sia.workflow import gates, work


def executing(store: Store, *, dispatched: bool | None) -> Position:
    """`dispatched` is the mode that the operation needs, and None when either will do."""
    at = Position(store, lookup.require_current(store))
    stage = lookup.require_open(at.change)
    if stage != "execution" and not (stage == "feedback" and at.follows_plan):
        raise Refusal.of(
            "wrong-stage", f"Tasks belong to the execution stage, and this change is at {stage}.", "sia next"
        )
    if dispatched is True and not at.change.is_dispatched:
        fix = "Tick the task in the plan, or run `sia task done ID`."
        raise Refusal.of(
            "wrong-mode", "This change does not dispatch tasks; only orchestrator mode does.", fix
        )
    if dispatched is False and at.change.is_dispatched:
        raise Refusal.of(
            "wrong-mode", "In orchestrator mode a task ends with its review.", "sia task finish --help"
        )
    gates.decide(errors(at.drift_findings()), store.config, "Nothing was recorded.")
    return at


def owned_by_sia(store: Store) -> Position:
    at = executing(store, dispatched=True)
    if at.owner != "sia":
        message = f"Execution belongs to {at.owner}, so SIA does not orchestrate it."
        raise Refusal.of("wrong-mode", message, "sia owner --stage execution --to sia")
    return at


def unowned(store: Store, board: Board, given: Sequence[str | None] = ()) -> list[Finding]:
    """Agents share the tree, so a file that no task owns cannot be laid at one door. It is a warning.

    `given` are the reports and receipts that come with this call.
    """
    known = [*board.owned, *lookup.documents(store), *filter(None, given)]
    return list(work.unowned_files(Baseline.of(Tree(store), board.change), board.change, known))


def against_the_diff(store: Store, board: Board, name: str, given: Sequence[str | None]) -> list[Finding]:
    found = [*unmerged(store, board, name), *unowned(store, board, given)]
    owned, changed = board.tasks[name]["files"], steps.changed(store, board.change.id, name)
    if changed is not None and not any(paths.overlap(own, path) for own in owned for path in changed):
        message = f"Task {name} is to change {some(owned)}, and has changed nothing there."
        found.append(warning("task-files-untouched", message, "Check that the work was saved.", owned[0]))
    return found
