"""What reading a script finds: its commands, and what each reads and writes."""

from __future__ import annotations

import os

from sia.rules.shell import marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Literal

    from sia.rules.shell.options import Options

    # `either` is PowerShell or Git Bash, where nothing says which.
    Shell = Literal["posix", "powershell", "cmd", "either"]

_SAME_PROGRAM = {
    "gsed": "sed",
    "gawk": "awk",
    "gtar": "tar",
    "bsdtar": "tar",
    "gfind": "find",
    "grm": "rm",
    "gmake": "make",
    "gtimeout": "timeout",
    "nodejs": "node",
    "py": "python",
    "egrep": "grep",
    "fgrep": "grep",
}
_VERSIONED = frozenset(["python", "pip", "pypy", "ruby", "perl", "php", "lua"])


def program_of(word: str) -> str:
    """`/usr/bin/pip3.12` is `pip`. Case is dropped because macOS and Windows ignore it."""
    name = word.rpartition("/")[2].rpartition("\\")[2].lower()
    name = name[:-4] if name.endswith((".exe", ".cmd", ".bat", ".com", ".ps1")) else name
    stem = name.rstrip("0123456789.")
    return stem if stem in _VERSIONED else _SAME_PROGRAM.get(name, name)


def brief(source: str) -> str:
    line = marks.as_text(source).partition("\n")[0]
    return line if len(line) <= 80 else line[:77] + "..."


class Command:
    """A simple command with its wrappers taken off. `words` and `folder` hold marks; `argv` and `cwd` do not."""

    def __init__(self, words: list[str], folder: str, source: str) -> None:
        self.words = words
        self.folder = folder
        self.source = source
        self.program = program_of(words[0])
        self.pipeline = source
        self.feeders: list[Command] = []
        self.wrappers: list[list[str]] = []
        self.environment: dict[str, str] = {}
        self.runs_download = False
        # The words of the PowerShell or cmd.exe command that this one stands for, in lower case.
        self.typed: list[str] = []
        self.meaning: Options | None = None

    @property
    def argv(self) -> list[str]:
        return [marks.as_text(word) for word in self.words]

    @property
    def cwd(self) -> str | None:
        return self.folder.replace("/", os.sep) if marks.is_exact(self.folder) else None

    @property
    def brief(self) -> str:
        return brief(self.source)

    def __repr__(self) -> str:
        return f"Command({self.argv}, cwd={self.cwd!r})"


class Write:
    def __init__(
        self, path: str, is_glob: bool, whole_folder: bool, text: str | None, by: str, removes: bool = False
    ) -> None:
        self.path = path
        self.is_glob = is_glob
        self.whole_folder = whole_folder
        self.text = text
        self.by = by
        self.removes = removes
        self.matches_dotfiles = False

    def __repr__(self) -> str:
        return f"Write({vars(self)})"


class Target:
    """A path that a program writes, as its words name it."""

    def __init__(
        self, word: str, *, whole: bool = False, removes: bool = False, text: str | None = None
    ) -> None:
        self.word = word
        self.whole = whole
        self.removes = removes
        self.text = text


class Sieve:
    """What a search prints of the files that it passes through. With no patterns, that is all of each."""

    def __init__(self, patterns: list[str] | None = None) -> None:
        self.patterns = patterns or []
        self.is_fixed = False
        self.ignores_case = False
        self.included: list[str] = []
        self.excluded: list[str] = []
        self.enters_folders = True
        self.skips_hidden = False
        self.skips_ignored = False


class Source:
    """A path that a program reads, as its words name it."""

    def __init__(self, word: str, sieve: Sieve | None = None, *, only_loads: bool = False) -> None:
        self.word = word
        self.only_loads = only_loads
        self.sieve = sieve


class Read:
    def __init__(self, path: str, is_glob: bool, sieve: Sieve | None, only_loads: bool = False) -> None:
        self.path = path
        # Into the shell's variables, which the text does not go on to show.
        self.only_loads = only_loads
        self.is_glob = is_glob
        self.sieve = sieve
        # To PowerShell and cmd.exe, a name that starts with a dot is like any other.
        self.matches_dotfiles = False
        self.left_out: list[str] = []
        # Each says whether a file that the wildcard matches may pass a filter on the way.
        self.filters: list[Callable[[str], bool]] = []


class Feed:
    """A command's standard input: its text, with marks, and the commands it comes from."""

    def __init__(self, text: str = marks.UNKNOWN, commands: list[Command] | None = None) -> None:
        self.text = text
        self.commands = commands or []


class Script:
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.writes: list[Write] = []
        self.reads: list[Read] = []
        self.home = ""
        self.unseen: list[str] = []
        self.unparsed: str | None = None
        self.translated: list[Command] = []
        self._by_program: dict[str, list[tuple[Command, list[str]]]] | None = None

    def uses_of(self, program: str) -> list[tuple[Command, list[str]]]:
        """Each use of a program, as a command or as a wrapper, with the words it was given."""
        if self._by_program is None:
            self._by_program = {}
            for command, words in self.uses():
                self._by_program.setdefault(program_of(words[0]), []).append((command, words))
        return self._by_program.get(program, [])

    def uses(self) -> Iterator[tuple[Command, list[str]]]:
        return ((command, words) for command in self.commands for words in (*command.wrappers, command.words))
