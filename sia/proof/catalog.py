"""The project's tests: those written in its files, each paired with the results that runs reported for it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sia.base import paths, text
from sia.base.hashes import digest
from sia.base.lazy_pattern import lazy_pattern
from sia.base.redaction import REDACTED, redact
from sia.code import roles
from sia.code.roles import is_test_file
from sia.proof.collected_tests import SourceTest, WrittenFile, collected
from sia.proof.runners.reported import TestResult
from sia.proof.runs import Standing
from sia.proof.working_tree import Tree

if TYPE_CHECKING:
    _Found = tuple[str, SourceTest]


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
    assertions: int = 0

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
    from sia.proof import written_tests

    return written_tests.can_inherit(path) and roles.role(path, True) == roles.TEST


def _holders(tree: Tree) -> set[str]:
    """The working tree's files that may hold tests. Their names alone decide."""

    def find() -> set[str]:
        names = digest("\0".join(tree.content))
        return set(tree.store.log.memo("test files", names, lambda: [*filter(may_hold_tests, tree.content)]))

    return tree.once("test files", find)


def _parsed(path: str, source: str) -> WrittenFile:
    from sia.proof import written_tests

    return written_tests.read(path, source)


def _read(tree: Tree, path: str) -> WrittenFile:
    def read() -> WrittenFile:
        return _parsed(path, text.try_read(os.path.join(tree.store.root, path)) or "")

    return tree.store.log.memo("tests " + path, tree.content[path], read)


def read_old(tree: Tree, path: str, content: bytes) -> WrittenFile:
    old = content.decode(errors="replace")
    return tree.store.log.memo("old tests " + path, digest(old, 16), lambda: _parsed(path, old))


def written(tree: Tree, swapped: Mapping[str, bytes | None]) -> dict[str, list[SourceTest]]:
    """The tests of each file, were these files swapped into the working tree. None stands for no file."""
    kept = _holders(tree).difference(swapped)
    readings = {path: _read(tree, path) for path in tree.content if path in kept}
    readings |= {
        path: read_old(tree, path, old) for path, old in swapped.items() if old and may_hold_tests(path)
    }
    found = collected(readings)
    return {path: tests for path, tests in found.items() if is_test_file(path) or path.endswith(".rs")}


def identity(path: str, test: SourceTest) -> str:
    return "::".join([path, *test["suite"], test["name"]])


def _test(path: str, found: SourceTest) -> Test:
    lines = range(found["line"], found["end_line"] + 1)
    origin = "::".join([*found["origin"], found["name"]]) if "origin" in found else None
    label, skipped, fingerprint = found["label"], found["skipped"], found["fingerprint"]
    name, words = identity(path, found), found["words"]
    return Test(name, path, label, skipped, [], lines, fingerprint, words, origin, found["assertions"])


def build(tree: Tree, standings: Sequence[Standing]) -> Catalog:
    reported = {result["file"] for standing in standings for result in standing.tests}
    wanted = reported | _holders(tree)
    readings = {path: _read(tree, path) for path in tree.content if path in wanted}
    held = {
        path: found
        for path, found in collected(readings).items()
        if is_test_file(path) or path in reported or path.endswith(".rs")
    }
    tests = {identity(path, each): _test(path, each) for path, found in held.items() for each in found}
    for standing in standings:
        paired = pair(list(standing.tests), held)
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


def named(catalog: Catalog, name: str) -> list[Test]:
    """The tests that a user's `name` stands for: an id, the end of one, a class, a file or a folder."""

    def answers_to(test: Test) -> bool:
        known = (test.id, test.origin or test.id, *(result["id"] for _, result in test.results))
        in_path = test.path is not None and paths.contains(name, test.path)
        without_class = f"{test.path}::{test.id.rpartition('::')[2]}"
        return in_path or name == without_class or any(f"::{name}::" in f"::{each}::" for each in known)

    return [test for test in catalog.tests if answers_to(test)]


_COMPUTED = lazy_pattern(r"\$\{[^}]*+\}")
# `test_a[1]`, `a(String)[2]`, Surefire 2's `a{String}[2]`,
# `testA with data set #0`, xdist's `test_a@group`, Go's `case#01`.
_CASE = lazy_pattern(r"(\w++)(?:[\[({@].*| with data set .*)|(.+)#\d\d", re.DOTALL)
_PREFIX = 6


