"""What a change to some definitions reaches, from symbol to symbol. Sure ways are followed before any guess."""

from __future__ import annotations

from functools import cached_property
from heapq import heappop, heappush
from typing import TYPE_CHECKING, NamedTuple

from sia.code import reach, roles
from sia.code.bindings import BODIES
from sia.code.call_graph import TOP_LEVEL
from sia.code.graph import Definition, Graph
from sia.code.languages import SCRIPTS
from sia.code.possible_uses import SCRIPT, PossibleUses, Way
from sia.code.reach import FRONTS, Reached

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator

# With no depth given, a walk goes on by imports alone after this much of `PossibleUses.effort`.
_MOST_EFFORT = 8_000
# Followed to the end, most files of a library reach most others.
_NEAR = 2


class _Cost(NamedTuple):
    guessed: bool
    distance: int


_UNREACHED = _Cost(True, 1 << 30)


def _label(used: Definition) -> str:
    return f"{used.path}::{used.symbol.qualified}".removesuffix("::")


def definitions_in(uses: PossibleUses, paths: Iterable[str]) -> list[Definition]:
    return [Definition(path, each) for path in paths for each in uses.calls.bindings.defined(path).values()]


class Walk:
    """A file's top level stands for loading it, so from there the walk follows imports."""

    def __init__(
        self,
        uses: PossibleUses,
        depth: int | None = None,
        *,
        may_guess: bool = True,
        only_values: bool = False,
    ) -> None:
        """With `only_values`, it stops at each function, and so finds those that read a constant or a type.

        Without `may_guess`, it keeps to source files, and bounds its effort at any depth.
        """
        self._uses, self._graph = uses, uses.graph
        self._depth, self._may_guess, self._only_values = depth, may_guess, only_values
        self._last_effort = uses.effort + _MOST_EFFORT
        self._waiting: list[tuple[_Cost, Definition]] = []
        self.symbols: dict[Definition, _Cost] = {}
        self._starts: set[Definition] = set()
        self._files: dict[str, tuple[_Cost, str]] = {}
        # The lines that use something reached, in files that have routes.
        self.lines: set[tuple[str, int]] = set()
        # Why more may be reached than was found, with the first example of each kind.
        self.doubts: dict[str, str] = {}
        # The importers whose use of a changed file no symbol shows.
        self.opaque: list[str] = []

    @property
    def _is_spent(self) -> bool:
        return (self._depth is None or not self._may_guess) and self._uses.effort > self._last_effort

    @cached_property
    def _loaders(self) -> Collection[str]:
        own = [path for path, (_, via) in self._files.items() if not via]
        return reach.dependents(self._graph, own, None, self._uses.packages)

    @cached_property
    def files(self) -> dict[str, Reached]:
        """The sure ones first, then the nearest. A file that never loads the code is no guess, whatever names it shares."""
        return {
            path: Reached(cost.distance, via, cost.guessed)
            for path, (cost, via) in sorted(self._files.items(), key=lambda each: (each[1][0], each[0]))
            if via and (not cost.guessed or path in self._loaders)
        }

    def _note(self, path: str, cost: _Cost, via: str) -> None:
        if path not in self._files or cost < self._files[path][0]:
            self._files[path] = cost, via

    def _add(self, user: Definition, cost: _Cost, via: str) -> None:
        if cost.guessed and not self._may_guess:
            return
        if self._depth is not None and cost.distance > self._depth:
            if user not in self.symbols:
                self.doubts.setdefault("depth", f"--depth {self._depth} stopped it before {_label(user)}")
            return
        self._note(user.path, cost, via)
        if self._uses.is_leaf_test(user.path):
            user = Definition(user.path, TOP_LEVEL)
        if cost < self.symbols.get(user, _UNREACHED):
            self.symbols[user] = cost
            heappush(self._waiting, (cost, user))

    def _ways(self, used: Definition, cost: _Cost) -> Iterator[Way]:
        uses, best = self._uses, _Cost(cost.guessed, cost.distance + 1)
        if used.symbol == TOP_LEVEL:
            yield from (Way(Definition(path, TOP_LEVEL), True) for path in uses.importers(used.path))
            return

        def is_wanted(user: Definition) -> bool:
            # A use that adds no user may still be the first sign of a dynamic call, belong to a route, or run at load.
            is_telling = (self._may_guess and not self.doubts) or self._graph.facts(user.path).routes
            may_load = (
                is_run and user.symbol.kind not in BODIES and (user.path, TOP_LEVEL) not in self.symbols
            )
            return bool(is_telling) or may_load or best < self.symbols.get(user, _UNREACHED)

        # A class that is reached for a method's sake runs none of that as it is made.
        is_run = used.symbol.kind in BODIES or any(
            Definition(used.path, each) in self.symbols for each in uses.calls.constructors(used)
        )
        # What only names such a class is at most handed an instance that another made.
        is_only_made = is_run and used.symbol.kind not in BODIES and used not in self._starts
        for path, name in () if self._is_spent else uses.places(used):
            if not self._may_guess and self._graph.files[path].role != roles.SOURCE:
                continue
            for way in uses.named_in(path, name, used, is_wanted):
                yield way._replace(guessed=True) if is_only_made and way.only_names else way
                if is_run and self._may_guess and not self._only_values and uses.at_load(way, used):
                    yield Way(Definition(way.user.path, TOP_LEVEL), True)
            if self._is_spent:
                break
        if self._is_spent:
            self.doubts.setdefault("effort", "It reaches so much that the rest was followed by imports alone")
            yield Way(Definition(used.path, TOP_LEVEL), True)
            return
        yield from uses.unnamed(used)

    def _go(self) -> Walk:
        while self._waiting:
            cost, used = heappop(self._waiting)
            if cost != self.symbols[used] or used.symbol == SCRIPT:
                continue
            # The last step is looked past only to learn whether there is more.
            if cost.distance == self._depth and ("depth" in self.doubts or not self._may_guess):
                continue
            if cost.guessed and not self._only_values and all(each in self._files for each in self._loaders):
                continue
            if self._only_values and used.symbol.kind in BODIES:
                continue
            for way in self._ways(used, cost):
                # What holds a definition is no step away from it.
                step = bool(way.line or way.user.path != used.path)
                self._add(way.user, _Cost(cost.guessed or way.guessed, cost.distance + step), _label(used))
                if way.line and (self._depth is None or cost.distance < self._depth):
                    self.lines.add((way.user.path, way.line))
                if way.doubt:
                    self.doubts.setdefault(*way.doubt)
        return self

    def from_symbols(self, starts: Collection[Definition]) -> Walk:
        self._starts.update(starts)
        for each in starts:
            self._add(each, _Cost(False, 0), "")
        return self._go()

    def from_symbol(self, start: Definition) -> Walk:
        """A class stands for its members too."""
        prefix = f"{start.symbol.qualified}."
        inner = [
            each
            for each in definitions_in(self._uses, [start.path])
            if each.symbol.qualified.startswith(prefix)
        ]
        self.from_symbols([start, *inner])
        for path in self._uses.imports_of(start):
            self._note(path, _Cost(False, 1), _label(start))
        return self

    def _is_opaque(self, user: str, own: Collection[str]) -> bool:
        """Whether it takes more from these files than their definitions: data, or what loading them does."""
        bindings, is_front = self._uses.calls.bindings, user.rpartition("/")[2].partition(".")[0] in FRONTS
        resolver, language = self._graph.resolver, bindings.language(user)
        statements = [
            each
            for each in self._graph.facts(user).imports
            if any(target.path in own for target in resolver.resolve(user, language, each))
        ]
        if any(not (each.name or each.alias) and each.kind != "export" for each in statements):
            return True
        if user in self._files and self._files[user][0] == (False, 1):
            return False
        return not statements or not all(
            each.kind == "export"
            or (is_front and each.name == "*")
            or any(bound.symbol for bound in bindings.imported(user, each))
            for each in statements
        )

    def from_files(self, own: Collection[str]) -> Walk:
        for path in own:
            self._note(path, _Cost(False, 0), "")
            if "load" not in self.doubts and (line := self._uses.first_effect(path)):
                self.doubts["load"] = (
                    f"{path}:{line} runs as the file is loaded, so any importer may rest on it"
                )
        self.from_symbols(definitions_in(self._uses, own))
        importers = reach.dependents(self._graph, own, 1, self._uses.packages)
        for user, how in importers.items():
            language = self._uses.calls.bindings.language(user)
            # In other languages too few uses are bound to rule an importer out.
            if (language != "python" and language not in SCRIPTS) or self._is_opaque(user, own):
                self.opaque.append(user)
                self._add(Definition(user, TOP_LEVEL), _Cost(how.guessed, 1), how.via)
            self._note(user, _Cost(how.guessed, 1), how.via)
        return self._go()


def sources_near(graph: Graph, own: Collection[str]) -> list[str]:
    """The other source files that surely use these within a few steps. Where that is too much to follow, imports say."""
    walk = Walk(PossibleUses(graph), _NEAR, may_guess=False).from_files(own)
    reached = {*walk.files, *(reach.dependents(graph, own, _NEAR) if "effort" in walk.doubts else ())}
    return sorted(path for path in reached if graph.files[path].role == roles.SOURCE)
