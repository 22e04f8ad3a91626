"""What is left of a listing of files after `Where-Object` or `Select-Object`."""

from __future__ import annotations

from sia.rules.shell import marks
from sia.rules.windows_shells.translator import ANY_DEPTH
from sia.rules.windows_shells.values import only_expression

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.base.shell_scanner import Node


def _texts(node: Node) -> list[str]:
    node = only_expression(node) or node
    items = node.children if node.kind == "array" else [node]
    return [item.name for item in items] if all(item.kind == "text" for item in items) else []


def _compared(subject: str, operator: str, value: Node) -> list[str]:
    if operator.lower().lstrip("-") not in ("eq", "like", "in") or subject not in ("name", "extension"):
        return []
    return [marks.activate("*" * (subject == "extension") + text) for text in _texts(value)]


def names_kept(words: list[Node]) -> list[str]:
    """The names that a condition lets through, if it says: `Name -like *.log`, `{ $_.Extension -eq '.log' }`."""
    if [word.kind for word in words[:2]] == ["text", "parameter"] and words[2:]:
        return _compared(words[0].name.lower(), words[1].name, words[2])
    test = only_expression(words[-1].children[0]) if words and words[-1].kind == "code" else None
    parts = test.children if test and test.kind == "operation" else []
    tests = [
        _compared(subject.name * (subject.kind == "member"), operator.name, value)
        for subject, operator, value in zip(parts, parts[1:], parts[2:], strict=False)
        if subject.kind != "operator"
    ]
    alternatives = sum(part.kind == "operator" and part.name == "-or" for part in parts)
    if not alternatives:
        return next(filter(None, tests), [])
    found = list(filter(None, tests))
    return [name for each in found for name in each] if len(found) > alternatives else []


def only_spares(words: list[Node]) -> bool:
    """Whether a condition lets everything through but a few names: `{ $_.Name -ne '.git' }`."""
    test = only_expression(words[-1].children[0]) if words and words[-1].kind == "code" else None
    parts = test.children if test else words
    tests = {part.name.lower().lstrip("-") for part in parts if part.kind in ("operator", "parameter")}
    subjects = {part.name.lower() for part in parts if part.kind == "member"} or {"name"}
    is_on_names = subjects == {"name"} and any(part.name.lower() == "name" for part in parts)
    return is_on_names and bool(tests) and tests <= {"ne", "notin", "notcontains", "and"}


def names_spared(words: list[Node]) -> list[str]:
    """The names that a condition stops: `Name -ne .env`, `{ $_.Name -notlike '.env*' }`."""
    test = only_expression(words[-1].children[0]) if words and words[-1].kind == "code" else None
    parts = test.children if test else words
    if any(part.kind == "operator" and part.name == "-or" for part in parts):
        return []
    return [
        "*" * (subject.name.lower() == "extension") + text
        for subject, operator, value in zip(parts, parts[1:], parts[2:], strict=False)
        if subject.name.lower() in ("name", "extension")
        and operator.name.lower().lstrip("-") in ("ne", "notin", "notlike")
        for text in _texts(value)
    ]


def some_of(paths: list[str], names: list[str], folder: str, mark: Callable[[str, bool], str]) -> list[str]:
    """Where the names are unknown, so is all of a path that could be anywhere in the current folder.

    `mark` gives what stands for some of a path's matches, or with True for all of that path.
    """
    found = []
    for path in paths:
        above, slash, last = path.rpartition("/")
        is_sifted = len(last) == 1 and last in marks.SIFTED
        if marks.is_exact(last) or (last != marks.STAR and not is_sifted and not names):
            found.append(path)
        elif names:
            found += [above + slash + name for name in names]
        else:
            found.append(mark(path, above.removesuffix(f"/{ANY_DEPTH}") in (folder, "", ".")))
    return found
