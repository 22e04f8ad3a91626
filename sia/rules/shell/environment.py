"""The commands that would show what `source` has loaded."""

from __future__ import annotations

import re

from sia.rules.shell import marks
from sia.rules.shell.interpreters import SHELLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.rules.shell.shapes import Command
    from sia.rules.shell.state import State

_PRINTERS = ("echo", "printf", "print", "cat", "tee", "base64", "xxd", "od", "rev", "tr", "head", "tail")
_LISTERS = ("export", "declare", "typeset", "readonly", "local")
_ONE_LINERS = ("python", "node", "bun", "deno", "ruby", "perl", "php", "awk", "jq")
_ENVIRONMENT = r"environ\b|getenv|(?:process|Deno|Bun)\.env|\bENV(?:IRON)?\b|^env\b"
_OUTPUT = r"print|console\.|puts|echo|\bsay\b|\bpp? |write|dump"


def _traces(command: Command) -> bool:
    """With -x or -v, a shell prints each assignment as it reads it."""
    if command.program != "set" and command.program not in SHELLS:
        return False
    return any(re.fullmatch(r"-[a-z]*[xv][a-z]*|xtrace|verbose", word) for word in command.words[1:4])


def _prints_a_variable(command: Command, state: State, fed: str) -> bool:
    said = " ".join([*command.words, fed])
    if marks.UNSET in said:
        return True
    # `set -u` and `${NAME:-other}` leave no mark. What is still spelt out was quoted.
    named = re.finditer(r"\$\{?(!?[A-Za-z_]\w*+)(?!:?\+)", command.source)
    return any(each[1] not in (*state.variables, "PWD", "RANDOM") and each[0] not in said for each in named)


def _shows(command: Command, state: State, fed: str) -> bool:
    program, words = command.program, command.words[1:]
    if program in ("env", "printenv", "envsubst") or (program == "set" and not words):
        return True
    if program in _LISTERS:
        return "-p" in words or ("=" not in command.source and all(word[:1] == "-" for word in words))
    if any(word.startswith("/proc/") and word.endswith("/environ") for word in words):
        return True
    if program in _ONE_LINERS and any(re.search(_ENVIRONMENT, each) for each in (*words, fed)):
        return program == "jq" or bool(re.search(_OUTPUT, " ".join([*words, fed, ""]))) or "-p" in words
    return program in _PRINTERS and _prints_a_variable(command, state, fed)


def is_shown(command: Command, state: State, fed: str, earlier: list[Command]) -> bool:
    """`fed` is the command's standard input."""
    traced = earlier[-200:] if command.program in ("source", ".") else []
    return _shows(command, state, fed) or any(map(_traces, [command, *traced]))
