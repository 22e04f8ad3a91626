"""The git commands that throw uncommitted work away."""

from __future__ import annotations

import os

from sia.base.git import paths as ask_git
from sia.rules.shell import folders, git, marks
from sia.rules.shell.options import parse
from sia.rules.shell.state import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.rules.shell.options import Options
    from sia.rules.shell.shapes import Command

# With --force, these overwrite or remove files whatever was done to them.
_FORCED = (
    ["checkout"],
    ["switch"],
    ["checkout-index"],
    ["worktree", "remove"],
    ["submodule", "deinit"],
    ["submodule", "update"],
)


def _changes(pathspecs: list[str], folder: str) -> set[str] | None:
    """Git's status codes for these paths. None when they are not plainly named, or git cannot say."""
    is_plain = all(marks.is_exact(word) and word.strip("./:*") for word in pathspecs)
    if not pathspecs or not is_plain or not os.path.isdir(folder):
        return None
    found = ask_git(folder, "status", "--porcelain", "--no-renames", "--", *pathspecs)
    return None if found is None else {entry[:2] for entry in found}


def _overwrites(name: str, options: Options, folder: str) -> bool:
    """Nothing is lost by taking a side of a conflict, a deleted file, or another commit's copy of a clean one."""
    pathspecs = git.changed(name, options, folder)
    if options.has("ours", "theirs") or (options.has("staged") and not options.has("worktree")):
        return False
    if not pathspecs:
        return options.has("patch", "pathspec-from-file")
    source = options.value("source") or next(iter(options.operands[: -len(pathspecs)]), "HEAD")
    changes = _changes(pathspecs, folder)
    if changes is None:
        return True
    return not changes <= {" D", "D "} or (not changes and source in ("HEAD", "@"))


def discards(command: Command) -> bool:
    outer, name, words = git.split(command)
    folder, options = git.folder_of(command, outer), parse(f"git {name}", words)
    operands = options.operands
    if options.has("dry-run", "help", "h", "prefix") or folder.startswith(marks.FRESH):
        return False
    if options.has("force", "discard-changes") and ([name] in _FORCED or [name, *operands[:1]] in _FORCED):
        return name != "worktree" or any(
            _changes(["?*"], joined(folder, word)) != set() for word in operands[1:]
        )
    if name in ("checkout", "restore"):
        return _overwrites(name, options, folder)
    if name == "clean":
        return (
            not operands or not all(_is_built(folder, word) for word in operands[:20]) or bool(operands[20:])
        )
    if name == "rm":
        return options.has("force") and not options.has("cached") and _changes(operands, folder) != set()
    if name == "read-tree":
        return options.has("reset") and options.has("u")
    return (name == "reset" and options.has("hard")) or (
        name == "stash" and operands[:1] in (["drop"], ["clear"])
    )


def _is_built(folder: str, word: str) -> bool:
    """By its name, below the command's own folder, and by holding nothing that git tracks, as `src/cache` would."""
    name = os.path.relpath(word, folder) if os.path.isabs(word) and os.path.isabs(folder) else word
    return folders.is_built(name) and not ask_git(folder, "ls-files", "--", marks.as_glob(word))
