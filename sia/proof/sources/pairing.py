"""Which written test each reported result is. When two fit equally well, neither is chosen."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from sia.base.redaction import redact

if TYPE_CHECKING:
    from sia.proof.reports.shapes import TestResult
    from sia.proof.sources.shapes import SourceTest

    _Found = tuple[str, SourceTest]

_COMPUTED = re.compile(r"\$\{[^}]*+\}")
# `test_a[1]`, `a(String)[2]`, `testA with data set #0`, xdist's `test_a@group`, Go's `case#01`.
_CASE = re.compile(r"(\w++)(?:[\[(@].*| with data set .*)|(.+)#\d\d", re.DOTALL)
_PREFIX = 6


def pair(
    results: Iterable[TestResult], tests_by_path: Mapping[str, Sequence[SourceTest]]
) -> dict[str, tuple[str, SourceTest]]:
    """Result id to its file and test. Cases and subtests go to the test that made them."""
    index = _Index(tests_by_path)
    found = ((result["id"], _choose(result, index.candidates(result))) for result in results)
    return {id: test for id, test in found if test}


class _Index:
    """Tests by their whole title, since some runners join the enclosing names and some keep them apart."""

    def __init__(self, tests_by_path: Mapping[str, Sequence[SourceTest]]) -> None:
        self.exact: dict[tuple[str | None, str], list[_Found]] = {}
        self.computed: dict[tuple[str | None, str], list[tuple[list[str], _Found]]] = {}
        for path, tests in tests_by_path.items():
            for test in tests:
                self._add(path, test)

    def _add(self, path: str, test: SourceTest) -> None:
        names = [redact(name) for name in (*_modules(path), *test["suite"], test["name"])]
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
