"""The comments on the rows of a table of cases, for each test that the table drives from outside it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sia.base.lazy_pattern import lazy_pattern
from sia.proof.parsed_source import body_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from tree_sitter import Node

    from sia.proof.parsed_source import Source
    from sia.proof.suite_outline import Block

_NAME = lazy_pattern(r"[^\W\d]\w*")
_ROWS = lazy_pattern(
    r"list|tuple|set|dictionary|array|object|hash|literal_value|argument_list|(?:value_)?arguments|token_tree|"
    r"array_(?:initializer|expression|creation_expression)|(?:initializer|collection)_expression|yield.*"
)
_DRIVES = lazy_pattern(
    r"(?i)parametri[sz]e|parameteri[sz]ed|\bparams\b|\bdata\b|Source\b|(?:Member|Class)Data|dataProvider|\bcase"
)
_EACH = lazy_pattern(r"\.\s*(?:each|for|forEach|map|each_\w+)\b")
_LOOPS = (
    "for_statement",
    "for_in_statement",
    "enhanced_for_statement",
    "foreach_statement",
    "for_expression",
    "for",
)
_FUNCTIONS = ("function_definition", "function_declaration", "method_declaration", "function_item", "method")
_BINDINGS = (
    "assignment",
    "variable_declarator",
    "var_spec",
    "short_var_declaration",
    "const_item",
    "static_item",
    "const_element",
    "property_declaration",
)


def _ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def _header(source: Source, node: Node) -> tuple[int, int] | None:
    """Where a loop, or a call such as `it.each(...)` or `rows.forEach`, says what it goes through."""
    if node.type in _LOOPS:
        body = node.child_by_field_name("body") or node.children[-1]
        return node.start_byte, body.start_byte
    called = node.child_by_field_name("function") or node.child_by_field_name("method")
    if "call" in node.type and called:
        tail = called.child_by_field_name("function") or called
        if _EACH.search(source.between(max(node.start_byte, tail.end_byte - 24), tail.end_byte)):
            return node.start_byte, called.end_byte
    return None


class Tables:
    """A table is a named list, or a function that gives one, with comments among its rows."""

    def __init__(self, source: Source, tests: list[Block]) -> None:
        self._source = source
        # By the id of the scope, then by name, in the order in which they are written.
        self._named: dict[int, dict[str, list[Node]]] = {}
        self._tests = {each.found.node.id for each in tests}
        done = 0
        for start, end in source.comments:
            comment = source.root.descendant_for_byte_range(start, end) if start >= done else None
            if comment and (holder := self._holder(comment)):
                self._add(holder)
                done = holder.end_byte if holder.type in _BINDINGS else done

    def _add(self, holder: Node) -> None:
        name = holder.child_by_field_name("name") or holder.child_by_field_name("left") or holder
        scopes = (each for each in _ancestors(holder) if not each.parent or body_of(each.parent) == each)
        if found := _NAME.search(self._source.text(name).removeprefix("val ")):
            known = self._named.setdefault(next(scopes).id, {}).setdefault(found[0], [])
            known += [] if holder in known[-1:] else [holder]

    def _holder(self, comment: Node) -> Node | None:
        row = comment.prev_named_sibling
        is_yielded = row is not None and self._source.between(row.start_byte, row.start_byte + 5) == "yield"
        has_rows = is_yielded
        for node in _ancestors(comment):
            if node.id in self._tests:
                return None
            has_rows = has_rows or bool(_ROWS.fullmatch(node.type))
            if node.type == "decorated_definition" and has_rows:
                return node.child_by_field_name("definition")
            if node.type in _FUNCTIONS or node.type in _BINDINGS:
                return node if has_rows else None
        return None

    def _extent(self, holder: Node) -> tuple[int, int]:
        """A fixture has its rows in a decorator."""
        whole = holder.parent if holder.parent and holder.parent.type == "decorated_definition" else holder
        return whole.start_byte, whole.end_byte

    def _nearest(self, name: str, test: Node) -> Node | None:
        """Of the tables with this name, the one in the innermost scope around the test."""
        for scope in _ancestors(test):
            if found := self._named.get(scope.id, {}).get(name):
                return next((each for each in reversed(found) if each.start_byte < test.start_byte), found[0])
        return None

    def _loops_in(self, node: Node) -> Iterator[tuple[int, int]]:
        pending = list(node.named_children)
        while pending:
            inner = pending.pop()
            if inner.id not in self._tests:
                pending += inner.named_children
                yield from filter(None, [_header(self._source, inner)])

    def comments(self, block: Block) -> list[str]:
        source, node = self._source, block.found.node
        spans = [span for each in (node, *_ancestors(node)) if (span := _header(source, each))]
        found = [comment for span in spans for comment in source.comments_in(*span)]
        # A table in a template string has no comments that the grammar sees.
        texts = [source.between(*span) for span in spans]
        found += [each for text in texts if "`" in text for each in re.findall(r"(?m)\}\s*(//.*)$", text)]
        if not self._named:
            return found
        marks = [*block.marks, *source.comments_in(block.top, node.start_byte)]
        texts += [each for each in marks if _DRIVES.search(each) and (each in block.marks or "@" in each)]
        if block.role.is_test:
            texts += [source.between(*span) for span in self._loops_in(node)]
        names = [name for text in texts for name in _NAME.findall(text)]
        names += [block.role.name] if any(mark.endswith("MethodSource") for mark in block.marks) else []
        tables = [self._nearest(name, node) for name in dict.fromkeys(names)]
        return [*found, *self._of([*tables, *self._fixtures(node)])]

    def _fixtures(self, test: Node) -> Iterator[Node]:
        for name in _NAME.findall(self._source.text(test.child_by_field_name("parameters"))):
            holder = self._nearest(name, test)
            if holder and re.search(
                r"\bparams\s*=", self._source.between(self._extent(holder)[0], holder.start_byte)
            ):
                yield holder

    def _of(self, tables: list[Node | None]) -> list[str]:
        return [
            each for table in filter(None, tables) for each in self._source.comments_in(*self._extent(table))
        ]
