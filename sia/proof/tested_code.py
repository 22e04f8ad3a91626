"""Which tests exercise which public symbols of existing code: the topics that a drafted spec is made of."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sia.base import paths
from sia.code import public_symbols, reach, roles
from sia.code.bindings import BODIES
from sia.code.call_graph import TOP_LEVEL, Calls, Use
from sia.code.graph import Definition
from sia.proof.catalog import Test
from sia.proof.trials import mutants
from sia.search.index import Index

MOST_TOPICS = 30
_MOST_TESTS = 8
_MOST_SYMBOLS = 150
_MOST_CALLERS = 12
# How surely a test exercises a symbol. Being named after it counts for more than any of these.
_IN_ITS_BODY, _IN_ITS_SETUP, _THROUGH_A_CALLER, _NAMED = 3, 2, 1, 4


class Topic(NamedTuple):
    """What one requirement is about. `origin` tells it from the others, whatever number it is given."""

    origin: str
    subject: str
    code: list[Definition]
    tests: list[Test]
    tests_found: int
    is_direct: bool = True


class Survey(NamedTuple):
    topics: list[Topic]
    untested: list[Definition]
    # The file of each topic or symbol that there was no room for.
    left_out: list[str]


def address(found: Definition) -> str:
    return f"{found.path}::{found.symbol.qualified}"


def _words(name: str) -> str:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_]", name)
    return f" {' '.join(each.lower().removesuffix('s') for each in words)} "


def _is_named_after(name: str, found: Definition) -> bool:
    return _words(found.symbol.name) in _words(name)


def _title(test: Test) -> str:
    return test.id.partition("::")[2]


def _naming(test: Test, found: Definition) -> int:
    """2 when its file, suite or own name is just the symbol's, and 1 when its title has that among other words."""
    file, *names = test.id.split("::")
    stem = file.rpartition("/")[2].partition(".")[0]
    bare = (re.sub(r" (?:test|spec|case)(?= )", "", _words(each)) for each in (stem, *names))
    return 2 if _words(found.symbol.name) in bare else int(_is_named_after(_title(test), found))


def _topic(origin: str, subject: str, code: list[Definition], tests: Sequence[Test]) -> Topic:
    return Topic(origin, subject, code, list(tests[:_MOST_TESTS]), len(tests))


