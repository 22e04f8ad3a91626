"""The tests that the base had: which were deleted, skipped, renamed or moved, as far as the files show."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sia.base import paths, text
from sia.code.roles import is_test_file
from sia.store.records import OldTest
from sia.workflow.proof import catalog, sources
from sia.workflow.proof.sources.shapes import SourceTest
from sia.workflow.proof.tree import Tree
from sia.workflow.proof.trials.base import Base

Written = Mapping[str, Sequence[SourceTest]]

# The share of their words that a test and its renamed, edited self have in common.
_ALIKE = 0.6


class Lost(NamedTuple):
    tests: list[OldTest]
    # The name that an old test has now.
    successors: dict[str, str]
    # Why the trial could not be made, so that `tests` is only what the files show.
    cause: str = ""


def scan(files: Mapping[str, bytes | str | None]) -> Written:
    contents = {path: text.decode(held) if isinstance(held, bytes) else held for path, held in files.items()}
    return {
        path: sources.scan(path, content)
        for path, content in contents.items()
        if content and (is_test_file(path) or path.endswith(".rs"))
    }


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


def of_base(tree: Tree, base: Base) -> Lost:
    now = {path: text.try_read(os.path.join(tree.store.root, path)) for path in base.files}
    return in_the_files(scan(base.files), scan(now))


def gone(tree: Tree, base: Base) -> list[str]:
    return [each["test"] for each in of_base(tree, base).tests if each["fate"] == "deleted"]


def is_named(test: str, name: str) -> bool:
    """Whether a user's `name` stands for this test: its id, a part of that, its file or a folder above."""
    path, _, inner = test.partition("::")
    without_class = f"{path}::{inner.rpartition('::')[2]}"
    return f"::{name}::" in f"::{test}::" or name == without_class or paths.contains(name, path)
