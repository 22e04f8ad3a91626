"""What the syntax around a name says about its use: whether it runs as the file loads, or only names a type."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    from tree_sitter import Node

_BODY = re.compile(r"function|lambda|method|closure|func_literal|constructor")
_EXPORTS = re.compile(rb"(?:module\.)?exports\b|__all__\b|Object\.defineProperty\(exports\b")
_MAIN = re.compile(rb"if \(?(?:__name__ ==|require\.main ==|import\.meta\.main)")


def _above(node: Node | None) -> Iterator[Node]:
    while node := node and node.parent:
        yield node


def runs_at_load(node: Node | None) -> bool:
    """Outside every function, named or not."""
    return not any(_BODY.search(each.type) for each in _above(node))


def is_for_a_script(node: Node | None) -> bool:
    """Under a test of whether the file is the main program, which no import passes."""
    return any(each.type == "if_statement" and _MAIN.match(each.text or b"") for each in _above(node))


def is_a_type(node: Node | None) -> bool:
    is_named_so = node is not None and node.type == "type_identifier"
    return is_named_so or any(each.type in ("type", "type_annotation") for each in _above(node))


def is_a_test_of_class(node: Node | None) -> bool:
    """As the class in `isinstance(x, Cart)` or `x instanceof Cart`."""
    for each in _above(node):
        if each.type not in ("attribute", "member_expression", "tuple", "argument_list"):
            word = each.child_by_field_name("function") or each.child_by_field_name("operator")
            return word is not None and word.text in (b"isinstance", b"issubclass", b"instanceof")
    return False


def is_unpacked(node: Node | None) -> bool:
    """As `total` in `const { total } = cart` or `case Cart(total=0)`, which read the member with no dot."""
    if node is None or node.parent is None:
        return False
    is_key = node.parent.type in ("pair_pattern", "keyword_pattern") and node.parent.named_child(0) == node
    return is_key or node.type == "shorthand_property_identifier_pattern"


def only_exports(node: Node | None) -> bool:
    """Whether the name is passed on as it is, so that its users are found under that name."""
    above = [*_above(node)]
    if len(above) < 2 or not runs_at_load(node) or any("call" in each.type for each in above):
        return False
    return above[0].type.startswith("export_") or _EXPORTS.match(above[-2].text or b"") is not None
