"""The ways to break one place in the code."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from sia.base.lazy_pattern import lazy_pattern
from sia.proof.trials.mutants import grammar_table
from sia.proof.trials.mutants.sites import Place, is_left_alone, parts

# Ranks, from the likeliest to give a wrong value to the likeliest to crash or to change nothing.
RESULT, DECISION, EFFECT, OPERATOR, LITERAL, NOTHING, EDGE, KEY = 0, 1, 2, 3, 4, 5, 8, 12

_PAIRS = (("==", "!="), ("===", "!=="), ("<", ">="), (">", "<="), ("is", "is not"), ("in", "not in"))
_OPPOSITE = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])} | {"~=": "=="}
_EDGE = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_LOGIC = {"&&": "||", "||": "&&", "and": "or", "or": "and"}
_ARITHMETIC = {"+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*", "**": "*", "+=": "-=", "-=": "+="}
_ARITHMETIC |= {"*=": "+=", "/=": "*=", "<<": ">>", ">>": "<<"}
_TRUTH = {"true": "false", "false": "true", "True": "False", "False": "True"}
_NEVER_RETURNS = lazy_pattern(
    r"(panic|unreachable|todo|unimplemented|bail|super|[\w:.]*exit)!?\s*\(", re.IGNORECASE
)


class Fault(NamedTuple):
    rank: int
    what: str
    start: int
    end: int
    text: str
    # The code that it breaks, where that is more than it replaces.
    reach: tuple[int, int] | None = None


def _fault(rank: int, what: str, node: Node, text: str) -> Fault:
    return Fault(rank, what, node.start_byte, node.end_byte, text)


def _became(rank: int, place: Place, node: Node, text: str) -> Fault:
    return _fault(rank, f"{_quoted(place.text(node))} became {_quoted(text)}", node, text)


def _quoted(code: str) -> str:
    words = " ".join(code.split()).replace("`", "'").rstrip(";")
    return f"`{words if len(words) <= 40 else words[:37] + '...'}`"


def _name(place: Place) -> str:
    return f"`{place.owner}`" if place.owner else "a function"


def wrong_result(place: Place) -> Iterator[Fault]:
    wrong, given = place.dialect.wrong, _returned(place)
    if wrong is None or not given:
        return
    types = place.results(place.function)
    if given[0].type == "expression_list" and place.dialect.compiled:
        given = parts(given[0])
    if len(types) < 2 or len(types) != len(given):
        types = [", ".join(types)] * len(given)
    # What a callback returns is used by code that seldom stands a wrong value.
    inline = place.parent.type in ("arguments", "argument_list", "keyword_argument")
    for declared, value in zip(types, given, strict=True):
        if not is_left_alone(place, value) and (text := wrong(declared, place.text(value))):
            rank = NOTHING if inline or text == "null" else RESULT
            yield _fault(
                rank, f"{_name(place)} returns a wrong value for {_quoted(place.text(value))}", value, text
            )


def _returned(place: Place) -> list[Node]:
    node = place.node
    if node.type in ("return_statement", "return_expression", "yield", "yield_expression"):
        return [] if any(each.type in ("from", "*") for each in node.children) else parts(node)[:1]
    body = node.child_by_field_name("body") if node == place.function else None
    if body is None:
        return []
    if place.dialect.tails:
        return list(_tails(place, body))
    return [] if body.type in grammar_table.BLOCKS or body.type in place.dialect.functions else [body]


def _tails(place: Place, body: Node) -> Iterator[Node]:
    stack: list[Node | None] = [body]
    while stack:
        if (node := stack.pop()) is None:
            continue
        if node.type in ("block", "unsafe_block", "else_clause", "expression_statement"):
            stack += [] if place.text(node).endswith(";") else parts(node)[-1:]
        elif node.type == "if_expression":
            stack += map(node.child_by_field_name, ("consequence", "alternative"))
        elif node.type == "match_expression":
            stack += [arm.child_by_field_name("value") for arm in parts(parts(node)[-1])]
        elif not re.match(r"return_|loop_|.*_(item|declaration)$", node.type) and not _NEVER_RETURNS.match(
            place.text(node)
        ):
            yield node


def wrong_store(place: Place) -> Iterator[Fault]:
    """A constructor returns nothing, and to drop what it stores would only crash."""
    node, wrong = place.node, place.dialect.wrong
    if node.type not in ("assignment", "assignment_expression") or wrong is None or place.dialect.compiled:
        return
    target, value = place.field(node, "left"), node.child_by_field_name("right")
    if place.function and value and value.type != node.type and re.search(r"[.\[]", target):
        yield _fault(OPERATOR, f"{_quoted(target)} gets a wrong value", value, wrong("", place.text(value)))


def empty_body(place: Place) -> Iterator[Fault]:
    node, leave = place.node, place.dialect.leave
    body = node.child_by_field_name("body") if node == place.function else None
    if leave is None or body is None or body.type not in grammar_table.BLOCKS:
        return
    work = [each for each in parts(body) if not is_left_alone(place, each)]
    code = place.source[work[0].start_byte : work[-1].end_byte] if work else b""
    if code in (b"", b"pass", b"...") or place.field(node, "name") == "constructor":
        return
    declared = ", ".join(place.results(node))
    gives = bool(re.search(rb"\breturn[ \t]+[^\s;}]", code)) or declared not in ("", "void", ": void", "None")
    text = leave(declared or ("unknown" if gives and not place.dialect.compiled else ""))
    if not text or (node.type == "closure_expression" and not declared):
        return
    rank = NOTHING if gives or place.owner == "__init__" else DECISION
    what = f"{_name(place)} {'returns' if gives else 'does'} nothing"
    start, end = work[0].start_byte, work[-1].end_byte
    if body.children[0].type == "{":
        yield Fault(rank, what, body.start_byte, body.start_byte + 1, "{ " + text, (start, end))
    else:
        yield Fault(rank, what, start, end, text + ("; yield" if re.search(rb"\byield\b", code) else ""))


def filled_stub(place: Place) -> Iterator[Fault]:
    """An empty function cannot do less. A test that misses even a new result there has tested nothing."""
    body = place.node.child_by_field_name("body") if place.node == place.function else None
    if (
        body is None
        or body.type not in grammar_table.BLOCKS
        or place.dialect.compiled
        or not place.dialect.leave
    ):
        return
    work = [each for each in parts(body) if not is_left_alone(place, each)]
    what, whole = f"the empty {_name(place)} returns 1", (place.node.start_byte, place.node.end_byte)
    if body.children[0].type == "{" and not work and not place.results(place.node):
        yield Fault(KEY, what, body.start_byte, body.start_byte + 1, "{ return 1;", whole)
    elif [place.text(each) for each in work] in (["pass"], ["..."], ["return"]):
        yield _fault(KEY, what, work[0], "return 1")


def _condition(place: Place, node: Node) -> Node | None:
    # In Go, each case of a `switch` with no value is a condition.
    if node.type == "expression_case" and place.parent.child_by_field_name("value") is None:
        return parts(parts(node)[0])[0]
    if node.type not in place.dialect.branches:
        return None
    found = node.child_by_field_name("condition") or parts(node)[node.type == "conditional_expression"]
    return parts(found)[0] if found.type == "parenthesized_expression" and parts(found) else found


def flipped_condition(place: Place) -> Iterator[Fault]:
    condition = _condition(place, place.node)
    if condition is None or condition.type.startswith("let_") or _binds(place, condition):
        return
    operator = _operator(condition)
    if operator is None or place.text(operator) not in _OPPOSITE:
        code = place.text(condition)
        yield _fault(DECISION, f"{_quoted(code)} was negated", condition, place.dialect.negated.format(code))


def _binds(place: Place, node: Node) -> bool:
    return place.dialect.compiled and bool(re.search(r"\binstanceof [\w.<>?]+ \w", place.text(node)))


def _operator(node: Node) -> Node | None:
    if node.type not in grammar_table.OPERATIONS:
        return None
    children = [each for each in node.children if not each.is_extra]
    return children[1] if len(children) == 3 else None


def swapped_operator(place: Place) -> Iterator[Fault]:
    node, operator = place.node, _operator(place.node)
    if operator is None:
        return
    sign, code = place.text(operator), place.text(node)
    if sign in _OPPOSITE and (sign != "in" or node.type == "comparison_operator"):
        opposite = _OPPOSITE[sign]
        yield _became(DECISION, place, operator, place.dialect.unequal if opposite == "!=" else opposite)
        # Rust warns that an unsigned number is always `>= 0`.
        if sign in _EDGE and not (place.dialect.tails and code.endswith(("> 0", "<= 0"))):
            yield _became(EDGE, place, operator, _EDGE[sign])
    elif sign in _LOGIC:
        # `go test` vets the code first, and refuses `a == 1 && a == 2`.
        suspect = place.dialect.compiled and re.search(
            r"(?<!\S)(\S+) [=!]= .*\s\1 [=!]= ", code[:400], re.DOTALL
        )
        if not suspect and not _binds(place, node):
            yield _became(OPERATOR, place, operator, _LOGIC[sign])
    elif sign in _ARITHMETIC and _is_arithmetic(place, sign):
        fused = place.source[operator.end_byte : operator.end_byte + 1] in b"+-*"
        yield _became(OPERATOR, place, operator, _ARITHMETIC[sign] + " " * fused)


def _is_arithmetic(place: Place, sign: str) -> bool:
    """Some operators also join, repeat and format strings."""
    code = place.text(place.parent if place.parent.type == place.node.type else place.node)
    if sign in ("+", "+=", "%", "*", "<<") and re.search(r"[\"'`]", code):
        return False
    if sign not in ("+", "+=", "<<", ">>") or not place.dialect.compiled:
        return True
    numbers = any(each.type in grammar_table.NUMBERS for each in parts(place.node))
    return (
        numbers
        or bool(re.search(r" [-*/] ", code))
        or any(map(grammar_table.is_number, place.results(place.function)))
    )


def changed_literal(place: Place) -> Iterator[Fault]:
    node, parent = place.node, place.parent
    change = _CHANGES.get(node.type)
    if change is None or parent.type in grammar_table.BOOLEANS or _is_fixed(place):
        return
    if text := change(place.text(node)):
        key = parent.type in grammar_table.INDEXES or parent.child_by_field_name("key") == node
        yield _became(KEY if key else LITERAL, place, node, text)


def _is_fixed(place: Place) -> bool:
    """A tuple's field, an array's length or a label of a `case`: another one seldom compiles."""
    node, parent = place.node, place.parent
    if not place.dialect.compiled:
        return False
    if parent.type == "expression_list" and parent.parent and parent.parent.type == "expression_case":
        return True
    after_dot = re.fullmatch(rb"[^.]\.", place.source[max(0, node.start_byte - 2) : node.start_byte])
    return bool(after_dot) or parent.child_by_field_name("length") == node or parent.type.endswith("_pattern")


def _other_number(code: str) -> str:
    if found := re.fullmatch(r"(0[xX])([\da-fA-F_]+)(\w*)|(0[bBoO]?)([01-7_]+)(\w*)", code):
        prefix, digits, suffix = (each for each in found.groups() if each is not None)
        last = digits.rstrip("_")
        return f"{prefix}{last[:-1]}{int(last[-1], 16) ^ 1:x}{suffix}" if last else ""
    found = re.fullmatch(r"(\d[\d_]{0,40}|(?=\.))(\D.*)?", code)
    if found is None:
        return ""
    value = int(found[1].replace("_", "") or 0)
    # One more than the largest value of a type does not fit in it.
    largest = value >= 127 and value & (value + 1) == 0
    return f"{value - 1 if largest else value + 1}{found[2] or ''}"


def _other_string(code: str) -> str:
    found = re.fullmatch(r"""(\w*#*("{3}\s*|'{3}|["'`]))(.*?)(\2#*)""", code, re.DOTALL)
    if found is None:
        return ""
    opening, content, closing = found[1], found[3], found[4]
    # Placeholders and escapes stay, since the code around a format counts on them.
    plain = not re.search(r"[%{$\\\n]", content) and content != "changed"
    return f"{opening}{'changed' if plain else 'x' + content}{closing}"


_CHANGES: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(grammar_table.NUMBERS, _other_number),
    **dict.fromkeys(grammar_table.STRINGS, _other_string),
    **dict.fromkeys(grammar_table.BOOLEANS, lambda code: _TRUTH.get(code, "")),
}


