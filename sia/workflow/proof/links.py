"""Which tests speak for which requirement."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from sia.base import paths
from sia.store.records import AcceptedRequirement
from sia.store.store import Store
from sia.workflow import changes
from sia.workflow.change import Change
from sia.workflow.documents import ids
from sia.workflow.plan import Plan
from sia.workflow.proof.catalog import Catalog, Test


class Link(NamedTuple):
    test: Test
    by_hand: bool


def named(catalog: Catalog, name: str) -> list[Test]:
    """The tests that a user's `name` stands for: an id, the end of one, a class, a file or a folder."""

    def answers_to(test: Test) -> bool:
        known = (test.id, *(result["id"] for _, result in test.results))
        in_path = test.path is not None and paths.contains(name, test.path)
        without_class = f"{test.path}::{test.id.rpartition('::')[2]}"
        return in_path or name == without_class or any(f"::{name}::" in f"::{each}::" for each in known)

    return [test for test in catalog.tests if answers_to(test)]


def _is_same(old: AcceptedRequirement, new: AcceptedRequirement) -> bool:
    reworded = old["path"] == new["path"] and SequenceMatcher(None, old["text"], new["text"]).ratio() > 0.6
    return old["hash"] == new["hash"] or reworded


def _spoken_for(store: Store, change: Change) -> set[tuple[str, str]]:
    """Tests whose mention of an id belongs to an earlier change: most specs start again at FR-001."""
    own = {ids.key(each["id"]): each for each in change.requirements}
    taken: set[tuple[str, str]] = set()
    for other in changes.everything(store):
        if other.id == change.id or other.proven_by is None:
            continue
        theirs = {each["id"]: each for each in other.requirements}
        for row in other.proven_by["proof"]:
            key = ids.key(row["id"])
            if key in own and row["id"] in theirs and not _is_same(theirs[row["id"]], own[key]):
                taken.update((own[key]["id"], test) for test in row["tests"])
    return taken


def _by_mention(catalog: Catalog, names: Sequence[str]) -> Iterator[tuple[str, Test]]:
    """A file's header speaks for all its tests, unless one of them names the requirement itself."""
    in_file: dict[str | None, list[Test]] = defaultdict(list)
    precise: set[tuple[str, str | None]] = set()
    for test in catalog.tests:
        in_file[test.path].append(test)
        for name in ids.mentions(test.label, names):
            precise.add((name, test.path))
            yield name, test
    for path, header in catalog.headers.items():
        for name in ids.mentions(f"{path.rpartition('/')[2]}\n{header}", names):
            yield from ((name, test) for test in in_file[path] if (name, path) not in precise)


def _by_plan(catalog: Catalog, plan: Plan, name: str) -> list[Test]:
    citing = [task for task in plan.citing([name]) if plan.states[task["id"]] != "skipped"]
    files = {found for task in citing for file in task["files"] for found in plan.locate(file)}
    return [test for test in catalog.tests if test.path in files] if files else []


def find(store: Store, change: Change, plan: Plan, catalog: Catalog) -> dict[str, list[Link]]:
    """Links by requirement id. A link made by hand to a test that is gone stays, as a test that never runs."""
    names = [each["id"] for each in change.requirements]
    found: dict[str, dict[str, Link]] = {name: {} for name in names}
    taken = _spoken_for(store, change)
    for name, test in _by_mention(catalog, names):
        if (name, test.id) not in taken:
            found[name][test.id] = Link(test, by_hand=False)
    for name in names:
        found[name].update({test.id: Link(test, by_hand=False) for test in _by_plan(catalog, plan, name)})
        for requirement, given in change.links:
            if ids.key(requirement) == ids.key(name):
                tests = named(catalog, given) or [
                    Test(given, given if given in plan.locate(given) else None, "", False, [])
                ]
                found[name].update({test.id: Link(test, by_hand=True) for test in tests})
    return {name: list(links.values()) for name, links in found.items()}
