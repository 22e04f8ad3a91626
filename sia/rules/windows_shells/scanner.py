"""The words of PowerShell: strings, variables, brackets, and the members and indexes that follow them.

A word is a `Node` of one of these kinds:

| Kind | `name` | `children` |
| --- | --- | --- |
| `text`, `variable`, `splat`, `type` | The text or the name | |
| `string`, `array`, `table` | | Its parts, its items, or its keys and values in turn |
| `group`, `code` | | The block in `( )`, `$( )` or `@( )`, or in `{ }` |
| `member`, `method`, `index` | The member's name | What it is of, then any arguments |
"""

from __future__ import annotations

import re

from sia.base.shell_scanner import BadSyntax, Budget, Node

# PowerShell takes the typographic quotes and dashes for the plain ones.
SINGLE, DOUBLE, DASHES = "'\u2018\u2019\u201a\u201b", '"\u201c\u201d\u201e', "\u2013\u2014\u2015-"
QUOTES = SINGLE + DOUBLE
WORD_ENDS = r"\s&(),;{|}"
_BLANK = r"[^\S\n]+|`\s|<#(?s:.*?)#>|#[^\n]*"
_BLANKS, _LINES = re.compile(f"(?:{_BLANK})*+"), re.compile(f"(?:{_BLANK}|\n)*+")
_VARIABLE = re.compile(r"\$(?:\{([^}]{1,300})\}|([$^?]|\w[\w?]*(?::[\w?]+)*))")
_LITERAL = re.compile(f"[{SINGLE}]((?:[^{SINGLE}]+|[{SINGLE}]{{2}})*+)[{SINGLE}]")
_IN_QUOTES, _IN_WORD = re.compile(f"[^{DOUBLE}`$]+"), re.compile(f"[^{WORD_ENDS}{QUOTES}`$]+")
_IN_HERE_STRING = re.compile("[^`$]+")
_ESCAPES = dict(zip("0abefnrtv", "\ufffd\a\b\x1b\f\n\r\t\v", strict=True))


def text(value: str) -> Node:
    return Node("text", name=value)


def _string(parts: list[Node]) -> Node:
    if all(part.kind == "text" for part in parts):
        return text("".join(part.name for part in parts))
    return Node("string", parts)


