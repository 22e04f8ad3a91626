"""Every way in which running one piece of code may run a given definition, with the ways that no call spells out.

`call_graph` lists what it can place, and leaves out the rest. To say what a change reaches, the rest matters too.
"""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from sia.code import loading, places_of_use, reach, roles
from sia.code.bindings import BODIES, TYPES, Bound, owner
from sia.code.call_graph import TOP_LEVEL, Calls, is_use_at, mentions_in
from sia.code.facts import Reference, Symbol
from sia.code.graph import Definition, Graph
from sia.code.guesses import are_kin
from sia.code.languages import EXPLICIT, SCRIPTS

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from tree_sitter import Node

# A member is looked for in the text of only so many of the files that load its own, the nearest first.
_MOST_READ = 300
_LINES_AN_EFFORT = 15
# The language or its library calls these, with no call in sight.
_IMPLICIT = re.compile(
    r"__\w+|constructor|initialize|init|toString|toJSON|valueOf|then|next|\W.*|String|Error|fmt|drop|equals|hashCode|to_s"
)
# These bases call nothing of their heirs, and these decorators keep no hold on a function.
_INERT_BASES = frozenset({"object", "Generic", "ABC", "Protocol", "Exception", "NamedTuple", "Error"})
_INERT_DECORATOR = re.compile(
    r"\w*property|[gs]etter|deleter|\w+method|overload|[oO]verride|final|wraps|\w*contextmanager|\w*cache|dataclass|[dD]eprecated"
)
# A member that is picked as the program runs: `getattr(self, name)`, or `lexer[state]()`.
_PICKED = re.compile(r"""\bgetattr\([^,]+, *(?!["']\w+["'] *[,)])\S|[\w$]\[[^\]\d][^\]]*\]\(""")
_WORD = re.compile(r"[\w$]+")
_MEMBERS = ("method", "field")
# Stands for the part of a file that runs only when the file is the main program.
SCRIPT = Symbol("", "", "module", 0, 0, "")


class Doubt(NamedTuple):
    """Why more may be reached than can be followed."""

    kind: str
    text: str


class Way(NamedTuple):
    user: Definition
    guessed: bool = False
    # 0 when no line shows it.
    line: int = 0
    doubt: Doubt | None = None
    # It names a class in a type or in a test of a value's class, and makes no instance.
    only_names: bool = False


def _is_shape(symbol: Symbol) -> bool:
    """Whether a class may fit it without saying so."""
    return symbol.kind in ("interface", "type") or "Protocol" in symbol.signature


