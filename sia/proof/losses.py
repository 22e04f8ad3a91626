"""Old tests that a change broke, deleted or switched off, and whether each of those was declared."""

import os
from collections.abc import Iterator, Mapping, Sequence

from sia.base import git
from sia.base.findings import STOP, Fix, count, error, some, warning
from sia.base.json_types import Finding
from sia.base.paths import quoted
from sia.changes.change import Change
from sia.changes.plan import Plan
from sia.proof import catalog, links
from sia.proof.baseline import Baseline
from sia.proof.runs import Standing
from sia.proof.tree import Tree
from sia.proof.trials import old_tests, verdicts
from sia.proof.trials.base import Base
from sia.proof.trials.old_tests import Lost, is_named
from sia.proof.trials.verdicts import Shown
from sia.rules import book, diffs, weakening
from sia.rules.engine import for_edits
from sia.store import log
from sia.store.records import OldTest, TestRetired
from sia.store.store import Store

_LISTED = 5
_FATES = {
    "fails": "now fails in its old form",
    "deleted": "was deleted",
    "skipped": "is now skipped",
    "deselected": "is no longer run",
    "thinned": "lost assertions",
}


def _shown(tree: Tree, standings: Sequence[Standing], scope: str) -> list[Shown]:
    found = (verdicts.read(tree.store, each.receipt, scope) for each in standings if not each.changed)
    return [each for each in found if each and "old_tests" in each]


def is_tried(tree: Tree, standings: Sequence[Standing], scope: str) -> bool:
    return 0 < len(standings) == len(_shown(tree, standings, scope))


def known(tree: Tree, standings: Sequence[Standing], scope: str, base: Base | str) -> Lost:
    """What the trials showed on these very files. Until they have been made, what the files show."""
    tried = _shown(tree, standings, scope)
    tests = {test["test"]: test for each in tried for test in each["old_tests"]}
    moved = {was: now for each in tried for was, now in each["successors"].items()}
    if (len(tried) < len(standings) or not standings) and not isinstance(base, str):
        read = old_tests.between(tree, base.files, {})
        tests, moved = {each["test"]: each for each in read.tests} | tests, read.successors | moved
    for each in () if isinstance(base, str) else old_tests.thinned(tree, base):
        tests.setdefault(each["test"], each)
    return Lost(list(tests.values()), moved, next((each["cause"] for each in tried if each["cause"]), ""))


def retired_since(store: Store, commit: str) -> list[TestRetired]:
    new = {os.path.basename(path) for path in git.changed_since(store.root, commit, ".sia/log") or ()}
    transactions = store.log.transactions() if new and store.log.of_type("test.retired") else []
    records = (record for each in transactions if log.name_of(each) in new for record in each["records"])
    return [record for record in records if record["type"] == "test.retired"]


def _changing(tree: Tree, change: Change, standings: Sequence[Standing]) -> Iterator[tuple[str, str]]:
    """Each test that is said, in so many words, to be about a requirement that changes behaviour."""
    marks = {each["id"]: change.mark(each) for each in change.requirements}
    changing = {name for name, mark in marks.items() if not mark or mark["mark"] != "kept"}
    yield from ((test, name) for name, test in change.links if name in changing)
    if changing:
        tests = catalog.build(tree, standings)
        found = links.find(Baseline.of(tree, change), change, Plan(tree.store, change), tests)
        ages = links.ages(tree, change)
        for name in sorted(changing):
            named = (link.test for link in found[name] if link.by == "name")
            yield from ((test.id, name) for test in named if not ages.named_it_before(test, name))
    for each in change.proven_by.get("old_tests", []) if change.proven_by and not change.stage else []:
        if each.get("cleared", "").startswith("linked to "):
            yield each["test"], each["cleared"].removeprefix("linked to ")


def cleared(
    tree: Tree,
    lost: Lost,
    changes: Sequence[Change],
    standings: Sequence[Standing],
    retired: Sequence[TestRetired] = (),
) -> list[OldTest]:
    if not lost.tests:
        return []
    retired = [
        *retired,
        *(each for change in changes for each in change.records if each["type"] == "test.retired"),
    ]
    reasons = {each["test"]: f"retired: {each['reason']}" for each in retired}
    for change in changes:
        reasons |= {test: f"linked to {name}" for test, name in _changing(tree, change, standings)}

    def with_reason(test: OldTest, given: Mapping[str, str]) -> OldTest:
        names = (test["test"], lost.successors.get(test["test"], test["test"]))
        reason = next(
            (why for name, why in given.items() if any(is_named(each, name) for each in names)), None
        )
        return {**test, "cleared": reason} if reason else test

    return _overridden(tree.store, [with_reason(each, reasons) for each in lost.tests])


def _overridden(store: Store, tests: list[OldTest]) -> list[OldTest]:
    paths = {each["path"] for each in tests if each["path"] and "cleared" not in each}
    if not paths or not store.log.of_type("rule.overridden"):
        return tests
    engine = for_edits(store, book.compiled(store), diffs.edit_times(store.root))
    edits = diffs.between(paths, dict.fromkeys(paths, ""), diffs.on_disk(store.root, paths))
    lifted = {edit.path for edit in edits if engine.is_lifted(weakening.SAFEGUARDS["test-weakened"], edit)}
    return [{"cleared": "allowed by a person", **each} if each["path"] in lifted else each for each in tests]


def in_words(test: OldTest) -> str:
    return _FATES[test["fate"]] + (f": {test['message']}" if test["message"] else "")


def findings(tests: Sequence[OldTest], cause: str = "", *, can_link: bool = True) -> Iterator[Finding]:
    """Many of one file are one finding, since one command retires them."""
    by_file: dict[str | None, list[OldTest]] = {}
    for test in tests:
        if "cleared" not in test and test["fate"] != "thinned":
            by_file.setdefault(test["path"], []).append(test)
    if thinned := [each["test"] for each in tests if "cleared" not in each and each["fate"] == "thinned"]:
        fix = Fix("Put them back, or say why with `%s`.", "sia trace retire TEST --reason TEXT")
        yield warning("assertions-removed", f"{some(thinned)} lost assertions that still held.", fix)
    for path, own in by_file.items():
        for part in [own] if len(own) > _LISTED else [[each] for each in own]:
            first, others = part[0], [each["test"].rpartition("::")[2] for each in part[1:]]
            name = quoted(path if others and path else first["test"])
            more = f" So too {count(len(others), 'other test')}: {some(others)}." if others else ""
            link = "link it to the requirement that changes it with `%s`, or "
            fix = Fix(
                f"Put the test back, and make the code pass it. If that behaviour is meant to go, {link * can_link}"
                f"run `%s`. {STOP}",
                *[f"sia trace link ID --test {name}"] * can_link,
                f"sia trace retire {name} --reason TEXT",
            )
            yield error("test-weakened", f"{first['test']} {in_words(first).rstrip('.')}.{more}", fix, path)
    if cause:
        message = f"The old tests could not be tried on the new code, as {cause}."
        yield warning(
            "old-tests-untried", message, Fix("Remove that cause and run `%s`, or tell the user.", "sia run")
        )
