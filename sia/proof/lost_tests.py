"""Old tests that a change broke, deleted, switched off or moved, and whether each loss was declared."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sia.base import git, paths
from sia.base.findings import STOP, Fix, count, error, some, warning
from sia.base.json_types import Finding
from sia.base.paths import quoted
from sia.changes import living
from sia.changes.change import Change
from sia.changes.plan import Plan
from sia.proof import catalog, links, run_records
from sia.proof.baseline import Baseline
from sia.proof.collected_tests import SourceTest
from sia.proof.old_holders import Holders, unsettled
from sia.proof.run_records import Shown
from sia.proof.runs import Standing
from sia.proof.trials.base import Base
from sia.proof.working_tree import Tree
from sia.rules import book, diffs
from sia.rules.engine import for_edits
from sia.store.records import OldTest
from sia.store.store import Store

Written = Mapping[str, Sequence[SourceTest]]

# The share of their words that a test and its renamed, edited self have in common.
_ALIKE = 0.6


class Lost(NamedTuple):
    tests: list[OldTest]
    # The name that an old test has now.
    successors: dict[str, str]
    # Why the trial could not be made, so that `tests` is only what the files show.
    cause: str = ""


def _by_id(written: Written) -> dict[str, SourceTest]:
    return {catalog.identity(path, test): test for path, tests in written.items() for test in tests}


def successors(before: Written, after: Written) -> dict[str, str]:
    """Where each test went that was renamed or moved: the same code first, then the same name, then like code."""
    old, new = _by_id(before), _by_id(after)
    gone, arrived = [name for name in old if name not in new], [name for name in new if name not in old]

    def likeness(first: SourceTest, second: SourceTest) -> float:
        ours, theirs = set(first["words"]), set(second["words"])
        shared = len(ours & theirs) / (len(ours | theirs) or 1)
        return (
            shared + 2 * (first["fingerprint"] == second["fingerprint"]) + (first["name"] == second["name"])
        )

    pairs = ((likeness(old[was], new[now]), was, now) for was in gone for now in arrived)
    found: dict[str, str] = {}
    taken: set[str] = set()
    for _, was, now in sorted((each for each in pairs if each[0] >= _ALIKE), key=lambda each: -each[0]):
        if was not in found and now not in taken:
            found[was] = now
            taken.add(now)
    return found


def in_the_files(before: Written, after: Written, cause: str = "") -> Lost:
    """What can be told without running anything."""
    moved, now = successors(before, after), _by_id(after)
    lost: list[OldTest] = []
    for path, tests in before.items():
        for name in (catalog.identity(path, test) for test in tests if not test["skipped"]):
            successor = now.get(moved.get(name, name))
            if successor is None or successor["skipped"]:
                lost.append(
                    {"test": name, "path": path, "fate": "skipped" if successor else "deleted", "message": ""}
                )
    return Lost(lost, moved, cause)


def _only_lost_assertions(was: SourceTest, now: SourceTest, new_tests: Sequence[SourceTest]) -> bool:
    before, after = set(was["words"]), set(now["words"])
    if now["assertions"] >= was["assertions"] or not after - before <= {"True", "true", "assertTrue"}:
        return False
    # A test that was split in two has lost nothing.
    heirs = (set(each["words"]) for each in new_tests)
    return not any(before - after <= each and len(each - before) <= len(each) / 4 for each in heirs)


def thinned(tree: Tree, base: Base) -> list[OldTest]:
    """The tests that lost assertions and gained nothing. An inherited one is listed once."""
    if not any(content and catalog.may_hold_tests(path) for path, content in base.files.items()):
        return []
    before, after = catalog.written(tree, base.files), catalog.written(tree, {})
    old, now, moved = _by_id(before), _by_id(after), successors(before, after)
    new_tests = [now[name] for name in now.keys() - old.keys() - set(moved.values())]
    found: dict[tuple[str, ...], OldTest] = {}
    for name, test in old.items():
        if (kept := now.get(moved.get(name, name))) and _only_lost_assertions(test, kept, new_tests):
            said = f"it had {test['assertions']} and has {kept['assertions']}"
            found.setdefault(
                (*test.get("origin", [name]), test["name"]),
                {"test": name, "path": name.partition("::")[0], "fate": "thinned", "message": said},
            )
    return list(found.values())


def between(tree: Tree, old: Mapping[str, bytes | None], new: Mapping[str, bytes | None]) -> Lost:
    """From the working tree with the `old` files to the one with the `new`."""
    if not any(content and catalog.may_hold_tests(path) for path, content in old.items()):
        return Lost([], {})
    return in_the_files(catalog.written(tree, old), catalog.written(tree, new))


def gone(tree: Tree, base: Base) -> list[str]:
    """The base's tests that no longer go by their name."""
    lost = between(tree, base.files, {})
    return [*(each["test"] for each in lost.tests if each["fate"] == "deleted"), *lost.successors]


