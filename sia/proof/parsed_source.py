"""A parsed test file: its definitions, the comments that go with each, and its code as tokens.

The tokens stay the same when a test is renamed, moved, reformatted or commented.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING, NamedTuple

from sia.base.lazy_pattern import lazy_pattern
from sia.code import grammars
from sia.code.fact_readers import symbols
from sia.code.grammars import reader_for

if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence

    from tree_sitter import Node, Tree

    from sia.code.grammars import Found
    from sia.code.languages import Language


COMMENTS = ("comment", "line_comment", "block_comment")
_FUNCTIONS = ("arrow_function", "function_expression", "func_literal", "anonymous_function")
_BODIES = ("class_body", "function_body")
_WRAPPERS = ("statement_list", "body_statement", "block_body", "block")


class Definition(NamedTuple):
    """`kind` is the index's. `owner` is the type that a Go method belongs to."""

    kind: str
    node: Node
    named: Node
    owner: Node | None


class Source:
    def __init__(self, language: Language, data: bytes, tree: Tree, found: Found) -> None:
        self.data, self.root, self.found = data, tree.root_node, found
        self._lines = [0, *(each.end() for each in re.finditer(b"\n", data))]
        self._decorators = {
            node.start_byte: node for _, captures in found["decorator"] for node in captures["decorator"]
        }
        self._decorator_starts = sorted(self._decorators)
        # A Rust doc comment takes in the end of its line.
        self.comments = sorted(
            (node.start_byte, node.start_byte + len(data[node.start_byte : node.end_byte].rstrip()))
            for node in _comments(language, tree)
        )

    def definitions(self) -> list[Definition]:
        """In the order that they are written, the outer first."""
        kinds = symbols(self.data, self.found)
        found = {
            named.start_byte: Definition(
                kinds[named.start_byte].kind,
                captures[pattern.capture][0],
                named,
                captures["owner"][0] if "owner" in captures else None,
            )
            for pattern, captures in sorted(self.found["definition"], key=lambda each: -each[0].place)
            for named in captures.get("name", ())
            if named.start_byte in kinds
        }
        return sorted(found.values(), key=lambda each: (each.node.start_byte, -each.node.end_byte))

    def text(self, node: Node | None) -> str:
        return self.between(node.start_byte, node.end_byte) if node else ""

    def between(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")

    def line(self, position: int) -> int:
        return bisect_right(self._lines, position)

    def _before(self, position: int) -> bytes:
        return self.data[self._lines[self.line(position) - 1] : position]

    def comments_in(self, start: int, end: int) -> list[str]:
        spans = self.comments[bisect_left(self.comments, (start, 0)) : bisect_left(self.comments, (end, 0))]
        return [self.between(*span) for span in spans]

    def decorators_before(self, node: Node) -> list[Node]:
        """Python and Rust keep them outside the definition. A Rust doc comment is an attribute too."""
        found: list[Node] = []
        while self._decorators and (earlier := node.prev_named_sibling):
            if earlier.type not in COMMENTS and earlier != self._decorators.get(earlier.start_byte):
                break
            if earlier.type not in COMMENTS or earlier.child_by_field_name("outer"):
                found.insert(0, earlier)
            node = earlier
        return found

    def decorators_in(self, start: int, end: int) -> list[Node]:
        starts = self._decorator_starts
        return [self._decorators[at] for at in starts[bisect_left(starts, start) : bisect_left(starts, end)]]

    def top_of(self, position: int, floor: int = 0) -> int:
        """Where the comments directly above `position` begin. None of them starts before `floor`."""
        for index in range(bisect_left(self.comments, (position, 0)) - 1, -1, -1):
            start, end = self.comments[index]
            gap = self.data[end:position]
            if start < floor or gap.strip() or gap.count(b"\n") > 1 or self._before(start).strip():
                break
            position = start
        return position

    def bottom_of(self, node: Node, column: int | None = None) -> int:
        """The end of its code, of a comment on that line and, given its `column`, of those indented under it."""
        while code := [each for each in node.children if each.type not in COMMENTS]:
            if code[-1].end_byte < node.end_byte and node.children[-1] == code[-1]:
                break
            node = code[-1]
        position = node.end_byte
        for index in range(bisect_left(self.comments, (position, 0)), len(self.comments)):
            start, end = self.comments[index]
            gap = self.data[position:start]
            is_under = column is not None and len(self._before(start)) > column
            if gap.strip(b" \t\r\n;,") or (b"\n" in gap and not is_under):
                break
            position = end
        return position


def _comments(language: Language, tree: Tree) -> list[Node]:
    grammar = grammars.grammar_of(language)
    kinds = " ".join(f"({kind})" for kind in COMMENTS if grammar.id_for_node_kind(kind, True))
    matches, _ = grammars.run(grammars.compiled(language, f"[{kinds}] @comment"), tree)
    return [captures["comment"][0] for _, captures in matches]


def _plain_shell(data: bytes) -> bytes:
    """Bash's grammar lets a `[ ... ]` or an escaped backtick run on into the next test, but not plain words."""
    return re.sub(rb"(?<!\S)\[\[?(?= )|\\`", lambda found: b"_" * len(found[0]), data)


def parsed(language: Language, text: str) -> Source | None:
    """None when the grammar cannot be loaded."""
    reader = reader_for(language, text)
    if isinstance(reader, str):
        return None
    data = text.encode(errors="replace")
    tree, _ = grammars.parse(language, _plain_shell(data) if language.name == "bash" else data)
    return Source(language, data, tree, reader.find(tree)[0])


def parts(node: Node | None) -> list[Node]:
    return [each for each in node.named_children if each.type not in COMMENTS] if node else []


def arguments(call: Node) -> list[Node]:
    found = parts(call.child_by_field_name("arguments"))
    return [parts(each)[-1] if each.type == "argument" and parts(each) else each for each in found]


def body_of(node: Node) -> Node | None:
    """The body of a definition, or of the function or block that a call is given."""
    holder = next((each for each in arguments(node) if each.type in _FUNCTIONS), node)
    holder = holder.child_by_field_name("block") or holder
    return holder.child_by_field_name("body") or next(
        (each for each in holder.named_children if each.type in _BODIES), None
    )


def statements(body: Node | None) -> list[Node]:
    found = parts(body)
    return parts(found[0]) if len(found) == 1 and found[0].type in _WRAPPERS else found


# What formatters add and remove. The shape of the tree already says what these mean.
_LAYOUT = {*COMMENTS, "line_continuation", "empty_statement", "(", ")", ",", ";", '"', "'", "\n"}
_TRANSPARENT = {"parenthesized_expression", "formal_parameters", "required_parameter"}
_ALIKE = {"tuple": "expression_list", "tuple_pattern": "pattern_list"}
_STRINGS = {"string", "string_literal", "interpreted_string_literal", "raw_string_literal", "raw_string"}
_QUOTED = lazy_pattern(r"(?s)(\w{0,2}#*)(\"\"\"|'''|[\"'`])(.*)\2#*")
_ASSERTION = lazy_pattern(r"assert\w*|expect|raises|require|(?:Error|Fatal)f?")
_LONGEST_WORD = 80


def unquoted(written: str) -> str:
    found = _QUOTED.fullmatch(written)
    return re.sub(r"\\([\\'\"`])", r"\1", found[3]) if found else written


def _is_plain_string(node: Node) -> bool:
    return node.type in _STRINGS and not any(
        each.type.endswith(("interpolation", "expansion", "substitution")) for each in node.children
    )


def _leaf(source: Source, node: Node) -> str:
    written = source.text(node)
    if node.type in ("string_start", "string_end"):
        return written.strip("'\"").lower()
    return " ".join(written.split()) if node.type == "jsx_text" else written


def tokens_of(
    source: Source, nodes: Sequence[Node], left_out: Collection[Node]
) -> Iterator[tuple[str, int | None]]:
    """Each token, and where it starts if it is an identifier or a literal."""
    skipped = {node.id for node in left_out}
    pending: list[Node | None] = list(reversed(nodes))
    while pending:
        node = pending.pop()
        if node is None:
            yield "}", None
        elif node.type in _LAYOUT or node.id in skipped:
            continue
        elif _is_plain_string(node):
            written = source.text(node)
            yield "string " + re.split("['\"`]", written[:4])[0].lower(), None
            yield unquoted(written), node.start_byte
        elif not node.child_count or node.type.endswith(("_content", "heredoc_body")):
            if written := _leaf(source, node):
                yield written, node.start_byte if node.is_named else None
        elif node.type in _TRANSPARENT:
            pending += reversed(node.children)
        else:
            yield _ALIKE.get(node.type, node.type) + "{", None
            pending += [None, *reversed(node.children)]


def count_assertions(tokens: Sequence[tuple[str, int | None]]) -> int:
    """By the usual names, so it misses a helper with another."""
    return sum(_ASSERTION.fullmatch(token) is not None for token, _ in tokens)


def token_words(tokens: Sequence[tuple[str, int | None]], start: int) -> list[str]:
    found = {token[:_LONGEST_WORD] for token, at in tokens if at is not None and at >= start}
    return sorted(each for each in found if each.strip())
