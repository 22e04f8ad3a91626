"""`sia check`: the one verdict on whether what the project claims is true."""

import os
from collections.abc import Iterator
from typing import Annotated

from sia.base import git
from sia.base.findings import as_errors, as_warnings, errors, warning
from sia.base.shapes import Finding
from sia.ops import execution
from sia.ops.context import Context
from sia.ops.declare import ChangeName, Input, operation
from sia.ops.position import Position
from sia.ops.proof import logged_proof
from sia.ops.session import Session
from sia.ops.shapes import CheckedChange, Verdict
from sia.store import config
from sia.store.records import Proof
from sia.store.store import Store
from sia.workflow import changes
from sia.workflow.change import Change, version
from sia.workflow.proof import runs, trace
from sia.workflow.proof.runs import Standing
from sia.workflow.proof.tree import Tree


def _touched_since(store: Store, base: str) -> list[Change]:
    """Changes with a new record since `base`, and open ones whose evidence or files have moved."""
    changed = git.changed_since(store.root, git.fork_point(store.root, base)) or []
    logged = store.log.changes_in(
        [os.path.basename(path) for path in changed if path.startswith(".sia/log/")]
    )

    def is_touched(change: Change) -> bool:
        at = Position(store, change)
        files = [*at.board.owned, *(file for task in at.plan.tasks for file in task["files"])]
        files += [path for stage in change.completed for path in change.paths(stage)]
        return any(f"/{own}/" in f"/{path}/" for own in files for path in changed)

    found = [
        change
        for change in changes.everything(store)
        if change.state != "abandoned" and not change.is_untouched
    ]
    return [change for change in found if change.id in logged or (change.stage and is_touched(change))]


def _select(store: Store, name: str | None, base: str | None) -> list[Change]:
    if name:
        return [changes.find(store, name)]
    if base:
        return _touched_since(store, base)
    chosen = changes.chosen(store)
    if chosen and not chosen.is_untouched:
        return [chosen]
    return [changes.find(store, each["id"]) for each in changes.still_open(store)]


def _unapproved(store: Store, change: Change) -> Iterator[Finding]:
    for stage in store.config.get("approve", []):
        record = change.accepted.get(stage)
        if (
            record
            and "inherited_from" not in record
            and (stage, version(record["evidence"])) not in change.approvals
        ):
            message = f"The accepted {stage} of change {change.name} has no approval, though the config asks for one."
            yield warning("approval-needed", message, f"sia approve {stage}")


def _is_executing(change: Change) -> bool:
    return "execution" in change.stages and change.stage in ("execution", "feedback")


def _of_work(at: Position, tree: Tree) -> Iterator[Finding]:
    """A change that is over is frozen, so nothing about its files can fail."""
    if at.change.stage is not None:
        yield from at.drift_findings()
        yield from _unapproved(at.store, at.change)
    if _is_executing(at.change):
        yield from execution.untrue(at, tree)
        yield from as_warnings(execution.unfinished(at))


def _of_proof(
    at: Position, tree: Tree, standings: list[Standing], rerun: bool
) -> tuple[list[Proof], list[Finding]]:
    change = at.change
    logged = None if rerun or at.drifts else logged_proof(change, tree, standings)
    if change.state != "open":
        # Its tests may since have moved, so a rerun refreshes the matrix but only a failed check fails.
        rows = execution.proof(at, tree, standings)[0] if rerun and change.state == "finished" else logged
        return rows or [], []
    if logged is not None:
        return logged, list(trace.findings(change, logged))
    rows, findings = execution.proof(at, tree, standings)
    return rows, [*runs.findings(standings), *findings] if _is_executing(change) else []


@operation("check")
def check(
    context: Context,
    rerun: Annotated[bool, Input("Run every check now and trust no stored receipt. Use this in CI.")] = False,
    strict: Annotated[bool, Input("Fail on warnings too.")] = False,
    base: Annotated[str | None, Input("Take the changes touched since this git ref.", "REF")] = None,
    change: ChangeName = None,
) -> Verdict:
    """Give the one verdict for CI: exit 0 when what is claimed is true, 2 when it is not.

    It takes the current change or, in a clone that has none, every open one.
    """
    with Session(context, thorough=True) as store:
        selected, tree = _select(store, change, base), Tree(store)
        standings = runs.standings(tree)
        found = config.misspellings(store.config)
        if rerun:
            tree, standings, output = execution.refresh(context, tree, [], everything=True)
            found += runs.findings(standings)
            if output:
                context.tell(output)
        checked: list[CheckedChange] = []
        for each in selected:
            at = Position(store, each)
            rows, unproven = _of_proof(at, tree, standings, rerun)
            found += [finding for finding in (*_of_work(at, tree), *unproven) if finding not in found]
            checked.append({**changes.summary(each), "requirements": rows})
        if strict or store.config.get("gates") == "strict":
            found = as_errors(found)
        return {
            "ok": not errors(found),
            "root": store.root,
            "changes": checked,
            "checks": list(map(runs.state, standings)),
            "findings": found,
        }
