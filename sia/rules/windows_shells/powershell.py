"""Follows a PowerShell script, and has each of its commands judged."""

from __future__ import annotations

import os
from functools import partial

from sia.base.shell_scanner import Node
from sia.rules.shell import marks
from sia.rules.shell.effects import Feed
from sia.rules.windows_shells import binding, cmdlets, filters, launch, methods, summaries
from sia.rules.windows_shells.conditions import Condition
from sia.rules.windows_shells.parser import parse
from sia.rules.windows_shells.translator import split_line
from sia.rules.windows_shells.values import Evaluator, as_printed, inside, lines_of, only_expression, unscoped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.rules.shell.script import Runner
    from sia.rules.shell.state import State

# Cmdlets that only look, or pass on what they are given, with the program that has the same part in a POSIX line.
_PLUMBING = {
    **dict.fromkeys(["out-string", "out-host", "format-table", "format-list", "convertto-json"], "cat"),
    "where-object": "grep",
    "select-object": "head",
    "sort-object": "sort",
    "measure-object": "wc",
    "test-path": "ls",
    "get-location": "pwd",
    "pop-location": "popd",
    "out-null": "true",
    "new-temporaryfile": "mktemp",
    "get-command": "which",
}
_REMOTE = ("computername", "cn", "session", "hostname", "vmname", "containerid")


