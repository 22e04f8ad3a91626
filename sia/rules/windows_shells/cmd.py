"""A line for cmd.exe: its commands, `&`, `&&`, `||`, pipes, brackets, redirects, `if`, `for` and `%NAME%`."""

from __future__ import annotations

import re

from sia.base.shell_scanner import Budget, Node
from sia.rules.shell import marks
from sia.rules.windows_shells import programs
from sia.rules.windows_shells.translator import ANY_DEPTH, Translator, operand, split_line
from sia.rules.windows_shells.values import inside, lines_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.rules.shell.effects import Feed
    from sia.rules.shell.state import State

_WORD = r'(?:"[^"\n]*"|[^\s"&|<>=()])++'
_IF = (
    rf"(?i)if\s+(?:/i\s+)?(?:not\s+)?(?:(?:exist|defined|errorlevel)\s+{_WORD}|"
    rf"{_WORD}\s*(?:==|equ|neq|lss|leq|gtr|geq)\s*{_WORD})"
)
_FOR = rf"(?is)for\s+((?:{_WORD}\s+){{0,4}}?)%%?(\w)\s+in\s*\((.{{0,2000}}?)\)\s*do\b"
_REDIRECT = r'\^.|"[^"\n]*"?|(?:(?<!\S)\d)?[<>]&\d|((?:(?<!\S)\d)?>>?|<)\s*((?:"[^"\n]*"?|[^\s"<>])++)'


class _Parser:
    """cmd.exe runs what it can of a malformed line, so nothing here is a syntax error."""

    def __init__(self, text: str, budget: Budget) -> None:
        self.text, self.at, self.budget = text.replace("^\n", ""), 0, budget

    def take(self, pattern: str) -> re.Match[str] | None:
        self.budget.spend()
        if found := re.compile(pattern).match(self.text, self.at):
            self.at = found.end()
        return found

    def block(self, is_inner: bool, is_one_line: bool = False) -> Node:
        found = Node("block")
        with self.budget:
            while self.take(r"(?:[^\S\n]|[&|])*" if is_one_line else r"[\s&|]*") and self.at < len(self.text):
                if self.text[self.at] == "\n" or (is_inner and self.text[self.at] == ")"):
                    break
                found.children.append(self._chain(is_inner))
        return found

    def _chain(self, is_inner: bool) -> Node:
        found = Node("chain", [self._pipe(is_inner)])
        while joint := self.take(r" *(&&|\|\|)"):
            found.children.append(self._pipe(is_inner))
            found.children[-1].joint = joint[1]
        return found

    def _pipe(self, is_inner: bool) -> Node:
        start, stages = self.at, [self._command(is_inner)]
        while self.take(r" *\|(?!\|)"):
            stages.append(self._command(is_inner))
        found = Node("pipe", stages) if stages[1:] else stages[0]
        found.source = found.source or self.text[start : self.at].strip()
        return found

    def _command(self, is_inner: bool) -> Node:
        self.take(r"[ \t@]*")
        if self.take(r"(?i)(?:rem\b|:)[^\n]*|else\b"):
            return Node("block")
        if self.take(_IF):
            return Node("if", [Node("block"), self.block(is_inner, True), Node("block")])
        if loop := self.take(_FOR):
            head = [Node("text", name=each) for each in (loop[1].lower(), loop[3])]
            return Node("loop", [*head, self.block(is_inner, True)], name=loop[2])
        found = Node("line")
        if self.take(r"\("):
            found.children.append(self.block(True))
            self.take(r"\)")
            if self.take(r"(?i) *else\b"):
                return Node("if", [Node("block"), found, self.block(is_inner, True)])
        line = self.take(rf'(?:\^.?|"[^"\n]*"?|[<>]&\d|[^\n&|"^{")" * is_inner}])*+')
        found.name = found.source = line[0].strip() if line else ""
        return found


