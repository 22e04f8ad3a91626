"""The tree that the parser builds."""

from __future__ import annotations


class Text:
    def __init__(self, value: str, quoted: bool) -> None:
        self.value = value
        self.quoted = quoted


class Parameter:
    """`$name`, or `${name[index]<operator><operand>}`."""

    def __init__(self, name: str, quoted: bool) -> None:
        self.name = name
        self.quoted = quoted
        self.index = ""
        self.operator = ""
        self.operand: Word = []


class Substitution:
    """`$(body)`, `<(body)` or `>(body)`, told apart by `sign`."""

    def __init__(self, sign: str, body: Node, quoted: bool) -> None:
        self.sign = sign
        self.body = body
        self.quoted = quoted


class Opaque:
    """Arithmetic and the like: the value is unknown, but substitutions inside it still run."""

    def __init__(self, inner: Word) -> None:
        self.inner = inner


class Array:
    def __init__(self, items: list[Word]) -> None:
        self.items = items


Word = list[Text | Parameter | Substitution | Opaque | Array]


class Redirect:
    """The target of a here-document is its body."""

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.target = target


class Node:
    """A command of any kind.

    `simple` and `test` have only words. The children of `block`, `pipe`, `chain` (each with its `joint`) and
    `case` come in order. `if` has test, body, ..., else; `while` has test and body. `subshell`, `function`
    and `for` have one body, and the words of `for` are the values of the variable `name`.
    """

    def __init__(
        self, kind: str, children: list[Node] | None = None, words: list[Word] | None = None, name: str = ""
    ) -> None:
        self.kind = kind
        self.children = children or []
        self.words = words or []
        self.name = name
        self.redirects: list[Redirect] = []
        self.joint = ""
        self.negated = False
        self.source = ""


def literal(word: Word) -> str | None:
    """The word's text if it is bare, as a reserved word must be."""
    only = word[0] if len(word) == 1 else None
    return only.value if isinstance(only, Text) and not only.quoted else None