class Scanner:
    def __init__(self, source: str, budget: Budget) -> None:
        self.text = source.replace("\r\n", "\n").replace("\r", "\n")
        self.at = 0
        self.budget = budget

    def block(self, closer: str) -> Node:
        raise NotImplementedError

    def statement(self) -> Node:
        raise NotImplementedError

    def expression(self, takes_commas: bool = True) -> Node:
        raise NotImplementedError

    def sees(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        return re.compile(pattern).match(self.text, self.at)

    def take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        if found := self.sees(pattern):
            self.at = found.end()
        return found

    def is_at(self, characters: str) -> bool:
        return self.at < len(self.text) and self.text[self.at] in characters

    def skip(self, *signs: str) -> bool:
        sign = next((sign for sign in signs if self.text.startswith(sign, self.at)), "")
        self.at += len(sign)
        return bool(sign)

    def blanks(self) -> None:
        self.take(_BLANKS)

    def lines(self) -> None:
        self.take(_LINES)

    def fault(self, what: str) -> BadSyntax:
        line = self.text.count("\n", 0, self.at) + 1
        return BadSyntax(f"{what} (line {line}, read as PowerShell)")

    def expect(self, sign: str) -> None:
        self.lines()
        if not self.skip(sign):
            raise self.fault(f"a {sign} is missing")

    def _escape(self) -> Node:
        if code := self.take(r"`u\{([0-9a-fA-F]{1,6})\}"):
            number = int(code[1], 16)
            # The guard keeps its own marks among the noncharacters, so a text must not be able to spell one.
            return text(chr(number) if 0 < number < 0xD800 else "\ufffd")
        letter = self.text[self.at + 1 : self.at + 2]
        self.at += 1 + len(letter)
        return text(_ESCAPES.get(letter, letter or "`"))

    def _dollar(self) -> Node:
        if self.skip("$("):
            return Node("group", [self.block(")")])
        if found := self.take(_VARIABLE):
            return Node("variable", name=(found[1] or found[2]).lower())
        self.at += 1
        return text("$")

    def _part(self, plain: re.Pattern[str], end: int | None = None) -> Node | None:
        self.budget.spend()
        if found := plain.match(self.text, self.at, len(self.text) if end is None else end):
            self.at = found.end()
            return text(found[0])
        return self._escape() if self.is_at("`") else self._dollar() if self.is_at("$") else None

    def quoted(self) -> Node:
        if found := self.take(_LITERAL):
            return text(re.sub(f"[{SINGLE}]([{SINGLE}])", r"\1", found[1]))
        parts: list[Node] = []
        is_open = self.take(f"[{DOUBLE}]")
        while is_open and self.at < len(self.text):
            if part := self._part(_IN_QUOTES):
                parts.append(part)
            elif doubled := self.take(f"[{DOUBLE}]([{DOUBLE}])"):
                parts.append(text(doubled[1]))
            else:
                self.at += 1
                return _string(parts)
        raise self.fault("a quote is not closed")

    def _here_string(self) -> Node:
        quotes = SINGLE if self.text[self.at + 1] in SINGLE else DOUBLE
        end = self.take(r"@.[^\S\n]*\n") and re.compile(f"\n[{quotes}]@").search(self.text, self.at - 1)
        if not end:
            raise self.fault(
                "a here-string needs its opening at the end of a line, and its close at the start of one"
            )
        parts = [text(self.text[self.at : end.start()])] if quotes == SINGLE else []
        while quotes == DOUBLE and self.at < end.start():
            parts += filter(None, [self._part(_IN_HERE_STRING, end.start())])
        self.at = max(self.at, end.end())
        return _string(parts)

    def bare_word(self) -> Node:
        parts: list[Node] = []
        while part := self.quoted() if self.is_at(QUOTES) else self._part(_IN_WORD):
            parts.append(part)
            self.budget.spend()
        if not parts:
            raise self.fault(f"{self.text[self.at : self.at + 1].strip() or 'the end'} comes too early")
        return _string(parts)

    def _table(self) -> Node:
        table = Node("table")
        while True:
            self.lines()
            self.budget.spend()
            if self.skip("}"):
                return table
            if not self.skip(";"):
                key = self.take(r"\w[\w.]*")
                table.children.append(text(key[0]) if key else self.expression())
                self.expect("=")
                self.lines()
                table.children.append(self.statement())

    def primary(self) -> Node | None:
        """A word that means the same in a command as in an expression."""
        with self.budget:
            if self.is_at(QUOTES):
                return self.quoted()
            if self.sees(f"@[{QUOTES}]"):
                return self._here_string()
            if self.skip("@{"):
                return self._table()
        if self.skip("(", "@(", "$("):
            return Node("group", [self.block(")")])
        if self.skip("{"):
            return Node("code", [self.block("}")])
        return self._dollar() if self.sees(_VARIABLE) else None

    def _call_arguments(self) -> list[Node]:
        found: list[Node] = []
        self.lines()
        while not self.skip(")"):
            found.append(self.expression(takes_commas=False))
            self.lines()
            self.skip(",")
            self.lines()
        return found

    def _member(self, owner: Node) -> Node:
        name = self.take(r"\w+")
        computed = None if name else self.primary()
        node = Node("member", [owner, *filter(None, [computed])], name=name[0].lower() if name else "")
        if self.skip("("):
            node.kind = "method"
            node.children += self._call_arguments()
        elif node.name in ("where", "foreach") and self.skip("{"):
            node.kind = "method"
            node.children.append(Node("code", [self.block("}")]))
        return node

    def with_members(self, node: Node, in_command: bool = False) -> Node:
        gap, count = "" if in_command else r"\s*", 0
        while True:
            if self.take(rf"(?:\??\.|::){gap}(?=[^\W\d]|[$({QUOTES}])"):
                with self.budget:
                    node = self._member(node)
            elif self.take(r"\??\["):
                self.lines()
                with self.budget:
                    node = Node("index", [node, self.expression()])
                self.expect("]")
            else:
                return node
            self.budget.allow_depth((count := count + 1) // 2)

    def argument(self) -> Node:
        self.budget.spend()
        if splat := self.take(rf"@([\w:]+)(?![^{WORD_ENDS}])"):
            return Node("splat", name=splat[1].lower())
        variable = self.sees(_VARIABLE)
        goes_on = variable and re.match(f"[^{WORD_ENDS}.[]", self.text[variable.end() : variable.end() + 1])
        if not goes_on and (found := self.primary()):
            return self.with_members(found, in_command=True)
        return self.bare_word()

    def loose_words(self, closer: str) -> list[Node]:
        """What stands in a `switch`, a class or an attribute, where only the brackets matter."""
        found: list[Node] = []
        while True:
            self.lines()
            self.budget.spend()
            if self.skip(closer):
                return found
            if self.at >= len(self.text):
                raise self.fault(f"a {closer} is missing")
            if not self.take(r"[;,]|\w+=|\$[\w:]+="):
                found.append(self.argument())

    def type_name(self) -> Node:
        start, depth = self.at, 0
        while found := self.take(r"[^][(\n]*+([][(])"):
            self.budget.spend()
            if found[1] == "(":
                self.loose_words(")")
                self.lines()
            elif not (depth := depth + (1 if found[1] == "[" else -1)):
                name = self.text[start + 1 : self.at - 1].strip().lower()
                return Node("type", name=name.removeprefix("system."))
        raise self.fault("a ] is missing")
