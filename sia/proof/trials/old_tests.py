"""The tests that the base had: which were deleted, skipped, renamed or moved, as far as the files show."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sia.base import paths
from sia.proof import catalog
from sia.proof.sources.shapes import SourceTest
from sia.proof.tree import Tree
from sia.proof.trials.base import Base
from sia.store.records import OldTest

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
