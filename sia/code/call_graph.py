"""Who uses a symbol and what it calls, and the walks that follow those uses from symbol to symbol."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from sia.code import reach, roles
from sia.code.bindings import BODIES, TYPES, Bindings, Bound, Guesses, owner
from sia.code.facts import Import, Reference, Symbol
from sia.code.graph import Definition, Graph
from sia.code.languages import SCRIPTS

if TYPE_CHECKING:
    from tree_sitter import Node


# Stands for a file's statements outside any definition.
TOP_LEVEL = Symbol("", "", "module", 1, 1, "")
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize", "init", "__construct")


class Use(NamedTuple):
    user: Definition
    used: Definition
    line: int
    # call, extends, import, route, or mention for any other use of the name in code.
    kind: str
    guessed: bool


def _order(use: Use) -> tuple[object, ...]:
    return use.guessed, use.user.path, use.line, use.kind, use.used


class Calls:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.bindings = Bindings(graph)
        # How many times a file has been looked through for uses.
        self.effort = 0
        self._bound = cache(lambda path, use: self.bindings.resolve(path, use) or self._in_full(path, use))
        self._spelled = cache(lambda path: graph.resolver.spelled(path, self.bindings.language(path)))
        self._guesses = Guesses(self.bindings)
        self._mentioning = cache(graph.mentioning)
        self._viewers = cache(lambda path: {path, *reach.viewers(graph, path)})
        self._syntax = cache(lambda path: syntax_tree(graph, path))

    def _holder(self, path: str, line: int) -> Definition:
        symbol = self.graph.facts(path).enclosing(line)
        return Definition(path, self.bindings.defined(path)[symbol.qualified] if symbol else TOP_LEVEL)

    def _in_full(self, path: str, use: Reference) -> list[Bound]:
        """What a fully qualified name is bound to. In a Rust macro, `use` has only the end of the path."""
        written = [*use.receiver.split("."), use.name]
        for statement in self._spelled(path) if use.receiver else ():
            parts = [*re.split(r"::|\.", statement.module), statement.name]
            for start in range(len(parts) if statement.line == use.line else 1):
                if written[: len(parts) - start] == parts[start:]:
                    found = self.bindings.imported(path, statement)
                    for name in written[len(parts) - start :]:
                        found = [each for bound in found for each in self.bindings.member(bound, name)]
                    return found
        return []

    def targets(self, path: str, use: Reference) -> list[Bound]:
        bound = self._bound(path, use)
        return [each for each in bound if each.symbol] if bound else self._guesses.of(path, use)

    def constructors(self, made: Definition) -> list[Symbol]:
        path, symbol = made
        defined = self.bindings.defined(path)
        names = (f"{symbol.qualified}.{name}" for name in (*_CONSTRUCTORS, symbol.name))
        return [defined[name] for name in names if name in defined and symbol.kind in TYPES]

    def callees(self, caller: Definition) -> list[Use]:
        """A class calls what its constructor does."""
        path, symbol = caller
        facts = self.graph.facts(path)
        names = {each.qualified for each in (self.constructors(caller) if symbol.kind in TYPES else [symbol])}
        spans = [range(each.line, each.end_line + 1) for each in facts.symbols if each.qualified in names]
        found = {
            Use(caller, Definition(bound.path, bound.symbol), use.line, "call", bound.guessed)
            for use in facts.references
            if use.kind == "call" and any(use.line in span for span in spans)
            for bound in self.targets(path, use)
            if bound.symbol
        }
        return sorted(found, key=_order)

    def callers(self, callee: Definition) -> list[Use]:
        return [use for use in self.uses(callee, with_mentions=False) if use.kind == "call"]

    def uses(self, used: Definition, *, with_mentions: bool = True) -> list[Use]:
        """The sure ones first. A call to the method that this one overrides may arrive here, so it is a guess."""
        path, symbol = used
        if symbol == TOP_LEVEL:
            return []
        found = set(self._uses(used, with_mentions))
        holder = self.bindings.defined(path).get(owner(symbol))
        if holder and symbol in self.constructors(Definition(path, holder)):
            found.update(use._replace(used=used) for use in self.callers(Definition(path, holder)))
        elif holder and holder.kind in TYPES:
            found.update(self._through_base(used, holder))
        best: dict[tuple[str, int, str], Use] = {}
        for use in sorted(found, key=_order):
            best.setdefault((use.user.path, use.line, use.kind), use)
        return list(best.values())

    def unclear(self, used: Definition) -> int:
        """How many calls of a method's name lead nowhere that can be told, and so may lead to it."""
        name = used.symbol.name
        return sum(
            not self._bound(path, use) and not self._guesses.of(path, use)
            for path in (self._mentioning(name) if used.symbol.kind == "method" else ())
            if self.bindings.language(path) == self.bindings.language(used.path)
            for use in self.graph.facts(path).references
            if use.name == name and use.receiver
        )

    def _through_base(self, used: Definition, holder: Symbol) -> Iterator[Use]:
        name = used.symbol.name
        for base in self.bindings.inherited(used.path, holder, name):
            for use in self._uses(Definition(base.path, base.symbol), False) if base.symbol else ():
                # An override that hands on to its base, or a sibling class's own call, never arrives here.
                is_own = re.search(r"\b(?:self|this|cls)\.", self.bindings.line(use.user.path, use.line))
                is_sibling = is_own and base.symbol and owner(use.user.symbol) != owner(base.symbol)
                if use.kind == "call" and use.user.symbol.name != name and not is_sibling:
                    yield use._replace(used=used, guessed=True)

    def _uses(self, used: Definition, with_mentions: bool) -> Iterator[Use]:
        names, files, imports = self._names(used)
        self.effort += len(files)
        yield from imports
        for path in sorted(files | self._viewers(used.path) if with_mentions else files):
            candidates = list(self._written(path, names)) if path in files else []
            if with_mentions:
                taken = {use.line for use in candidates}
                candidates += self._mentioned(path, names, taken, used)
            for use in candidates:
                if (guessed := _how(self.targets(path, use), used)) is not None:
                    yield Use(self._holder(path, use.line), used, use.line, use.kind, guessed)

    def _names(self, used: Definition) -> tuple[set[str], set[str], list[Use]]:
        """Every name that it goes by, the files that say one, and the statements that import it."""
        home, name = used.path, used.symbol.name
        names, files, imports = {name}, {home}, []
        if self.bindings.language(home) in SCRIPTS:
            names |= {outer for outer, local in self.bindings.renamed(home).items() if local == name}
        waiting = sorted(names)
        is_member = used.symbol.kind in ("method", "field")
        for each in waiting:
            for path in sorted(self._viewers(home)) if each == "default" else self._mentioning(each):
                files.add(path)
                for statement in () if is_member else self.graph.facts(path).imports:
                    is_whole = each == "default" and self._requires_whole(path, statement)
                    if statement.name != each and not is_whole:
                        continue
                    bound = self.bindings.imported(path, statement)
                    if is_whole:
                        bound = [one for module in bound for one in self.bindings.member(module, each)]
                    if (guessed := _how(bound, used)) is not None:
                        imports.append(
                            Use(self._holder(path, statement.line), used, statement.line, "import", guessed)
                        )
                        waiting += {statement.alias} - names - {""}
                        names.add(statement.alias or each)
        return names - ({"default"} - {name}), files, imports

    def _requires_whole(self, path: str, statement: Import) -> bool:
        return not statement.name and "require" in self.bindings.line(path, statement.line)

    def _written(self, path: str, names: set[str]) -> Iterator[Reference]:
        facts = self.graph.facts(path)
        yield from (use for use in facts.references if use.name in names)
        for route in facts.routes:
            receiver, _, name = route.handler.rpartition(".")
            if name in names:
                holder = facts.enclosing(route.line)
                is_own = not receiver and holder and holder.name == name and holder.kind == "method"
                yield Reference(name, "self" if is_own else receiver, route.line, "route")

    def _mentioned(
        self, path: str, names: set[str], taken: set[int], used: Definition
    ) -> Iterator[Reference]:
        for use, offset in mentions_in(self.bindings.text(path), names):
            if use.line in taken or any(use.line == each.line for each in self.graph.facts(path).imports):
                continue
            is_ours = _how(self.targets(path, use), used) is not None
            if is_ours and is_use_at(self._syntax(path), offset):
                yield use

    def enclosing_function(self, inner: Definition) -> Definition | None:
        holder = self.bindings.defined(inner.path).get(owner(inner.symbol))
        return Definition(inner.path, holder) if holder and holder.kind in BODIES else None


