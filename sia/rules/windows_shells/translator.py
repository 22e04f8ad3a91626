"""What the readers of PowerShell and cmd.exe share: Windows paths, and handing a command to the POSIX reader."""

from __future__ import annotations

import os
import re

from sia.base.shell_scanner import Node, Redirect, Text
from sia.rules.shell import marks
from sia.rules.shell.control_flow import Walker
from sia.rules.shell.effects import Command, Feed
from sia.rules.shell.state import has_drive, is_on_windows, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.rules.shell.script import Runner
    from sia.rules.shell.state import State

ANY_DEPTH = marks.STAR * 2
NOWHERE = "/dev/null"
_READERS = ("cat", "grep", "source", "diff")
_IN_HOME = {"home": "", "userprofile": "", "appdata": "/AppData/Roaming", "localappdata": "/AppData/Local"}
_ONEDRIVE = ("onedrive", "onedriveconsumer", "onedrivecommercial")
_ON_DRIVE = {
    "systemdrive": "",
    "homedrive": "",
    "systemroot": "/Windows",
    "windir": "/Windows",
    "programfiles": "/Program Files",
    "programfiles(x86)": "/Program Files (x86)",
    "programw6432": "/Program Files",
    "commonprogramfiles": "/Program Files/Common Files",
    "programdata": "/ProgramData",
    "allusersprofile": "/ProgramData",
    "public": "/Users/Public",
}


def split_line(line: str) -> list[str]:
    """The arguments that a Windows program makes of its command line."""
    return [word.replace('"', "") for word in re.findall(r'(?:[^\s"]+|"[^"]*"?)++', line)]


def operand(path: str) -> str:
    """So that a POSIX program does not take the path for a flag."""
    return "./" + path if path.startswith("-") else path


