"""Reads a shell command, through its wrappers and into its scripts, and says what it would run, read and write."""

from __future__ import annotations

import os

from sia.base.shell_parser import parse
from sia.base.shell_scanner import MAX_TEXT, BadSyntax, Unreadable, literal
from sia.rules.shell import launchers, marks, reads, stdout, writes
from sia.rules.shell.control_flow import Walker
from sia.rules.shell.effects import Command, Feed, Read, Script, Write, brief
from sia.rules.shell.expansion import assigned_name
from sia.rules.shell.state import BUILTINS, State, is_absolute, joined, perform_builtin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.shell_scanner import Node
    from sia.rules.shell.effects import Shell, Source, Target


_DECLARERS = ("export", "local", "declare", "typeset", "readonly")
_SAME_SHELL = ("eval", "source", ".")
_OTHER_GRAMMARS = ("fish", "csh", "tcsh")
_WINDOWS_SHELLS = ("pwsh", "powershell", "cmd")
_NOT_FILES = ("/dev/", "/proc/self/fd/", marks.FRESH)


def _native(path: str) -> str:
    return marks.as_glob(path).replace("/", os.sep)


def _guessed(path: str, folder: str) -> str | None:
    """`$REPO/infra/x` is most likely the `infra` that is here, if there is one."""
    rest = path.partition("/")[2]
    first = rest.partition("/")[0]
    is_here = (
        first not in ("", "..") and marks.is_exact(folder + first) and os.path.isdir(f"{folder}/{first}")
    )
    return joined(folder, rest) if is_here else None


