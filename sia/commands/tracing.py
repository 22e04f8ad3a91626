"""Tracing requirements to the tests that prove them, and declaring what no test can."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from sia.base import git, paths
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.changes import lookup
from sia.changes.change import Change
from sia.changes.documents import ids
from sia.commands.declare import ChangeName, Input, Tool, command
from sia.commands.printing.proof import show_trace
from sia.project import execution, person
from sia.project.context import Context
from sia.project.position import Position
from sia.project.results import Trace
from sia.project.session import Session
from sia.proof import baseline, catalog, links, lost_tests, run_records, runs
from sia.proof import trace as matrix
from sia.proof.lost_tests import is_named
from sia.proof.runs import Standing
from sia.proof.trials import base
from sia.proof.working_tree import Tree
from sia.store import config
from sia.store.records import OldTest, RequirementMarked, TestRetired
from sia.store.store import Store

RequirementId = Annotated[str, Input("The requirement's id.", "ID", positional=True)]
TestName = Annotated[
    str, Input("A test's id or name, a test file or folder, or the name of a check.", "TEST")
]


Undo = Annotated[bool, Input("Take the mark back.")]


def of_change(at: Position, tree: Tree, standings: Sequence[Standing]) -> Trace:
    """What a gate passed on, while that still speaks for the change. Otherwise what the runs here show."""
    change, record = at.change, at.change.proven_by
    rows = None if at.drifts else execution.logged_proof(change, tree, standings)
    found: Trace = {"change": change.name, "requirements": rows or [], "old_tests": [], "notice": None}
    if rows is not None and record:
        found["old_tests"], found["notice"] = record.get("old_tests", []), record.get("notice")
    else:
        found["requirements"] = execution.proof(at, tree, standings)[0]
        found["old_tests"] = execution.old_tests(at, tree, standings)[0] if change.is_executing else []
        found["notice"] = matrix.notice(tree, change, standings)
    if strength := matrix.strength(tree, change, standings):
        found["strength"] = strength
    return found


def _trace(store: Store, change: Change) -> Trace:
    tree = Tree(store)
    return of_change(Position(store, change), tree, runs.standings(tree))


@command("trace", prints=show_trace, tool=Tool(only_reads=True))
def trace(context: Context, change: ChangeName = None) -> Trace:
    """Show each requirement with its tasks, its tests and whether it is proven. It runs nothing."""
    with Session(context, thorough=True) as store:
        return _trace(store, lookup.find(store, change) if change else lookup.require_current(store))


def _requirement(change: Change, name: str) -> str:
    lookup.require_open(change)
    known = [each["id"] for each in change.requirements]
    found = ids.resolve(name, ids.by_key(known))
    if found is None:
        message = f"The accepted spec has no requirement {name!r}. It has: {some(known, 12) or 'none'}."
        raise Refusal.of(
            "unknown-requirement", message, "Correct the id, or add it to the spec and run `sia amend`."
        )
    return found


def _lost(tree: Tree, standings: Sequence[Standing]) -> list[str]:
    """The old tests that are gone or broken, since the change began or since the branch did."""
    store, change = tree.store, lookup.current(tree.store)
    commits = filter(None, (git.commit(store.root), baseline.upstream(store.root)))
    scopes = [(run_records.branch_scope(each), base.at(tree, each)) for each in commits]
    scopes += [(change.id, base.of(tree, change))] if change else []
    found = [lost_tests.known(tree, standings, *scope) for scope in scopes]
    return [name for lost in found for name in (*(each["test"] for each in lost.tests), *lost.successors)]


def _test_name(context: Context, store: Store, given: str) -> str:
    """`given`, with any path in it made relative to the project root."""
    tree = Tree(store)
    standings = runs.standings(tree)
    known = catalog.build(tree, standings)
    file, separator, inner = given.partition("::")
    spellings = [
        given,
        *(
            f"{path}{separator}{inner}"
            for base in (None, context.cwd)
            if (path := paths.resolve(store.root, file, base))
        ),
    ]
    for name in spellings:
        if links.named(known, name) or name in tree.content or name in config.checks(store.config):
            return name
    lost = _lost(tree, standings)
    for name in spellings:
        if any(is_named(each, name) for each in lost):
            return name
    fix = "Name a test file, or a test as FILE::NAME. Run `sia run` first for tests that only a run reveals."
    raise Refusal.of("unknown-test", f"No test, test file or check is named {given!r}.", fix)


@command("trace link", prints=show_trace)
def link(context: Context, requirement: RequirementId, test: TestName) -> Trace:
    """Link a test to a requirement, when the test cannot name the requirement itself."""
    with Session(context, thorough=True) as store:
        name = _test_name(context, store, test)
        with store.lock:
            change = lookup.require_current(store)
            store.append(
                {
                    "type": "test.linked",
                    "change": change.id,
                    "requirement": _requirement(change, requirement),
                    "test": name,
                }
            )
        return _trace(store, lookup.find(store, change.id))


@command("trace unlink", prints=show_trace)
def unlink(context: Context, requirement: RequirementId, test: TestName) -> Trace:
    """Remove a link made with `trace link`."""
    with Session(context, thorough=True) as store:
        with store.lock:
            change = lookup.require_current(store)
            name = _requirement(change, requirement)
            if (name, test) not in change.links:
                made = some([linked for each, linked in change.links if each == name]) or "none"
                message = f"{name} has no such link. Those made with `trace link`: {made}."
                raise Refusal.of(
                    "unknown-test", message, "A link from a test's text or from the plan is removed there."
                )
            store.append({"type": "test.unlinked", "change": change.id, "requirement": name, "test": test})
        return _trace(store, lookup.find(store, change.id))


def _mark(context: Context, name: str, mark: Literal["kept", "waived"], reason: str, undo: bool) -> Trace:
    with Session(context, thorough=True) as store:
        with store.lock:
            change = lookup.require_current(store)
            name = _requirement(change, name)
            marks = {each["id"]: held["mark"] for each in change.requirements if (held := change.mark(each))}
            if undo and marks.get(name) != mark:
                raise Refusal.of("bad-input", f"{name} is not marked as {mark}.", "sia trace")
            record: RequirementMarked = {
                "type": "requirement.marked",
                "change": change.id,
                "requirement": name,
                "hash": next(each["hash"] for each in change.requirements if each["id"] == name),
                "mark": None if undo else mark,
                "reason": reason,
                "via": person.acting(store, f"waive {name}") if mark == "waived" and not undo else None,
            }
            if record["mark"] == "waived" and not record["via"]:
                _refuse_if_for_a_person(store, change, name, marks)
            store.append(record)
        return _trace(store, lookup.find(store, change.id))


def _refuse_if_for_a_person(store: Store, change: Change, name: str, marks: Mapping[str, str | None]) -> None:
    is_last = all(each["id"] == name or marks.get(each["id"]) == "waived" for each in change.requirements)
    if is_last or store.config.get("gates") == "strict":
        why = "That would waive every requirement" if is_last else 'The config has "gates": "strict"'
        command = f"sia trace waive {paths.quoted(name)} --reason TEXT"
        fix = f"Stop and tell the user, who can run `{command}` in their own terminal."
        fix += person.way_to_allow(store, f"waive {name}")
        raise Refusal.of("person-only", f"{why}, so only a person can waive {name}.", fix)


@command("trace keep", prints=show_trace)
def keep(context: Context, requirement: RequirementId, undo: Undo = False) -> Trace:
    """Mark a requirement as behaviour that the change must leave as it is.

    Its tests must pass before and after the change, and notice when the changed code is broken.
    """
    return _mark(context, requirement, "kept", "", undo)


@command("trace waive", prints=show_trace)
def waive(
    context: Context,
    requirement: RequirementId,
    reason: Annotated[str | None, Input("Why no test can show it.", "TEXT")] = None,
    undo: Undo = False,
) -> Trace:
    """Record that no test can show a requirement. It comes first in the pull-request body.

    Waiving every requirement, or any with strict gates, is for a person.
    """
    if reason is None and not undo:
        raise Refusal.of("bad-input", "A waiver must say why no test can show it.", "Add --reason TEXT.")
    return _mark(context, requirement, "waived", reason or "", undo)


@command("trace retire", prints=show_trace)
def retire(
    context: Context,
    test: Annotated[str, Input("An old test's id or name, or its file or folder.", "TEST", positional=True)],
    reason: Annotated[str, Input("Why its behaviour is no longer wanted.", "TEXT")],
) -> Trace:
    """Declare that an old test no longer holds. The pull-request body lists it."""
    with Session(context, thorough=True) as store:
        record: TestRetired = {
            "type": "test.retired",
            "test": _test_name(context, store, test),
            "reason": reason,
        }
        with store.lock:
            change = lookup.current(store)
            if change and change.stage and not change.is_untouched:
                record["change"] = change.id
            store.append(record)
        if "change" in record:
            return _trace(store, lookup.find(store, record["change"]))
        retired: OldTest = {
            "test": record["test"],
            "path": None,
            "fate": "deleted",
            "message": "",
            "cleared": f"retired: {reason}",
        }
        return {"change": None, "requirements": [], "old_tests": [retired], "notice": None}
