"""Which code to break for a requirement of existing code: what its text names, or else the change's path."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sia.base import paths
from sia.base.findings import some
from sia.base.lazy_pattern import lazy_pattern
from sia.base.text import word_stem
from sia.code import public_symbols
from sia.code.call_graph import Calls
from sia.code.facts import Symbol
from sia.proof.edit_reach import Edits
from sia.proof.trials import mutants
from sia.proof.trials.mutants import Mutant
from sia.proof.trials.sides import Sides
from sia.proof.trials.trial import Subject
from sia.search.index import Index

_QUOTED, _BARE = lazy_pattern(r"`([^`\n]+)`"), lazy_pattern(r"[\w@./-]*\w/?(?:::[\w$.]*[\w$])?")
_FIRST_FUNCTIONS, _FIRST_MUTANTS = 4, 3
_MOST_FILES, _MOST_FUNCTIONS = 12, 24

Lines = dict[str, set[int]]


class Aim(NamedTuple):
    name: str
    # The nearest code first. A later round is tried only when no test notices an earlier one.
    rounds: Iterable[list[Mutant]]


class _Function(NamedTuple):
    path: str
    lines: range
    named: set[str]
    written: set[str]


def _symbols(index: Index, files: Sequence[str]) -> dict[str, list[Symbol]]:
    facts = {path: index.graph.facts(path) for path in files}
    return {
        path: [each for each in facts[path].symbols if each.kind in ("function", "method")] for path in files
    }


def _likeliest(functions: Sequence[_Function], said: set[str]) -> list[_Function]:
    """A rare word counts for more than a common one, and one in a name for more than one in a long body."""
    spread = Counter(stem for each in functions for stem in said & (each.named | each.written))
    weight = {stem: math.log(1 + len(functions) / number) for stem, number in spread.items()}

    def score(each: _Function) -> float:
        in_body = sum(weight[stem] for stem in sorted(said & each.written))
        in_name = sum(weight[stem] for stem in sorted(said & each.named))
        return in_name + 3 * in_body / math.log(8 + len(each.written))

    return sorted(functions, key=lambda each: -score(each))


def _stems(text: str) -> set[str]:
    return {word_stem(each.lower()) for each in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", text)}


def _lines(index: Index, symbols: Sequence[tuple[str, str]]) -> tuple[Lines, Lines]:
    """Those of the symbols themselves, and those of the code that they hand their work to."""
    calls = Calls(index.graph)
    helpers = [
        (each.path, each.symbol.qualified) for one in symbols for each in public_symbols.helpers(calls, *one)
    ]
    own: Lines = defaultdict(set)
    further: Lines = defaultdict(set)
    for lines, named in ((own, symbols), (further, helpers)):
        for path, name in named:
            for part in public_symbols.parts(index.graph, path, name):
                lines[path].update(range(part.line, part.end_line + 1))
    return own, further


class Sights:
    def __init__(self, sides: Sides, path: str) -> None:
        self._sides, self._path, self._edits = sides, path, Edits(sides.tree)
        self._code = sides.code(sides.tree.content)
        self._symbols: dict[str, list[Symbol]] = {}
        self._functions = cache(self._functions_in)
        self._of_file: Callable[[str], list[Mutant]] = cache(
            lambda path: mutants.of(path, sides.now(path) or b"", None)
        )

    def _under(self, path: str) -> list[str]:
        return [each for each in self._code if path == "." or paths.contains(path, each)]

    def _files(self, said: str) -> list[str]:
        """A word is a path only with a dot or a slash in it. It may leave out leading folders."""
        name = said.removeprefix("./").rstrip("/")
        if not re.search(r"[./]", said) or not name.strip("."):
            return []
        return self._under(name) or [each for each in self._code if paths.names(name, each)]

    def _functions_in(self, path: str) -> list[_Function]:
        lines = (self._sides.now(path) or b"").decode(errors="replace").split("\n")
        return [
            _Function(
                path,
                range(each.line, each.end_line + 1),
                _stems(f"{path.rpartition('/')[2]} {each.qualified}"),
                _stems("\n".join(lines[each.line - 1 : each.end_line])),
            )
            for each in self._symbols[path]
        ]

    def _of_files(self, files: Sequence[str], text: str, group: Sequence[Subject]) -> Iterator[list[Mutant]]:
        """The likeliest functions go one at a time, since among many mutants one nearly always crashes first."""
        if unread := [path for path in files if path not in self._symbols]:
            self._symbols |= Index.of(self._sides.tree.store).use(lambda index: _symbols(index, unread))
        said = _stems(
            " ".join([_QUOTED.sub(" ", text), *(each.test.id.partition("::")[2] for each in group)])
        )
        ranked = _likeliest([each for path in files for each in self._functions(path)], said)
        for each in ranked[:_FIRST_FUNCTIONS]:
            yield self._on({each.path: set(each.lines)})[:_FIRST_MUTANTS]
        if len(files) <= _MOST_FILES:
            yield [each for path in files for each in self._of_file(path)]
        else:
            yield [one for each in ranked[:_MOST_FUNCTIONS] for one in self._on({each.path: set(each.lines)})]

    def _loaded(self, group: Sequence[Subject]) -> list[str]:
        return self._sides.code(self._edits.loaded_by(filter(None, (each.test.path for each in group))))

    def _on(self, lines: Lines) -> list[Mutant]:
        return [
            each
            for path in self._sides.code(lines)
            for each in self._of_file(path)
            if each.line in lines[path]
        ]

    def at(self, text: str, group: Sequence[Subject]) -> Aim:
        """`text` is all that the spec says of the requirement, and `group` its tests."""
        words = dict.fromkeys([*_QUOTED.findall(text), *_BARE.findall(_QUOTED.sub(" ", text))])
        named = {word: found for word in words if (found := self._files(word.partition("::")[0]))}
        symbols = [(path, word.partition("::")[2]) for word in named if "::" in word for path in named[word]]
        if symbols:
            own, further = Index.of(self._sides.tree.store).use(lambda index: _lines(index, symbols))
            whole = (path for word in named if "::" not in word for path in named[word] if path not in own)
            rest = [each for path in list(whole)[:_MOST_FILES] for each in self._of_file(path)]
            if own:
                return Aim(some(list(named), 3), [self._on(own), self._on(further), rest])
        files = list(dict.fromkeys(path for found in named.values() for path in found))
        if files := files or self._under(self._path):
            name = some(list(named), 3) or self._path
            if len(files) > _MOST_FILES:
                name = f"the likeliest parts of {name}, as the requirement names no single file"
            return Aim(name, self._of_files(files, text, group))
        reached = self._loaded(group) or self._code
        return Aim("the code that it reaches", self._of_files(reached, text, group))
