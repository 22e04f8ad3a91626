"""PowerShell's statements, as the same `Node`s of control flow that a POSIX script has.

It accepts more than PowerShell does. That is safe, since PowerShell runs no part of a text with a syntax error.

| Kind | `name` | `children` |
| --- | --- | --- |
| `command` | `&` or `.`, if it has one | Its name, then words, `parameter`s, `verbatim` text and `redirect`s |
| `value` | | An expression, then `redirect`s |
| `assign` | The operator | The target and a statement |
| `operation` | | Operands, with an `operator` between each two |
| `branches` | | The words and script blocks of a `switch` or a class |
| `foreach` | The variable | A statement and the body |
| `function` | Its name | The body, in which `parameters` holds an `assign` for each |
| `leave` | `exit`, `return`, `break` or `continue` | What it gives, if anything |
"""

from __future__ import annotations

import re

from sia.base.shell_scanner import Budget, Node
from sia.rules.windows_shells.scanner import DASHES, QUOTES, WORD_ENDS, Scanner, text

_KEYWORD = re.compile(
    r"(?i)(?::\w+\s+)?(if|foreach|for|while|do|switch|try|trap|function|filter|param|class|enum|using|"
    rf"begin|process|end|clean|dynamicparam|return|throw|exit|break|continue)(?![^{WORD_ENDS}])"
)
_NUMBER = r"(?i:(?:0x[\da-f]+|\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?(?:u?[lsy]|[dnu])?(?:[kmgtp]b)?)"
_UNARY = rf"[!,+]|[{DASHES}](?i:not|bnot|join|[ci]?split)\b|[{DASHES}](?![^\W\d])"
_STARTS_VALUE = re.compile(rf"[$(@\[{{{QUOTES}]|{_UNARY}|{_NUMBER}(?:\.\.|(?![^{WORD_ENDS}\]+*/%=>-]))")
_OPERATOR = re.compile(rf"[{DASHES}][a-zA-Z]+|\.\.|\?\?(?!=)|(?:[+/%{DASHES}]|\*(?!>))(?!=)|\?(?!\?)|:")
_PARAMETER = re.compile(rf"[{DASHES}]((?:[^\W\d]|\?)[^{WORD_ENDS}.\[:{QUOTES}]*+)(?![{QUOTES}])(:?)")
_REDIRECT = re.compile(r"[2-6*]>&1|[1-6*]?>>?")