def _how(bound: Iterable[Bound], used: Definition) -> bool | None:
    """Whether it is a guess that one of these is `used`. None when none is."""
    return min((each.guessed for each in bound if (each.path, each.symbol) == used), default=None)


def _receiver(before: str) -> str:
    if not before.endswith((".", "::", "->")) or before.endswith("..."):
        return ""
    chain = re.split(r"[^\w$.]|\.\.\.", re.sub(r"::|->|\?\.", ".", before)[:-1])[-1]
    return chain if chain[:1].isidentifier() or chain[:1] == "$" else "?"


def mentions_in(text: str, names: set[str]) -> Iterator[tuple[Reference, int]]:
    """Each place where one of the names is a whole word, with its offset in bytes.

    The index holds no uses but calls, so those of a constant, a type or a callback are found in the text.
    """
    for name in sorted(each for each in names if each in text):
        word, line, offset, last = re.escape(name), 1, 0, 0
        # A pattern that starts with its literal is searched for many times faster.
        for found in re.finditer(rf"{word}(?![\w$])(?<![\w$]{word})", text):
            passed, last = text[last : found.start()], found.start()
            line, offset = line + passed.count("\n"), offset + len(passed.encode(errors="replace"))
            yield Reference(name, _receiver(text[max(0, last - 120) : last]), line, "mention"), offset


