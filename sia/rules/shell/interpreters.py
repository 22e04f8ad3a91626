"""Shells and interpreters: where each gets the program that it runs."""

from __future__ import annotations

from sia.rules.shell import marks
from sia.rules.shell.options import parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.rules.shell.shapes import Command

SHELLS = frozenset(["sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "fish", "csh", "tcsh"])
# The flags that give each interpreter its program on the command line.
_INLINE = {
    "python": ("c",),
    "pypy": ("c",),
    "perl": ("e", "E"),
    "ruby": ("e",),
    "node": ("eval", "print"),
    "php": ("r", "R"),
    "lua": ("e",),
    "pwsh": (),
    "powershell": (),
    "iex": (),
    "rscript": ("e",),
    "osascript": ("e",),
}


class Code:
    def __init__(self, text: str, is_shell: bool, arguments: list[str], is_file: bool = False) -> None:
        self.text = text
        self.is_shell = is_shell
        self.arguments = arguments
        self.is_file = is_file
        self.options = ""


def _from_file(words: list[str], is_shell: bool, content: Callable[[str], str]) -> Code:
    path = words[0] if words else "-"
    return Code(content(path), is_shell, words[1:], is_file=path != "-" and not path.startswith("/dev/"))


def _shell(words: list[str], content: Callable[[str], str]) -> Code | None:
    options = parse(
        "sh",
        ["-o" if word in ("+o", "+O") else word for word in words if word not in ("+e", "+x")],
        stop=True,
    )
    operands = options.operands
    if options.has("n", "version", "help"):
        return None
    if options.has("c"):
        code = Code(operands[0] if operands else "", True, operands[2:])
    else:
        code = _from_file(["-", *operands] if options.has("s") else operands, True, content)
    code.options = "".join(letter for letter in "eu" if options.has(letter))
    return code


def code_of(command: Command, content: Callable[[str], str]) -> Code | None:
    """`content` gives the text of a file that the script wrote earlier, or of standard input for `-`."""
    program, words = command.program, command.words[1:]
    if program in SHELLS or (marks.has_unknown(program) and "SHELL" in command.source[:12]):
        return _shell(words, content)
    if program in ("eval", "trap"):
        words = words[1:] if words[:1] == ["--"] else words
        text = " ".join(words if program == "eval" else words[:-1][:1])
        return None if text.startswith("-") else Code(text, True, [marks.UNKNOWN])
    if program in ("source", ".") and words:
        return _from_file(words, True, content)
    if program in _INLINE:
        options = parse(program, words, stop=True)
        if (inline := options.value(*_INLINE[program])) is not None:
            is_loader = (
                "stdin" in inline and ("exec(" in inline or "eval(" in inline) and "literal_" not in inline
            )
            return Code(content("-") if is_loader else inline, False, [])
        operands = [] if program == "php" and options.dashes_at == 0 else options.operands
        return None if options.has("version") else _from_file(operands, False, content)
    if program in ("deno", "bun") and words[:1] == ["run"]:
        return _from_file(parse("", words[1:], stop=True).operands[:1] or [marks.UNKNOWN], False, content)
    if "/" in command.words[0] and not marks.is_wholly_unknown(text := content(command.words[0])):
        first_line = text.partition("\n")[0]
        is_shell = not first_line.startswith("#!") or any(word.endswith("sh") for word in first_line.split())
        return Code(text, is_shell, words, is_file=True)
    return None
