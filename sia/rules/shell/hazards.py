"""The named patterns, which no list of words could express: running a download, removing the project, discarding work."""

from __future__ import annotations

import os

from sia.base import git, paths
from sia.base.git import paths as ask_git
from sia.rules.shell import git_command, marks
from sia.rules.shell.destinations import may_be_folder
from sia.rules.shell.effects import Command
from sia.rules.shell.options import parse
from sia.rules.shell.state import has_drive, is_absolute, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.rules.shell.effects import Script
    from sia.rules.shell.options import Options


_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm", "/temp")
_BUILT = (
    "build dist out target node_modules tmp temp cache coverage htmlcov venv __pycache__ pytest_cache mypy_cache "
    "ruff_cache tox next nuxt turbo gradle obj scratch"
)
_SOURCE = (
    "src",
    "source",
    "lib",
    "app",
    "apps",
    "pkg",
    "packages",
    "cmd",
    "internal",
    "crates",
    "test",
    "tests",
)


def is_built(path: str) -> bool:
    """`build`, `.venv`, `build-123` or `a.egg-info`, or anything in one."""
    names = [name.lstrip(".").partition("-")[0] for name in path.split("/")]
    return ".." not in path and (not set(_BUILT.split()).isdisjoint(names) or path.endswith(".egg-info"))


def is_source(root: str, inside: str) -> bool:
    """A folder at the top with a usual name for source, or a Python package there, that git does not ignore."""
    place = os.path.join(root, inside)
    if "/" in inside or os.path.islink(place) or is_built(inside):
        return False
    is_named = inside == "src" or (inside in _SOURCE and os.path.isdir(place))
    if not is_named and not os.path.isfile(os.path.join(place, "__init__.py")):
        return False
    return git.line(root, "check-ignore", "--", inside) is None


def _may_go(names: list[str], kept: list[str]) -> bool:
    """Whether removing `names` spares `kept`, and what lies beside it. Both start at a temporary folder."""
    shared = 0
    while shared < min(len(names), len(kept)) and marks.matches(marks.as_glob(names[shared]), kept[shared]):
        shared += 1
    # A project that is itself kept in /tmp/work makes /tmp/work a place of work.
    return not shared or (shared < min(len(names), len(kept)) and is_built("/".join(names[shared:])))


def is_temporary(place: str, rest: list[str], root: str, home: str) -> bool:
    """`place` has its links followed, and `rest` is the names after it, from the first that is not exact."""
    home = paths.real(home)
    named = (os.environ.get(name) or "/tmp" for name in ("TMPDIR", "TEMP"))
    for top in map(paths.real, (f"{home}/AppData/Local/Temp", *_TEMPORARY, *named)):
        within = paths.relative(top, place)
        if within is None or top in ("/", home):
            continue
        names = [*filter(None, within.split("/")), *rest]
        # `/tmp/*` is every program's files, and `/tmp/$NAME` may be.
        if not names or not marks.as_glob(names[0]).strip("*?."):
            return False
        kept = (paths.relative(top, each) for each in (root, home, *git.twins(root)))
        return all(_may_go(names, each.split("/")) for each in kept if each)
    return False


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
        is_link = not follows and name != ".." and os.path.islink(path)
        return os.path.join(paths.real(parent), name) if is_link else paths.real(path)
    except (OSError, ValueError):
        return os.path.normpath(path)


def _is_vital(path: str, follows: bool, root: str, home: str) -> bool:
    if path.startswith(marks.FRESH):
        return ".." in os.path.normpath(path).split(os.sep) or os.path.normpath(path) == "."
    if not is_absolute(path):
        return False
    path = (
        path
        if len(path) < 4096 and (marks.is_exact(path) or "/.." not in path)
        else joined(os.path.normpath(path), ".")[:4096]
    )
    parts = path.split("/")
    exact = next((at for at, part in enumerate(parts) if not marks.is_exact(part)), len(parts))
    # Without its slash, `C:` is the current folder of that drive.
    known = "/".join(parts[:exact]) + "/" * (exact == 1)
    place, rest = _resolved(known, follows or exact < len(parts)), parts[exact:]
    if (inside := paths.relative(root, place)) is None:
        return not is_temporary(place, rest, root, home)
    if not rest or not "".join(rest).strip(marks.STAR):
        return inside in ("", *_HISTORY) or is_source(root, inside)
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


def _is_remote(word: str) -> bool:
    return ":" in word.partition("/")[0] and not has_drive(word)


