"""Which Python functions may run for one test file and leave a result that another uses.

The source shows which functions keep something, and the run shows what ran beneath them.
All the test files of a process share its modules. JavaScript's runners load them anew for each file.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import TYPE_CHECKING, TypeVar

from typing_extensions import TypedDict

from sia.code.executed import MODULE_CODE, Keeper

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence

    from tree_sitter import Node

    from sia.proof.parsed_source import Source

_CACHING = r"(?i)cache|memo(?!ry)|\bonce\b|_once\b|lazy|singleton|reify"
_ADDS = {"setdefault", "update", "append", "extend", "add", "insert"}
_BINDINGS = ("assignment", "augmented_assignment", "named_expression", "for_statement", "for_in_clause")
_GROUPS = {
    "parenthesized_expression",
    "as_pattern_target",
    "tuple",
    "list",
    "pattern_list",
    "tuple_pattern",
    "list_pattern",
    "list_splat_pattern",
}
_REFERENCES = ("identifier", "attribute", "subscript")
_CONTAINER = r"(?:list|set|dictionary)(?:_comprehension)?"
# Nothing calls these to get a result.
_NO_GUARD = r"\.__init__$|(?:^|\.)test(?:_\w*)?$"
# What is put here sets the scene for a while, and is no result.
_OF_THE_PROCESS = {"sys", "os"}

_Place = TypeVar("_Place")


class Keeping(TypedDict):
    # Functions whose result others may use without running them: cached by a decorator, or put in a module's state.
    cached: list[str]
    # Functions that look for a result before they work it out. Whoever uses the result runs them.
    guards: list[str]
    # Functions that put an argument in a module's state. It is their caller that works it out.
    given: list[str]
    # The names that are handed to a cache outside any function, as in `rate = cache(fetch_rate)`.
    wrapped: list[str]


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _parts(node: Node) -> list[Node]:
    return [each for each in node.named_children if not each.is_extra]


def _walk(node: Node, left_out: Container[Node | None] = ()) -> Iterator[Node]:
    """In the order written. A docstring is no code."""
    waiting = [node]
    while waiting:
        each = waiting.pop()
        is_prose = each.type == "expression_statement" and all("string" in one.type for one in _parts(each))
        if not is_prose and each not in left_out:
            yield each
            waiting += reversed(each.named_children)


def _words(nodes: Iterable[Node]) -> set[str]:
    """With a string that is a name, as in `hasattr(self, "rate")`."""
    found = (each for each in nodes if each.type in ("identifier", "string_content", "lambda"))
    return set(
        filter(str.isidentifier, ("lambda" if each.type == "lambda" else _text(each) for each in found))
    )


def _names(*nodes: Node | None) -> set[str]:
    return _words(each for node in nodes if node for each in _walk(node))


def _bare(node: Node) -> Node:
    while node.type == "parenthesized_expression":
        node = _parts(node)[0]
    return node


def _chain(node: Node) -> list[str]:
    """`a.b[0].c()` as a, b and c. Empty when it starts with no name."""
    found = []
    while (node := _bare(node)).type in ("attribute", "subscript", "call"):
        found += [_text(_parts(node)[-1])] if node.type == "attribute" else []
        node = _parts(node)[0]
    return [_text(node), *reversed(found)] if node.type == "identifier" else []


def _called(node: Node) -> list[str]:
    return _chain(node) if (node := _bare(node)).type == "call" else []


def _targets(node: Node) -> list[Node]:
    return [one for each in _parts(node) for one in _targets(each)] if node.type in _GROUPS else [node]


def _bindings(nodes: Iterable[Node]) -> Iterator[tuple[Node, Node]]:
    """Each thing that is given a value, with that value."""
    for each in nodes:
        if each.type in _BINDINGS:
            value = each.child_by_field_name("right") or each.child_by_field_name("value")
            yield from ((one, _bare(value)) for one in _targets(_parts(each)[0]) if value)
        elif each.type == "as_pattern":
            yield from ((one, _parts(each)[0]) for one in _targets(_parts(each)[-1]))


def _parameters(listed: Node) -> set[str]:
    named = (_parts(each)[0] if each.type.endswith("_parameter") else each for each in _parts(listed))
    return _names(*named)


def _is_container(value: Node) -> bool:
    return bool(re.fullmatch(_CONTAINER, value.type)) or _called(value) in (["set"], ["dict"], ["list"])


def _asked(node: Node) -> list[Node]:
    """The parts of it that may look for a result."""
    if node.type in ("if_statement", "elif_clause", "while_statement", "if_clause", "match_statement"):
        return _parts(node)[:1]
    if node.type == "conditional_expression":
        return _parts(node)[1:]
    if node.type == "try_statement":
        return _parts(_parts(node)[0])[:1]
    is_choice = node.type == "boolean_operator" and any(each.type == "or" for each in node.children)
    return [node] if is_choice or _called(node)[-1:] in (["get"], ["getattr"]) else []


def _loads_if_missing(node: Node) -> bool:
    """As `if self.rows is None: self.load()` does."""
    if node.type not in ("if_statement", "elif_clause"):
        return False
    marks = {one.type for each in _walk(_parts(node)[0]) for one in (each, *each.children)}
    first = [
        one
        for each in _parts(_parts(node)[1])[:1]
        if each.type == "expression_statement"
        for one in _parts(each)
    ]
    is_missing = bool(marks & {"not", "not in", "is not"}) or marks >= {"is", "none"}
    return is_missing and any(
        len(called) == 2 and called[0] in ("self", "cls") for called in map(_called, first)
    )


class _Function:
    def __init__(self, node: Node) -> None:
        self.nodes = list(_walk(node, [node.child_by_field_name("name")]))
        self.kinds, self.words = {each.type for each in self.nodes}, _words(self.nodes)
        self._bindings = list(_bindings(self.nodes))
        lists = [_parameters(each) for each in self.nodes if each.type in ("parameters", "lambda_parameters")]
        self.parameters = lists[0] - {"self", "cls"} if lists else set()
        variables = [(_text(name), value) for name, value in self._bindings if name.type == "identifier"]
        inner = (
            each.child_by_field_name("name") for each in self.nodes[1:] if each.type.endswith("_definition")
        )
        self._own = _names(*inner).union(*lists, dict(variables), ["super", "vars"]) - {"cls"}
        # After `table = RATES`, what goes into `table` goes into `RATES`.
        others = [(name, _chain(value)) for name, value in variables if value.type in _REFERENCES]
        self._own -= {name for name, chain in others if chain and chain[0] not in self._own | _OF_THE_PROCESS}
        new = {name for name, value in variables if _is_container(value)}
        # Each place that it puts something in, with what it puts there.
        self._stores = [
            (chain, value) for chain, value in self._writes() if chain[1:] or (chain and chain[0] not in new)
        ]

    def _writes(self) -> Iterator[tuple[list[str], Node]]:
        yield from ((_chain(each), value) for each, value in self._bindings if each.type != "identifier")
        for each in self.nodes:
            # The grammar takes `type(self).rate = ...` for an alias of a type.
            if each.type == "type_alias_statement" and _text(_parts(each)[0]).startswith("("):
                yield ["type", *_chain(_parts(_parts(each)[0])[0])], _parts(each)[-1]
            if each.type == "call" and len(called := _called(each)) > 1 and called[-1] in _ADDS:
                given = _parts(each)[-1]
                # As in `Base.update(self, other)`, which calls a method of a class.
                is_of_class = len(called) == 2 and re.match(r"_*[A-Z]+[a-z]", called[0])
                if not (is_of_class and [_text(one) for one in _parts(given)[:1]] == ["self"]):
                    yield called[:-1], given

    def fed(self) -> set[str] | None:
        """The names that feed what it puts in the state of a module or class. None when it puts nothing there."""
        if "global_statement" in self.kinds:
            return self.words
        shared = [
            value
            for chain, value in self._stores
            if chain[0] not in self._own | _OF_THE_PROCESS or "__class__" in chain[:-1]
        ]
        if not shared:
            return None
        found = _names(*shared)
        flows = [(_names(target), _names(value)) for target, value in self._bindings]
        while more := {word for bound, words in flows if bound & found - {"self"} for word in words} - found:
            found |= more
        return found

    def is_guard(self) -> bool:
        if "nonlocal_statement" in self.kinds or self.words & {"setattr", "__dict__", "setdefault"}:
            return True
        asked = _names(*(one for each in self.nodes for one in _asked(each))) if self._stores else set()
        return any(chain[-1] in asked for chain, _ in self._stores) or any(map(_loads_if_missing, self.nodes))


def signs(source: Source, functions: Sequence[tuple[str, Node]] | None) -> Keeping:
    found: Keeping = {"cached": [], "guards": [], "given": [], "wrapped": []}
    if functions is None:
        return found
    read = [(name, node, _Function(node)) for name, node in functions]
    skipped = {*(node for _, node in functions), *source.decorators_in(0, len(source.data))}
    outside = list(_walk(source.root, skipped))
    everything = (*outside, *(each for _, _, function in read for each in function.nodes))
    aliases = [_parts(each) for each in everything if each.type == "aliased_import"]

    # As in `keep = lru_cache(None)`.
    aliases += [
        [_parts(value)[0] if value.type == "call" else value, name]
        for name, value in _bindings(outside)
        if value.type in ("call", *_REFERENCES)
    ]

    def unaliased(words: set[str]) -> set[str]:
        """With the original of each name that was imported or assigned as another."""
        return words | _names(*(name for name, alias in aliases if _text(alias) in words))

    def is_caching(words: set[str]) -> bool:
        return re.search(_CACHING, " ".join(unaliased(words))) is not None

    for name, node, function in read:
        fed = function.fed()
        if fed is not None or is_caching(_names(*source.decorators_before(node))):
            found["cached"].append(name)
        elif not re.search(_NO_GUARD, name) and (function.is_guard() or is_caching(function.words)):
            found["guards"].append(name)
        # One that yields sets the scene for a while.
        if fed and fed & function.parameters and "yield" not in function.kinds:
            found["given"].append(name)
    caches = (each for each in outside if each.type == "call" and is_caching(_names(_parts(each)[0])))
    found["wrapped"] = sorted(unaliased(_names(*caches)))
    return found


def keepers(
    ran: Mapping[_Place, tuple[str, Sequence[str]]],
    calls: Collection[tuple[_Place | None, _Place | None]],
    files: Mapping[str, Keeping],
    named: Callable[[set[_Place]], Mapping[str, Sequence[str]]],
) -> Iterator[Keeper]:
    """Of one test file. `ran` has each place's file and the functions around it. In `calls`, None is any place."""
    called: dict[_Place | None, set[_Place | None]] = defaultdict(set)
    for caller, each in calls:
        called[caller].add(each)
    handed = {word: path for path, each in files.items() for word in each["wrapped"]}
    starts: dict[tuple[str, str, bool], set[_Place | None]] = defaultdict(set)
    for place, (path, names) in ran.items():
        for name in names if path in files else ():
            if holder := handed.get(name.rpartition(".")[2]):
                starts[holder, name, True].add(place)
            if name == MODULE_CODE and "lambda" in files[path]["wrapped"]:
                starts[path, name, True].add(place)
            if name in files[path]["cached"] or name in files[path]["guards"]:
                starts[path, name, name in files[path]["cached"]].add(place)
            if name in files[path]["given"]:
                starts[path, name, True].update(each for each, those in called.items() if place in those)
    for keeper, first in starts.items():
        beneath = new = first | called[None]
        while new := {each for caller in new for each in called.get(caller, ())} - beneath:
            beneath = beneath | new
        yield Keeper(*keeper, named({each for each in ran if each in beneath or None in beneath}))
