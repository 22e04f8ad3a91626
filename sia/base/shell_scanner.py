"""The words of a shell command (quotes, escapes, parameters, substitutions), their tree, and the bounds on reading them.

The grammar is in `shell_parser`, and what a command does is worked out in `rules/shell/`.
"""

from __future__ import annotations

import re

MAX_TEXT = 1_000_000
MAX_DEPTH = 50
_STEPS = 100_000
_CHARACTERS_PER_STEP = 200


class Unreadable(Exception):
    """The text cannot be trusted. The message says why."""


class BadSyntax(Unreadable):
    """A shell would not accept the text either."""


class Budget:
    """One allowance of work and depth, shared by a text and every script nested in it."""

    def __init__(self) -> None:
        self.spent = 0
        self.depth = 0

    def spend(self, steps: int = 1, characters: int = 0) -> None:
        self.spent += steps + characters // _CHARACTERS_PER_STEP
        if self.spent > _STEPS:
            raise Unreadable("it is too long, or expands to too much, to be analysed")

    @property
    def is_low(self) -> bool:
        return self.spent > _STEPS // 3

    def allow_depth(self, more: int) -> None:
        if self.depth + more > MAX_DEPTH:
            raise Unreadable(f"it is nested more than {MAX_DEPTH} levels deep")

    def __enter__(self) -> None:
        self.allow_depth(1)
        self.depth += 1

    def __exit__(self, *_: object) -> None:
        self.depth -= 1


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


_ESCAPE = r"(?s)\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[0-7]{1,3}|.)"
_NAMED = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def _character(match: re.Match[str]) -> str:
    body = match[1]
    if body[0] in "01234567":
        return chr(int(body, 8))
    if len(body) > 1:
        code = min(int(body[1:], 16), 0x10FFFF)
        # The guard keeps its own marks among these noncharacters, so a text must not be able to spell one.
        return "\ufffd" if 0xFDD0 <= code <= 0xFDEF else chr(code)
    return _NAMED.get(body, match[0])


def unescape(text: str) -> str:
    return re.sub(_ESCAPE, _character, text) if "\\" in text else text


WORD_ENDS = " \t\n;&|()<>"
# Each of these characters means something in some context; a run of any others is plain everywhere.
_PLAIN = re.compile(r"""[^ \t\n;&|()<>'"`$\\}\]]+""").match
_NAME = re.compile(r"[A-Za-z0-9_]*").match
_SPECIAL_NAMES = "@*#?-$!0123456789"
_OPERATORS = (":-", ":=", ":?", ":+", "##", "%%", "//", "-", "=", "?", "+", "#", "%", "/")


def _name_at(text: str, at: int) -> str:
    found = _NAME(text, at)
    return found[0] if found else ""


