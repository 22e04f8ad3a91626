"""The nodes of a file that may be broken, each with what surrounds it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from sia.base.lazy_pattern import lazy_pattern
from sia.code.grammars import MAX_DEPTH
from sia.proof.trials.mutants.grammar_table import ASSIGNMENTS, CALLS, LOOPS, NAMERS, STRINGS, Dialect

_LOGS_OR_IMPORTS = lazy_pattern(
    r"((\w+(\.|::))*_*(s?log|logger|logging|tracing|console)(\(\))?(\.|::)"
    r"(log|trace|debug|info|warn|error|exception|critical|print|fine|severe)\w*!?"
    r"|(trace|debug|info|warn|error|dbg)!|require(_relative)?|import|__import__|TypeVar|NewType)\s*[(\"']",
    re.IGNORECASE,
)
_NOT_BEHAVIOUR = lazy_pattern(
    r"__(all|slots)__\b|if\s+(\w+\.)?(TYPE_CHECKING|__name__)\b|@(module|type)?doc\b|(\w+\.)?Literal\["
    r"|export\s+(type\s+)?(\*[^;\n]*|\{[^}]*\}\s*)from\b"
)
_RUST_TEST = lazy_pattern(r"#!?\[\s*(cfg\(\s*(all\(\s*)?test\b|(\w+::)*test\b)")


class Place(NamedTuple):
    node: Node
    source: bytes
    dialect: Dialect
    parent: Node
    owner: str = ""
    function: Node | None = None
    # The names that the conditions of the loops around it read. "" stands for a loop with no condition.
    counters: frozenset[str] = frozenset()
    depth: int = 0

    def text(self, node: Node | None) -> str:
        return self.source[node.start_byte : node.end_byte].decode("utf-8", "surrogateescape") if node else ""

    def field(self, node: Node | None, *names: str) -> str:
        return next(
            (self.text(found) for name in names if node and (found := node.child_by_field_name(name))), ""
        )

    def results(self, function: Node | None) -> list[str]:
        """The types that a function declares that it returns."""
        result = function.child_by_field_name(self.dialect.result) if function else None
        if result is None or result.type != "parameter_list":
            return [self.text(result)] if result else []
        return [
            self.field(each, "type")
            for each in parts(result)
            for _ in each.children_by_field_name("name") or [each]
        ]


def parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if "comment" not in child.type]


def places(
    root: Node, source: bytes, dialect: Dialect, wanted: Callable[[int, int], bool]
) -> Iterator[Place]:
    stack = [Place(root, source, dialect, root)]
    while stack:
        place = _entered(stack.pop())
        if not place.node.has_error:
            yield place
        if place.depth < MAX_DEPTH and place.node.type not in STRINGS - {"string", "template_string"}:
            children = [each for each in _children(place) if wanted(each.start_byte, each.end_byte)]
            stack += [
                place._replace(node=each, parent=place.node, depth=place.depth + 1) for each in children[::-1]
            ]


def is_left_alone(place: Place, node: Node) -> bool:
    if node.type in place.dialect.never or "comment" in node.type or node.is_missing:
        return True
    head = place.source[node.start_byte : min(node.end_byte, node.start_byte + 400)].decode("latin-1")
    if node.type == "expression_statement" and (inner := parts(node)):
        # A string alone is a docstring or a directive.
        return inner[0].type in ("string", "concatenated_string") or is_left_alone(place, inner[0])
    if node.type in CALLS:
        return bool(_LOGS_OR_IMPORTS.match(head))
    return node.type != "block" and bool(_NOT_BEHAVIOUR.match(head))


def _children(place: Place) -> Iterator[Node]:
    node, for_tests = place.node, False
    # A loop's own head decides when it ends.
    body = node.child_by_field_name("body") if _is_open_loop(node) else None
    for child in [body] if body else parts(node):
        if child.type.endswith("attribute_item"):
            for_tests = for_tests or bool(_RUST_TEST.match(place.text(child)))
            if for_tests and child.type.startswith("inner"):
                return
        elif for_tests:
            for_tests = False
        elif not is_left_alone(place, child) and not _moves_a_loop(place, child):
            yield child


def _is_open_loop(node: Node) -> bool:
    over_items = node.child_by_field_name("right") or any(
        each.type == "range_clause" for each in node.children[:2]
    )
    return node.type in LOOPS and not over_items


def _moves_a_loop(place: Place, node: Node) -> bool:
    if not place.counters:
        return False
    inner = parts(node)[0] if node.type == "expression_statement" and parts(node) else node
    if inner.type not in ASSIGNMENTS and (inner is node or inner.type not in CALLS):
        return False
    target = re.split(r"[=(]", place.text(inner), maxsplit=1)[0]
    return "" in place.counters or not place.counters.isdisjoint(re.findall(r"\w+", target))


def _entered(place: Place) -> Place:
    node = place.node
    if node.type in place.dialect.functions:
        name = place.field(node, "name") or place.field(node.child_by_field_name("declarator"), "declarator")
        if not name and place.function is None and place.parent.type == "pair":
            name = place.field(place.parent, "key")
        return place._replace(owner=name or place.owner, function=node, counters=frozenset())
    if node.type in NAMERS and place.function is None:
        return place._replace(owner=place.field(node, "name", "left", "property")[:80] or place.owner)
    if node.type in LOOPS and _is_open_loop(node) and (body := node.child_by_field_name("body")):
        head = place.field(node, "condition") or place.source[node.start_byte : body.start_byte].decode(
            "latin-1"
        )
        names = set(re.findall(r"[A-Za-z_]\w*", head)) - {"for", "loop", "true", "True", "self", "this"}
        return place._replace(counters=place.counters | (names or {""}))
    return place
