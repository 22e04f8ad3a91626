"""The execution gate, in the parts that `advance` and `check` share."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sia.base.findings import warning
from sia.base.shapes import Finding
from sia.dispatch import integration
from sia.ops.context import Context
from sia.ops.position import Position
from sia.store import config
from sia.store.records import Proof
from sia.workflow import gates, work
from sia.workflow.proof import runs, trace
from sia.workflow.proof.runs import Standing
from sia.workflow.proof.tree import Tree


def unfinished(position: Position) -> list[Finding]:
    """Work that nobody claims to have done yet."""
    if position.change.is_dispatched:
        return list(integration.unfinished(position.board))
    return position.plan.unfinished()


def untrue(position: Position, tree: Tree) -> Iterator[Finding]:
    """Claims that the files do not bear out."""
    change, plan = position.change, position.plan
    yield from gates.unknown_citations(plan.files, change.requirements)
    if change.is_dispatched:
        yield from integration.broken(position.store, position.board)
        yield from work.unowned_files(tree, change, position.board.owned)
        return
    done = [task for task in plan.tasks if plan.states[task["id"]] == "done"]
    yield from plan.false_claims()
    yield from work.untouched_files(tree, change, plan, done)
    yield from work.unowned_files(tree, change, [file for task in plan.tasks for file in task["files"]])


def idle(position: Position, tree: Tree) -> Iterator[Finding]:
    start = tree.base(position.change, "start")
    if start is not None and not tree.changed_since(start) and not position.change.start.get("adopted"):
        yield warning(
            "nothing-changed",
            "No file has changed since this change began.",
            "Check that the work was saved.",
        )


class Refreshed(NamedTuple):
    tree: Tree
    standings: list[Standing]
    output: str


def refresh(
    context: Context, tree: Tree, positions: Sequence[Position], *, everything: bool = False
) -> Refreshed:
    """Run each check that has no fresh pass. One that rewrote source as it ran gets a second go."""
    store, standings = tree.store, runs.standings(tree)
    wanted = [each for position in positions for each in position.change.requirements]
    due = [each.name for each in standings if everything or not each.passed or not all(map(each.saw, wanted))]
    failures: dict[str, str] = {}
    for _ in range(2):
        if not due:
            break
        for name in due:
            check = config.checks(store.config)[name]
            context.tell(f"Running check {name}: {check['command']}")
            receipt, summary = runs.run(store, name, check)
            failures[name] = "" if receipt["status"] == "passed" else summary
        tree = tree.again()
        standings = runs.standings(tree)
        due = [
            each.name
            for each in standings
            if each.changed and each.receipt and each.receipt["status"] != "timeout"
        ]
    return Refreshed(tree, standings, "\n".join(filter(None, failures.values())))


def proof(position: Position, tree: Tree, standings: Sequence[Standing]) -> tuple[list[Proof], list[Finding]]:
    rows = trace.matrix(tree, position.change, position.plan, standings, position.drifts)
    # With no check at all, one finding says so for every requirement.
    return rows, list(trace.findings(position.change, rows)) if standings else []