class PossibleUses:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.calls = graph, Calls(graph)
        self._bindings = self.calls.bindings
        # One for each file that is searched for a name, each use that is resolved, and each few lines that are read.
        self.effort = 0
        self.packages = reach.Packages(graph)
        self.importers = cache(lambda path: reach.dependents(graph, [path], 1, self.packages))
        # Which part of such a file is reached makes no difference.
        self.is_leaf_test = cache(lambda path: roles.is_test_file(path) and not self.importers(path))
        self._viewers = cache(lambda path: {path, *reach.viewers(graph, path, self.packages)})
        self._mentioning = cache(graph.mentioning)
        self._words = cache(self._lines_by_word)
        self._holders = cache(self._holders_by_line)
        self._references = cache(self._references_by_name)
        self._aliases_in = cache(self._find_aliases)
        self._aliases = cache(
            lambda home: {pair for path in self._viewers(home) for pair in self._aliases_in(path)}
        )
        self._around = cache(self._files_around)
        self._ancestors = cache(self._find_ancestors)
        self._imported = cache(lambda path: [edge.target for edge in graph.imports(path)])
        self._pickers = cache(self._find_pickers)
        self._overridden = cache(self.calls.overridden)
        self._conditional = cache(self._imported_under_if)

    def _imported_under_if(self, path: str) -> set[str]:
        always, sometimes = set[str](), set[str]()
        for each in self.graph.facts(path).imports:
            names = sometimes if loading.is_conditional(self.calls, path, each) else always
            names.add(each.alias)
        return sometimes - always

    def _syntax(self, path: str) -> Node | None:
        source = self.calls.inference.source(path)
        return source.root.node if source else None

    def _lines_by_word(self, path: str) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        self.effort += self.graph.files[path].lines // _LINES_AN_EFFORT
        for number, line in enumerate(self._bindings.text(path).split("\n"), 1):
            for word in _WORD.findall(line):
                found.setdefault(word, []).append(number)
        return found

    def _holders_by_line(self, path: str) -> dict[int, Definition]:
        found, defined = dict[int, Definition](), self._bindings.defined(path)
        for each in self.graph.facts(path).symbols:
            holder = Definition(path, defined[each.qualified])
            found |= dict.fromkeys(range(each.line, each.end_line + 1), holder)
        return found

    def _references_by_name(self, path: str) -> dict[str, list[Reference]]:
        facts, found = self.graph.facts(path), dict[str, list[Reference]]()
        for each in facts.references:
            found.setdefault(each.name, []).append(each)
        for route in facts.routes:
            receiver, _, name = route.handler.rpartition(".")
            found.setdefault(name, []).append(Reference(name, receiver, route.line, "route"))
        return found

    def _find_aliases(self, path: str) -> set[tuple[Definition, str]]:
        """The definitions that this file imports or exports under another name."""
        names = {each.alias for each in self.graph.facts(path).imports if each.alias != each.name} - {""}
        is_script = self._bindings.language(path) in SCRIPTS
        names |= set(self._bindings.renamed(path) if is_script else ()) - {"default"}
        return {
            (Definition(each.path, each.symbol), name)
            for name in names
            for bound in self._bindings.exported(path, name)
            for each in [bound, *(self._bindings.member(bound, "default") if is_script else ())]
            if each.symbol
        }

    def _files_around(self, home: str) -> list[str]:
        """Those that may be handed a value from `home`: the files that load it, and what it or they import."""
        loaders, seen = [home], {home}
        for path in loaders:
            new = [each for each in self.importers(path) if each not in seen][: _MOST_READ - len(loaders)]
            loaders += new
            seen.update(new)
            if len(loaders) == _MOST_READ:
                break
        imported = (each for path in loaders for each in self._imported(path))
        return [*dict.fromkeys([*loaders, *imported])][: 2 * _MOST_READ]

    def _find_ancestors(self, holder: Definition) -> list[Definition]:
        found = [holder]
        for each in found:
            bases = (
                Definition(base.path, base.symbol) for base in self._bindings.bases(*each) if base.symbol
            )
            found += [base for base in bases if base not in found]
        return found

    def _owner(self, inner: Definition) -> Definition | None:
        holder = self._bindings.defined(inner.path).get(owner(inner.symbol))
        return Definition(inner.path, holder) if holder else None

    def decorators(self, used: Definition) -> list[str]:
        """Each as its first line is written, without the `@`."""
        path, symbol = used
        found: list[str] = []
        for number in range(symbol.line, symbol.end_line + 1):
            line = self._bindings.line(path, number).strip()
            if line.startswith("@"):
                found.append(line[1:])
            elif not found or re.search(rf"\b{re.escape(symbol.name)}\s*[(<:\[{{]", line):
                break
        return found

    def _node(self, path: str, use: Reference) -> Node | None:
        root, line = self._syntax(path), self._bindings.line(path, use.line)
        found = re.search(rf"(?<![\w$]){re.escape(use.name)}(?![\w$])", line)
        column = len(line[: found.start()].encode(errors="replace")) if found else 0
        start, end = (use.line - 1, column), (use.line - 1, column + 1)
        return root.named_descendant_for_point_range(start, end) if root else None

    def _may_be(self, path: str, use: Reference, used: Definition) -> bool | None:
        """Whether it is a guess that `use` leads to `used`. None when it does not."""
        self.effort += 1
        targets = self.calls.targets(path, use)
        if exact := [each.guessed for each in targets if (each.path, each.symbol) == used]:
            names = {use.receiver or use.name, use.receiver.partition(".")[0] or use.name}
            return min(exact) or (path != used.path and not names.isdisjoint(self._conditional(path)))
        if used.symbol.kind not in _MEMBERS or not use.receiver or self._bindings.is_super(path, use):
            return None
        if not self.calls.is_placed(path, use) or self.calls.is_swapped_in(path, use, used):
            return True
        holder = self._owner(used)
        for other in (Definition(each.path, each.symbol) for each in targets if each.symbol):
            if holder and other in self._overridden(used):
                if self.calls.inference.may_reach(path, use, Bound(*holder)) is not False:
                    return True
            elif (shape := self._owner(other)) and _is_shape(shape.symbol):
                return True
        return None

    def places(self, used: Definition) -> Iterator[tuple[str, str]]:
        """Each file that may use it, with a name that it may go by there."""
        home, symbol = used
        is_member, language = symbol.kind in _MEMBERS, self._bindings.language
        others = () if is_member else (name for each, name in self._aliases(home) if each == used)
        for name in sorted({symbol.name, *others}):
            near = self._around(home) if is_member else sorted(self._viewers(home))
            for path in dict.fromkeys([*near, *self._mentioning(name)]):
                if name in self._bindings.text(path) and are_kin(language(path), language(home)):
                    yield path, name

    def _written(
        self, path: str, name: str, is_wanted: Callable[[int], bool]
    ) -> Iterator[tuple[Reference, int | None]]:
        """A mention comes with its offset, since only the syntax there can say that it is code."""
        references = self._references(path).get(name, [])
        yield from ((each, None) for each in references if is_wanted(each.line))
        lines = set(self._words(path).get(name, ())) - {each.line for each in references}
        if any(map(is_wanted, lines)) and (source := self.calls.inference.source(path)):
            mentions = mentions_in(source.data.decode(errors="replace"), {name})
            yield from (each for each in mentions if each[0].line in lines and is_wanted(each[0].line))

    def named_in(
        self, path: str, name: str, used: Definition, is_wanted: Callable[[Definition], bool]
    ) -> Iterator[Way]:
        """Where the name is written in one file. No time goes into a user that is not wanted."""
        top, is_whole = Definition(path, TOP_LEVEL), self.is_leaf_test(path)
        if is_whole and not is_wanted(top):
            return
        self.effort += 1
        holders = self._holders(path)
        for use, offset in self._written(
            path, name, lambda line: is_wanted(top if is_whole else holders.get(line, top))
        ):
            user = holders.get(use.line, top)
            if offset is not None and used.symbol.kind in _MEMBERS and self._is_unpacked(path, offset):
                said = f"{path}:{use.line} may take {used.symbol.qualified} out of an object"
                yield Way(user, True, use.line, Doubt("guess", said))
            if (user == used and use.kind != "route") or not (
                offset is None or is_use_at(self._syntax(path), offset)
            ):
                continue
            if (guessed := self._may_be(path, use, used)) is not None:
                yield from self._ways(user, use, used, guessed)

    def _is_unpacked(self, path: str, offset: int) -> bool:
        source = self.calls.inference.source(path)
        return source is not None and places_of_use.is_unpacked(source.at(offset).node)

    def _ways(self, user: Definition, use: Reference, used: Definition, guessed: bool) -> Iterator[Way]:
        place, name = f"{user.path}:{use.line}", used.symbol.qualified
        doubt = (
            Doubt("guess", f"{place} may use {name}, by its name, through a base class or under a condition")
            if guessed
            else None
        )
        if use.kind != "mention" and user.symbol != TOP_LEVEL:
            yield Way(user, guessed, use.line, doubt)
            return
        node = self._node(user.path, use)
        is_callable = used.symbol.kind in (*BODIES, "class") and not any(
            re.match(r"[\w.]*property", each) for each in self.decorators(used)
        )
        if use.kind == "mention" and places_of_use.only_exports(node):
            return
        if use.kind == "mention" and is_callable and not places_of_use.is_a_type(node):
            doubt = doubt or Doubt("value", f"{place} passes {name} on as a value, which anything may call")
        if user.symbol == TOP_LEVEL and places_of_use.is_for_a_script(node):
            user = user._replace(symbol=SCRIPT)
        only_names = places_of_use.is_a_type(node) or places_of_use.is_a_test_of_class(node)
        yield Way(user, guessed, use.line, doubt, use.kind == "mention" and only_names)

    def at_load(self, way: Way, used: Definition) -> bool:
        """Whether this way calls it as the user's file is loaded, as a decorator or the value of a constant does."""
        path, symbol = way.user
        is_header = self._bindings.line(path, way.line).lstrip().startswith("@")
        if not way.line or symbol == SCRIPT or (symbol.kind in BODIES and not is_header):
            return False
        calls = self._references(path).get(used.symbol.name, ())
        use = next((each for each in calls if each.line == way.line and each.kind == "call"), None)
        use = use or (Reference(used.symbol.name, "", way.line) if is_header else None)
        return use is not None and places_of_use.runs_at_load(self._node(path, use))

    def first_effect(self, path: str) -> int:
        """The line of the first call that the file makes outside any definition as it is loaded, or else 0."""
        holders = self._holders(path)
        for use in self.graph.facts(path).references:
            if use.line not in holders and use.name != "require":
                node = self._node(path, use)
                if places_of_use.runs_at_load(node) and not places_of_use.is_for_a_script(node):
                    return use.line
        return 0

    def imports_of(self, used: Definition) -> Iterator[str]:
        """The files that import it by name, and so break when it goes, whether or not they use it."""
        for path in self._mentioning(used.symbol.name) if used.symbol.kind not in _MEMBERS else ():
            statements = (each for each in self.graph.facts(path).imports if each.name == used.symbol.name)
            if any(
                (bound.path, bound.symbol) == used
                for each in statements
                for bound in self._bindings.imported(path, each)
            ):
                yield path

    def _is_implicit(self, used: Definition, holder: Definition) -> bool:
        name = used.symbol.name
        if holder.symbol.kind not in TYPES or _IMPLICIT.fullmatch(name):
            return True
        has_foreign_base = any(
            not self.calls.targets(path, use) and use.name not in _INERT_BASES
            for path, symbol in self._ancestors(holder)
            for use in self.graph.facts(path).references
            if use.kind == "extends" and symbol.line <= use.line <= symbol.end_line
        )
        is_never_named = not self._mentioning(name) and f".{name}" not in self._bindings.text(used.path)
        return has_foreign_base or is_never_named

    def _find_pickers(self, path: str) -> list[Way]:
        top, is_python = Definition(path, TOP_LEVEL), self._bindings.language(path) == "python"
        return [
            Way(
                self._holders(path).get(number, top),
                True,
                number,
                Doubt("picked", f"{path}:{number} picks a method by a computed name"),
            )
            for number, line in enumerate(self._bindings.text(path).split("\n"), 1)
            if (not is_python or "getattr" in line) and _PICKED.search(line[:300])
        ]

    def _picking(self, used: Definition, holder: Definition) -> Iterator[Way]:
        """Where a method may be picked from an object of its own class, or in a file that quotes its name."""
        own = rf"\b(?:self|this|cls|{re.escape(holder.symbol.name)}\(.*?\))[,\[]"
        for home in dict.fromkeys(each.path for each in self._ancestors(holder)):
            text = self._bindings.text(home)
            is_quoted = any(f"{mark}{used.symbol.name}{mark}" in text for mark in "'\"")
            for way in self._pickers(home):
                if is_quoted or re.search(own, self._bindings.line(home, way.line)):
                    yield way

    def _fixture_users(self, used: Definition, decorator: str) -> Iterator[Way]:
        home, symbol = used
        if "autouse" in decorator:
            yield Way(Definition(home, TOP_LEVEL))
        renamed = re.search(r"\bname=[\"'](\w+)", decorator)
        name = renamed[1] if renamed else symbol.name
        for path in (each for each in [home, *self.importers(home)] if name in self._words(each)):
            for use, _ in mentions_in(self._bindings.text(path), {name}):
                user = self._holders(path).get(use.line, Definition(path, TOP_LEVEL))
                if user != used and not use.receiver and (user.symbol != TOP_LEVEL or path != home):
                    yield Way(user, False, use.line)

    def _decorated(self, used: Definition) -> Iterator[Way]:
        path, symbol = used
        for decorator in self.decorators(used):
            receiver, _, name = re.split(r"[^\w.$]", decorator)[0].rpartition(".")
            if name == "fixture":
                yield from self._fixture_users(used, decorator)
            elif not _INERT_DECORATOR.fullmatch(name) and symbol.kind != "test":
                said = f"{path}:{symbol.line} hands {symbol.qualified} to a decorator, which may call it"
                # `@app.get(...)` leaves it with `app`. Any other may leave it wherever its file is loaded.
                bound = self._bindings.exported(path, receiver.partition(".")[0]) if receiver else []
                keepers = [Definition(each.path, each.symbol) for each in bound if each.symbol]
                for keeper in keepers or [Definition(path, TOP_LEVEL)]:
                    yield Way(keeper, True, 0, Doubt("decorator", said))

    def unnamed(self, used: Definition) -> Iterator[Way]:
        """Where it may run though its name is not written."""
        path, symbol = used
        yield from self._decorated(used)
        holder, is_in_tests = self._owner(used), self.graph.files[path].role == roles.TEST
        if holder and symbol.kind == "method":
            yield from self._picking(used, holder)
        if holder is None:
            if is_in_tests and symbol.name.startswith("pytest_"):
                yield Way(Definition(path, TOP_LEVEL))
        elif holder.symbol.kind in BODIES or is_in_tests or symbol in self.calls.constructors(holder):
            yield Way(holder)
        elif symbol.kind == "field" and self._bindings.language(path) in EXPLICIT:
            yield Way(holder, True)
        elif symbol.kind == "method" and self._is_implicit(used, holder):
            said = f"{symbol.qualified} may be called with no call that names it"
            yield Way(holder, True, 0, Doubt("implicit", said))
