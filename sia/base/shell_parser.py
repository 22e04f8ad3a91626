"""Bash's grammar, by recursive descent.

tree-sitter-bash is not used because it misreads everyday commands without reporting an error: it joins
the lines after `a | b | c` into one command, splits `$a/$b/c` in two, and ends a here-document at any
line that starts with its delimiter. A guard cannot recover from faults that it is not told of.
"""

from __future__ import annotations

import re

from sia.base.shell_scanner import (
    WORD_ENDS,
    Budget,
    Node,
    Parameter,
    Redirect,
    Scanner,
    Text,
    Unreadable,
    Word,
    literal,
)

_REDIRECT = re.compile(r"(\d{0,9}|\{\w{1,99}\})(<<<|<<-|<<|<>|<&|>>|>&|>\||&>>|&>|[<>](?!\())").match
_CLOSERS = frozenset(["then", "elif", "else", "fi", "do", "done", "esac", "}"])
_OPENERS = frozenset(["{", "if", "while", "until", "for", "select", "case", "function", "[["])


def parse(text: str, budget: Budget) -> Node:
    return _Parser(text, budget).script()


def word_end(text: str, start: int) -> int:
    """Where the word that starts there ends. One that a shell would not accept ends at the next space."""
    parser = _Parser(text, Budget())
    parser.at = start
    try:
        parser.word()
    except (Unreadable, RecursionError):
        return start + len(text[start:].split(None, 1)[0])
    return parser.at