def is_named(test: str, name: str) -> bool:
    """Whether a user's `name` stands for this test: its id, a part of that, its file or a folder above."""
    path, _, inner = test.partition("::")
    without_class = f"{path}::{inner.rpartition('::')[2]}"
    return f"::{name}::" in f"::{test}::" or name == without_class or paths.contains(name, path)


_LISTED = 5
_FATES = {
    "fails": "now fails in its old form",
    "deleted": "was deleted",
    "skipped": "is now skipped",
    "deselected": "is no longer run",
    "thinned": "lost assertions",
}


def _shown(tree: Tree, standings: Sequence[Standing], scope: str) -> list[Shown]:
    found = (
        run_records.read_trials(tree.store, each.receipt, scope) for each in standings if not each.changed
    )
    return [each for each in found if each and "old_tests" in each]


def is_tried(tree: Tree, standings: Sequence[Standing], scope: str) -> bool:
    return 0 < len(standings) == len(_shown(tree, standings, scope))


def known(tree: Tree, standings: Sequence[Standing], scope: str, base: Base | str) -> Lost:
    """What the trials showed on these very files. Until they have been made, what the files show."""
    tried = _shown(tree, standings, scope)
    tests = {test["test"]: test for each in tried for test in each["old_tests"]}
    moved = {was: now for each in tried for was, now in each["successors"].items()}
    if (len(tried) < len(standings) or not standings) and not isinstance(base, str):
        read = between(tree, base.files, {})
        tests, moved = {each["test"]: each for each in read.tests} | tests, read.successors | moved
    for each in () if isinstance(base, str) else thinned(tree, base):
        tests.setdefault(each["test"], each)
    return Lost(list(tests.values()), moved, next((each["cause"] for each in tried if each["cause"]), ""))


def declared_since(store: Store, commit: str) -> list[Any]:
    """What has been said since this commit about old tests and living requirements."""
    kinds = ("test.retired", *living.ALTERING, *living.RELINKING)
    new = {os.path.basename(path) for path in git.changed_since(store.root, commit, ".sia/log") or ()}
    transactions = store.log.named(sorted(new.intersection(store.log.holding(kinds)))) if new else []
    return [
        {"at": each["at"], **one} for each in transactions for one in each["records"] if one["type"] in kinds
    ]


def _changing(tree: Tree, change: Change, standings: Sequence[Standing]) -> Iterator[tuple[str, str]]:
    """Each test that is said, in so many words, to be about a requirement that changes behaviour."""
    marks = {each["id"]: change.mark(each) for each in change.requirements}
    changing = {name for name, mark in marks.items() if not mark or mark["mark"] != "kept"}
    yield from ((test, name) for name, test in change.links if name in changing)
    if changing:
        tests = catalog.build(tree, standings)
        found = links.find(Baseline.of(tree, change), change, Plan(tree.store, change), tests)
        ages = links.Ages(tree, change)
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
    declared: Sequence[Any] = (),
) -> list[OldTest]:
    if not lost.tests:
        return []
    declared = [*declared, *(each for change in changes for each in change.records)]
    reasons = {
        each["test"]: f"retired: {each['reason']}" for each in declared if each["type"] == "test.retired"
    }
    for change in changes:
        reasons |= {test: f"linked to {name}" for test, name in _changing(tree, change, standings)}

    def with_reason(test: OldTest, given: Mapping[str, str]) -> OldTest:
        names = (test["test"], lost.successors.get(test["test"], test["test"]))
        reason = next(
            (why for name, why in given.items() if any(is_named(each, name) for each in names)), None
        )
        return {**test, "cleared": reason} if reason else test

    holders = Holders(tree.store, changes, declared, lost.successors)
    return [
        holders.of(each)
        for each in _overridden(tree.store, [with_reason(each, reasons) for each in lost.tests])
    ]


def _overridden(store: Store, tests: list[OldTest]) -> list[OldTest]:
    paths = {each["path"] for each in tests if each["path"] and "cleared" not in each}
    if not paths or not store.log.of_type("rule.overridden"):
        return tests
    engine = for_edits(store, book.compiled(store), diffs.edit_times(store.root))
    edits = diffs.between(paths, dict.fromkeys(paths, ""), diffs.on_disk(store.root, paths))
    from sia.rules import weakening

    lifted = {edit.path for edit in edits if engine.is_lifted(weakening.SAFEGUARDS["test-weakened"], edit)}
    return [{"cleared": "allowed by a person", **each} if each["path"] in lifted else each for each in tests]


def in_words(test: OldTest) -> str:
    return _FATES[test["fate"]] + (f": {test['message']}" if test["message"] else "")


def findings(tests: Sequence[OldTest], cause: str = "", *, can_link: bool = True) -> Iterator[Finding]:
    """Many of one file are one finding, since one command retires them."""
    yield from unsettled([(each, in_words(each)) for each in tests])
    by_file: dict[str | None, list[OldTest]] = {}
    for test in tests:
        if "cleared" not in test and "holds" not in test and test["fate"] != "thinned":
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