class Scanner:
    def __init__(self, text: str, budget: Budget) -> None:
        self.text = text
        self.budget = budget
        self.at = 0

    def parenthesised(self) -> Node:
        """The commands up to and including the closing parenthesis."""
        raise NotImplementedError

    def script(self) -> Node:
        raise NotImplementedError

    def skip_lines(self) -> None:
        raise NotImplementedError

    def peek(self, count: int = 1) -> str:
        return self.text[self.at : self.at + count]

    def take(self, token: str) -> bool:
        found = self.text.startswith(token, self.at)
        self.at += len(token) * found
        return found

    def fault(self, what: str) -> BadSyntax:
        line = self.text.count("\n", 0, self.at) + 1
        return BadSyntax(f"line {line} has a syntax error: {what}")

    def word(self) -> Word:
        """The word that starts here, which is empty if none does."""
        parts: Word = []
        while True:
            parts += self.until(WORD_ENDS)
            last = parts[-1] if parts else None
            before = last.value[-1:] if isinstance(last, Text) and not last.quoted else " "
            if self.peek(2) in ("<(", ">("):
                sign = self.peek()
                self.at += 2
                parts.append(Substitution(sign, self.parenthesised(), True))
            elif before == "=" and self.take("("):
                parts.append(self._array())
            elif before in "?*+@!" and self.peek(2) != "()" and self.take("("):
                parts[-1:] = self._extended_glob(last)
            else:
                return parts

    def _extended_glob(self, head: object) -> Word:
        assert isinstance(head, Text)
        inner = self.balanced()
        # `!(keep)` names nearly everything; the other forms name something we do not work out.
        rest: Word = [Text("*", False)] if head.value[-1] == "!" else [Opaque(inner)]
        return [Text(head.value[:-1], False), *rest]

    def _array(self) -> Array:
        items: list[Word] = []
        with self.budget:
            while True:
                self.skip_lines()
                if self.take(")"):
                    return Array(items)
                if not (item := self.word()):
                    raise self.fault("an array is not closed")
                items.append(item)

    def until(self, ends: str, quoted: bool = False) -> Word:
        """Parts up to one of `ends` or the end of the text. Inside quotes, only `$`, backticks and `\\` act."""
        parts: Word = []
        text = self.text
        while self.at < len(text) and (char := text[self.at]) not in ends:
            self.budget.spend()
            if char == "$":
                parts += self._dollar(quoted)
            elif char == "`":
                parts.append(self._backticks(quoted))
            elif char == "\\":
                parts += self._escape(quoted, ends)
            elif quoted:
                parts.append(Text(self._quoted_run(ends), True))
            elif char == "'":
                parts.append(Text(self._delimited("'", escapes=False), True))
            elif char == '"':
                parts += self._double_quoted()
            else:
                run = _PLAIN(text, self.at)
                value = run[0] if run else char
                self.at += len(value)
                if parts and isinstance(last := parts[-1], Text) and not last.quoted:
                    self.budget.spend(0, len(last.value))
                    last.value += value
                else:
                    parts.append(Text(value, False))
        return parts

    def _quoted_run(self, ends: str) -> str:
        start, text = self.at, self.text
        window = text[start : start + 512]
        self.at += min([at for char in "$`\\" + ends if (at := window.find(char)) >= 0], default=len(window))
        return text[start : self.at]

    def _escape(self, quoted: bool, ends: str) -> Word:
        char = self.text[self.at + 1 : self.at + 2]
        self.at += 1 + len(char)
        if char == "\n":
            return []
        keeps_backslash = not char or (quoted and char not in "$`\\" + ends)
        return [Text("\\" * keeps_backslash + char, True)]

    def _delimited(self, quote: str, escapes: bool) -> str:
        start = end = self.at + 1
        while (end := self.text.find(quote, end)) >= 0:
            body = self.text[start:end]
            self.budget.spend(1, len(body))
            if not escapes or (len(body) - len(body.rstrip("\\"))) % 2 == 0:
                self.at = end + 1
                return body
            end += 1
        raise self.fault(f"a {quote} is not closed")

    def _double_quoted(self) -> Word:
        self.at += 1
        parts = self.until('"', quoted=True)
        if not self.take('"'):
            raise self.fault('a " is not closed')
        return parts or [Text("", True)]

    def _backticks(self, quoted: bool) -> Substitution:
        body = self._delimited("`", escapes=True)
        if "\\" in body:
            body = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", body)
        return Substitution("$", type(self)(body, self.budget).script(), quoted)

    def _dollar(self, quoted: bool) -> Word:
        self.at += 1
        char = self.peek()
        if (inner := self.arithmetic()) is not None:
            return [Opaque(inner)]
        if self.take("("):
            return [Substitution("$", self.parenthesised(), quoted)]
        if self.take("{"):
            with self.budget:
                return [self._braced(quoted)]
        if char == "'" and not quoted:
            return [Text(unescape(self._delimited("'", escapes=True)).partition("\0")[0], True)]
        if char == '"' and not quoted:
            return self._double_quoted()
        name = char if char in _SPECIAL_NAMES else _name_at(self.text, self.at)
        self.at += len(name)
        return [Parameter(name, quoted) if name else Text("$", quoted)]

    def _braced(self, quoted: bool) -> Parameter | Opaque:
        name = _name_at(self.text, self.at) or (self.peek() if self.peek() in "@*" else "")
        self.at += len(name)
        parameter = Parameter(name, quoted)
        subscript: Word = []
        if name and self.take("["):
            start = self.at
            subscript = self.until("]}")
            parameter.index = self.text[start : self.at]
            self.take("]")
        parameter.operator = next((each for each in _OPERATORS if self.take(each)), "")
        parameter.operand = self.until("}")
        if not self.take("}"):
            raise self.fault("a ${ is not closed")
        is_plain = all(isinstance(part, Text) for part in subscript)
        if name and is_plain and (parameter.operator or not parameter.operand):
            return parameter
        return Opaque(subscript + parameter.operand)

    def balanced(self) -> Word:
        """Parts up to and including the `)` that closes a parenthesis already taken."""
        parts: Word = []
        still_open = 1
        with self.budget:
            while still_open:
                self.budget.spend()
                self.budget.allow_depth(still_open)
                parts += self.until("()")
                if not self.peek():
                    raise self.fault("a ( is not closed")
                still_open += 1 if self.peek() == "(" else -1
                self.at += 1
        return parts

    def arithmetic(self) -> Word | None:
        """Takes `((..))`, unless it turns out to be two subshells, as in `((a); b)`."""
        start = self.at
        if self.take("(("):
            try:
                inner = self.balanced()
                if self.take(")"):
                    return inner
            except BadSyntax:
                self.budget.spend(0, len(self.text))
        self.at = start
        return None
