"""git: its global options, aliases given inline, the commands it starts and the files it reads and writes."""

from __future__ import annotations

import os

from sia.rules.shell import marks
from sia.rules.shell.destinations import entries, moved, somewhere_in
from sia.rules.shell.effects import Target
from sia.rules.shell.options import parse
from sia.rules.shell.state import is_absolute, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.rules.shell.effects import Command
    from sia.rules.shell.options import Options


def split(command: Command) -> tuple[Options, str, list[str]]:
    """The global options, the subcommand and its words."""
    options = parse("git", command.words[1:], stop=True)
    return options, next(iter(options.operands), ""), options.operands[1:]


def folder_of(command: Command, options: Options) -> str:
    folder = command.folder
    for word in options.values("C", "work-tree")[:50]:
        folder = joined(folder, word)
    return folder


def _top(folder: str) -> str:
    top = joined(os.path.normpath(folder), ".")
    while marks.is_exact(top) and is_absolute(top) and os.path.dirname(top) != top and len(top) < 4096:
        if os.path.lexists(top + "/.git"):
            return top
        top = os.path.dirname(top)
    return folder


def _alias(options: Options, name: str) -> str | None:
    settings = (setting.partition("=") for setting in reversed(options.values("c")))
    return next((value for key, _, value in settings if key.lower() == f"alias.{name.lower()}"), None)


def expand_alias(command: Command) -> None:
    for _ in range(5):
        options, name, words = split(command)
        alias = _alias(options, name)
        if not alias or alias.startswith("!") or alias.split()[:1] == [name]:
            return
        expanded = [word.strip("'\"") for word in alias.split()]
        command.words = command.words[: -len(options.operands) or None] + expanded + words


def started(command: Command) -> list[tuple[list[str], str]]:
    """The commands that git would start, each with its folder."""
    options, name, words = split(command)
    folder = folder_of(command, options)
    if (alias := _alias(options, name)) and alias.startswith("!"):
        return [(["sh", "-c", alias[1:] + ' "$@"' * bool(words), "git", *words], _top(folder))]
    if name == "rebase":
        return [(["sh", "-c", script], _top(folder)) for script in parse("git rebase", words).values("exec")]
    if name == "bisect" and words[:1] == ["run"] and words[1:]:
        return [(words[1:], folder)]
    if name == "submodule" and "foreach" in words:
        script = parse("", words[words.index("foreach") + 1 :], stop=True).operands
        return [(["sh", "-c", " ".join(script)], marks.UNKNOWN)]
    return []


def printed(command: Command) -> str:
    from sia.rules.shell.destinations import some_of

    options, name, words = split(command)
    if name == "rev-parse" and words == ["--show-toplevel"]:
        return _top(folder_of(command, options))
    if name == "rev-parse" and words in (["--git-dir"], ["--absolute-git-dir"]):
        return _top(folder_of(command, options)) + "/.git"
    if name == "ls-files" and not (own := parse("", words)).has(
        "m", "o", "d", "modified", "others", "deleted"
    ):
        return some_of([_pathspec(word, command.folder) for word in own.operands], command.folder)
    return marks.UNKNOWN


def _pathspec(word: str, folder: str) -> str:
    """git expands globs itself, quoted or not, and its `*` crosses folders."""
    for magic in (":/", ":(top)"):
        if word.startswith(magic):
            return f"{_top(folder)}/{marks.activate(word.removeprefix(magic))}"
    word = word.partition(")")[2] if word.startswith(":(") else word
    return f"{marks.STAR * 2}/{marks.activate(word)}" if word.startswith("*") else marks.activate(word)


def _checked_out(options: Options, folder: str) -> list[str]:
    if options.dashes_at is not None:
        return options.operands[options.dashes_at :]
    if options.has("b", "B", "orphan", "track", "detach") or not options.operands:
        return []
    first = options.operands[0]
    is_path = not marks.has_unknown(first) and (
        "*" in marks.as_glob(first) or os.path.lexists(joined(folder, first))
    )
    return options.operands[0 if is_path else 1 :]


def changed(name: str, options: Options, folder: str) -> list[str]:
    """The pathspecs whose files the subcommand changes in the working tree."""
    if name == "checkout":
        return _checked_out(options, folder)
    if name == "restore":
        return [] if options.has("staged") and not options.has("worktree") else options.operands
    if name == "stash":
        return (
            options.operands[1:]
            if options.operands[:1] == ["push"]
            else options.operands * (options.dashes_at == 0)
        )
    return options.operands if name in ("rm", "clean") else []


def _included(pathspecs: list[str], folder: str) -> list[str]:
    """Exclusions are followed as far as the everyday `. ':!infra'`."""
    signs = (":!", ":^", ":(exclude)")
    excluded = {
        word.removeprefix(sign).strip("/") for word in pathspecs for sign in signs if word.startswith(sign)
    }
    kept = [word for word in pathspecs if not word.startswith(signs)]
    if excluded and kept in ([], ["."]):
        kept = [name for name in entries(folder) if name != ".git" and not os.path.islink(f"{folder}/{name}")]
    return [word for word in kept if word.strip("/") not in excluded]


def targets(command: Command, content: Callable[[str], str]) -> list[Target]:
    outer, name, words = split(command)
    folder, options = folder_of(command, outer), parse(f"git {name}", words)
    if options.has("dry-run", "help"):
        return []
    if name == "mv":
        found = moved(options, folder)
    elif name in ("apply", "am"):
        found = _applied(options, content)
    elif name == "clone" or (name, options.operands[:1]) == ("worktree", ["add"]):
        found = [Target(word) for word in options.operands[1:2]]
    elif name == "clean" and not options.operands:
        found = somewhere_in(".", folder)
    elif name in ("diff", "log", "show", "archive"):
        found = [Target(word) for word in options.values("output")]
    else:
        found = [
            Target(_pathspec(word, folder), whole=True, removes=name in ("rm", "clean"))
            for word in _included(changed(name, options, folder), folder)
        ]
    for target in found:
        target.word = joined(folder, target.word)
    return found


def shown(command: Command) -> list[str]:
    """The named files whose content git would print, from the disk or from a commit."""
    outer, name, words = split(command)
    if name not in ("show", "cat-file", "diff", "blame", "annotate", "log", "grep"):
        return []
    folder, options = folder_of(command, outer), parse(f"git {name}", words)
    is_summary = options.has("stat", "numstat", "name-only", "name-status", "quiet", "exit-code")
    if is_summary or (name == "log" and not options.has("p", "patch", "u")):
        return []
    if name in ("grep", "cat-file") and options.has("l", "q", "c", "t", "s", *"e" * (name == "cat-file")):
        return []
    operands = options.operands[name == "grep" and not options.has("e", "f") :]
    named = [word for word in operands if not word.startswith((":!", ":^", ":("))]
    return [joined(_top(folder) if ":" in word else folder, word.rpartition(":")[2]) for word in named]


def _applied(options: Options, content: Callable[[str], str]) -> list[Target]:
    from sia.rules.shell import destinations

    if options.has("check", "stat", "numstat", "summary", "cached") and not options.has("apply"):
        return []
    if options.has("abort", "continue", "skip"):
        return []
    text = "".join(content(word) for word in options.operands[:20] or ["-"])
    return destinations.of_unified_diff(text, options.value("p") or "1", options.value("directory") or ".")