def syntax_tree(graph: Graph, path: str) -> Node | None:
    from sia.code import grammars

    file = graph.file(path)
    language = graph.languages.named(file.language) if file else None
    if language is None or not language.grammar:
        return None
    try:
        return grammars.parse(language, (graph.read(path) or "").encode(errors="replace"))[0].root_node
    except grammars.Unusable:
        return None


def is_use_at(root: Node | None, offset: int) -> bool:
    """False in a comment, a string or an import, and where the name is being defined."""
    node = root.named_descendant_for_byte_range(offset, offset + 1) if root else None
    if not node or not node.parent or not re.search("identifier|^(?:constant|name|alias)$", node.type):
        return False
    above = (node.parent, node.parent.parent)
    if any(each and re.search("import|^use_", each.type) for each in above):
        return False
    if re.search("generic|scoped|nested|qualified|access|export", node.parent.type):
        return True
    fields = ("left",) if node.parent.type == "assignment" else ("name", "key", "declarator")
    return node not in map(node.parent.child_by_field_name, fields)


# With no depth given, a walk starts no step from more symbols than this, nor after so much effort.
_WIDEST = 40
_MOST_EFFORT = 200


class Step(NamedTuple):
    distance: int
    use: Use


class Spread(NamedTuple):
    # The nearest first. Each is a guess when any step before it is.
    steps: list[Step]
    complete: bool


def _levels(
    start: Definition, uses: Callable[[Definition], list[Use]], end: str, depth: int
) -> Iterator[Step]:
    seen, frontier = {start}, [start]
    for distance in range(1, depth + 1):
        found: dict[tuple[Definition, Definition], Use] = {}
        for use in (use for each in frontier for use in uses(each)):
            found.setdefault((use.user, use.used), use)
        yield from (Step(distance, use) for use in found.values())
        frontier = [
            each for each in dict.fromkeys(getattr(use, end) for use in found.values()) if each not in seen
        ]
        seen.update(frontier)


def callers_within(calls: Calls, start: Definition, depth: int) -> list[Step]:
    """One step for each pair of symbols, with the calls from source before those from tests."""
    steps = _levels(start, calls.callers, "user", depth)
    return sorted(
        steps, key=lambda step: (step.distance, step.use.guessed, is_test(calls, step.use.user.path))
    )


def callees_within(calls: Calls, start: Definition, depth: int) -> list[Step]:
    return list(_levels(start, calls.callees, "used", depth))


def is_test(calls: Calls, path: str) -> bool:
    return calls.graph.files[path].role == roles.TEST


def _way(calls: Calls, start: Definition, goal: Definition, *, may_guess: bool) -> list[Use]:
    came: dict[Definition, list[Use]] = {start: []}
    waiting = [start]
    for each in waiting:
        for use in calls.callees(each):
            if use.guessed and not may_guess:
                continue
            if use.used == goal or (
                goal.symbol in calls.constructors(use.used) and use.used.path == goal.path
            ):
                return [*came[each], use._replace(used=goal)]
            if use.used not in came:
                came[use.used] = [*came[each], use]
                waiting.append(use.used)
    return []


def shortest_path(calls: Calls, start: Definition, goal: Definition) -> list[Step]:
    """A way with no guess in it wins over a shorter one. Empty when there is none."""
    way = _way(calls, start, goal, may_guess=False) or _way(calls, start, goal, may_guess=True)
    return [Step(distance, use) for distance, use in enumerate(way, 1)]


def spread(calls: Calls, start: Definition, depth: int | None) -> Spread:
    """All that uses `start`, and what uses those."""
    frontier, seen, steps, distance = {start: False}, {start}, [], 0
    while frontier and (
        distance < depth if depth else len(frontier) <= _WIDEST and calls.effort < _MOST_EFFORT
    ):
        distance += 1
        uses = [
            use._replace(guessed=use.guessed or guessed)
            for each, guessed in frontier.items()
            for use in calls.uses(each)
        ]
        frontier = {}
        for use in sorted(uses, key=lambda use: (use.guessed, use.kind == "import")):
            steps.append(Step(distance, use))
            for user in (use.user, calls.enclosing_function(use.user)):
                if user and user not in seen:
                    seen.add(user)
                    if user.symbol != TOP_LEVEL and user.symbol.kind != "test":
                        frontier[user] = use.guessed
    return Spread(steps, not frontier)
