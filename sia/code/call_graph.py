"""Who uses a symbol and what it calls."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from sia.code import reach
from sia.code.bindings import LIBRARY, SELF, TYPES, Bindings, Bound, owner
from sia.code.facts import Import, Reference, Symbol
from sia.code.graph import Definition, Graph
from sia.code.guesses import Guesses, are_kin
from sia.code.inference.expressions import Inference
from sia.code.inference.syntax import access, is_called, is_property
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
        self.inference = Inference(self.bindings)
        self._bound = cache(self._resolve)
        self._spelled = cache(lambda path: graph.resolver.spelled(path, self.bindings.language(path)))
        self._guesses = Guesses(self.bindings)
        self.may_be_property = cache(lambda name: any(map(self.is_property, graph.definitions(name)[:50])))
        self._mentioning = cache(graph.mentioning)
        self._viewers = cache(lambda path: {path, *reach.viewers(graph, path)})

    def holder(self, path: str, line: int) -> Definition:
        symbol = self.graph.facts(path).enclosing(line)
        return Definition(path, self.bindings.defined(path)[symbol.qualified] if symbol else TOP_LEVEL)

    def _resolve(self, path: str, use: Reference) -> list[Bound]:
        inferred, language = self.inference.resolve(path, use), self.bindings.language(path)
        is_read = inferred is not None and (language == "python" or language in SCRIPTS)
        # A function that is put on a prototype has a `this` that only its name tells.
        if any(each.symbol for each in inferred or ()) or (
            is_read and (inferred or use.receiver not in SELF)
        ):
            return self.bindings.called(inferred or [])
        return self.bindings.resolve(path, use) or self._in_full(path, use) or inferred or []

    def is_placed(self, path: str, use: Reference) -> bool:
        """Whether all that it may lead to is known, be that the project's or not."""
        bound = self._bound(path, use)
        return bool(bound) and LIBRARY not in bound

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

    def is_swapped_in(self, path: str, use: Reference, used: Definition) -> bool:
        """Whether a use that was placed elsewhere is made on a variable that is also given an object with this method."""
        holder = self.bindings.defined(used.path).get(owner(used.symbol))
        if not (use.receiver and holder and holder.kind == "class" and self.is_placed(path, use)):
            return False
        receivers = (sides[0] for each in self.inference.written(path, use) if (sides := access(each)))
        return any(self.inference.stores.may_hold(each, Bound(used.path, holder)) for each in receivers)

    def constructors(self, made: Definition) -> list[Symbol]:
        path, symbol = made
        defined = self.bindings.defined(path)
        names = (f"{symbol.qualified}.{name}" for name in (*_CONSTRUCTORS, symbol.name))
        return [defined[name] for name in names if name in defined and symbol.kind in TYPES]

    def bodies(self, caller: Definition) -> list[Symbol]:
        """A class calls what its constructor does."""
        path, symbol = caller
        names = {each.qualified for each in (self.constructors(caller) if symbol.kind in TYPES else [symbol])}
        return [each for each in self.graph.facts(path).symbols if each.qualified in names]

    def written_in(self, caller: Definition) -> Iterator[Reference]:
        spans = [range(each.line, each.end_line + 1) for each in self.bodies(caller)]
        for use in self.graph.facts(caller.path).references:
            if use.kind == "call" and any(use.line in span for span in spans):
                yield use

    def _properties_read(self, caller: Definition) -> Iterator[Reference]:
        for body in self.bodies(caller):
            for line in range(body.line, body.end_line + 1):
                names = re.findall(r"\.(\w++)(?!\()", self.bindings.line(caller.path, line))
                yield from (
                    Reference(each, "?", line, "mention") for each in names if self.may_be_property(each)
                )

    def callees(self, caller: Definition) -> list[Use]:
        path = caller.path
        found = {
            Use(caller, Definition(bound.path, bound.symbol), use.line, "call", bound.guessed)
            for use in (*self.written_in(caller), *self._properties_read(caller))
            for bound in self.targets(path, use)
            if bound.symbol
            and (
                use.kind == "call"
                or (
                    self.inference.written(path, use)
                    and self.is_property(Definition(bound.path, bound.symbol))
                )
            )
        }
        return sorted(found, key=_order)

    def callers(self, callee: Definition) -> list[Use]:
        is_read = self.is_property(callee)
        return [
            use for use in self.uses(callee, with_mentions=is_read, everywhere=is_read) if use.kind == "call"
        ]

    def uses(self, used: Definition, *, with_mentions: bool = True, everywhere: bool = False) -> list[Use]:
        """The sure ones first. A call to the method that this one overrides may arrive here, so it is a guess.

        Mentions are looked for in the files that can import it, unless `everywhere`.
        """
        path, symbol = used
        if symbol == TOP_LEVEL:
            return []
        found = {use for use, _ in self._found(used, with_mentions, everywhere)}
        holder = self.bindings.defined(path).get(owner(symbol))
        if holder and symbol in self.constructors(Definition(path, holder)):
            found.update(
                use._replace(used=used) for use in self._making(Definition(path, holder), symbol.name)
            )
        elif holder and holder.kind in TYPES:
            found.update(self._through_base(used, holder, everywhere))
        best: dict[tuple[str, int, str], Use] = {}
        for use in sorted(found, key=_order):
            best.setdefault((use.user.path, use.line, use.kind), use)
        return list(best.values())

    def _making(self, made: Definition, constructor: str) -> Iterator[Use]:
        """The calls of a class, and of the subclasses that have no constructor of their own."""
        waiting = [made]
        for each in waiting:
            for use in self.uses(each, with_mentions=False):
                if use.kind == "call":
                    yield use
                is_heir = use.kind == "extends" and use.user.symbol.kind in TYPES and use.user not in waiting
                if is_heir and not self.bindings.own_member(Bound(*use.user), constructor):
                    waiting.append(use.user)

    def unclear(self, used: Definition) -> int:
        """How many calls of its name are not listed, and yet may lead to it."""
        return len(self.unplaced(used))

    def unplaced(self, used: Definition) -> list[tuple[str, int]]:
        """Those calls. Each is on a value of unknown class, or of an interface that any class may fit."""
        name, holder = used.symbol.name, self.bindings.defined(used.path).get(owner(used.symbol))
        is_member = used.symbol.kind in ("method", "field")
        kin = self.inference.members.ancestors(Bound(used.path, holder)) if holder and is_member else ()
        bases = {each.bound[:2] for each in kin if each.bound}

        def may_lead(path: str, use: Reference) -> bool:
            bound = self._bound(path, use)
            if _how(self.targets(path, use), used) is not None:
                return False
            if not bound:
                return bool(use.receiver) or self._guesses.may_be_global(path, use.name)
            return is_member and any(each == LIBRARY or self._is_shape(each, bases) for each in bound)

        return [
            (path, use.line)
            for path in self._mentioning(name)
            if are_kin(self.bindings.language(path), self.bindings.language(used.path))
            for use in self.graph.facts(path).references
            if use.name == name and may_lead(path, use)
        ]

    def _is_shape(self, member: Bound, bases: Container[object]) -> bool:
        holder = self.bindings.defined(member.path).get(owner(member.symbol)) if member.symbol else None
        if holder is None or (member.path, holder) in bases:
            return False
        return holder.kind == "interface" or "Protocol" in holder.signature

    def overridden(self, method: Definition) -> list[Definition]:
        """The methods of its base classes that it stands in for."""
        holder = self.bindings.defined(method.path).get(owner(method.symbol))
        kin = self.inference.members.ancestors(Bound(method.path, holder)) if holder else ()
        found = (self.bindings.own_member(each.bound, method.symbol.name) for each in kin if each.bound)
        return [
            *dict.fromkeys(Definition(one.path, one.symbol) for each in found for one in each if one.symbol)
        ]

    def overrides(self, method: Definition) -> list[Definition]:
        """The methods of subclasses that a call of it may arrive at."""
        holder = self.bindings.defined(method.path).get(owner(method.symbol))
        if holder is None or holder.kind not in TYPES or method.symbol.name in _CONSTRUCTORS:
            return []
        found = self.inference.members.overriding(Bound(method.path, holder), method.symbol.name)
        return [Definition(each.path, each.symbol) for each in found if each.symbol]

    def _through_base(self, used: Definition, holder: Symbol, everywhere: bool) -> Iterator[Use]:
        name = used.symbol.name
        for base in self.overridden(used):
            for use, written in self._found(base, self.is_property(base), everywhere):
                path = use.user.path
                arrives = self.inference.may_reach(path, written, Bound(used.path, holder))
                if arrives is None:
                    # An override that hands on to its base, or a sibling class's own call, never arrives here.
                    is_sibling = written.receiver in SELF and owner(use.user.symbol) != owner(base.symbol)
                    arrives = use.user.symbol.name != name and not is_sibling
                if use.kind == "call" and arrives:
                    yield use._replace(used=used, guessed=True)

    def is_property(self, used: Definition) -> bool:
        head = self.bindings.line(used.path, used.symbol.line) if used.symbol.kind == "method" else ""
        if not re.search(r"@|\b[gs]et ", head):
            return False
        declared = self.inference.members.of_bound(Bound(*used)).variables
        return any(is_property(each.holder) for each in declared)

    def saying(self, name: str) -> list[str]:
        """Every file with this text in it. That reads the whole project."""
        return [
            path for path, file in self.graph.files.items() if file.role and name in self.bindings.text(path)
        ]

    def _found(
        self, used: Definition, with_mentions: bool, everywhere: bool
    ) -> Iterator[tuple[Use, Reference]]:
        names, files, imports = self._names(used)
        yield from ((use, Reference(used.symbol.name, "", use.line, use.kind)) for use in imports)
        others = self._viewers(used.path) if with_mentions else set()
        if with_mentions and everywhere:
            language = self.bindings.language
            others = others | {
                each for each in self.saying(used.symbol.name) if are_kin(language(each), language(used.path))
            }
        # Reading a property calls it.
        mention = "call" if with_mentions and self.is_property(used) else "mention"
        for path in sorted(files | others):
            candidates = list(self._written(path, names)) if path in files else []
            if with_mentions:
                candidates += self._mentioned(path, names, candidates)
            for use in candidates:
                guessed = _how(self.targets(path, use), used)
                if guessed is None and self.is_swapped_in(path, use, used):
                    guessed = True
                if guessed is not None:
                    kind = mention if use.kind == "mention" and use.receiver else use.kind
                    yield Use(self.holder(path, use.line), used, use.line, kind, guessed), use

    def _names(self, used: Definition) -> tuple[set[str], set[str], list[Use]]:
        """Every name that it goes by, the files that say one, and the statements that import it."""
        home, name = used.path, used.symbol.name
        names, files, imports = {name}, {home}, []
        if self.bindings.language(home) in SCRIPTS:
            names |= {outer for outer, local in self.bindings.renamed(home).items() if local == name}
        waiting = sorted(names)
        is_member = used.symbol.kind in ("method", "field")
        for each in waiting:
            is_default = each == "default" and not is_member
            for path in sorted(self._viewers(home)) if is_default else self._mentioning(each):
                files.add(path)
                for statement in () if is_member else self.graph.facts(path).imports:
                    is_whole = is_default and self._requires_whole(path, statement)
                    if statement.name != each and not is_whole:
                        continue
                    bound = self.bindings.imported(path, statement)
                    if is_whole:
                        bound = [one for module in bound for one in self.bindings.member(module, each)]
                    if (guessed := _how(bound, used)) is not None:
                        imports.append(
                            Use(self.holder(path, statement.line), used, statement.line, "import", guessed)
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

    def _mentioned(self, path: str, names: set[str], written: list[Reference]) -> Iterator[Reference]:
        is_there = any(name in self.bindings.text(path) for name in names)
        source = self.inference.source(path) if is_there else None
        if source is None:
            return
        taken = Counter(use.line for use in written)
        imports = {each.line for each in self.graph.facts(path).imports}
        found = [
            each
            for each in mentions_in(source.data.decode(errors="replace"), names)
            if each[0].line not in imports
        ]
        # On a line with a call of it, only a further occurrence is a mention, as in `retry(retry)`.
        counts = Counter(use.line for use, _ in found)
        for use, offset in found:
            place = source.at(offset)
            is_taken = counts[use.line] <= taken[use.line] or (taken[use.line] and is_called(place))
            if not is_taken and is_use_at(source.root.node, offset):
                yield use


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