class PowerShell(Evaluator):
    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.calling: list[Node] = []
        self.aliases: dict[str, str] = {}

    def everything(self, text: str, state: State, feed: Feed) -> list[State]:
        states = self.run(parse(text, self.budget), state, Feed("", feed.commands))
        # An agent's shell may outlive the text, so a function that it only defines can still be called.
        while self.uncalled:
            body, defined_in = self.uncalled.popitem()
            self._invoke(body, [], defined_in, Feed())
        return states

    def evaluate(self, typed: list[str], text: str, state: State, feed: Feed) -> list[State]:
        command = self.command(["eval", text], state, feed)
        self.script.commands.append(command)
        self.was_typed(len(self.script.commands) - 1, typed)
        states = launch.follow(
            self.runner, command, text, lambda: self.run(parse(text, self.budget), state, Feed(""))
        )
        return states or [state]

    def _pipe(self, node: Node, state: State, feed: Feed) -> list[State]:
        outer, self.pipeline, count = self.pipeline, node.source, len(self.script.commands)
        unshown = len(self.script.reads)
        for stage in node.children:
            if summaries.drops_content(stage):
                del self.script.reads[unshown:]
            feed = Feed(as_printed(self.result(stage, state, feed)), self.since(count))
            if self.script.reads[unshown:] and not self._only_passes_on(stage):
                unshown = len(self.script.reads)
        self.pipeline = outer
        state.printed += feed.text
        return [state]

    def _only_passes_on(self, node: Node) -> bool:
        parts = list(inside(node))
        self.budget.spend(len(parts) // 10)
        names = (each.children[0].name.lower() for each in parts if each.kind == "command")
        is_redefined = any(name in self.functions or name in self.aliases for name in names)
        return not is_redefined and summaries.only_passes_on(node)

    def _member(self, node: Node, state: State) -> list[str]:
        if node.children[0].kind == "type" and node.children[0].name == "environment+specialfolder":
            return [node.name]
        count, found = len(self.script.reads), super()._member(node, state)
        if (
            node.name in summaries.WITHOUT_CONTENT
            and self.script.reads[count:]
            and self._only_passes_on(node)
        ):
            del self.script.reads[count:]
        return found

    def result(self, node: Node, state: State, feed: Feed | None = None) -> list[str]:
        source, self.source = self.source, node.source or self.source
        found = super().result(node, state, feed)
        self.source = source
        return found

    def _test(self, node: Node, state: State, feed: Feed) -> list[State]:
        """A variable that the text tests is no longer one that may be empty by oversight."""
        for each in inside(node):
            self.budget.spend()
            if each.kind == "variable" and self.variable(each.name, state) == [marks.UNSET]:
                state.variables[unscoped(each.name)] = [marks.UNKNOWN]
        self.result(node.children[0], state)
        state.succeeded = None
        return [state]

    def _foreach(self, node: Node, state: State, feed: Feed) -> list[State]:
        return self._for_each(node.name, self.result(node.children[0], state), node.children[1], state)

    def _for_each(self, name: str, values: list[str], body: Node, state: State) -> list[State]:
        states = [state]
        for value in values or [marks.UNKNOWN]:
            is_last = self._gives_up(len(values))
            for each in states:
                each.variables[name] = [
                    marks.UNKNOWN if is_last else value.replace(marks.UNSET, marks.UNKNOWN)
                ]
            with self.budget:
                states = self._resumed(self._each(body, states, Feed("")))
            if is_last:
                break
        return states

    def _leave(self, node: Node, state: State, feed: Feed) -> list[State]:
        given = [value for child in node.children for value in self.result(child, state)]
        state.printed += as_printed(given) if node.name == "return" else ""
        state.leaves_by = node.name
        return [state]

    def _parameters(self, node: Node, state: State, feed: Feed) -> list[State]:
        for variable, *default in (each.children for each in node.children):
            if variable.name not in state.variables:
                state.variables[variable.name] = (
                    self.values(default[0], state) if default else [marks.UNKNOWN]
                )
        return [state]

    def _assign(self, node: Node, state: State, feed: Feed) -> list[State]:
        target, statement = node.children
        self.source = node.source
        values, name = self.result(statement, state), unscoped(target.name)
        if target.kind != "variable":
            self.values(target, state)
            for each in (each for each in inside(target) if each.kind == "variable"):
                state.variables[unscoped(each.name)] = [marks.UNKNOWN]
            return [state]
        self.held.pop(name, None)
        if (held := only_expression(statement)) and held.kind in ("table", "code"):
            self.held[name] = held
        if node.name == "+=":
            # One item before it may be a text to lengthen or a list to add to.
            before = state.variables.get(name, [])
            values = [*before, *values] if len(before) != 1 else [marks.UNKNOWN]
        state.variables[name] = values if node.name in ("=", "+=") else [marks.UNKNOWN]
        if name == "erroractionpreference":
            state.options = "e" * ("".join(values).lower() == "stop")
        state.succeeded = None
        return [state]

    def _redirects(self, node: Node, state: State) -> list[tuple[str, str]]:
        self.source = node.source
        redirects = (each for each in node.children if each.kind == "redirect" and each.children)
        return [(each.name, self.text(each.children[0], state)) for each in redirects]

    def _value(self, node: Node, state: State, feed: Feed) -> list[State]:
        def act(fed: Feed) -> list[State]:
            printed = as_printed(self.values(node.children[0], state))
            if marks.UNSET in printed and self.runner.loaded:
                return self.perform(["echo", printed], state, fed)
            state.printed += printed
            return [state]

        return self.diverted(self._redirects(node, state), state, feed, act)

    def _splatted(self, word: Node) -> list[Node]:
        table = self.held.get(unscoped(word.name)) if word.kind == "splat" else None
        if table is None or table.kind != "table":
            return [word]
        pairs = zip(table.children[::2], table.children[1::2], strict=True)
        return [
            Node("parameter", [Node("group", [value])], name=key.name) for key, value in pairs if key.name
        ]

    def _command(self, node: Node, state: State, feed: Feed) -> list[State]:
        first, *rest = (each for each in node.children if each.kind != "redirect")
        words = [each for word in rest for each in self._splatted(word)]
        self.budget.spend(len(words))
        return self.diverted(
            self._redirects(node, state), state, feed, lambda fed: self._dispatch(first, words, state, fed)
        )

    def _dispatch(self, first: Node, words: list[Node], state: State, feed: Feed) -> list[State]:
        code = self.held.get(unscoped(first.name), first) if first.kind == "variable" else first
        if code.kind == "code":
            return self._invoke(code.children[0], words, state, feed)
        name = self.text(first, state) or marks.UNKNOWN
        name = self.aliases.get(name.lower(), name)
        cmdlet = binding.cmdlet_named(name)
        if body := self.functions.get(name.lower()):
            return self._invoke(body, words, state, feed)
        if name.lower() in ("cd..", "cd\\"):
            return self.perform(["cd", self.path(name[2:], state)], state, feed)
        if cmdlet == "foreach-object":
            return self._for_each_object(words, state, feed)
        if cmdlet == "invoke-command" and any(word.name.lower() in _REMOTE for word in words):
            words = [word for word in words if word.kind != "code"]
        if cmdlet in cmdlets.TRANSLATED:
            bound = binding.bind(binding.PARAMETERS[cmdlet], words)
            if name.lower() not in binding.ALSO_PROGRAMS or _is_for_cmdlet(name.lower(), bound, words):
                return self._cmdlet(cmdlet, bound, state, feed)
        return self._without_binding(name, words, state, feed)

    def _without_binding(self, name: str, words: list[Node], state: State, feed: Feed) -> list[State]:
        cmdlet, count = binding.cmdlet_named(name), len(self.script.commands)
        given = [each for word in words for each in self._as_arguments(word, state)]
        feed = Feed(feed.text, feed.commands + self.since(count))
        if cmdlet in _PLUMBING:
            return self._plumbing(cmdlet, words, given, state, feed)
        if cmdlet in ("new-guid", "get-random"):
            state.printed += methods.RANDOM + "\n"
            return [state]
        if cmdlet == "new-object" and (same := methods.made(self, given, state)):
            return self.perform(same, state, Feed())
        if cmdlet in ("set-alias", "new-alias", "sal", "nal"):
            names = [word for word in given if not word.startswith("-")]
            self.aliases.update(zip(map(str.lower, names[:1]), names[1:2], strict=False))
        if name.lower().endswith(".ps1"):
            self._script_file(name, state)
        is_cmdlet = (
            "-" in cmdlet and cmdlet.replace("-", "", 1).isalpha() and cmdlet not in cmdlets.TRANSLATED
        )
        count, states = len(self.script.commands), self.start([name, *given], state, feed)
        self.was_typed(count, binding.spelled_out([name, *given]) if is_cmdlet else [])
        return states

    def _script_file(self, name: str, state: State) -> None:
        """Only one that the text itself has written is known."""
        path, inner = self.path(name, state, is_literal=True), state.fork()
        text = self.runner.content(path, state.folder, Feed())
        if not marks.is_wholly_unknown(text):
            launch.enter_script(path, state.folder, inner)
            self.evaluate([name], text, inner, Feed(""))

    def _as_arguments(self, word: Node, state: State) -> list[str]:
        if word.kind == "verbatim":
            return split_line(self.expanded(word.name, state))
        if word.kind == "parameter":
            return [f"-{word.name}" + "".join(f":{self.text(value, state)}" for value in word.children)]
        return self.values(word, state)

    def _cmdlet(self, cmdlet: str, bound: binding.Binding, state: State, feed: Feed) -> list[State]:
        count, typed = len(self.script.commands), [cmdlet]
        given: dict[str, list[str]] = {}
        for name, nodes in bound.named.items():
            given[name] = (
                [value for node in nodes for value in self.values(node, state)] if nodes else ["True"]
            )
            if given[name] == ["False"]:
                typed.append(f"--not-{name}")
            else:
                typed += [f"--{name}", *(each.lower().replace("\\", "/") for each in given[name] if nodes)]
        for node in bound.left_over:
            self.values(node, state)
        if cmdlet == "get-childitem" or "*" in "".join(given.get("path", [])):
            self.left_out = []
        self.left_out = given.get("exclude", []) + self.left_out[:50]
        call = cmdlets.Call(self, typed, given, state, Feed(feed.text, feed.commands + self.since(count)))
        if given.get("whatif") == ["True"]:
            return self.perform(["true"], state, feed)
        return cmdlets.TRANSLATED[cmdlet](call)

    def _plumbing(
        self, cmdlet: str, words: list[Node], given: list[str], state: State, feed: Feed
    ) -> list[State]:
        call = cmdlets.Call(self, binding.spelled_out([cmdlet, *given]), {}, state, feed)
        program, passed = _PLUMBING[cmdlet], lines_of(feed.text)
        if program in ("pwd", "popd", "mktemp"):
            return call.same_as([program])
        if program == "grep" or (program == "head" and not _only_unwraps(given)):
            names = filters.names_kept(words) if program == "grep" else []
            self.budget.spend(len(names) * len(passed))
            self.left_out = filters.names_spared(words) + self.left_out[:50]
            is_all = filters.only_spares(words) and passed == [f"{state.folder}/{marks.STAR}"]
            self.budget.spend(len(state.variables) // 10)
            may_pass = Condition(words if program == "grep" else [], state.variables).may_pass
            mark = partial(self.sift, may_pass=may_pass)
            passed = passed if is_all else filters.some_of(passed, names, state.folder, mark)
        if program == "which":
            return call.same_as([program], [os.path.basename("".join(given[:1])) or marks.UNKNOWN])
        return call.same_as(
            [program], {"true": [], "wc": [marks.UNKNOWN], "ls": [marks.UNKNOWN]}.get(program, passed)
        )

    def _for_each_object(self, words: list[Node], state: State, feed: Feed) -> list[State]:
        body = Node("block", [word.children[0] for word in words if word.kind == "code"])
        plain = [word for word in words if word.kind not in ("code", "parameter")]
        if not body.children and plain:
            name = plain[0].name.lower()
            kind, given = ("method", plain[1:]) if name in methods.ON_FILES else ("member", [])
            body.children.append(Node("value", [Node(kind, [Node("variable", name="_"), *given], name=name)]))
        for word in plain:
            self.values(word, state)
        outer = state.variables.get("_", [marks.UNKNOWN])
        states = self._for_each("_", lines_of(feed.text), body, state)
        for each in states:
            each.variables["_"], each.leaves_by = outer, ""
        return states

    def _invoke(self, body: Node, words: list[Node], state: State, feed: Feed) -> list[State]:
        declared = [each for head in body.children[:2] if head.kind == "parameters" for each in head.children]
        table = " ".join(each.children[0].name + "#" * (each.name != "switch") for each in declared)
        self.budget.spend(len(declared) * (1 + len(words)) // 10)
        bound = binding.bind(table, words)
        own = {
            name: self.values(nodes[0], state) if nodes else ["True"] for name, nodes in bound.named.items()
        }
        own["args"] = [value for word in bound.left_over for value in self.values(word, state)] or [
            marks.UNKNOWN
        ]
        own["input"] = own["_"] = lines_of(feed.text) or [marks.UNKNOWN]
        if body in self.calling or (self.uncalled.pop(body, None) is None and self.budget.is_low):
            self.script.unseen += ["the later calls of a function"] * self.budget.is_low
            state.printed += marks.UNKNOWN + "\n"
            return [state]
        hidden = {*own, *(each.children[0].name for each in declared)}
        outer = {name: state.variables.pop(name) for name in hidden if name in state.variables}
        state.variables.update(own)
        self.calling.append(body)
        with self.budget:
            states = self.run(body, state, Feed("", feed.commands))
        self.calling.pop()
        for each in states:
            each.variables = {
                name: held for name, held in each.variables.items() if name not in hidden
            } | outer
            each.leaves_by = "exit" if each.leaves_by == "exit" else ""
        return states


def _only_unwraps(given: list[str]) -> bool:
    """`Select-Object -ExpandProperty FullName` passes on every file."""
    return all(word.lower().startswith(("-exp", "fullname", "path")) for word in given)


def _is_for_cmdlet(name: str, bound: binding.Binding, words: list[Node]) -> bool:
    """`rm -rf a b` can only be meant for the program, and `rm -Recurse a` for Remove-Item."""
    flags = [word.name for word in words if word.kind == "parameter"]
    if any(word.kind == "text" and word.name.startswith("--") for word in words):
        return False
    is_spelled_out = any(len(flag) > 3 and flag.istitle() for flag in flags) or "outfile" in bound.named
    return is_spelled_out or (bound.fits and name not in ("curl", "wget"))
