"""What a shell remembers between commands (the folder, variables and options), and the builtins that change it."""

from __future__ import annotations

import os

from sia.base import paths
from sia.rules.shell import marks
from sia.rules.shell.options import parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.rules.shell.effects import Command, Feed


MAX_STATES = 6


class State:
    """One way that the run may have gone. A variable is a list, so that arrays and `$@` are no special case."""

    def __init__(self, folder: str, variables: dict[str, list[str]]) -> None:
        self.folder = folder
        self.variables = variables
        self.pushed: tuple[str, ...] = ()
        self.options = ""
        self.printed = ""
        self.succeeded: bool | None = None
        # `exit`, `return`, `break` or `continue`, once one has been met.
        self.leaves_by = ""

    def fork(self) -> State:
        twin = State(self.folder, dict(self.variables))
        twin.pushed, twin.options, twin.printed = self.pushed, self.options, self.printed
        twin.succeeded = self.succeeded
        return twin

    def value(self, name: str) -> str:
        return next(iter(self.variables.get(name, [marks.UNKNOWN])), "")

    def is_like(self, other: State) -> bool:
        mine = (self.folder, self.succeeded, self.leaves_by, self.variables)
        return mine == (other.folder, other.succeeded, other.leaves_by, other.variables)


def merged(states: list[State], most: int = MAX_STATES) -> list[State]:
    """The distinct states that go on. If all have exited, the rest of the text is still judged."""
    kept: list[State] = []
    for state in [state for state in states if not state.leaves_by] or states:
        if len(kept) < most and not any(state.is_like(other) for other in kept):
            kept.append(state)
    return kept


def has_drive(path: str) -> bool:
    return path[1:3] in (":", ":/", ":\\") and path[0].isascii() and path[0].isalpha()


def is_absolute(path: str) -> bool:
    return path.startswith("/") or has_drive(path)


def is_on_windows(folder: str) -> bool:
    return has_drive(folder) or folder.startswith(("//", "\\\\"))


def _on_windows(folder: str, word: str) -> str:
    """Git Bash, WSL and Cygwin each write a drive as a folder: `/c/x`, `/mnt/c/x` and `/cygdrive/c/x`."""
    if not word.startswith("/") or word.startswith(("//", "/dev/", "/proc/")):
        return word
    letter, _, rest = word[1:].removeprefix("mnt/").removeprefix("cygdrive/").partition("/")
    return f"{letter}:/{rest}" if has_drive(letter + ":") else folder[: 2 * has_drive(folder)] + word


def joined(folder: str, word: str) -> str:
    """The path that a word names, with `/` on any system. It starts with a mark if its beginning is unknown."""
    if is_windows := is_on_windows(folder):
        folder, word = folder.replace("\\", "/"), _on_windows(folder, word.replace("\\", "/"))
    is_anchored = word.startswith(("/", marks.FRESH)) or marks.is_wholly_unknown(word.partition("/")[0])
    is_anchored |= has_drive(word) and (is_windows or not folder.startswith("/"))
    path = word if is_anchored else f"{folder}/{word}"
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if has_drive(path):
        return f"{path[:2].upper()}/{'/'.join(parts[1:])}"
    return "/" * (path.startswith("/") + (is_windows and path.startswith("//"))) + "/".join(parts)


_LEAVERS = ("exit", "return", "continue", "break")
BUILTINS = frozenset(
    ["cd", "pushd", "popd", "set", "shift", "unset", "read", "mapfile", "readarray", *_LEAVERS]
)
_LONG_OPTIONS = {"errexit": "e", "nounset": "u"}


def _is_missing(folder: str, earlier: list[Command]) -> bool:
    if not is_absolute(folder) or not marks.is_exact(folder) or os.path.isdir(folder):
        return False
    name = folder.rpartition("/")[2]
    return not any(name in each.source for each in earlier[-50:] if each.program not in ("cd", "pushd"))


def _moved(folder: str, word: str, physical: bool) -> str:
    path = joined(folder, word)
    if physical and marks.is_exact(path) and "\0" not in path and path.isprintable():
        return joined(paths.real(path), ".")
    # `cd link/..` returns to where the link is, so here `..` is resolved by the text alone.
    return joined(os.path.normpath(path), ".") if is_absolute(path) else path


def _change_folder(command: Command, state: State, earlier: list[Command]) -> list[State]:
    options, before = parse("cd", command.words[1:]), state.fork()
    word = next(iter(options.operands), None)
    if command.program == "popd" or (command.program == "pushd" and word is None):
        word, state.pushed = state.pushed[-1] if state.pushed else ".", state.pushed[:-1]
    if command.program == "pushd":
        state.pushed = (*state.pushed[-50:], state.folder)
    if word is None or word == "-":
        word = state.value("HOME" if word is None else "OLDPWD")
    if word == marks.UNSET:
        state.variables["OLDPWD"], state.folder = [state.folder], f"{word}{state.folder}"
        return [state]
    state.variables["OLDPWD"], state.folder = [state.folder], _moved(state.folder, word, options.has("P"))
    state.succeeded, before.succeeded = True, False
    # After a `cd` that fails, the rest of the text runs where it was.
    return [state, before] if _is_missing(state.folder, earlier) else [state]


def _set(words: list[str], state: State) -> None:
    options = parse("sh", words, stop=True)
    named = [_LONG_OPTIONS.get(value or "", "") if name == "o" else name for name, value in options.flags]
    state.options = "".join(letter for letter in "eu" if letter in named or letter in state.options)
    first = options.operands[0] if options.operands else ""
    if first.startswith("+"):
        state.options = "".join(letter for letter in state.options if letter not in first)
    elif first or options.dashes_at is not None:
        state.variables["@"] = options.operands


def _read(words: list[str], state: State, text: str) -> None:
    options = parse("read", words)
    names, line = options.operands or ["REPLY"], text.partition("\n")[0]
    fields = line.split(None, len(names) - 1)
    filler = line if marks.is_wholly_unknown(line) else marks.UNKNOWN
    for position, name in enumerate(names):
        state.variables[name] = fields[position : position + 1] or [filler]
    state.variables.update((name, line.split()) for name in options.values("a"))


def perform_builtin(command: Command, state: State, feed: Feed, earlier: list[Command]) -> list[State]:
    program, words = command.program, command.words[1:]
    if program in ("cd", "pushd", "popd"):
        return _change_folder(command, state, earlier)
    if program in _LEAVERS:
        state.leaves_by = program
    elif program == "set":
        _set(words, state)
    elif program == "shift" and "@" in state.variables:
        count = int(words[0][:9]) if words and words[0].isdecimal() else 1
        state.variables["@"] = state.variables["@"][count:]
    elif program == "unset":
        state.variables.update((name, []) for name in words)
    elif program == "read":
        _read(words, state, feed.text)
    elif program in ("mapfile", "readarray") and words:
        state.variables[words[-1]] = feed.text.splitlines()
    return [state]
