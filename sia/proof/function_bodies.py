"""A source file as its function bodies and the rest, so that two versions show which functions an edit stayed inside."""

from __future__ import annotations

import re
import warnings
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from sia.base.hashes import digest
from sia.code.fact_readers import symbols
from sia.proof import kept_results
from sia.proof.load_signs import FAMILIES
from sia.proof.parsed_source import parsed, parts

if TYPE_CHECKING:
    from tree_sitter import Node

    from sia.code.languages import Language
    from sia.proof.parsed_source import Source

# What a body may hold that acts though the body never runs: it makes a generator, or is seen to by a bundler.
_ACTS_UNRUN = {
    "python": r"\byield\b",
    "javascript": r"\b(?:import|(?:vi|jest)\.(?:mock|unmock|hoisted))\s*\([^)]*|\bimport\.meta\.glob.*",
}


class Bodies(TypedDict):
    # The hash of all that is outside the bodies. Signatures, decorators and docstrings are.
    rest: str
    # The hash of each function that no other encloses, by its qualified name.
    hashes: dict[str, str]
    # Every definition, the outer first: its first line, its last line and its qualified name.
    lines: list[tuple[int, int, str]]
    keeping: kept_results.Keeping


def _span(node: Node, family: str) -> tuple[int, int] | None:
    holder = node.child_by_field_name("value") or node.child_by_field_name("right") or node
    body = holder.child_by_field_name("body")
    if body is None:
        return None
    if family != "python":
        return body.start_byte, body.end_byte
    for first in parts(body)[:1]:
        value = parts(first)[0] if first.type == "expression_statement" else first
        if value.type in ("string", "concatenated_string", "parenthesized_expression"):
            return first.end_byte, body.end_byte
    return next(each.end_byte for each in holder.children if each.type == ":"), body.end_byte


def of(language: Language | None, text: str | None) -> Bodies | None:
    """None for a file with syntax errors, or in a language whose runs are not recorded."""
    family = FAMILIES.get(language.name, "") if language else ""
    source: Source | None = parsed(language, text) if language and text and family in _ACTS_UNRUN else None
    if source is None or source.root.has_error:
        return None
    named, done = symbols(source.data, source.found), 0
    rest: list[str] = []
    hashes: dict[str, str] = {}
    functions: list[tuple[str, Node]] = []
    for each in source.definitions():
        is_function = each.kind in ("function", "method", "test") and each.node.start_byte >= done
        if is_function and each.node.type != "class_definition" and (span := _span(each.node, family)):
            name, body = named[each.named.start_byte].qualified, source.between(*span)
            rest += [source.between(done, span[0]), *sorted(set(re.findall(_ACTS_UNRUN[family], body)))]
            # A property and its setter, or overloads, share a name.
            hashes[name], done = digest(hashes.get(name, "") + body, 16), span[1]
            functions.append((name, each.node))
    rest.append(source.between(done, len(source.data)))
    return {
        "rest": digest("\0".join(rest), 16),
        "hashes": hashes,
        "lines": [(each.line, each.end_line, each.qualified) for each in named.values()],
        "keeping": kept_results.signs(source, functions if family == "python" else None),
    }


def compiles(path: str, text: str) -> bool:
    """Python refuses some bodies that its grammar allows, and then the whole module fails to load."""
    if not path.endswith(".py"):
        return True
    try:
        with warnings.catch_warnings(action="error"):
            compile(text, path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, Warning):
        return False
    return True
