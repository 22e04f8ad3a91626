"""A test's code as tokens that stay the same when it is renamed, moved, reformatted or commented."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sia.proof.sources.syntax import COMMENTS

if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence

    from tree_sitter import Node

    from sia.proof.sources.syntax import Source

# What formatters add and remove. The shape of the tree already says what these mean.
_LAYOUT = {*COMMENTS, "line_continuation", "empty_statement", "(", ")", ",", ";", '"', "'", "\n"}
_TRANSPARENT = {"parenthesized_expression", "formal_parameters", "required_parameter"}
_ALIKE = {"tuple": "expression_list", "tuple_pattern": "pattern_list"}
_STRINGS = {"string", "string_literal", "interpreted_string_literal", "raw_string_literal", "raw_string"}
_QUOTED = re.compile(r"(?s)(\w{0,2}#*)(\"\"\"|'''|[\"'`])(.*)\2#*")
_ASSERTION = re.compile(r"assert\w*|expect|raises|require|(?:Error|Fatal)f?")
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


def read(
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


def assertions(tokens: Sequence[tuple[str, int | None]]) -> int:
    """By the usual names, so it misses a helper with another."""
    return sum(_ASSERTION.fullmatch(token) is not None for token, _ in tokens)


def words(tokens: Sequence[tuple[str, int | None]], start: int) -> list[str]:
    found = {token[:_LONGEST_WORD] for token, at in tokens if at is not None and at >= start}
    return sorted(each for each in found if each.strip())