class _Parser(Scanner):
    def block(self, closer: str) -> Node:
        found = Node("block")
        with self.budget:
            while True:
                self.lines()
                self.budget.spend()
                if self.at >= len(self.text) and closer:
                    raise self.fault(f"a {closer} is missing")
                if self.at >= len(self.text) or self.skip(closer):
                    return found
                if not self.skip(";"):
                    found.children.append(self.statement())

    def _within(self, brackets: str) -> Node:
        self.expect(brackets[0])
        return self.block(brackets[1])

    def _goes_on_with(self, pattern: str) -> bool:
        """Takes the pattern even from a later line, and otherwise stays on this one."""
        start = self.at
        self.lines()
        if found := self.take(f"(?i){pattern}"):
            self.lines()
        else:
            self.at = start
        return bool(found)

    def statement(self) -> Node:
        start = self.at
        if keyword := self.take(_KEYWORD):
            self.blanks()
            if found := self._compound(keyword[1].lower()):
                return found
            self.at = start
        links = [self._pipeline()]
        while joint := self.take(r"&&|\|\|"):
            self.lines()
            links.append(self._pipeline())
            links[-1].joint = joint[0]
        self.skip("&")
        return Node("chain", links) if links[1:] else links[0]

    def _compound(self, keyword: str) -> Node | None:
        if keyword in ("return", "throw", "exit", "break", "continue"):
            return self._leave(keyword)
        if keyword in ("function", "filter"):
            name = self.take(f"[^{WORD_ENDS}]*")
            head = [self._parameters()] if self._goes_on_with(r"\(") else []
            body = self._within("{}")
            body.children[:0] = head
            return Node("function", [body], name=name[0].rpartition(":")[2].lower() if name else "")
        if keyword == "using":
            self.take(r"[^\n;]*")
            return Node("block")
        if keyword in ("class", "enum") and self.take(r"[^{;]{1,300}\{"):
            return Node("value", [Node("branches", self.loose_words("}"))])
        if keyword == "switch":
            self.take(r"(?:-\w+\s*)*")
            subject = self.argument()
            self.expect("{")
            return Node("value", [Node("branches", [subject, *self.loose_words("}")])])
        if keyword in ("if", "foreach", "for", "while", "param"):
            return self._with_head(keyword) if self._goes_on_with(r"\(") else None
        return self._with_body(keyword) if self._goes_on_with(r"(?:\[[^\n{]{1,200}\]\s*)?\{") else None

    def _leave(self, keyword: str) -> Node:
        found = Node("leave", name="exit" if keyword == "throw" else keyword)
        if keyword in ("break", "continue"):
            self.take(r"\w+")
        elif self.sees(r"[^\n;)}]"):
            with self.budget:
                found.children.append(self.statement())
        return found

    def _with_head(self, keyword: str) -> Node:
        if keyword == "param":
            return self._parameters()
        if keyword == "foreach":
            each = self.take(r"(?i)\$\{?([\w:]+)\}?\s+in\b")
            return Node(
                "foreach", [self.block(")"), self._within("{}")], name=each[1].lower() if each else ""
            )
        parts = [Node("test", [self.block(")")]), self._within("{}")]
        while keyword == "if" and self._goes_on_with(r"elseif\b"):
            parts += [Node("test", [self._within("()")]), self._within("{}")]
        has_else = keyword == "if" and self._goes_on_with(r"else(?![\w-])")
        return Node("if", [*parts, self._within("{}") if has_else else Node("block")])

    def _with_body(self, keyword: str) -> Node:
        found = Node("block", [self.block("}")])
        if keyword == "trap":
            return Node("if", [Node("block"), found, Node("block")])
        if keyword == "do" and self._goes_on_with(r"(?:while|until)\b"):
            found.children.append(Node("test", [self._within("()")]))
        while keyword == "try" and self._goes_on_with(r"catch\b(?:\s*\[[^]\n]{1,200}\]\s*,?)*"):
            found.children.append(Node("if", [Node("block"), self._within("{}"), Node("block")]))
        if keyword == "try" and self._goes_on_with(r"finally\b"):
            found.children.append(self._within("{}"))
        return found

    def _parameters(self) -> Node:
        found = Node("parameters")
        while not self._goes_on_with(r"(?=\))"):
            self.budget.spend()
            types = []
            while self._goes_on_with(r"(?=\[)"):
                types.append(self.type_name().name)
            self.lines()
            parts = [self._operand()]
            with self.budget:
                parts += [self.expression(takes_commas=False)] if self._goes_on_with("=") else []
            found.children.append(Node("assign", parts, name="switch" if "switch" in types else "="))
            self._goes_on_with(",")
        self.expect(")")
        return found

    def _pipeline(self) -> Node:
        start, stages = self.at, [self._stage()]
        while self._goes_on_with(r"\|(?!\|)"):
            stages.append(self._stage())
        found = Node("pipe", stages) if stages[1:] else stages[0]
        found.source = self.text[start : self.at].strip()
        return found

    def _stage(self) -> Node:
        start = self.at
        found = self._value() if self.sees(_STARTS_VALUE) else self._command()
        found.source = self.text[start : self.at].strip()
        return found

    def _value(self) -> Node:
        found = Node("value", [self.expression()])
        if sign := self.take(r"(?:[-+*/%]|\?\?)?="):
            self.lines()
            with self.budget:
                return Node("assign", [found.children[0], self.statement()], name=sign[0])
        while redirect := self._redirect():
            found.children.append(redirect)
            self.blanks()
        return found

    def _redirect(self) -> Node | None:
        if self.is_at("<"):
            raise self.fault("there is no < or <<; pipe the text or a here-string into the command")
        if not (sign := self.take(_REDIRECT)):
            return None
        self.blanks()
        return Node("redirect", [] if "&" in sign[0] else [self.argument()], name=sign[0])

    def _command(self) -> Node:
        sign = self.take(rf"&(?!&)|\.(?=[\s$({{{QUOTES}])")
        self.blanks()
        found = Node("command", [self.argument()], name=sign[0] if sign else "")
        takes_parameters = True
        while True:
            self.blanks()
            self.budget.spend()
            if not self.sees(r"[^\n;|&)}]"):
                return found
            if verbatim := self.take(r'--%(?!\S)((?:"[^"\n]*"?|[^\n|&"]|&(?!&))*+)'):
                found.children.append(Node("verbatim", name=verbatim[1].strip()))
            elif redirect := self._redirect():
                found.children.append(redirect)
            elif takes_parameters and self.take(f"--(?![^{WORD_ENDS}])"):
                found.children.append(Node("parameter", name="-"))
                takes_parameters = False
            elif parameter := self.take(_PARAMETER):
                self.blanks()
                value = [self._arguments()] if parameter[2] and takes_parameters else []
                named = Node("parameter", value, name=parameter[1])
                found.children.append(named if takes_parameters else text(parameter[0]))
            else:
                self.skip(",")
                found.children.append(self._arguments())

    def _arguments(self) -> Node:
        items = [self.argument()]
        while self.take(r"[^\S\n]*,"):
            self.lines()
            items.append(self.argument())
        return Node("array", items) if items[1:] else items[0]

    def expression(self, takes_commas: bool = True) -> Node:
        parts = [self._operands(takes_commas)]
        while operator := self.take(_OPERATOR):
            self.lines()
            name = "-" + operator[0][1:].lower() if operator[0][0] in DASHES else operator[0]
            parts += [Node("operator", name=name), self._operands(takes_commas)]
        return Node("operation", parts) if parts[1:] else parts[0]

    def _operands(self, takes_commas: bool) -> Node:
        items = [self._operand()]
        while takes_commas and self.skip(","):
            self.lines()
            items.append(self._operand())
        return Node("array", items) if items[1:] else items[0]

    def _operand(self) -> Node:
        signs, found = "", None
        while found is None:
            self.budget.spend()
            if unary := self.take(_UNARY):
                signs += unary[0].strip(",").lower()
                self.lines()
            elif self.is_at("["):
                named = self.type_name()
                # Before a value it is a cast, which leaves a path or a text as it is.
                is_cast = self.take(rf"[^\S\n]*(?=[$(@\[{{\d{QUOTES}]|-\d)")
                found = None if is_cast else named
            elif number := self.take(_NUMBER):
                found = text(number[0])
            elif not (found := self.primary()):
                raise self.fault("a value is missing")
        found = self.with_members(found)
        self.take(r"[^\S\n]*(?:\+\+|--)(?![\w$(])")
        self.blanks()
        return Node("operation", [found], name=signs) if signs else found


def parse(source: str, budget: Budget) -> Node:
    return _Parser(source, budget).block("")
