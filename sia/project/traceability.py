"""`sia trace`: a change's requirements with their proof, and declaring by hand what no test's text can."""

from collections.abc import Mapping, Sequence
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sia.base import git, paths
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.changes import lookup
from sia.changes.change import Change
from sia.changes.documents import ids
from sia.project import execution_gate, person
from sia.project.caller import Context
from sia.project.position import Position
from sia.proof import baseline, catalog, lost_tests, run_records, runs, trace
from sia.proof.lost_tests import is_named
from sia.proof.run_records import Strength
from sia.proof.runs import Standing
from sia.proof.trials import base
from sia.proof.working_tree import Tree
from sia.store import config
from sia.store.records import Notice, OldTest, Proof, RequirementMarked, TestRetired
from sia.store.store import Store


class Trace(TypedDict):
    """`notice` says whether any test notices a quick change. `change` is null when there is none."""

    change: str | None
    requirements: list[Proof]
    old_tests: list[OldTest]
    notice: Notice | None
    strength: NotRequired[Strength]


def trace_at(at: Position, tree: Tree, standings: Sequence[Standing]) -> Trace:
    """What a gate passed on, while that still speaks for the change. Otherwise what the runs here show."""
    change, record = at.change, at.change.proven_by
    rows = None if at.drifts else execution_gate.logged_proof(change, tree, standings)
    found: Trace = {"change": change.name, "requirements": rows or [], "old_tests": [], "notice": None}
    if rows is not None and record:
        found["old_tests"], found["notice"] = record.get("old_tests", []), record.get("notice")
    else:
        found["requirements"] = execution_gate.proof(at, tree, standings)[0]
        found["old_tests"] = execution_gate.old_tests(at, tree, standings)[0] if change.is_executing else []
        found["notice"] = trace.notice(tree, change, standings)
    if strength := trace.strength(tree, change, standings):
        found["strength"] = strength
    return found


def trace_of(store: Store, change: Change) -> Trace:
    tree = Tree(store)
    return trace_at(Position(store, change), tree, runs.standings(tree))


def _requirement(change: Change, name: str) -> str:
    lookup.require_open(change)
    known = [each["id"] for each in change.requirements]
    found = ids.resolve(name.removeprefix(f"{change.name}/"), ids.by_key(known))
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


def test_name(context: Context, store: Store, given: str) -> str:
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
        if catalog.named(known, name) or name in tree.content or name in config.checks(store.config):
            return name
    lost = _lost(tree, standings)
    for name in spellings:
        if any(is_named(each, name) for each in lost):
            return name
    fix = "Name a test file, or a test as FILE::NAME. Run `sia run` first for tests that only a run reveals."
    raise Refusal.of("unknown-test", f"No test, test file or check is named {given!r}.", fix)


def link(context: Context, store: Store, requirement: str, test: str) -> Trace:
    name = test_name(context, store, test)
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
    return trace_of(store, lookup.find(store, change.id))


def unlink(store: Store, requirement: str, test: str) -> Trace:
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
    return trace_of(store, lookup.find(store, change.id))


def retire(context: Context, store: Store, test: str, reason: str) -> Trace:
    record: TestRetired = {
        "type": "test.retired",
        "test": test_name(context, store, test),
        "reason": reason,
    }
    with store.lock:
        change = lookup.current(store)
        if change and change.stage and not change.is_untouched:
            record["change"] = change.id
        store.append(record)
    if "change" in record:
        return trace_of(store, lookup.find(store, record["change"]))
    retired: OldTest = {
        "test": record["test"],
        "path": None,
        "fate": "deleted",
        "message": "",
        "cleared": f"retired: {reason}",
    }
    return {"change": None, "requirements": [], "old_tests": [retired], "notice": None}


def _refuse_if_for_a_person(store: Store, change: Change, name: str, marks: Mapping[str, str | None]) -> None:
    is_last = all(each["id"] == name or marks.get(each["id"]) == "waived" for each in change.requirements)
    if is_last or store.config.get("gates") == "strict":
        why = "That would waive every requirement" if is_last else 'The config has "gates": "strict"'
        command = f"sia trace waive {paths.quoted(name)} --reason TEXT"
        fix = f"Stop and tell the user, who can run `{command}` in their own terminal."
        fix += person.way_to_allow(store, f"waive {name}")
        raise Refusal.of("person-only", f"{why}, so only a person can waive {name}.", fix)


def set_mark(store: Store, name: str, mark: Literal["kept", "waived"], reason: str, undo: bool) -> Trace:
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
    return trace_of(store, lookup.find(store, change.id))


def notice_in_words(found: Notice) -> str:
    if bite := found["bite"]:
        return f"A test notices this change: {bite['test']} fails on {bite['on']}"
    return f"No test is known to notice this change: {found['reason']}."
