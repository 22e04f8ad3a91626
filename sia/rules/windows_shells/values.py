"""What a PowerShell expression gives, as far as its text says. A value is a list of texts, which may hold marks."""

from __future__ import annotations

import re

from sia.base.shell_scanner import Node
from sia.rules.shell import marks
from sia.rules.shell.effects import Feed
from sia.rules.windows_shells import methods
from sia.rules.windows_shells.translator import Translator

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sia.rules.shell.script import Runner
    from sia.rules.shell.state import State

_CONSTANTS = {"true": ["True"], "false": ["False"], "null": []}
_ALWAYS_SET = ("_", "psitem", "pshome", "profile", "pid", "args", "input")
_SCOPES = ("global", "script", "local", "private", "using")


def lines_of(printed: str) -> list[str]:
    """In a pipeline, each line stands for one object."""
    return printed.removesuffix("\n").split("\n") if printed else []


def as_printed(values: list[str]) -> str:
    return "".join(value + "\n" for value in values)


def unscoped(name: str) -> str:
    scope, _, rest = name.partition(":")
    return rest if scope in _SCOPES else name


def inside(node: Node) -> Iterator[Node]:
    waiting = [node]
    for each in waiting:
        waiting += each.children
        yield each


def only_expression(node: Node) -> Node | None:
    """The expression, if a statement or a block is no more than that."""
    while node.kind in ("block", "group") and len(node.children) == 1:
        node = node.children[0]
    return node.children[0] if node.kind == "value" and not node.children[1:] else None


class Evaluator(Translator):
    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        # The hash table or script block that each variable holds.
        self.held: dict[str, Node] = {}

    def result(self, node: Node, state: State, feed: Feed | None = None) -> list[str]:
        """What a statement gives. Unlike a subshell, it may move the state's folder and set its variables."""
        if expression := only_expression(node):
            return self.values(expression, state)
        before, source, state.printed = state.printed, self.source, ""
        with self.budget:
            after = self.run(node, state, feed or Feed(""))[0]
        found = lines_of(after.printed)
        state.folder, state.variables, state.pushed = after.folder, after.variables, after.pushed
        state.printed, state.leaves_by, self.source = before, "", source
        return found

    def text(self, node: Node, state: State) -> str:
        return " ".join(self.values(node, state))

    def values(self, node: Node, state: State) -> list[str]:
        found = self._values(node, state)
        self.budget.spend(1 + len(found) // 10, sum(map(len, found)))
        return found

    def _values(self, node: Node, state: State) -> list[str]:
        kind, children = node.kind, node.children
        if kind == "text":
            return [node.name]
        if kind in ("variable", "splat"):
            return self.variable(node.name, state)
        if kind == "string":
            return ["".join(self.text(part, state) for part in children)]
        if kind == "array":
            return [value for item in children for value in self.values(item, state)]
        if kind == "group":
            return self.result(children[0], state)
        if kind == "operation":
            return self._operation(children, state)
        if kind == "branches":
            for child in children:
                self.values(child, state)
            return [marks.UNKNOWN]
        if kind == "member":
            return self._member(node, state)
        if kind == "method" and node.name == "foreach":
            each = Node("command", [Node("text", name="foreach-object"), *children[1:]])
            pipe = Node("pipe", [Node("value", children[:1]), each])
            pipe.source = self.source
            return self.result(pipe, state)
        if kind == "method":
            return methods.call(self, node, state)
        if kind == "index":
            items, index = self.values(children[0], state), self.text(children[1], state)
            is_known = items[1:] and re.fullmatch(r"-1|\d{1,4}", index)
            return (items[int(index) :][:1] if is_known else []) or [marks.UNKNOWN]
        # Whoever is handed a script block may run it.
        for child in children[1::2] if kind == "table" else children:
            self.result(child, state.fork())
        return [marks.UNKNOWN]

    def variable(self, name: str, state: State) -> list[str]:
        name = unscoped(name)
        if name.startswith("env:"):
            return [self.environment(name[4:], state)]
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name in ("home", "pwd"):
            return [self.script.home if name == "home" else state.folder]
        usual = marks.UNKNOWN if name in _ALWAYS_SET else marks.UNSET
        return state.variables.get("_" if name == "psitem" else name, [usual])

    def _member(self, node: Node, state: State) -> list[str]:
        owner, *_ = (self.values(child, state) for child in node.children)
        return [methods.member(each, node.name) for each in owner]

    def _operation(self, parts: list[Node], state: State) -> list[str]:
        left, is_list = self.values(parts[0], state), parts[0].kind == "array"
        for operator, operand in zip(parts[1::2], parts[2::2], strict=True):
            left = _applied(operator.name, left, self.values(operand, state), is_list)
            self.budget.spend(1 + len(left) // 10, sum(map(len, left)))
        return left if parts[1:] else [marks.UNKNOWN]


def _applied(operator: str, left: list[str], right: list[str], is_list: bool) -> list[str]:
    if operator == "+":
        return left + right if is_list or len(left) != 1 else [left[0] + " ".join(right)]
    if len(" ".join(left)) * len(" ".join(right)) > 10_000_000:
        return [marks.UNKNOWN]
    if operator == "-join":
        return [" ".join(right).join(left)]
    if operator == "-f":
        filled = dict(enumerate(right))
        return [re.sub(r"\{(\d{1,3})\}", lambda at: filled.get(int(at[1]), marks.UNKNOWN), " ".join(left))]
    return [methods.replaced(right[1:])] if operator.endswith("replace") else [marks.UNKNOWN]