def pair(
    results: Sequence[TestResult], tests_by_path: Mapping[str, Sequence[SourceTest]]
) -> dict[str, tuple[str, SourceTest]]:
    """Result id to its file and test. Cases and subtests go to the test that made them.

    When two tests fit equally well, neither is chosen.
    """
    index = _Index(
        tests_by_path,
        is_redacted=any(REDACTED in name for each in results for name in (*each["suite"], each["name"])),
    )
    found = ((result["id"], _choose(result, index.candidates(result))) for result in results)
    return {id: test for id, test in found if test}


class _Index:
    """Tests by their whole title, since some runners join the enclosing names and some keep them apart."""

    def __init__(self, tests_by_path: Mapping[str, Sequence[SourceTest]], *, is_redacted: bool) -> None:
        """Redacting every title is slow, and matters only when some result's title was."""
        self._as_reported = redact if is_redacted else str
        self.exact: dict[tuple[str | None, str], list[_Found]] = {}
        self.computed: dict[tuple[str | None, str], list[tuple[list[str], _Found]]] = {}
        for path, tests in tests_by_path.items():
            for test in tests:
                self._add(path, test)

    def _add(self, path: str, test: SourceTest) -> None:
        names = [self._as_reported(name) for name in (*_modules(path), *test["suite"], test["name"])]
        title = _title([name.replace(" ", "_") for name in names] if path.endswith(".go") else names)
        pieces = _COMPUTED.split(title)
        for file in (path, None):
            self.exact.setdefault((file, title), []).append((path, test))
            # A name that is all computed would claim any stray result.
            if len(pieces) > 1 and (file or "".join(pieces).strip()):
                self.computed.setdefault((file, pieces[0][:_PREFIX]), []).append((pieces, (path, test)))

    def candidates(self, result: TestResult) -> list[_Found]:
        for title in _titles(result):
            if found := self.exact.get((result["file"], title)) or self._fitting(result["file"], title):
                return found
        return []

    def _fitting(self, file: str | None, title: str) -> list[_Found]:
        prefixes = {title[:length] for length in range(_PREFIX + 1)}
        fitting = [
            (len("".join(pieces)), found)
            for prefix in prefixes
            for pieces, found in self.computed.get((file, prefix), [])
            if _fits(pieces, title)
        ]
        closest = max((length for length, _ in fitting), default=0)
        return [found for length, found in fitting if length == closest]


def _modules(path: str) -> list[str]:
    """A Rust test is reported under the module path of its file."""
    inside = re.search(r"(?:^|/)src/(?!bin/)(.*)\.rs$", path)
    parts = inside[1].split("/") if inside else []
    return parts[:-1] if parts[-1:] == ["mod"] or parts in (["lib"], ["main"]) else parts


def _title(names: Iterable[str]) -> str:
    """Runners differ in what they put between names, and Mocha drops `#`."""
    return " ".join(word for word in re.split(r"[\s/#.]+", " ".join(names)) if word not in ("", ">"))


def _titles(result: TestResult) -> Iterator[str]:
    names = [*result["suite"], result["name"]]
    while names:
        yield _title(names)
        if case := _CASE.fullmatch(names[-1]):
            yield _title([*names[:-1], case[1] or case[2]])
        names.pop()


def _fits(pieces: list[str], title: str) -> bool:
    position = len(pieces[0])
    for piece in pieces[1:-1]:
        position = title.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return title.startswith(pieces[0]) and title.endswith(pieces[-1], position)


def _choose(result: TestResult, candidates: list[_Found]) -> _Found | None:
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    # What the id holds besides the names (a package, a crate) may tell the files apart.
    owner, separator, _ = result["id"].partition(f"::{[*result['suite'], result['name']][0]}")
    words = _words(owner) if separator else set()
    scores = [
        (len(words & _words(path)), test["suite"] == result["suite"], test["name"] == result["name"])
        for path, test in candidates
    ]
    best = max(scores)
    return candidates[scores.index(best)] if scores.count(best) == 1 else None


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text))
