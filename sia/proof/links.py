"""Which tests speak for which requirement.

That depends on whether the change wrote a test, and on the wording that it was written for: a test for one wording
says nothing of the next, until it is edited or linked again.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import takewhile
from typing import Literal, NamedTuple

from sia.base.hashes import digest
from sia.changes import living, lookup
from sia.changes.change import Change
from sia.changes.change_types import PlanTask
from sia.changes.documents import ids
from sia.changes.plan import Plan
from sia.code.roles import is_test_file
from sia.proof import catalog, recent_runs, snapshot
from sia.proof.baseline import Baseline
from sia.proof.catalog import Catalog, Test, named
from sia.proof.collected_tests import SourceTest
from sia.proof.held_tests import Finder
from sia.proof.trials import base
from sia.proof.trials.own_commits import Lineage
from sia.proof.working_tree import Tree
from sia.store.records import AcceptedRequirement, RequirementReworded
from sia.store.store import Store


class Ages:
    """An inherited test is as old as the place where it is written."""

    def __init__(self, tree: Tree, change: Change) -> None:
        self._tree, self._change = tree, change

    @cached_property
    def _files(self) -> dict[str, bytes | None] | None:
        found = base.of(self._tree, self._change)
        return None if isinstance(found, str) else found.files

    @cached_property
    def _before(self) -> dict[str, SourceTest]:
        """By id, the base's tests in the files that have changed since."""
        return {
            catalog.identity(path, test): test
            for path, old in (self._files or {}).items()
            if old and catalog.may_hold_tests(path)
            for test in catalog.read_old(self._tree, path, old)["tests"]
        }

    @cached_property
    def _labels(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for test in self._before.values():
            found.setdefault(test["fingerprint"], []).append(test["label"])
        return found

    @property
    def is_known(self) -> bool:
        return self._files is not None

    def is_new(self, test: Test) -> bool:
        """Whether the base has it neither by id nor by fingerprint. False when that cannot be told."""
        path = test.written_in
        if self._files is None or path not in self._files:
            return False
        if not test.fingerprint:
            return self._files[path] is None
        return (test.origin or test.id) not in self._before and test.fingerprint not in self._labels

    def is_unchanged(self, test: Test) -> bool:
        """Whether the base has a test with the same code. False when that cannot be told."""
        if self._files is None or test.written_in is None:
            return False
        return test.written_in not in self._files or test.fingerprint in self._labels

    def was_there_at_the_start(self, test: Test) -> bool:
        """The base leaves out an abandoned change's work, and the start of this change does not."""
        baseline, path = Baseline.of(self._tree, self._change), test.written_in
        if baseline.touched is None or path is None:
            return False
        if path not in baseline.touched:
            return True
        then = baseline.text_at_start(path) or ""
        tests = catalog.read_old(self._tree, path, then.encode())["tests"]
        return any(each["fingerprint"] == test.fingerprint for each in tests)

    def named_it_before(self, test: Test, requirement: str) -> bool:
        """Whether the base's test has that id too, which is then an earlier change's."""
        old = self._before.get(test.origin or test.id)
        return old is not None and bool(ids.mentions(old["label"], [requirement]))

    def has_come_to_name(self, test: Test, requirement: str) -> bool:
        """For an unchanged test that names `requirement`, whether the change made it do so."""
        before = self._labels.get(test.fingerprint, []) if test.written_in in (self._files or {}) else []
        return bool(before) and not test.origin and not ids.mentions("\n".join(before), [requirement])


def _fingerprint(tree: Tree, test: Test) -> str:
    """A test that SIA cannot read is known by its id and the whole of its file."""
    return test.fingerprint or digest(f"{test.id} {tree.content.get(test.path or '', '')}", 16)


def last_seen(tree: Tree, catalog: Catalog) -> dict[str, list[str]] | None:
    """The fingerprints that the last run saw, and the files of which that is unknown. None before any run.

    A receipt has only a hash of each file. So this is kept from the first look after the run, which the run makes.
    """
    receipts = [kept[-1] for kept in recent_runs.read(tree.store).values()]
    if not receipts:
        return None
    run = max(receipts, key=lambda receipt: receipt.get("at", ""))["id"]

    def look() -> dict[str, list[str]]:
        content = tree.store.read_local(f"runs/{run}.json").get("content", {})
        return {
            "fingerprints": sorted({_fingerprint(tree, test) for test in catalog.tests}),
            "unknown": snapshot.differing(content, tree.content),
        }

    return tree.store.log.memo("tests that the last run saw", run, look)


def left_behind(tree: Tree, catalog: Catalog, linked: Iterable[Test]) -> dict[str, str]:
    """The fingerprints to record at a rewording. A test edited since the last run was edited for the new words."""
    seen = last_seen(tree, catalog) or {"fingerprints": [], "unknown": list(tree.content)}
    known, unknown = set(seen["fingerprints"]), set(seen["unknown"])
    return {
        test.id: _fingerprint(tree, test)
        for test in linked
        if test.written_in not in tree.content
        or test.written_in in unknown
        or _fingerprint(tree, test) in known
    }


def unconfirmed(
    tree: Tree, change: Change, requirement: str, tests: Iterable[Test], named: Callable[[str], list[Test]]
) -> set[str]:
    """The ids of those of `tests` that are as they were under an earlier wording, and were not linked since."""
    prints = {test.id: _fingerprint(tree, test) for test in tests}
    waiting: set[str] = set()
    for record in change.records:
        if record["type"] != "requirement.reworded" and record["type"] != "test.linked":
            continue
        if ids.key(record["requirement"]) != ids.key(requirement):
            continue
        if record["type"] == "requirement.reworded":
            recorded = set(record["tests"].values())
            waiting.update(name for name, fingerprint in prints.items() if fingerprint in recorded)
        elif waiting:
            waiting.difference_update(test.id for test in named(record["test"]))
    return waiting


By = Literal["name", "header", "plan", "hand"]


class Link(NamedTuple):
    """It is not `confirmed` while the test is as it was for an earlier wording of the requirement."""

    test: Test
    by: By
    confirmed: bool = True

    @property
    def by_hand(self) -> bool:
        return self.by == "hand"


def _reused_ids(store: Store, change: Change) -> dict[str, list[str]]:
    """Ids that an earlier change gave to something else, with the tests that proved them there."""
    own = {ids.key(each["id"]): each for each in change.requirements}
    reused: dict[str, list[str]] = {}
    for other in takewhile(
        lambda other: other.id != change.id or change.began_again, lookup.everything(store)
    ):
        proven = {row["id"]: row["tests"] for row in other.proven_by["proof"]} if other.proven_by else {}
        for theirs in other.requirements:
            ours = own.get(ids.key(theirs["id"]))
            if ours and ours["hash"] != theirs["hash"]:
                reused.setdefault(ours["id"], []).extend(proven.get(theirs["id"], ()))
    return reused


def _abandoned_ids(tree: Tree, change: Change) -> set[str]:
    """Ids that meant something else in a change whose unfinished work this one takes over."""
    theirs = {
        ids.key(each["id"]): each["hash"]
        for span in Lineage(tree, change).abandoned
        for each in span.change.requirements
    }
    return {
        each["id"]
        for each in change.requirements
        if theirs.get(ids.key(each["id"]), each["hash"]) != each["hash"]
    }


def _by_mention(catalog: Catalog, names: Sequence[str], change: str) -> Iterator[tuple[str, Link]]:
    """A file's header speaks for all its tests, unless one of them names the requirement itself."""
    own = rf"(?<![\w.-]){re.escape(change)}/"
    in_file: dict[str | None, list[Test]] = defaultdict(list)
    precise: set[tuple[str, str | None]] = set()
    for test in catalog.tests:
        in_file[test.path].append(test)
        for name in ids.mentions(re.sub(own, " ", test.label), names):
            precise.add((name, test.path))
            yield name, Link(test, "name")
    for path, header in catalog.headers.items():
        for name in ids.mentions(f"{path.rpartition('/')[2]}\n{header}", names):
            yield from ((name, Link(test, "header")) for test in in_file[path] if (name, path) not in precise)


def _is_left_over(link: Link, name: str, age: Ages, proved_before: list[str]) -> bool:
    """Most specs start again at FR-001, so a mention that was there before this change belongs to the earlier one."""
    if not age.is_known:
        return link.test.id in proved_before
    return age.is_unchanged(link.test) and not (link.by == "name" and age.has_come_to_name(link.test, name))


def _named_files(plan: Plan, name: str) -> Iterator[tuple[PlanTask, str, str]]:
    """Each task that cites a requirement, with each file that it names, as written and as found."""
    for task in plan.citing([name]):
        for file in task["files"] if plan.states[task["id"]] != "skipped" else ():
            yield from ((task, file, path) for path in plan.locate(file))


def earlier_wordings(change: Change) -> Iterator[tuple[int, AcceptedRequirement]]:
    """Every requirement that the change has accepted, with the place of the record that did."""
    for place, record in enumerate(change.records):
        if record["type"] == "stage.completed" or record["type"] == "stage.amended":
            yield from ((place, each) for each in record.get("requirements", ()))


def in_planned_files(change: Change, plan: Plan, catalog: Catalog, name: str) -> list[Test]:
    """The tests in the files that a requirement's tasks name, but for those that name another requirement."""
    files = {path for _, _, path in _named_files(plan, name)}
    others = {each["id"] for _, each in earlier_wordings(change) if ids.key(each["id"]) != ids.key(name)}
    return [
        test
        for test in catalog.tests
        if not files.isdisjoint((test.path, test.written_in))
        and (test.lines or is_test_file(test.path or ""))
        and not ids.mentions(test.label, others)
    ]


def _by_plan(change: Change, plan: Plan, catalog: Catalog, age: Ages) -> Iterator[tuple[str, Test]]:
    """The tests that the change wrote, in each file that the plan names for one requirement alone."""
    cited: dict[str | None, set[str]] = defaultdict(set)
    created: set[str] = set()
    for each in change.requirements:
        for task, file, path in _named_files(plan, each["id"]):
            cited[path].add(each["id"])
            created.update([path] if file in task["new_files"] else ())
    gated = {row["id"]: row["tests"] for row in change.proven_by["proof"]} if change.proven_by else {}
    for name in (each["id"] for each in change.requirements):
        for test in in_planned_files(change, plan, catalog, name):
            # With no base, as in a shallow clone, there is only the word of the plan and of the last gate.
            is_said_new = test.path in created or test.id in gated.get(name, ())
            is_alone = cited[test.path] | cited[test.written_in] == {name}
            if is_alone and (age.is_new(test) if age.is_known else is_said_new):
                yield name, test


def _by_hand(catalog: Catalog, plan: Plan, given: str) -> list[Test]:
    """A test that is gone stays linked, as one that never runs."""
    return named(catalog, given) or [
        Test(given, given if given in plan.locate(given) else None, "", False, [])
    ]


def _idle_guesses(change: Change, requirement: str, tests: Sequence[Test]) -> list[str]:
    """A draft is made before any run. A test of its choice that the checks skip or leave out is not held against it."""
    outcomes = {test.id: {result["outcome"] for _, result in test.results} for test in tests}
    if {"passed"} not in outcomes.values():
        return []
    return [
        name
        for name, seen in outcomes.items()
        if (requirement, name) in change.drafted and seen != {"passed"} and "failed" not in seen
    ]


def _delivered(store: Store, change: Change, catalog: Catalog) -> dict[str, dict[str, list[Test]]]:
    """For each requirement that a finished round left, its tests by their names then. One that is gone has none."""
    finder = Finder(catalog)
    own = (
        (each for each in living.everything(store) if each["change_id"] == change.id)
        if change.delivered
        else ()
    )
    return {each["accepted"]["id"]: dict(finder.find(each["tests"])) for each in own}


def _frozen(store: Store, change: Change, plan: Plan, catalog: Catalog) -> dict[str, list[Link]]:
    """A finished change keeps the links that it ended with, though its plan may since have been archived."""
    held = _delivered(store, change, catalog)
    return {
        each["id"]: [
            Link(test, "hand")
            for name, tests in held.get(each["id"], {}).items()
            for test in tests or _by_hand(catalog, plan, name)
        ]
        for each in change.requirements
    }


def find(baseline: Baseline, change: Change, plan: Plan, catalog: Catalog) -> dict[str, list[Link]]:
    """Links by requirement id."""
    tree, store = baseline.tree, baseline.tree.store
    if change.state == "finished":
        return _frozen(store, change, plan, catalog)
    names, age = [each["id"] for each in change.requirements], Ages(tree, change)
    found: dict[str, dict[str, Link]] = {name: {} for name in names}
    reused = store.log.memo(
        "reused ids " + change.id,
        f"{store.log.version('change')} {change.work}",
        lambda: _reused_ids(store, change),
    )
    abandoned = _abandoned_ids(tree, change) if reused else set()
    for name, link in _by_mention(catalog, names, change.name):
        if name in abandoned and age.was_there_at_the_start(link.test):
            continue
        # The tests of existing code are older than its spec, so an id that one has is another spec's.
        if not (name in reused or change.existing) or not _is_left_over(
            link, name, age, reused.get(name, [])
        ):
            found[name][link.test.id] = link
    for name, test in _by_plan(change, plan, catalog, age):
        found[name].setdefault(test.id, Link(test, "plan"))
    for name, held in _delivered(store, change, catalog).items() if change.began_again else ():
        for test in (test for tests in held.values() for test in tests if name in found):
            found[name].setdefault(test.id, Link(test, "plan"))
    last_seen(tree, catalog)
    for name, links in found.items():
        for given in (given for requirement, given in change.links if ids.key(requirement) == ids.key(name)):
            links.update({test.id: Link(test, "hand") for test in _by_hand(catalog, plan, given)})
        for idle in _idle_guesses(change, name, [link.test for link in links.values()]):
            del links[idle]
        tests = [link.test for link in links.values()]
        for each in unconfirmed(tree, change, name, tests, partial(_by_hand, catalog, plan)):
            links[each] = links[each]._replace(confirmed=False)
    return {name: list(links.values()) for name, links in found.items()}


def reworded(change: Change, offered: Sequence[AcceptedRequirement]) -> dict[str, Change]:
    """Each offered requirement whose words differ from its last, with the change as it was when it had those."""
    last = {ids.key(each["id"]): (place, each) for place, each in earlier_wordings(change)}
    current = {ids.key(each["id"]): each for each in change.requirements}
    found = {}
    for each in offered:
        key = ids.key(each["id"])
        if key in current and current[key]["hash"] != each["hash"]:
            found[current[key]["id"]] = change
        elif key not in current and key in last and last[key][1]["hash"] != each["hash"]:
            found[last[key][1]["id"]] = _before_next_spec(change, last[key][0])
    return found


def _before_next_spec(change: Change, place: int) -> Change:
    later = (at for at, record in enumerate(change.records) if at > place and "requirements" in record)
    return Change(change.start, change.records[: next(later, None)])


def rewordings(tree: Tree, catalog: Catalog, changed: dict[str, Change]) -> Iterator[RequirementReworded]:
    for name, then in changed.items():
        linked = find(Baseline.of(tree, then), then, Plan(tree.store, then), catalog).get(name, [])
        if tests := left_behind(tree, catalog, [link.test for link in linked]):
            yield {"type": "requirement.reworded", "change": then.id, "requirement": name, "tests": tests}