def dropped_statement(place: Place) -> Iterator[Fault]:
    node, dialect = place.node, place.dialect
    if not dialect.dropped or (dialect.compiled and place.parent.type not in grammar_table.BLOCKS):
        return
    if node.type in ("raise_statement", "throw_statement"):
        rank = EFFECT if not dialect.compiled or _is_guard(place) else None
    elif node.type == "expression_statement" or (
        node.type in grammar_table.ASSIGNMENTS and node.type.endswith("_statement")
    ):
        rank = _rank_of_dropping(place, node if node.type in grammar_table.ASSIGNMENTS else parts(node)[0])
    else:
        return
    if rank is not None and place.parent.type != "for_statement":
        code = place.text(node)
        yield _fault(rank, f"{_quoted(code)} was dropped", node, dialect.dropped.format(code))


def _is_guard(place: Place) -> bool:
    """Whether code follows that would run in its stead."""
    branch = place.parent.parent
    return bool(branch and branch.type == "if_statement" and not branch.child_by_field_name("alternative"))


def _rank_of_dropping(place: Place, inner: Node) -> int | None:
    if _NEVER_RETURNS.match(place.text(inner)):
        return None
    if inner.type in grammar_table.CALLS or inner.type in ("await", "await_expression", "try_expression"):
        return EFFECT
    if inner.type not in grammar_table.ASSIGNMENTS or place.function is None:
        return None
    if place.function.type == "constructor_declaration" or place.owner in ("__init__", "constructor"):
        return None if place.dialect.compiled else KEY
    target = place.field(inner, "left")
    if inner.type not in ("assignment", "assignment_expression") or re.search(r"[.\[]", target):
        return EFFECT
    # A name that was given no value before would be left with none.
    before = place.source[place.function.start_byte : inner.start_byte].decode("latin-1")
    name = re.escape(target)
    if inner.type == "assignment":
        return EFFECT if re.search(rf"\b{name}\b", before) else None
    return None if re.search(rf"(\blet|\bmut|[\w>\]](?<!return)) {name}(:[^=;{{]*)?;", before) else EFFECT


FAULTS = (
    wrong_result,
    wrong_store,
    empty_body,
    filled_stub,
    flipped_condition,
    swapped_operator,
    changed_literal,
    dropped_statement,
)
