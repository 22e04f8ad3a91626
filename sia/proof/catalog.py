"""The project's tests: those written in its files, joined with the results that runs reported."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sia.base import text
from sia.base.hashes import digest
from sia.code import roles
from sia.code.roles import is_test_file
from sia.proof import sources
from sia.proof.reports.shapes import TestResult
from sia.proof.runs import Standing
from sia.proof.sources.shapes import Reading, SourceTest
from sia.proof.tree import Tree


class Test(NamedTuple):
    """One test with a result for each of its cases, or a whole test file when SIA cannot see inside it."""

    id: str
    path: str | None
    label: str
    skipped: bool
    results: list[tuple[Standing, TestResult]]
    lines: range | None = None
    fingerprint: str = ""
    words: Sequence[str] = ()
    # For an inherited test, the id of the place where it is written.
    origin: str | None = None

    @property
    def written_in(self) -> str | None:
        return self.origin.partition("::")[0] if self.origin else self.path

    @property
    def is_whole_file(self) -> bool:
        return self.id == self.path and not self.results


class Catalog(NamedTuple):
    tests: list[Test]
    headers: dict[str, str]


def may_hold_tests(path: str) -> bool:
    """Rust keeps unit tests beside the code, and a mixin's tests are often in a file that is no test file."""
    if is_test_file(path) or path.endswith(".rs"):
        return True
    return sources.can_inherit(path) and roles.role(path, True) == roles.TEST


def _read(tree: Tree, path: str) -> Reading:
    def read() -> Reading:
        return sources.read(path, text.try_read(os.path.join(tree.store.root, path)) or "")

    return tree.store.log.memo("tests " + path, tree.content[path], read)


def read_old(tree: Tree, path: str, content: bytes) -> Reading:
    old = content.decode(errors="replace")
    return tree.store.log.memo("old tests " + path, digest(old, 16), lambda: sources.read(path, old))


def written(tree: Tree, swapped: Mapping[str, bytes | None]) -> dict[str, list[SourceTest]]:
    """The tests of each file, were these files swapped into the working tree. None stands for no file."""
    readings = {
        path: _read(tree, path) for path in tree.content if path not in swapped and may_hold_tests(path)
    }
    readings |= {
        path: read_old(tree, path, old) for path, old in swapped.items() if old and may_hold_tests(path)
    }
    found = sources.collected(readings)
    return {path: tests for path, tests in found.items() if is_test_file(path) or path.endswith(".rs")}


def identity(path: str, test: SourceTest) -> str:
    return "::".join([path, *test["suite"], test["name"]])


def _test(path: str, found: SourceTest) -> Test:
    lines = range(found["line"], found["end_line"] + 1)
    origin = "::".join([*found["origin"], found["name"]]) if "origin" in found else None
    label, skipped, fingerprint = found["label"], found["skipped"], found["fingerprint"]
    return Test(identity(path, found), path, label, skipped, [], lines, fingerprint, found["words"], origin)


def build(tree: Tree, standings: Sequence[Standing]) -> Catalog:
    reported = {result["file"] for standing in standings for result in standing.tests}
    readings = {path: _read(tree, path) for path in tree.content if path in reported or may_hold_tests(path)}
    held = {
        path: found
        for path, found in sources.collected(readings).items()
        if is_test_file(path) or path in reported or path.endswith(".rs")
    }
    tests = {identity(path, each): _test(path, each) for path, found in held.items() for each in found}
    for standing in standings:
        paired = sources.pair(list(standing.tests), held)
        for result in standing.tests:
            name = identity(*paired[result["id"]]) if result["id"] in paired else result["id"]
            label = "\n".join([*result["suite"], result["name"]])
            tests.setdefault(name, Test(name, result["file"], label, False, [])).results.append(
                (standing, result)
            )
    seen = {test.path for test in tests.values()}
    headers = {path: readings[path]["header"] for path in held}
    for path, header in headers.items():
        if path not in seen and is_test_file(path) and not readings[path]["tests"]:
            tests[path] = Test(path, path, header, False, [])
    return Catalog(list(tests.values()), headers)
