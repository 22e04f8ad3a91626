"""Whether a file passes the condition of a `Where-Object`. Each test gives None where SIA cannot tell."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatchcase

from sia.base.shell_scanner import Node
from sia.rules.shell import marks
from sia.rules.windows_shells.values import only_expression, unscoped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

_OPERATOR = r"-([ci]?)(not)?(eq|ne|like|match|in|contains|[lg][te])"
_METHODS = {"startswith": str.startswith, "endswith": str.endswith, "contains": str.__contains__}
_UNITS = ("", "kb", "mb", "gb")


def _any(results: Iterable[bool | None]) -> bool | None:
    found = set(results)
    return True if True in found else None if None in found else False


def _not(result: bool | None) -> bool | None:
    return None if result is None else not result


def _property(path: str, name: str) -> str | None:
    folder, file = os.path.split(path)
    stem, dot, end = file.rpartition(".")
    if name == "length":
        return str(os.path.getsize(path)) if os.path.isfile(path) else None
    if name == "psiscontainer":
        return str(os.path.isdir(path))
    known = {"name": file, "extension": dot + end if dot else "", "basename": stem if dot else file}
    return {**known, "fullname": path, "directoryname": folder, "directory": folder}.get(name)


def _number(text: str) -> int | None:
    found = re.fullmatch(r"(\d{1,18})([kmg]b|)", text.lower())
    return int(found[1]) << 10 * _UNITS.index(found[2]) if found else None


def _holds(left: str, test: str, right: str, has_case: bool) -> bool | None:
    # A condition that is written for Windows has backslashes between folders.
    left = left if "/" in right else left.replace("/", "\\")
    if test == "match":
        import regex

        try:
            return bool(regex.search(right, left, 0 if has_case else regex.IGNORECASE, timeout=0.01))
        except (regex.error, TimeoutError, RecursionError, OverflowError, ValueError, KeyError):
            return None
    if test in ("lt", "le", "gt", "ge"):
        first, second = _number(left), _number(right)
        if first is None or second is None:
            return None
        return test[1] == "e" if first == second else (first < second) == (test[0] == "l")
    left, right = (left, right) if has_case else (left.lower(), right.lower())
    if test in _METHODS:
        return _METHODS[test](left, right)
    if test == "like":
        return fnmatchcase(left, right)
    return left == right or (_number(left) is not None and _number(left) == _number(right))


class Condition:
    def __init__(self, words: list[Node], variables: Mapping[str, list[str]]) -> None:
        self._variables = {**variables, "true": ["True"], "false": ["False"]}
        self._test: Node | None = None
        if words and words[-1].kind == "code":
            self._test = only_expression(words[-1].children[0])
        elif words and words[0].kind == "text" and len(words) in (1, 3):
            subject = Node("member", [Node("variable", name="_")], name=words[0].name.lower())
            operator = [Node("operator", name="-" + word.name.lower()) for word in words[1:2]]
            self._test = Node("operation", [subject, *operator, *words[2:]])

    def may_pass(self, path: str) -> bool:
        return self._test is None or self._truth([self._test], path) is not False

    def _values(self, node: Node, path: str) -> list[str] | None:
        node = only_expression(node) or node
        if node.kind == "text":
            return [node.name]
        if node.kind == "variable" and node.name not in ("_", "psitem"):
            held = self._variables.get(unscoped(node.name))
            return held if held and all(map(marks.is_exact, held)) else None
        if node.kind in ("array", "string"):
            items = [self._values(each, path) for each in node.children]
            found = [value for each in items for value in each or ()]
            return None if None in items else found if node.kind == "array" else ["".join(found)]
        if node.kind == "member" and node.children[0].name in ("_", "psitem"):
            value = _property(path, node.name)
            return None if value is None else [value]
        if node.kind == "method" and node.name in ("tolower", "tolowerinvariant"):
            return [each.lower() for each in self._values(node.children[0], path) or ()] or None
        return None

    def _compared(self, subject: Node, test: str, value: Node, path: str, has_case: bool) -> bool | None:
        if subject.kind == "variable" and subject.name in ("_", "psitem"):
            # As text, a file is its name in Windows PowerShell and its path in PowerShell 7.
            forms = (Node("member", [subject], name=name) for name in ("name", "fullname"))
            found = {self._compared(form, test, value, path, has_case) for form in forms}
            return found.pop() if len(found) == 1 else None
        left, right = self._values(subject, path), self._values(value, path)
        if not left or not right or len(left) > 1 or (len(right) > 1 and test != "in"):
            return None
        return _any(_holds(left[0], test, each, has_case) for each in right)

    def _truth(self, parts: list[Node], path: str) -> bool | None:
        # In PowerShell these bind alike, from the left.
        joints = [at for at in range(1, len(parts), 2) if parts[at].name in ("-and", "-or")]
        if joints:
            found = self._truth(parts[: joints[0]], path)
            for at, end in zip(joints, [*joints[1:], len(parts)], strict=True):
                both = found, self._truth(parts[at + 1 : end], path)
                found = _any(both) if parts[at].name == "-or" else _not(_any(map(_not, both)))
            return found
        if len(parts) == 3 and (operator := re.fullmatch(_OPERATOR, parts[1].name)):
            case, negated, test = operator.groups()
            left, test, right = (
                (parts[2], "in", parts[0]) if test == "contains" else (parts[0], test, parts[2])
            )
            found = self._compared(left, test, right, path, case == "c")
            return _not(found) if negated or test == "ne" else found
        if len(parts) != 1:
            return None
        node = only_expression(parts[0]) or parts[0]
        if node.kind in ("operation", "group") and node is not parts[0]:
            return self._truth([node], path)
        if node.kind == "operation" and node.name in ("", "-not", "!"):
            found = self._truth(node.children, path)
            return _not(found) if node.name else found
        if node.kind == "method" and node.name in _METHODS and len(node.children) == 2:
            return self._compared(node.children[0], node.name, node.children[1], path, True)
        values = self._values(node, path)
        return values == ["True"] if values in (["True"], ["False"]) else None
