"""The named patterns, which no list of words could express."""

from __future__ import annotations

import os

from sia.rules.shell import folders, marks
from sia.rules.shell.options import parse
from sia.rules.shell.shapes import Command
from sia.rules.shell.state import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.rules.shell.shapes import Script

_HISTORY = (".git", ".git/objects", ".git/refs")


def download_to_shell(script: Script, root: str) -> Command | None:
    for command in script.commands:
        if command.runs_download:
            # The bare `sh` at the end of a pipe would not tell anyone what was refused.
            whole = Command(command.words, command.folder, command.pipeline)
            whole.feeders = command.feeders
            return whole
    return None


def _resolved(path: str, follows: bool) -> str:
    """rm removes a link itself, unless a slash follows its name."""
    parent, name = os.path.split(path)
    try:
        return (
            os.path.realpath(path)
            if follows or name == ".."
            else os.path.join(os.path.realpath(parent), name)
        )
    except (OSError, ValueError):
        return os.path.normpath(path)


def _is_vital(path: str, follows: bool, root: str, home: str) -> bool:
    if path.startswith(marks.FRESH):
        return ".." in os.path.normpath(path).split("/") or os.path.normpath(path) == "."
    if not path.startswith("/"):
        return False
    path = (
        path
        if len(path) < 4096 and (marks.is_exact(path) or "/.." not in path)
        else os.path.normpath(path)[:4096]
    )
    parts = path.split("/")
    exact = next((at for at, part in enumerate(parts) if not marks.is_exact(part)), len(parts))
    place, rest = _resolved("/".join(parts[:exact]) or "/", follows or exact < len(parts)), parts[exact:]
    if not (place + "/").startswith(root.rstrip("/") + "/"):
        return not folders.is_temporary(place, rest, root, home)
    inside = place[len(root) :].strip("/")
    if not rest or not "".join(rest).strip(marks.STAR):
        return inside in ("", *_HISTORY) or folders.is_source(root, inside)
    rest = rest[1:] if rest[0] == marks.STAR * 2 else rest
    hidden = rest[0].startswith(".") and not marks.has_unknown(rest[0]) and not rest[1:]
    return not inside and hidden and marks.matches(marks.as_glob(rest[0]), ".git")


def _removes_project(word: str, folder: str, root: str, home: str) -> bool:
    follows = word.endswith(("/", "/."))
    if word and _is_vital(joined(folder, word), follows, root, home):
        return True
    if marks.UNSET not in word + folder or not (emptied := word.replace(marks.UNSET, "")):
        return False
    # With its variables empty, `$OUT/` is the disk. `$OUT/cache` is then only a path that does not exist.
    path = joined(folder.replace(marks.UNSET, "") or "/", emptied)
    is_there = os.path.lexists(path.rstrip(marks.STAR + "/") or "/") or marks.UNSET not in word
    return is_there and _is_vital(path, follows, root, home)


def remove_project(script: Script, root: str) -> Command | None:
    for command, words in script.uses_of("rm") + script.uses_of("rimraf"):
        options = parse("rm", words[1:])
        if (command.program == "rm" and not options.has("recursive")) or options.has("help"):
            continue
        real_root = os.path.realpath(root)
        if any(_removes_project(word, command.folder, real_root, script.home) for word in options.operands):
            return command
    return None


def discard_work(script: Script, root: str) -> Command | None:
    if not script.uses_of("git"):
        return None
    from sia.rules.shell import discarding

    return discarding.first(script)
