"""The test files to run, and which of them a command's own paths take in."""

import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sia.base import text
from sia.code.imports.file_tree import base_name, inside, parent, upwards
from sia.proof.narrowing.commands import CannotNarrow, Command


class Wanted(NamedTuple):
    root: str
    project: Collection[str]
    files: Sequence[str]
    # The test files that need not run.
    spared: Sequence[str]
    # The files that the whole command is known to run.
    ran: Collection[str]

    def read(self, pattern: str) -> str:
        """The text of every file whose name matches."""
        found = (path for path in self.project if re.fullmatch(pattern, base_name(path)))
        return "\n".join(text.try_read(os.path.join(self.root, path)) or "" for path in found)

    def ending(self, *endings: str) -> list[str]:
        return [path for path in self.files if path.endswith(endings)]

    def home(self, path: str, *manifest: str) -> str:
        """The nearest folder above `path` that has one of these files."""
        folders = upwards(parent(path))
        return next((each for each in folders if any(inside(each, m) in self.project for m in manifest)), "")


class Narrowed(NamedTuple):
    command: str
    # Empty when the check runs none of the wanted files.
    files: list[str]


def is_under(named: str, path: str) -> bool:
    if os.path.isabs(named) or re.search(r"\.\.|::|[{\[(!~@]", named):
        raise CannotNarrow(f"SIA cannot tell which files {named} stands for")
    wild = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/|\*|\?)", os.path.normpath(named).replace(os.sep, "/"))
    pattern = "".join(wild.get(part, re.escape(part)) for part in parts)
    return parts == ["."] or re.fullmatch(f"{pattern}(?:/.*)?", path) is not None


def under(named: Sequence[str], files: Sequence[str]) -> list[str]:
    return [path for path in files if not named or any(is_under(each, path) for each in named)]


def as_paths(files: Sequence[str]) -> list[str]:
    return [f"./{path}" if path.startswith(("-", "@")) else path for path in files]


def refuse(command: Command, options: str) -> None:
    if found := [word for word in command.values if re.fullmatch(f"(?:{options})(?:=.*)?", word)]:
        raise CannotNarrow(f"it has {found[0]}")