class Cmd(Translator):
    def everything(self, text: str, state: State, feed: Feed) -> list[State]:
        return self.run(_Parser(text, self.budget).block(False), state, feed)

    def _filled(self, line: str, state: State) -> str:
        def item(found: re.Match[str]) -> str:
            value = state.variables.get(f"%{found[2]}", [found[0]])[0]
            self.budget.spend(1, len(value))
            return marks.UNKNOWN if (found[1] or "").strip("~f") else value

        return re.sub(r"%%?(~[a-z]{0,9})?(\w)", item, self.expanded(line, state))

    def _loop(self, node: Node, state: State, feed: Feed) -> list[State]:
        switches, listed, body = node.children
        given, kinds = self._filled(listed.name, state).strip(), split_line(switches.name)
        items = [marks.UNKNOWN] if "/l" in kinds else split_line(given.replace(",", " "))
        if "/f" in kinds:
            self.source = f"for {switches.name}%{node.name} in ({listed.name})"
            items = self._lines(given, switches.name, body, state, feed)
        elif "/r" in kinds:
            top = next((word for word in kinds if word[:1] != "/"), ".")
            items = [f"{top}/{ANY_DEPTH}/{item}" for item in items]
        states = [state]
        for item in items:
            is_last = self._gives_up(len(items))
            for each in states:
                each.variables[f"%{node.name}"] = [marks.UNKNOWN if is_last else item]
            states = self._each(body, states, feed)
            if is_last:
                break
        return states

    def _lines(self, given: str, options: str, body: Node, state: State, feed: Feed) -> list[str]:
        """What `for /f` goes through: the output of a command, a text, or the lines of files."""
        of_command, of_text = "`'" if "usebackq" in options else "'\""
        if given.startswith(of_command):
            command = re.sub(r'("[^"]*")|\^(.)', r"\1\2", given[1:].removesuffix(of_command))
            printed = self.output(_Parser(command, self.budget).block(False), state, feed)
        elif given.startswith(of_text):
            printed = given.strip(of_text)
        else:
            files = [operand(self.path(word, state)) for word in split_line(given)]
            # Setting a variable from each line is how cmd.exe does `source .env`.
            uses = [each.name for each in inside(body) if each.kind in ("line", "text") and "%" in each.name]
            only_loads = len(files) == 1 and all(re.match(r"(?i)(?:call\s+)?set\s", each) for each in uses)
            inner = state.fork()
            inner.printed = ""
            printed = self.perform(["source" if only_loads else "cat", *files], inner, feed)[0].printed
        is_cut = re.search(r'tokens=(?!\*)|delims=[^"\s]', options)
        return [marks.UNKNOWN] if is_cut else lines_of(printed) or [marks.UNKNOWN]

    def _line(self, node: Node, state: State, feed: Feed) -> list[State]:
        redirects: list[tuple[str, str]] = []

        def lift(found: re.Match[str]) -> str:
            if found[1]:
                redirects.append((found[1], found[2].replace('"', "")))
            return found[0] if found[0][0] == '"' else found[0][1] if found[0][0] == "^" else " "

        self.source = node.source
        line = re.sub(_REDIRECT, lift, self._filled(node.name, state)).strip()
        if node.children:
            return self.diverted(redirects, state, feed, lambda fed: self.run(node.children[0], state, fed))
        return self.diverted(redirects, state, feed, lambda fed: self._act(line, state, fed))

    def _act(self, line: str, state: State, feed: Feed) -> list[State]:
        line = re.sub(r'(?i)^(?:call\s+|start\s+(?:"[^"]*"\s+)?(?:/\w+\s+)*)', "", line)
        # A command of cmd's own needs no space after it: `rd/s`, `cd..`, `echo.`.
        own = re.match(r"(?is)([a-z]+)(?:\s+|$|(?=[/\\]|\.\.|\.$))(.*)", line)
        name, rest = (own[1].lower(), own[2]) if own else ("", "")
        if name == "echo":
            return self.perform(["echo", rest], state, feed)
        if name == "set":
            variable, equals, value = rest.strip('"').partition("=")
            if equals:
                is_plain = not variable.startswith("/")
                state.variables[f"env:{variable.rpartition(' ')[2].lower()}"] = [
                    value if is_plain else marks.UNKNOWN
                ]
            sets = equals or marks.has_unknown(variable)
            return self.perform(["export", variable] if sets else ["printenv"], state, feed)
        if name in programs.BUILT_IN:
            return programs.perform(self, name, split_line(rest), state, feed)
        words = split_line(line)
        return self.start(words, state, feed) if words else [state]