class Runner(Walker):
    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self.calling: list[str] = []
        # For each call in progress, the values that its `local` variables hide.
        self.shadowed: list[dict[str, list[str] | None]] = []
        self.outer_source = ""
        self.loaded: list[Read] = []

    def everything(self, text: str, state: State) -> None:
        self.run(parse(text, self.budget), state, Feed())
        # An agent's shell may outlive the text, so a function that it only defines can still be called.
        while self.uncalled:
            body, defined_in = self.uncalled.popitem()
            defined_in.variables["@"] = [marks.UNKNOWN] * 9
            self.run(body, defined_in, Feed())

    def record(self, target: Target, folder: str, by: str) -> None:
        path: str | None = joined(folder, target.word)
        self.budget.spend(1, len(folder) + len(target.text or ""))
        if not target.word or not path or (path.startswith(_NOT_FILES) and not path.startswith("/dev/shm/")):
            return
        if not is_absolute(path) and not (path := _guessed(path, folder)):
            self.script.unseen.append(f"the path that `{brief(by)}` writes")
            return
        text = (
            None
            if target.text is None or marks.is_wholly_unknown(target.text)
            else marks.as_text(target.text)
        )
        is_glob = not marks.is_exact(path)
        write = Write(_native(path), is_glob, target.whole, text, marks.as_text(by), target.removes)
        self.script.writes.append(write)

    def record_read(self, source: Source, folder: str) -> None:
        path = joined(folder, source.word)
        self.budget.spend(1, len(path))
        name = path.rpartition("/")[2]
        if not source.word or marks.is_wholly_unknown(name) or path.startswith(_NOT_FILES):
            return
        if not is_absolute(path):
            # In an unknown folder, the name is all there is to go by.
            here = folder if is_absolute(folder) else "/"
            path = _guessed(path, folder) or joined(here, name)
        elif marks.has_unknown(path) and marks.is_exact(name):
            path = marks.as_text(path)
        read = Read(_native(path), not marks.is_exact(path), source.sieve, source.only_loads)
        self.script.reads.append(read)
        if source.only_loads and "env" in name.lower():
            self.loaded.append(read)
        else:
            read.only_loads = False

    def _notice_showing(self, command: Command, state: State, feed: Feed) -> None:
        from sia.rules.shell import reads

        if reads.shows_environment(command, state, feed.text, self.script.commands):
            while self.loaded:
                self.loaded.pop().only_loads = False

    def _simple(self, node: Node, state: State, feed: Feed) -> list[State]:
        expander, count = self.expander(state, feed), len(self.script.commands)
        words, assigned = list(node.words), {}
        while words and assigned_name(words[0]):
            name, values = expander.assign(words.pop(0))
            assigned[name] = values
            if assigned_name(node.words[-1]) and all(map(assigned_name, words[:8])):
                state.variables[name] = values
        first = literal(words[0]) if words else None
        if first in _DECLARERS:
            if first == "local" and self.shadowed:
                names = [assigned_name(word) or literal(word) or "" for word in words[1:]]
                self.shadowed[-1] = {name: state.variables.get(name) for name in names} | self.shadowed[-1]
            state.variables.update(expander.assign(word) for word in words if assigned_name(word))
            words = [word for word in words if not assigned_name(word)]
        elif first in ("[", "test"):
            self.vouch(words, state)
        arguments = expander.arguments(words)
        substituted = self.since(count)

        def act(fed: Feed) -> list[State]:
            if not arguments:
                state.variables.update(assigned)
                state.printed += fed.text if any(each.operator == "<" for each in node.redirects) else ""
                return [state]
            source = self.outer_source if marks.has_unknown(node.source) else node.source
            command = Command(arguments, state.folder, marks.as_text(source))
            command.pipeline = marks.as_text(self.pipeline) or command.source
            command.feeders = fed.commands + substituted
            command.environment = {name: " ".join(values) for name, values in assigned.items()}
            if arguments[0] in self.functions and arguments[0] not in self.calling:
                return self._call(arguments, state, fed)
            return self.execute(command, state, fed)

        return self.redirected(node, state, feed, act)

    def _call(self, arguments: list[str], state: State, feed: Feed) -> list[State]:
        name, body = arguments[0], self.functions[arguments[0]]
        if self.uncalled.pop(body, None) is None and self.budget.is_low:
            self.script.unseen.append(f"the later calls of the function {name}")
            return [state]
        self.calling.append(name)
        self.shadowed.append({"@": state.variables.get("@")})
        state.variables["@"] = arguments[1:]
        with self.budget:
            states = self.run(body, state, feed)
        self.calling.pop()
        hidden = self.shadowed.pop()
        for each in states:
            each.variables.update(
                (name, [marks.UNSET] if old is None else old) for name, old in hidden.items()
            )
            each.leaves_by = "exit" if each.leaves_by == "exit" else ""
        return states

    def execute(self, command: Command, state: State, feed: Feed) -> list[State]:
        # Each look at the disk costs more in a deeper folder.
        self.budget.spend(2 + len(command.words) // 4 + max(0, command.folder.count("/") - 20))
        if command.program == "git":
            from sia.rules.shell import git_command

            git_command.expand_alias(command)
        for source in reads.sources(command):
            self.record_read(source, command.folder)
        is_wrapper, launches = launchers.launched(command, feed.text)
        if not is_wrapper:
            self.script.commands.append(command)
            if self.loaded:
                self._notice_showing(command, state, feed)
        states = [state]
        for launch in launches:
            inner = Command(launch.words, joined(command.folder, launch.folder), command.source)
            inner.pipeline, inner.feeders = command.pipeline, command.feeders
            inner.wrappers = [*command.wrappers, command.words] if is_wrapper else []
            inner.environment = command.environment | launch.environment
            with self.budget:
                states = self.execute(inner, state, feed if launch.has_input else Feed(""))
        return states if is_wrapper else self._perform(command, state, feed)

    def _perform(self, command: Command, state: State, feed: Feed) -> list[State]:
        def content(word: str) -> str:
            return self.content(word, command.folder, feed)

        name = command.words[0]
        if marks.has_unknown(command.program):
            command.runs_download = name == marks.FETCHED
            self.script.unseen.append(f"the program that `{command.brief}` runs")
        if command.program in BUILTINS:
            return perform_builtin(command, state, feed, self.script.commands)
        if command.program in _WINDOWS_SHELLS:
            from sia.rules.windows_shells import launch

            return launch.perform(self, command, state, feed)
        for target in writes.targets(command, content):
            self.record(target, command.folder, command.source)
            if command.program == "tee" and target.word not in self.sinks:
                self.files[joined(command.folder, target.word)] = feed.text.replace(
                    marks.FETCHED, marks.UNKNOWN
                )
        if code := launchers.code_of(command, content):
            return self._interpret(command, code, state, feed)
        state.printed += stdout.printed(command, state, content)
        self.budget.spend(0, len(state.printed) // 50)
        return [state]

    def _interpret(self, command: Command, code: launchers.Code, state: State, feed: Feed) -> list[State]:
        command.runs_download = code.text.lstrip().startswith(marks.FETCHED)
        if not code.is_shell or marks.is_wholly_unknown(code.text):
            if code.is_shell and not code.is_file:
                self.script.unseen.append(f"the script that `{command.brief}` runs")
            state.printed += marks.FETCHED if marks.FETCHED in feed.text else marks.UNKNOWN
            return [state]
        self.budget.spend(1, len(code.text))
        try:
            tree = parse(code.text, self.budget)
        except BadSyntax as fault:
            # A line that we pieced together may be malformed only for want of the pieces we lack.
            is_pieced = marks.has_unknown(code.text) or (command.program == "eval" and "$" in command.source)
            if command.program not in _OTHER_GRAMMARS and (not is_pieced or "\n" in code.text.strip()):
                raise BadSyntax(f"in the script that `{command.brief}` runs, {fault}") from None
            self.script.unseen.append(f"the script that `{command.brief}` runs")
            return [state]
        is_same_shell = command.program in _SAME_SHELL
        inner = state if is_same_shell else state.fork()
        inner.variables.update((name, [value]) for name, value in command.environment.items())
        if not is_same_shell:
            inner.folder, inner.variables["@"], inner.options = command.folder, code.arguments, code.options
        outer, self.outer_source = self.outer_source, command.source
        with self.budget:
            states = self.run(tree, inner, Feed() if code.text is feed.text else feed)
        self.outer_source = outer
        if is_same_shell:
            return states
        state.printed = states[0].printed
        return [state]


# Where a home folder that we were not told of is taken to be: outside any project.
_SOME_HOME = "/home/" + marks.UNKNOWN


def read(text: str, cwd: str, *, home: str | None = None, shell: Shell = "posix") -> Script:
    """Never runs anything and never raises. A text that cannot be trusted has `unparsed` set."""
    script = Script()
    script.home = joined(home, ".") if home else _SOME_HOME
    if len(text) > MAX_TEXT:
        script.unparsed = f"it is longer than {MAX_TEXT:,} characters"
        return script
    state = State(joined(marks.scrub(cwd), "."), {"HOME": [script.home], "TMPDIR": ["/tmp"]})
    text = marks.scrub(text).replace("\r\n", "\n").replace("\0", "")
    try:
        if shell == "posix":
            Runner(script).everything(text, state)
        elif shell == "either":
            from sia.rules.windows_shells import either

            return either.read(text, lambda each: read(text, cwd, home=home, shell=each))
        else:
            from sia.rules.windows_shells import launch

            launch.read(Runner(script), shell, text, state, Feed())
    except Unreadable as reason:
        script.unparsed = marks.as_text(str(reason))
    except RecursionError:
        script.unparsed = "it is nested too deeply"
    except Exception as fault:
        # A hook that crashes lets the command through, so a fault here has to become a refusal.
        script.unparsed = f"SIA failed while reading it ({type(fault).__name__})"
    script.unseen = list(dict.fromkeys(script.unseen))
    return script
