"""What `isinstance` and `instanceof` have shown of a name by the time that it is used."""

from __future__ import annotations

from sia.code.inference.syntax import CALLS, FUNCTIONS, LAMBDAS, Place, arguments, callee, kinds

_BRANCHES = kinds("if_statement elif_clause while_statement ternary_expression")
_EXITS = kinds("return_statement raise_statement throw_statement continue_statement break_statement")
_JOINS = {"and": True, "&&": True, "or": False, "||": False}


def _shown(test: Place | None, name: str, is_true: bool) -> list[Place]:
    """The classes that the name is one of, when the test comes out so."""
    if test is None or name not in test.text or len(test.text) > 300:
        return []
    operator, left, right = test.field("operator"), test.field("left"), test.field("right")
    sign = operator.text if operator else ""
    if test.kind == "parenthesized_expression" and test.parts:
        return _shown(test.parts[0], name, is_true)
    if test.kind == "not_operator" or sign == "!":
        return _shown(test.field("argument"), name, not is_true)
    if sign in _JOINS:
        first, second = _shown(left, name, is_true), _shown(right, name, is_true)
        return (second or first) if _JOINS[sign] == is_true else (first + second) * bool(first and second)
    if sign == "instanceof" and is_true and left and right and left.text == name:
        return [right]
    if test.kind in CALLS and is_true and callee(test).last_name in ("isinstance", "assertIsInstance"):
        given = arguments(test)
        return given[1:2] if given and given[0].text == name else []
    return []


def _after(statement: Place, name: str) -> list[Place]:
    """For the statements that follow it."""
    if statement.kind in ("assert_statement", "expression_statement"):
        return _shown(next(iter(statement.parts), None), name, True)
    body = statement.field("consequence") if statement.kind == "if_statement" else None
    if body and not _EXITS.isdisjoint(each.kind for each in (body, *body.parts[-1:])):
        return _shown(statement.field("condition"), name, False)
    return []


def _inside(inner: Place, outer: Place, name: str, since: int) -> list[Place]:
    if outer.kind in _BRANCHES and inner != (test := outer.field("condition")):
        return _shown(test, name, inner == outer.field("consequence", "body"))
    parts = outer.parts
    if outer.kind == "conditional_expression" and len(parts) == 3 and inner != parts[1]:
        return _shown(parts[1], name, inner == parts[0])
    if (operator := outer.field("operator")) and operator.text in _JOINS and inner == outer.field("right"):
        return _shown(outer.field("left"), name, _JOINS[operator.text])
    if outer.kind.endswith("comprehension") or outer.kind == "generator_expression":
        tests = (each.parts[0] for each in parts if each.kind == "if_clause" and each != inner and each.parts)
        return [found for each in tests for found in _shown(each, name, True)]
    if outer.kind in ("block", "statement_block"):
        before = (each for each in reversed(parts) if since <= each.start < inner.start)
        return next((found for each in before if (found := _after(each, name))), [])
    return []


def narrowed(use: Place, since: int) -> list[Place]:
    """The expressions of its classes. A test before the offset `since` was of an earlier value."""
    data, inner = use.source.data, use
    if all(
        data.find(word, since, use.end + 200) < 0 for word in (b"isinstance", b"instanceof", b"IsInstance")
    ):
        return []
    for outer in use.above():
        if outer.kind in FUNCTIONS - LAMBDAS:
            break
        if found := _inside(inner, outer, use.text, since):
            return found
        if outer.start < since:
            break
        inner = outer
    return []
