"""The shell that checks run in: sh, or on Windows cmd.exe."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Protocol

from sia.base.system import IS_POSIX


class Shell(Protocol):
    # The pattern of one word as it is typed, quotes included.
    WORD: str
    # In characters: a command, with room for what SIA adds to it, and the names of the tests that one picks.
    LONGEST_COMMAND: int
    LONGEST_FILTER: int

    def quote(self, word: str) -> str:
        """As one argument. ValueError says why it cannot be one."""

    def split(self, line: str) -> list[str]:
        """The arguments that a program gets from this line, with its variables left as they are."""

    def is_plain(self, line: str) -> bool:
        """Whether it is one command, whose words can be known without running it."""

    def steps(self, line: str) -> list[str]:
        """Those of a plain chain of `&&`. Any other line is one step."""

    def marking(self, chain: Sequence[str], past: Collection[int], mark: str) -> str:
        """A line that runs the steps, and goes on after a failure of those in `past`."""

    def marked(self, output: str, exit_code: int | None, count: int, mark: str) -> tuple[str, int | None]:
        """What such a line of `count` steps left: `mark` and its number follow each that failed, and fail the whole."""

    def with_value(self, line: str, variable: str, before: str = "", after: str = "") -> str:
        """With more in a variable that the line sets for itself. Each addition includes its separator."""

    def with_paths(self, line: str, change: Callable[[str], str]) -> str:
        """`change` replaces the paths in a piece of text."""

    def setting(self, line: str, variables: Mapping[str, str]) -> tuple[str, dict[str, str]]:
        """A line that runs with these variables, and those that it still has to be given."""

    def unsetting(self, line: str, names: Sequence[str]) -> str:
        """A line that runs without these variables."""

    def own_script(self, folder: str, name: str) -> str:
        """The command that starts a script such as `gradlew`, in the folder that has it."""


SHELL: Shell
if IS_POSIX:
    from sia.base.system import sh

    SHELL = sh
else:
    from sia.base.system import cmd

    SHELL = cmd
