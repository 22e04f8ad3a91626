"""Follows a script's control flow. Every branch is taken, each with a state of its own."""

from __future__ import annotations

from sia.base.shell_scanner import Budget, Parameter, literal
from sia.rules.shell import marks
from sia.rules.shell.effects import Feed, Source, Target
from sia.rules.shell.expansion import Expander
from sia.rules.shell.state import MAX_STATES, joined, merged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.base.shell_scanner import Node, Substitution, Word
    from sia.rules.shell.effects import Command, Script
    from sia.rules.shell.state import State

_MOST_FEEDERS = 50


class Walker:
    def __init__(self, script: Script) -> None:
        self.script = script
        self.budget = Budget()
        self.functions: dict[str, Node] = {}
        self.uncalled: dict[Node, State] = {}
        # The content of files that the text itself writes, process substitutions included.
        self.files: dict[str, str] = {}
        self.sinks: dict[str, Node] = {}
        self.pipeline = ""

    def _simple(self, node: Node, state: State, feed: Feed) -> list[State]:
        raise NotImplementedError

    def record(self, target: Target, folder: str, by: str) -> None:
        raise NotImplementedError

    def record_read(self, source: Source, folder: str) -> None:
        raise NotImplementedError

    def run(self, node: Node, state: State, feed: Feed) -> list[State]:
        self.budget.spend(1 + len(state.variables) // 50, len(state.printed) // 50)
        step: Callable[[Node, State, Feed], list[State]] = getattr(self, "_" + node.kind)
        state.succeeded = None
        if node.kind == "simple":
            states = step(node, state, feed)
        else:
            states = self.redirected(node, state, feed, lambda fed: step(node, state, fed))
        for each in states if node.negated else ():
            each.succeeded = None if each.succeeded is None else not each.succeeded
        return states

    def output(self, node: Node, state: State, feed: Feed) -> str:
        """What a node prints when run in a subshell."""
        inner = state.fork()
        inner.printed = ""
        with self.budget:
            return self.run(node, inner, feed)[0].printed

    def since(self, count: int) -> list[Command]:
        return self.script.commands[max(count, len(self.script.commands) - _MOST_FEEDERS) :]

    def expander(self, state: State, feed: Feed) -> Expander:
        def substitute(part: Substitution) -> str:
            if part.sign == "$":
                return self.output(part.body, state, feed).rstrip("\n")
            path = f"/dev/fd/{100 + len(self.files)}"
            self.files[path] = ""
            self.files[path] = self.output(part.body, state, feed)
            if part.sign == ">":
                self.sinks[path] = part.body
            return path

        return Expander(state, self.budget, substitute)

    def content(self, word: str, folder: str, feed: Feed) -> str:
        if word in ("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"):
            return feed.text
        return self.files.get(joined(folder, word), marks.UNKNOWN)

    def redirected(
        self, node: Node, state: State, feed: Feed, act: Callable[[Feed], list[State]]
    ) -> list[State]:
        if not node.redirects:
            return act(feed)
        folder, before, count = state.folder, state.printed, len(self.script.commands)
        feed, outputs = self._open(node, state, feed)
        state.printed = ""
        states = act(feed)
        printed = states[0].printed
        for word, is_stdout, appends in outputs:
            if word in self.sinks:
                self.output(self.sinks[word], state, Feed(printed, self.since(count)))
            path = joined(folder, word)
            # Saving a download and then running it leaves room to read it first, so it is not followed.
            saved = printed.replace(marks.FETCHED, marks.UNKNOWN) if is_stdout else marks.UNKNOWN
            if word and not path.startswith("/dev/"):
                self.files[path] = (self.files.get(path, marks.UNKNOWN + "\n") if appends else "") + saved
                self.budget.spend(0, len(self.files[path]))
            self.record(Target(word, text=printed if is_stdout else None), folder, node.source)
        is_diverted = any(is_stdout for _, is_stdout, _ in outputs)
        for each in states:
            each.printed = before + ("" if is_diverted else each.printed)
        return states

    def _open(self, node: Node, state: State, feed: Feed) -> tuple[Feed, list[tuple[str, bool, bool]]]:
        """The input after redirection, and each output: its word, whether it is stdout, whether it appends."""
        expander, outputs = self.expander(state, feed), []
        for redirect in node.redirects:
            operator, count = redirect.operator, len(self.script.commands)
            if operator.startswith("<<"):
                text = expander.text(redirect.target) + "\n" * (operator == "<<<")
                feed = Feed(text, self.since(count)) if redirect.descriptor in ("", "0") else feed
                continue
            for word in expander.arguments([redirect.target]):
                if operator in ("<", "<>"):
                    self.record_read(Source(word), state.folder)
                if operator == "<" and redirect.descriptor in ("", "0"):
                    feed = Feed(self.content(word, state.folder, feed), self.since(count))
                elif operator == ">&" and (word == "-" or word.rstrip("-").isdigit()):
                    outputs += [("", True, False)] if redirect.descriptor in ("", "1") else []
                elif ">" in operator:
                    is_stdout = redirect.descriptor in ("", "1") and operator != "<>"
                    outputs.append((word, is_stdout, ">>" in operator))
        return feed, outputs

    def _merged(self, states: list[State]) -> list[State]:
        # Past a third of the budget only the likeliest state is followed, so that a long script still gets read.
        return merged(states, 1 if self.budget.is_low else MAX_STATES) if states[1:] else states

    def _each(self, node: Node, states: list[State], feed: Feed) -> list[State]:
        return self._merged([after for state in states for after in self.run(node, state, feed)])

    def _block(self, node: Node, state: State, feed: Feed) -> list[State]:
        states = [state]
        for child in node.children:
            for each in states:
                if each.succeeded is False and "e" in each.options:
                    each.leaves_by = "exit"
            states = self._merged(states)
            for each in states:
                each.leaves_by = ""
            states = self._each(child, states, feed)
        return states

    def _chain(self, node: Node, state: State, feed: Feed) -> list[State]:
        states = self.run(node.children[0], state, feed)
        for link in node.children[1:]:
            wanted = link.joint == "&&"
            going = [each for each in states if each.succeeded is not (not wanted)]
            passing = [each for each in states if each.succeeded is not wanted]
            if not going:
                self.output(link, states[0], feed)
            elif wanted:
                # Taking the left side to succeed keeps `mkdir x && cd x; rm -rf *` inside x.
                failed = [each for each in passing if each.succeeded is False]
                states = self._each(link, going, feed) + failed
            else:
                states = self._merged(passing + self._each(link, [each.fork() for each in going], feed))
        return states

    def _pipe(self, node: Node, state: State, feed: Feed) -> list[State]:
        outer, self.pipeline = self.pipeline, node.source
        for stage in node.children:
            count = len(self.script.commands)
            feed = Feed(self.output(stage, state, feed), self.since(count))
        self.pipeline = outer
        state.printed += feed.text
        return [state]

    def _subshell(self, node: Node, state: State, feed: Feed) -> list[State]:
        state.printed += self.output(node.children[0], state, feed)
        return [state]

    def _if(self, node: Node, state: State, feed: Feed) -> list[State]:
        remaining, done = [state], []
        for test, body in zip(node.children[:-1:2], node.children[1::2], strict=True):
            tested = self._each(test, remaining, feed)
            passed = [each.fork() for each in tested if each.succeeded is not False]
            done += self._each(body, passed or [tested[0].fork()], feed)
            remaining = [each for each in tested if each.succeeded is not True] or tested
        return self._merged(done + self._each(node.children[-1], remaining, feed))

    def _case(self, node: Node, state: State, feed: Feed) -> list[State]:
        self.expander(state, feed).arguments(node.words)
        done = [after for arm in node.children for after in self.run(arm, state.fork(), feed)]
        return self._merged([*done, state])

    def _while(self, node: Node, state: State, feed: Feed) -> list[State]:
        test, body = node.children
        reads = any(literal(word) == "read" for child in test.children for word in child.words)
        lines = feed.text.replace("\0", "\n").splitlines() if reads else []
        states = [state]
        for line in lines or [feed.text]:
            is_last = self._gives_up(len(lines))
            fed = Feed(marks.UNKNOWN if is_last else line, feed.commands)
            states = self._resumed(self._each(body, self._each(test, states, fed), fed))
            if is_last:
                break
        return states

    def _for(self, node: Node, state: State, feed: Feed) -> list[State]:
        values = self.expander(state, feed).arguments(node.words)
        states = [state]
        for value in values or [marks.UNKNOWN]:
            is_last = self._gives_up(len(values))
            for each in states:
                each.variables[node.name] = [
                    marks.UNKNOWN if is_last else value.replace(marks.UNSET, marks.UNKNOWN)
                ]
            states = self._resumed(self._each(node.children[0], states, feed))
            if is_last:
                break
        return states

    def _gives_up(self, rounds: int) -> bool:
        if rounds > 1 and self.budget.is_low:
            self.script.unseen.append("the later values of a long loop")
            return True
        return False

    def _resumed(self, states: list[State]) -> list[State]:
        for each in states:
            each.leaves_by = "" if each.leaves_by in ("break", "continue") else each.leaves_by
        return states

    def _function(self, node: Node, state: State, feed: Feed) -> list[State]:
        self.functions[node.name] = node.children[0]
        self.uncalled[node.children[0]] = state.fork()
        return [state]

    def _test(self, node: Node, state: State, feed: Feed) -> list[State]:
        self.vouch(node.words, state)
        for word in node.words:
            self.expander(state, feed).text(word)
        return [state]

    def vouch(self, words: list[Word], state: State) -> None:
        """A variable that the text tests is no longer one that may be empty by oversight."""
        for part in (part for word in words for part in word if isinstance(part, Parameter)):
            if state.variables.get(part.name, [marks.UNSET]) == [marks.UNSET]:
                state.variables[part.name] = [marks.UNKNOWN]
