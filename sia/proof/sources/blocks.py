"""The tests of a file and the groups around them, each with exactly its own stretch of the text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sia.proof.sources.syntax import body_of, parts, statements

if TYPE_CHECKING:
    from tree_sitter import Node

    from sia.proof.sources.dialects import Dialect, Role
    from sia.proof.sources.syntax import Definition, Source

_MAX_DEPTH = 32
_DEFINITIONS = ("function_definition", "decorated_definition", "class_definition", "method_declaration")


def docstring(body: list[Node]) -> Node | None:
    """In JavaScript this is a directive, such as "use strict"."""
    first = parts(body[0]) if body and body[0].type == "expression_statement" else []
    return body[0] if len(first) == 1 and first[0].type in ("string", "concatenated_string") else None


def opening_end(source: Source, body: list[Node], otherwise: int) -> int:
    """Where the comments about a whole body end: at its first statement, or above that if it is a definition."""
    rest = body[1:] if docstring(body) else body
    if not rest:
        return otherwise
    return source.top_of(rest[0].start_byte) if rest[0].type in _DEFINITIONS else rest[0].start_byte


def _bats_body(source: Source, command: Node) -> list[Node]:
    """To bash's grammar `@test NAME {` is one command, and its closing brace is another."""
    found: list[Node] = []
    node = command
    while (following := node.next_named_sibling) and not source.text(following).startswith("@test"):
        node = following
        if node.type != "comment":
            found.append(node)
            if source.text(node) == "}":
                break
    return found


class Block:
    def __init__(self, source: Source, found: Definition, role: Role, decorators: list[Node], floor: int):
        self.found, self.role = found, role
        self.children: list[Block] = []
        node, body = found.node, body_of(found.node)
        self.body = _bats_body(source, node) if node.type == "command" else statements(body)
        self.body_start = body.start_byte if body else found.named.end_byte
        self.marks = [*map(source.text, decorators), *role.marks]
        before = [each for each in decorators if each.start_byte < node.start_byte]
        self.nodes = [*before, node, *(self.body if node.type == "command" else ())]
        is_awaited = node.parent is not None and node.parent.type == "await_expression"
        first = node.parent if is_awaited and node.parent else self.nodes[0]
        self.top = source.top_of(first.start_byte, floor)
        is_indented = node.type in ("function_definition", "class_definition")
        self.end = source.bottom_of(self.nodes[-1], node.start_point[1] if is_indented else None)

    @property
    def holds_only(self) -> bool:
        return self.role.is_only or any(child.holds_only for child in self.children)

    def _label(self, source: Source, comments: list[str]) -> str:
        return "\n".join(
            filter(None, [self.role.name, source.text(docstring(self.body)), *self.marks, *comments])
        )

    def heading(self, source: Source) -> str:
        """What it says about all that it holds."""
        end = min([opening_end(source, self.body, self.end), *(child.top for child in self.children[:1])])
        return self._label(source, source.comments_in(self.top, end))

    def label(self, source: Source) -> str:
        """With every comment in it, but for those of its subtests."""
        edges = [self.top, *(edge for child in self.children for edge in (child.top, child.end)), self.end]
        spans = zip(edges[::2], edges[1::2], strict=True)
        return self._label(source, [each for span in spans for each in source.comments_in(*span)])


def outline(source: Source, dialect: Dialect) -> list[Block]:
    """The outermost blocks. What is declared inside a function is never collected."""
    top: list[Block] = []
    enclosing: list[Block] = []
    function_end = 0
    for found in source.definitions():
        node = found.node
        is_call = "call" in node.type
        if not is_call and (
            node.start_byte < function_end or found.kind in ("variable", "constant", "field")
        ):
            continue
        if not is_call and found.kind in ("function", "method", "test"):
            function_end = node.end_byte
        decorators = [
            *source.decorators_before(node),
            *source.decorators_in(node.start_byte, found.named.start_byte),
        ]
        role = dialect.role(source, found, [source.text(each) for each in decorators])
        while enclosing and enclosing[-1].end <= node.start_byte:
            enclosing.pop()
        if role and len(enclosing) < _MAX_DEPTH:
            siblings = enclosing[-1].children if enclosing else top
            siblings.append(Block(source, found, role, decorators, siblings[-1].end if siblings else 0))
            enclosing.append(siblings[-1])
    return top