class _Parser(Scanner):
    def __init__(self, text: str, budget: Budget) -> None:
        super().__init__(text, budget)
        self.awaited: list[tuple[Redirect, str, bool]] = []
        self.open_substitutions = 0

    def script(self) -> Node:
        body = self._block()
        if self.peek():
            raise self._unexpected()
        return body

    def parenthesised(self) -> Node:
        outer, self.awaited = self.awaited, []
        self.open_substitutions += 1
        body = self._block()
        self.open_substitutions -= 1
        self.awaited = outer + self.awaited
        if not self.take(")"):
            raise self._unexpected(")")
        return body

    def _unexpected(self, wanted: str = "") -> Exception:
        found = repr(self._keyword() or self.peek()) if self.peek() else "the end"
        return self.fault(f"expected {wanted!r} and found {found}" if wanted else f"did not expect {found}")

    def _skip_blanks(self) -> None:
        while (char := self.peek()) == " " or char == "\t" or self.peek(2) == "\\\n":
            self.at += 1 + (char == "\\")
        if char == "#":
            self.at = self._line_end()

    def _line_end(self) -> int:
        end = self.text.find("\n", self.at)
        return end if end >= 0 else len(self.text)

    def skip_lines(self) -> None:
        self._skip_blanks()
        while self.take("\n"):
            self.budget.spend()
            awaited, self.awaited = self.awaited, []
            for redirect, delimiter, quoted in awaited:
                body = self._document(delimiter, redirect.operator == "<<-")
                redirect.target = [Text(body, True)] if quoted else _Parser(body, self.budget).until("", True)
            self._skip_blanks()

    def _document(self, delimiter: str, strips_tabs: bool) -> str:
        lines = []
        while self.at < len(self.text):
            end = self._line_end()
            line = self.text[self.at : end].lstrip("\t" if strips_tabs else "")
            if self.open_substitutions and line.startswith(delimiter + ")"):
                self.at = end - len(line) + len(delimiter)
                break
            self.at = min(end + 1, len(self.text))
            if line == delimiter:
                break
            lines.append(line + "\n")
        return "".join(lines)

    def _keyword(self) -> str:
        """The bare text ahead, if short enough to be a reserved word."""
        self._skip_blanks()
        ahead = self.peek(9)
        for length, char in enumerate(ahead):
            if char in WORD_ENDS:
                return ahead[:length]
        return ahead

    def _accept(self, keyword: str) -> bool:
        return self._keyword() == keyword and self.take(keyword)

    def _block_to(self, keyword: str) -> Node:
        body = self._block()
        if not self._accept(keyword):
            raise self._unexpected(keyword)
        return body

    def _block(self) -> Node:
        items: list[Node] = []
        with self.budget:
            while True:
                self.skip_lines()
                if self.peek() in ("", ")") or self.peek(2) in (";;", ";&") or self._keyword() in _CLOSERS:
                    return Node("block", items)
                item = self._chain()
                if self.take("&"):
                    item = Node("subshell", [item])
                elif self.peek(2) not in (";;", ";&"):
                    self.take(";")
                items.append(item)

    def _chain(self) -> Node:
        links = [self._pipeline()]
        while (joint := self.peek(2)) in ("&&", "||"):
            self.at += 2
            self.skip_lines()
            links.append(self._pipeline())
            links[-1].joint = joint
        return Node("chain", links) if links[1:] else links[0]

    def _pipeline(self) -> Node:
        negated = False
        while self._accept("!"):
            negated = not negated
        start = self.at
        stages = [self._command()]
        while self.peek(2) != "||" and (self.take("|&") or self.take("|")):
            self.skip_lines()
            stages.append(self._command())
        node = stages[0]
        if stages[1:]:
            node = Node("pipe", stages)
            node.source = self.text[start : self.at].strip()
        node.negated = negated
        return node

    def _command(self) -> Node:
        self.budget.spend(2)
        self._skip_prefix()
        keyword, start = self._keyword(), self.at
        if (inner := self.arithmetic()) is not None:
            node = Node("test", words=[inner])
        elif self.take("("):
            node = Node("subshell", [self.parenthesised()])
        elif keyword in _OPENERS:
            self.take(keyword)
            node = self._compound(keyword)
        else:
            return self._simple()
        while self._redirect(node):
            pass
        node.source = self.text[start : self.at].strip()
        return node

    def _skip_prefix(self) -> None:
        """Before a compound command, `time` and `coproc` are grammar. Before a simple one they are wrappers."""
        start = self.at
        if self._accept("time") or self._accept("coproc"):
            self._accept("-p")
            self._accept("!")
            if self._keyword() not in _OPENERS and self.peek() != "(":
                self.at = start

    def _compound(self, keyword: str) -> Node:
        if keyword == "{":
            return Node("block", [self._block_to("}")])
        if keyword == "if":
            return self._if()
        if keyword in ("while", "until"):
            return Node("while", [self._block_to("do"), self._block_to("done")])
        if keyword == "function":
            return self._function(self._required_word())
        if keyword == "[[":
            return self._test()
        return self._case() if keyword == "case" else self._for()

    def _required_word(self) -> Word:
        self._skip_blanks()
        if not (word := self.word()):
            raise self._unexpected()
        return word

    def _if(self) -> Node:
        parts = [self._block_to("then"), self._block()]
        while self._accept("elif"):
            parts += [self._block_to("then"), self._block()]
        self._accept("else")
        return Node("if", [*parts, self._block_to("fi")])

    def _for(self) -> Node:
        self._skip_blanks()
        header = self.arithmetic()
        name = "" if header is not None else literal(self._required_word()) or ""
        values: list[Word] = [[Parameter("@", True)] if header is None else header]
        self.skip_lines()
        if self._accept("in"):
            values = []
            while (self._keyword() or self.peek() in ("<", ">")) and (value := self.word()):
                values.append(value)
        self.take(";")
        self.skip_lines()
        if self._accept("{"):
            return Node("for", [self._block_to("}")], values, name)
        if not self._accept("do"):
            raise self._unexpected("do")
        return Node("for", [self._block_to("done")], values, name)

    def _case(self) -> Node:
        node = Node("case", words=[self._required_word()])
        self.skip_lines()
        if not self._accept("in"):
            raise self._unexpected("in")
        self.skip_lines()
        while not self._accept("esac"):
            self.take("(")
            while not self.take(")"):
                node.words.append(self._required_word())
                self._skip_blanks()
                self.take("|")
            node.children.append(self._block())
            any(self.take(end) for end in (";;&", ";;", ";&"))
            self.skip_lines()
        return node

    def _test(self) -> Node:
        words = []
        while not self._accept("]]"):
            self.budget.spend()
            if not self.peek():
                raise self._unexpected("]]")
            if word := self.word():
                words.append(word)
            else:
                self.at += 1
        return Node("test", words=words)

    def _function(self, name: Word) -> Node:
        self._skip_blanks()
        start = self.at
        if self.take("("):
            self._skip_blanks()
            if not self.take(")"):
                self.at = start
        self.skip_lines()
        if self._keyword() not in _OPENERS and self.peek() != "(":
            raise self._unexpected("{")
        with self.budget:
            return Node("function", [self._command()], name=literal(name) or "")

    def _simple(self) -> Node:
        node, start = Node("simple"), self.at
        while True:
            end = self.at
            if self._redirect(node):
                continue
            if not (word := self.word()):
                break
            node.words.append(word)
        if self.peek() == "(":
            if len(node.words) != 1 or not self.peek(80)[1:].lstrip().startswith(")"):
                raise self._unexpected()
            return self._function(node.words[0])
        if not node.words and not node.redirects:
            raise self._unexpected()
        node.source = self.text[start:end].strip()
        return node

    def _redirect(self, node: Node) -> bool:
        self._skip_blanks()
        if not (found := _REDIRECT(self.text, self.at)):
            return False
        self.at = found.end()
        redirect = Redirect(found[1], found[2], self._required_word())
        if redirect.operator in ("<<", "<<-"):
            written = self.text[found.end() : self.at].strip()
            bare = written.replace("'", "").replace('"', "").replace("\\", "")
            self.awaited.append((redirect, bare, bare != written))
            redirect.target = []
        node.redirects.append(redirect)
        return True