class _Surveyor:
    def __init__(self, index: Index, tests: Sequence[Test]) -> None:
        self._index, self._graph, self._calls = index, index.graph, Calls(index.graph)
        self._tests = {each.id: each for each in tests if not each.skipped}
        self._in_file: dict[str, list[Test]] = defaultdict(list)
        for each in self._tests.values():
            self._in_file[each.path or ""].append(each)
        self._uses = cache(self._sure_uses)
        self._public = cache(self._with_behaviour)
        self._scores = cache(self._score)

    def _sure_uses(self, found: Definition) -> list[Use]:
        """Of several overloads, uses are bound to one. A guess will do for a name that nothing else has."""
        bound = self._calls.bindings.defined(found.path).get(found.symbol.qualified, found.symbol)
        uses = self._calls.uses(Definition(found.path, bound))
        rivals = {address(each) for each in self._graph.definitions(bound.name)} - {address(found)}
        may_guess = not rivals and bound.kind != "method"
        return [use for use in uses if use.kind != "import" and (may_guess or not use.guessed)]

    def _with_behaviour(self, path: str) -> list[Definition]:
        """A bare exception class or an interface does nothing that a test could show."""
        found = public_symbols.of_file(self._graph, path)
        source = (self._graph.read(path) or "").encode(errors="replace")
        lines = {each.line for each in mutants.of(path, source, None)} if found else set()
        return [
            each
            for each in found
            if each.symbol.kind != "interface"
            if any(
                part.kind in BODIES or not lines.isdisjoint(range(part.line, part.end_line + 1))
                for part in public_symbols.parts(self._graph, path, each.symbol.qualified)
            )
        ]

    def _using(self, use: Use) -> Iterator[tuple[Test, int]]:
        """The tests that hold this use, or that rely on the fixture, table or class attribute that does."""
        path, holder = use.user
        own = self._in_file.get(path, [])
        if inside := [each for each in own if each.lines and use.line in each.lines]:
            yield from ((each, _IN_ITS_BODY) for each in inside)
        elif self._graph.files[path].role == roles.TEST:
            suite = holder.qualified.partition(".")[0]
            for each in own:
                is_reliant = holder.name in each.words or f"::{suite}::" in each.id
                if each.is_whole_file or is_reliant or _is_named_after(_title(each), use.used):
                    yield each, _IN_ITS_SETUP

    def _direct(self, found: Definition) -> dict[str, int]:
        scores: dict[str, int] = {}
        for used in (found, *public_symbols.methods(self._graph, found)):
            for test, score in (pair for use in self._uses(used) for pair in self._using(use)):
                scores[test.id] = max(score, scores.get(test.id, 0))
        # `describe Fee` is itself a definition of that name, to which the uses inside it are bound.
        for edge in self._graph.importers(found.path):
            described = f"{edge.source}::{found.symbol.name}::"
            for test in self._in_file.get(edge.source, ()):
                if test.id.startswith(described) and not {found.symbol.name, "subject"}.isdisjoint(
                    test.words
                ):
                    scores.setdefault(test.id, _IN_ITS_BODY)
        return scores

    def _score(self, found: Definition) -> dict[str, int]:
        scores = self._direct(found)
        if not scores:
            users = dict.fromkeys(use.user for use in self._uses(found) if use.user.symbol != TOP_LEVEL)
            callers = [each for each in users if self._graph.files[each.path].role == roles.SOURCE]
            scores = {
                name: _THROUGH_A_CALLER for each in callers[:_MOST_CALLERS] for name in self._direct(each)
            }
        return {name: score + _NAMED * _naming(self._tests[name], found) for name, score in scores.items()}

    def _best_first(self, found: Definition) -> list[Test]:
        """Where some tests are named after it, the others mostly use it to set something else up."""
        scores = self._scores(found)
        named = [name for name, score in scores.items() if score > _NAMED]
        home = _words(found.path.rpartition("/")[2].partition(".")[0])

        def rank(test: Test) -> tuple[int, bool, bool]:
            file = test.path or ""
            return -scores[test.id], not _is_named_after(file, found), home not in _words(file)

        return sorted((self._tests[name] for name in named or scores), key=rank)

    def _likeliest(self, symbols: Sequence[Definition]) -> list[Definition]:
        said = Counter(word for each in self._tests.values() for word in each.words)
        titles = " ".join(_words(each.id) for each in self._tests.values())

        def rank(found: Definition) -> int:
            return -min(said[found.symbol.name], titles.count(_words(found.symbol.name)))

        return sorted(symbols, key=rank) if len(symbols) > _MOST_SYMBOLS else list(symbols)

    def _of_whole_file(self, path: str) -> list[Topic]:
        """Tests that start a program name none of its symbols, but are often named after its file."""
        files = reach.tests_of(self._graph, self._index.commits, path, 3)
        named = (each.path for each in files if "name" in each.reasons)
        tests = [test for file in named for test in self._in_file.get(file, [])]
        return [_topic(path, path, [], tests)] if tests else []

    def of_source(self, files: Sequence[str]) -> Survey:
        symbols = [each for path in files for each in public_symbols.of_file(self._graph, path)]
        if len(symbols) <= 2:
            # One class to a file, as in Java, would make one requirement of everything.
            inner = {each: public_symbols.methods(self._graph, each) for each in symbols}
            split = {each: own for each, own in inner.items() if sum(map(bool, map(self._direct, own))) > 1}
        else:
            split = {}
        ranked = self._likeliest(symbols)
        looked_at = sorted(ranked[:_MOST_SYMBOLS], key=symbols.index)
        units = [
            unit for each in looked_at if each in self._public(each.path) for unit in split.get(each, [each])
        ]
        topics = [
            _topic(address(each), each.symbol.qualified, [each], tests)
            for each in units
            if (tests := self._best_first(each))
        ]
        covered = {each.code[0].path for each in topics}
        if len(topics) > MOST_TOPICS:
            # What tests use themselves has the first claim to the room there is.
            topics = [
                each if self._direct(each.code[0]) else each._replace(is_direct=False) for each in topics
            ]
        others = dict.fromkeys(each.path for each in units) if topics else files[:_MOST_SYMBOLS]
        topics += [each for path in others if path not in covered for each in self._of_whole_file(path)]
        whole = {each.origin for each in topics}
        untested = [each for each in units if not self._scores(each) and each.path not in whole]
        untested.sort(key=lambda each: bool(re.search(r"(?:^|/)(?:_(?!_)|internal/)", each.path)))
        return Survey(topics, untested, [each.path for each in ranked[_MOST_SYMBOLS:]])

    def _used_by(self, tests: Sequence[Test]) -> list[Definition]:
        """The public symbols that these tests exercise: one that they are named after, else the most used."""
        names = {word for each in tests for word in each.words if word.isidentifier()}
        names |= {each.name for test in tests[:1] for each in self._graph.facts(test.path or "").imports}
        totals = {
            found: total
            for name in sorted(names - {""})
            for found in self._graph.definitions(name)
            if self._graph.files[found.path].role == roles.SOURCE and found in self._public(found.path)
            if (total := sum(score for each in tests if (score := self._scores(found).get(each.id, 0)) > 1))
        }
        return sorted(totals, key=lambda each: (-totals[each], len(self._scores(each))))

    def of_tests(self, path: str) -> Iterator[Topic]:
        """One for each class or `describe` block, and for the loose tests of each symbol."""
        groups: dict[tuple[str, str], list[Test]] = defaultdict(list)
        for test in self._in_file.get(path, []):
            suite, is_nested, _ = _title(test).partition("::")
            if is_nested:
                groups[f"{path}::{suite}", suite].append(test)
            else:
                used = self._used_by([test])
                subject = used[0].symbol.qualified if used else path
                groups[f"{path} ({subject})" if used else path, subject].append(test)
        for (origin, subject), tests in groups.items():
            used = self._used_by(tests)
            named = [each for each in used if _is_named_after(subject, each)]
            yield _topic(origin, subject, named[:3] or used[:3], tests)


def _bounded(found: Survey) -> Survey:
    best = sorted(found.topics, key=lambda each: (not each.is_direct, -each.tests_found))[:MOST_TOPICS]
    rest = [re.split(r"::| \(", each.origin)[0] for each in found.topics if each not in best]
    return Survey([each for each in found.topics if each in best], found.untested, [*rest, *found.left_out])


def survey(index: Index, tests: Sequence[Test], path: str) -> Survey | None:
    """None when there is no code at `path`. A folder that holds both source and tests is taken by its source."""
    files = [each for each in index.graph.files.values() if path == "." or paths.contains(path, each.path)]
    surveyor = _Surveyor(index, tests)
    if source := [each.path for each in files if each.role == roles.SOURCE]:
        return _bounded(surveyor.of_source(source))
    written = {each.path for each in tests}
    if not (of_tests := [each.path for each in files if each.path in written]):
        return None
    topics: list[Topic] = []
    while of_tests and len(topics) <= MOST_TOPICS:
        topics += surveyor.of_tests(of_tests.pop(0))
    return _bounded(Survey(topics, [], of_tests))
