"""What a command prints, as far as its words say."""

from __future__ import annotations

import os

from sia.rules.shell import marks
from sia.rules.shell.destinations import some_of
from sia.rules.shell.options import parse
from sia.rules.shell.state import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.rules.shell.effects import Command
    from sia.rules.shell.state import State


_SILENT = frozenset(
    [":", "true", "false", "[", "test", "export", "local", "mkdir", "rm", "touch", "sleep", "chmod"]
)
_DOWNLOADERS = frozenset(
    ["curl", "wget", "wget2", "fetch", "http", "https", "xh", "curlie", "nc", "ncat", "iwr", "irm"]
)
_STDOUT = ("-", "/dev/stdout", "/dev/fd/1")
_LONGEST_FORMATTED = 1_000_000


def _unescape(text: str) -> str:
    if "\\" not in text:
        return text
    from sia.base.shell_scanner import unescape

    return unescape(text)


def _echo(words: list[str]) -> str:
    count = 0
    while (
        words[count:]
        and words[count].startswith("-")
        and words[count][1:]
        and not words[count][1:].strip("neE")
    ):
        count += 1
    flags, text = "".join(words[:count]), " ".join(words[count:])
    return (_unescape(text) if "e" in flags else text) + "\n" * ("n" not in flags)


def _printf(words: list[str]) -> str:
    import re

    template, *values = (words[1:] if words[:1] == ["--"] else words) or [""]
    if len(template) * (len(values) + 1) > _LONGEST_FORMATTED:
        return marks.UNKNOWN
    remaining = values[::-1]

    def fill(found: re.Match[str]) -> str:
        value = "%" if found[0] == "%%" else remaining.pop() if remaining else ""
        return _unescape(value) if found[0][-1] == "b" else value

    rounds: list[str] = []
    while not rounds or 0 < len(remaining) < len(values):
        rounds.append(re.sub(r"%[-+ #0-9.]{0,20}[a-zA-Z%]", fill, _unescape(template)))
    return "".join(rounds)


def _download(command: Command) -> str:
    options = parse(command.program, command.words[1:])
    output = options.value("output", "output-document")
    is_saved = command.program.startswith("wget") or options.has("remote-name")
    return marks.FETCHED if output in _STDOUT or (output is None and not is_saved) else marks.UNKNOWN


def _path_tool(command: Command) -> str:
    operands = parse(command.program, command.words[1:]).operands
    if len(operands) != 1 or marks.is_wholly_unknown(operands[0]):
        return marks.UNKNOWN
    path = operands[0].rstrip("/")
    if command.program == "dirname":
        return os.path.dirname(path) or "."
    return os.path.basename(path) if command.program == "basename" else joined(command.folder, operands[0])


def _listing(command: Command) -> str:
    options = parse("ls", command.words[1:])
    paths = options.operands
    if options.has("l"):
        return marks.UNKNOWN
    names_folder = not options.has("d") and any(
        os.path.isdir(joined(command.folder, path)) for path in paths[:20]
    )
    # A folder is listed by bare names, which say nothing of where they are.
    return (
        marks.UNKNOWN
        if names_folder and paths != ["."]
        else "\n".join(paths if paths != ["."] else []) or marks.STAR
    )


def _matching_files(command: Command) -> str:
    options = parse(command.program, command.words[1:])
    paths = options.operands[0 if options.has("regexp", "file") else 1 :]
    return some_of(paths, command.folder) if options.has("files-with-matches") else marks.UNKNOWN


def _lines(command: Command) -> str:
    program = command.program
    if program == "pwd":
        return command.folder
    if program == "mktemp":
        return marks.FRESH
    if program == "which" or (
        program in ("command", "type") and command.words[1:2] in (["-v"], ["-p"], ["-P"])
    ):
        return "/usr/bin/" + command.words[-1].rpartition("/")[2]
    if program in ("dirname", "basename", "realpath", "readlink"):
        return _path_tool(command)
    if program == "ls":
        return _listing(command)
    if program in ("grep", "rg"):
        return _matching_files(command)
    if program == "find":
        from sia.rules.shell.find_command import Search

        return Search(command).printed()
    if program == "git":
        from sia.rules.shell import git_command

        return git_command.printed(command)
    if program == "gh" and command.words[1:2] == ["api"]:
        return marks.FETCHED
    return _download(command) if program in _DOWNLOADERS else marks.UNKNOWN


def printed(command: Command, state: State, content: Callable[[str], str]) -> str:
    program, words = command.program, command.words[1:]
    if program in _SILENT:
        return ""
    if program == "echo":
        return _echo(words)
    if program == "printf" and words[:1] == ["-v"] and words[1:]:
        state.variables[words[1]] = [_printf(words[2:])]
        return ""
    if program == "printf":
        return _printf(words)
    if program == "cat":
        texts = [content(word) for word in parse(program, words).operands or ["-"]]
        return "".join(texts) if sum(map(len, texts)) <= 2 * _LONGEST_FORMATTED else marks.UNKNOWN
    if program == "tee" or (program in ("sort", "uniq", "head", "tail") and not parse("", words).operands):
        return content("-")
    lines = _lines(command)
    # Unpacking or filtering a download leaves it a download.
    return (marks.FETCHED if lines == marks.UNKNOWN and marks.FETCHED in content("-") else lines) + "\n"
