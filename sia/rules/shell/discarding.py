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
    from sia.rules.shell.shapes import Command, Script

# With --force, these overwrite or remove files whatever was done to them.
_FORCED = (
    ["checkout"],
    ["switch"],
    ["checkout-index"],
    ["worktree", "remove"],
    ["submodule", "deinit"],
    ["submodule", "update"],
)
# After one of these, what git reports now no longer holds.
_UNSETTLING = ("stash", "reset", "restore", "apply", "rm", "mv")


def _changes(pathspecs: list[str], folder: str) -> set[str] | None:
    """Git's status codes for these paths. None when they are not plainly named, or git cannot say."""
    is_plain = all(marks.is_exact(word) and word.strip("./:*") for word in pathspecs)
    if not pathspecs or not is_plain or not os.path.isdir(folder):
        return None
    found = ask_git(folder, "status", "--porcelain", "--no-renames", "--", *pathspecs)
    return None if found is None else {entry[:2] for entry in found}


def _overwrites(name: str, options: Options, folder: str, earlier: list[Command]) -> bool:
    """Nothing is lost by taking a side of a conflict, a deleted file, or any copy of a clean one."""
    pathspecs = git.changed(name, options, folder)
    if options.has("ours", "theirs") or (options.has("staged") and not options.has("worktree")):
        return False
    if not pathspecs:
        return options.has("patch", "pathspec-from-file")
    source = options.value("source") or next(iter(options.operands[: -len(pathspecs)]), "")
    changes = _changes(pathspecs, folder)
    if changes is None:
        return True
    if any(git.split(each)[1] in _UNSETTLING for each in earlier):
        return not changes <= {" D", "D "} or (not changes and source in ("", "HEAD", "@"))
    if not source and not options.has("staged"):  # from the index, which keeps what is staged
        return any(code[1] not in " D?" for code in changes)
    return not changes <= {" D", "D ", *["??"] * (source in ("", "HEAD", "@"))}


def _lists_files(command: Command) -> bool:
    if command.program != "git":
        return command.program in ("find", "ls") or any(map(_lists_files, command.feeders[-1:]))
    _, name, words = git.split(command)
    is_short = parse("", words).has("name-only", "name-status", "porcelain", "short", "s")
    return name == "ls-files" or (name.startswith(("diff", "status")) and is_short)


def _is_given_files(command: Command, options: Options, earlier: list[Command]) -> bool:
    """Whether what `checkout` would take for a branch is a list of files that another command printed."""
    if marks.UNKNOWN not in "".join(options.operands[:1]) or options.dashes_at is not None:
        return False
    is_harmless = options.has("b", "B", "orphan", "track", "detach", "ours", "theirs")
    return not is_harmless and any(map(_lists_files, command.feeders or earlier))


def _reverses_work(command: Command, options: Options) -> bool:
    """Whether a patch that is applied backwards is the difference between a commit and the files as they are."""
    if options.has("check", "stat", "numstat", "summary", "cached", "dry-run") and not options.has("apply"):
        return False
    for feeder in (each for each in command.feeders if each.program == "git"):
        outer, name, words = git.split(feeder)
        folder, own = git.folder_of(feeder, outer), parse("git diff", words)
        if name not in ("diff", "diff-files", "diff-index") or options.has("R", "reverse") == own.has("R"):
            continue
        named = own.operands[: own.dashes_at]
        commits = [word for word in named if not os.path.lexists(joined(folder, word))]
        if commits[1:] or any(".." in word or word.endswith("^!") for word in commits):
            continue
        if _changes([word for word in own.operands if word not in commits], folder) != set():
            return True
    return False


def _writes_over_work(command: Command, script: Script) -> bool:
    """Whether a stored copy that the command prints lands on a file with changes."""
    for write in script.writes:
        if write.by in command.pipeline and not write.is_glob and ">>" not in write.by:
            folder, name = os.path.split(write.path)
            if os.path.isfile(write.path) and (_changes([name], folder) or set()) - {"??"}:
                return True
    return False


def first(script: Script) -> Command | None:
    earlier: list[Command] = []
    for command in script.commands:
        if command.program == "patch" and _reverses_work(command, parse("patch", command.words[1:])):
            return command
        if command.program == "git":
            if _discards(command, script, earlier[-50:]):
                return command
            earlier.append(command)
    return None


def _discards(command: Command, script: Script, earlier: list[Command]) -> bool:
    outer, name, words = git.split(command)
    folder, options = git.folder_of(command, outer), parse(f"git {name}", words)
    operands = options.operands
    if options.has("dry-run", "help", "h", "prefix") or folder.startswith(marks.FRESH):
        return False
    if options.has("force", "discard-changes") and ([name] in _FORCED or [name, *operands[:1]] in _FORCED):
        return name != "worktree" or any(
            _changes(["?*"], joined(folder, word)) != set() for word in operands[1:]
        )
    if name == "checkout" and _is_given_files(command, options, earlier):
        return True
    if name in ("checkout", "restore"):
        return _overwrites(name, options, folder, earlier)
    if name == "apply":
        return _reverses_work(command, options)
    if name in ("show", "cat-file"):
        return any(":" in word for word in operands) and _writes_over_work(command, script)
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
