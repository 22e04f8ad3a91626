"""Which checks a change, or a branch, has to pass: those that its edits reach, and those that hold a linked test."""

import contextlib
from collections.abc import Sequence

from sia.changes import lookup
from sia.changes.change import Change
from sia.changes.plan import Plan
from sia.proof import catalog, check_scope, links, runs
from sia.proof.baseline import Baseline
from sia.proof.trials import base
from sia.proof.trials.base import Base
from sia.proof.working_tree import Tree
from sia.store import config


def _since(tree: Tree, before: Base | str, also: Sequence[str] = ()) -> set[str]:
    """With no base to compare with, every check is reached. So is one whose settings have changed."""
    checks = config.checks(tree.store.config)
    if isinstance(before, str):
        return set(checks)
    changed = [path for path in tree.counted({*before.files, *also}) if not path.startswith(".sia/")]
    edited = {name for name in checks if before.checks and before.checks.get(name) != checks[name]}
    return edited.union(name for name in checks if tree.reaching(name, changed))


def _holding_linked_tests(tree: Tree, change: Change) -> set[str]:
    if not change.requirements:
        return set()
    known = catalog.build(tree, runs.standings(tree, every=True))
    linked = links.find(Baseline.of(tree, change), change, Plan(tree.store, change), known)
    found: set[str] = set()
    for test in (link.test for each in linked.values() for link in each):
        holders = {standing.name for standing, _ in test.results} | {test.id} & tree.scopes.of.keys()
        if path := test.path:
            holders.update(name for name in tree.scopes.of if tree.scopes.may_run(name, path))
        found |= holders or tree.scopes.of.keys()
    return found


def of_change(tree: Tree, change: Change) -> set[str]:
    def find() -> set[str]:
        baseline, before = Baseline.of(tree, change), base.of(tree, change)
        own = [] if isinstance(before, str) else list(before.files)
        touched = baseline.touched or set()
        # The base leaves out other people's commits. What is edited after a change has ended is not in it either.
        later = [] if change.state == "open" else sorted(touched - baseline.as_upstream)
        found = _since(tree, before, later) | _holding_linked_tests(tree, change)
        if (current := lookup.current(tree.store)) and current.id == change.id:
            others = [path for path in sorted(touched.difference(own, later)) if path in baseline.as_upstream]
            noted = {"change": change.id, "checks": sorted(found), "of_others": others}
            if tree.store.read_local(check_scope.DUE_FILE) != noted:
                with contextlib.suppress(OSError):
                    tree.store.write_local(check_scope.DUE_FILE, noted)
        return found

    return tree.once(f"checks due {change.id}", find)


def of(tree: Tree, changes: Sequence[Change], fork: str | None = None) -> set[str]:
    """A change that reaches no check has to pass them all, so that none ends with nothing run."""
    checks = config.checks(tree.store.config)
    if not check_scope.are_scoped(checks):
        return set(checks)
    found = _since(tree, base.at(tree, fork)) if fork else set()
    found = found.union(*(of_change(tree, each) for each in changes))
    return found if found or (fork and not changes) else set(checks)


def of_current_change(tree: Tree) -> set[str]:
    change = lookup.current(tree.store)
    return of(tree, [change] if change and change.state != "abandoned" and not change.is_untouched else [])