class Translator(Walker):
    def __init__(self, runner: Runner) -> None:
        super().__init__(runner.script)
        self.runner, self.budget, self.files = runner, runner.budget, runner.files
        self.source = ""
        # The names that the latest wildcard or listing leaves out.
        self.left_out: list[str] = []
        # For each mark of a filtered listing: the path that holds it, the listing's own, and the filters since.
        self.sifted: dict[str, tuple[str, str, list[Callable[[str], bool]]]] = {}
        # The wildcards that, as a listing last gave them, stand only for folders.
        self.only_folders: set[str] = set()

    def sift(self, path: str, is_whole: bool, may_pass: Callable[[str], bool]) -> str:
        """Which files pass is unknown to a removal. A read is of all that are not shown to be stopped."""
        _, listed, earlier = self.sifted.get(path[-1], ("", path, []))
        mark = next((each for each in marks.SIFTED if each not in self.sifted), None) or next(
            iter(self.sifted)
        )
        marked = mark if is_whole else path[:-1] + mark
        self.sifted.pop(mark, None)
        self.sifted[mark] = marked, listed, [*earlier[:20], may_pass]
        return marked

    def _unsifted(self, word: str) -> str:
        for marked, listed, _ in self.sifted.values():
            if word == marked or word.startswith(marked + "/"):
                return listed + word[len(marked) :]
        return word

    def environment(self, name: str, state: State) -> str:
        name = name.lower()
        if f"env:{name}" in state.variables:
            return " ".join(state.variables[f"env:{name}"])
        if name in ("temp", "tmp", "tmpdir"):
            return marks.scrub(os.environ.get("TEMP") or "/tmp")
        if name == "homepath":
            return self.script.home[2 * has_drive(self.script.home) :]
        if name in _ONEDRIVE:
            return marks.scrub(os.environ.get(name.upper(), "")) or self.script.home + "/OneDrive"
        if name in _IN_HOME:
            return self.script.home + _IN_HOME[name]
        return "C:" + _ON_DRIVE[name] if name in _ON_DRIVE else marks.UNSET

    def expanded(self, line: str, state: State) -> str:
        """With each `%NAME%` filled in."""

        def fill(found: re.Match[str]) -> str:
            value = state.folder if found[1].lower() == "cd" else self.environment(found[1], state)
            self.budget.spend(1 + len(value) // 10)
            return marks.UNKNOWN if found[2] else value

        return re.sub(r"%([A-Za-z_][\w()]{0,100})(:[^%\n]{1,100})?%", fill, line)

    def path(self, word: str, state: State, *, is_literal: bool = False) -> str:
        """The word as a POSIX program would be given it."""
        word = word.removeprefix("\\\\?\\").replace("\\", "/")
        if "\n" in word:
            return marks.UNKNOWN
        if word.lower() in ("nul", "nul:", "con"):
            return NOWHERE
        if word.partition("/")[0] == "~":
            word = self.script.home + word[1:]
        if has_drive(state.folder) and word[:1] == "/" and word[:2] != "//":
            word = state.folder[:2] + word
        if has_drive(word) and not is_on_windows(state.folder) and state.folder.startswith("/"):
            word = f"/mnt/{word[0].lower()}{word[2:]}"  # where WSL keeps the drives
        # To Windows, `*.*` is every name, with a dot or without.
        return word if is_literal else marks.activate(re.sub(r"(?<![^/])\*\.\*$", "*", word))

    def _argument(self, word: str, state: State) -> str:
        """Only a program knows which of its arguments are paths. A backslash in any other may be an escape."""
        first, slash, _ = word.partition("\\")
        is_path = has_drive(word) or first == "~" or word.startswith("~/")
        if slash and first and not is_path and len(first) < 300:
            is_path = marks.is_wholly_unknown(first) or os.path.lexists(joined(state.folder, first))
        is_glob = "*" in word and not re.search(r"[\s\\]", word)
        return self.path(word, state) if (is_path and "\n" not in word) or is_glob else word

    def command(self, words: list[str], state: State, feed: Feed) -> Command:
        found = Command(words, state.folder, marks.as_text(self.source))
        found.pipeline, found.feeders = marks.as_text(self.pipeline) or found.source, feed.commands
        found.environment = {
            name[4:].upper(): " ".join(values)
            for name, values in state.variables.items()
            if name[:4] == "env:"
        }
        return found

    def was_typed(self, position: int, typed: list[str]) -> None:
        for command in self.script.commands[position : position + 1] if typed else ():
            command.typed = typed
            self.script.translated.append(command)

    def perform(
        self, words: list[str], state: State, feed: Feed, typed: list[str] | None = None
    ) -> list[State]:
        """Judges the POSIX command that does the same as what was `typed`."""
        count, earlier, written = len(self.script.commands), len(self.script.reads), len(self.script.writes)
        filters: dict[str, list[Callable[[str], bool]]] = {}
        if self.sifted and words[0] in _READERS:
            filters = {
                marks.as_glob(listed): each
                for marked, listed, each in self.sifted.values()
                if marked in words
            }
            words = [self._unsifted(word) for word in words]
        if any("--directory" in each.typed for each in feed.commands[-1:]):
            filters |= {marks.as_glob(word): [os.path.isdir] for word in words if word in self.only_folders}
        states = self._execute(words, state, feed)
        self.was_typed(count, typed or [])
        for read in self.script.reads[earlier:]:
            read.filters = filters.get(read.path.replace(os.sep, "/"), [])
            read.matches_dotfiles, read.left_out = True, self.left_out[:50]
        for write in self.script.writes[written:]:
            write.matches_dotfiles = not any(name.startswith(".") for name in self.left_out)
        return states

    def _execute(self, words: list[str], state: State, feed: Feed) -> list[State]:
        states = self.runner.execute(self.command(words, state, feed), state, feed)
        for each in states:
            each.printed += "\n" * (each.printed[-1:] not in ("", "\n"))
        return states

    def start(self, words: list[str], state: State, feed: Feed) -> list[State]:
        """Judges a program, as opposed to a command of the shell's own."""
        from sia.rules.windows_shells import programs

        name = words[0].replace("\\", "/")
        program = Command([name], "", "").program
        if program == "forfiles":
            return programs.for_files(self, words[1:], state)
        if program in programs.TRANSLATED and (program != "find" or programs.finds_text(words[1:], state)):
            return programs.perform(self, program, words[1:], state, feed)
        if program in ("cmd", "pwsh", "powershell"):
            return self._execute([name, *words[1:]], state, feed)
        # Any other program expands a wildcard by its own rules, unless the shell has listed the files for it.
        act = self.perform if any(marks.STAR in word for word in words) else self._execute
        return act([name, *(self._argument(word, state) for word in words[1:])], state, feed)

    def diverted(
        self, redirects: list[tuple[str, str]], state: State, feed: Feed, act: Callable[[Feed], list[State]]
    ) -> list[State]:
        """Each redirect is its sign, such as `2>>`, and its path."""
        node = Node("simple")
        node.source = self.source
        for sign, target in redirects:
            operator = sign.lstrip("0123456789*")
            path = self.path(target, state, is_literal=True) or NOWHERE
            node.redirects.append(Redirect(sign[: -len(operator)].strip("*"), operator, [Text(path, True)]))
        return self.runner.redirected(node, state, feed, act)