def _emptied_by_rsync(options: Options, folder: str) -> list[str]:
    """The folders that it makes into mirrors, and those that it moves every file out of."""
    is_narrowed = options.has("files-from") or "*" in map(marks.deactivate, options.values("exclude"))
    if not options.operands[1:] or options.has("dry-run", "help", "list-only") or is_narrowed:
        return []
    sources = [word for word in options.operands[:-1] if may_be_folder(word, folder)]
    into, found = options.operands[-1], []
    if options.has("delete") and not _is_remote(into):
        for name in (word.rpartition("/")[2].rpartition(":")[2] for word in sources):
            # `a/` is mirrored onto the destination, and `a` onto a folder of that name in it.
            if name in ("", "."):
                found.append(into if marks.is_wholly_unknown(into) else into + "/")
            elif marks.is_exact(name):
                found.append(f"{into.replace(marks.UNSET, marks.UNKNOWN)}/{name}")
    if options.has("remove-source-files") and options.has("recursive", "archive"):
        found += [word for word in sources if not _is_remote(word)]
    return found


def _is_apart(path: str, root: str, home: str) -> bool:
    """Whether it is a place such as a backup or a web root, which is there to be mirrored onto."""
    if not marks.is_exact(path) or not is_absolute(path):
        return False
    place = paths.real(path)
    above = os.path.dirname(place)
    is_top = above == home or os.path.basename(above) in ("", "Users", "home") or above.endswith(":")
    holds_either = any(paths.relative(place, each) is not None for each in (root, home))
    return not (is_top or holds_either or paths.relative(root, place) is not None)


def _emptied(command: Command, words: list[str]) -> list[str]:
    if command.program == "rsync":
        return _emptied_by_rsync(parse("rsync", words[1:]), command.folder)
    options = parse("rm", words[1:])
    is_harmless = (command.program == "rm" and not options.has("recursive")) or options.has("help")
    return [] if is_harmless else options.operands


def remove_project(script: Script, root: str) -> Command | None:
    for command, words in script.uses_of("rm") + script.uses_of("rimraf") + script.uses_of("rsync"):
        emptied, real_root = _emptied(command, words), paths.real(root)
        if command.program == "rsync":
            kept = (real_root, paths.real(script.home))
            emptied = [word for word in emptied if not _is_apart(joined(command.folder, word), *kept)]
        if any(_removes_project(word, command.folder, real_root, script.home) for word in emptied):
            return command
    return None


def discard_work(script: Script, root: str) -> Command | None:
    if not script.uses_of("git"):
        return None

    return _first_discard(script)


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
    pathspecs = git_command.changed(name, options, folder)
    if options.has("ours", "theirs") or (options.has("staged") and not options.has("worktree")):
        return False
    if not pathspecs:
        return options.has("patch", "pathspec-from-file")
    source = options.value("source") or next(iter(options.operands[: -len(pathspecs)]), "")
    changes = _changes(pathspecs, folder)
    if changes is None:
        return True
    if any(git_command.split(each)[1] in _UNSETTLING for each in earlier):
        return not changes <= {" D", "D "} or (not changes and source in ("", "HEAD", "@"))
    if not source and not options.has("staged"):  # from the index, which keeps what is staged
        return any(code[1] not in " D?" for code in changes)
    return not changes <= {" D", "D ", *["??"] * (source in ("", "HEAD", "@"))}


def _lists_files(command: Command) -> bool:
    if command.program != "git":
        return command.program in ("find", "ls") or any(map(_lists_files, command.feeders[-1:]))
    _, name, words = git_command.split(command)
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
        outer, name, words = git_command.split(feeder)
        folder, own = git_command.folder_of(feeder, outer), parse("git diff", words)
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


def _first_discard(script: Script) -> Command | None:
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
    outer, name, words = git_command.split(command)
    folder, options = git_command.folder_of(command, outer), parse(f"git {name}", words)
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
            not operands
            or not all(_is_only_built(folder, word) for word in operands[:20])
            or bool(operands[20:])
        )
    if name == "rm":
        return options.has("force") and not options.has("cached") and _changes(operands, folder) != set()
    if name == "read-tree":
        return options.has("reset") and options.has("u")
    return (name == "reset" and options.has("hard")) or (
        name == "stash" and operands[:1] in (["drop"], ["clear"])
    )


def _is_only_built(folder: str, word: str) -> bool:
    """By its name, below the command's own folder, and by holding nothing that git tracks, as `src/cache` would."""
    name = os.path.relpath(word, folder) if os.path.isabs(word) and os.path.isabs(folder) else word
    return is_built(name) and not ask_git(folder, "ls-files", "--", marks.as_glob(word))
