"""What IPython hands to a shell from a cell, as a POSIX script for the command guard, and the Python that is left."""

from __future__ import annotations

import re
import shlex

from sia.base import system
from sia.rules.shell.effects import program_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_PROGRAMS = "pip|conda|mamba|micromamba|uv|cat|cp|ls|less|more|mkdir|mv|rm|rmdir"
# The cell magics whose body is still Python.
_AROUND_PYTHON = ("time", "timeit", "capture", "prun", "debug")
_SHELLS = ("bash", "sh", "zsh", "ksh", "dash", "sx", "system", "!")
_CELL_MAGIC = r"\s*%%(!|\w+)(.*)\n?"
_MAGIC = r"([ \t]*+)([!%](?:\\\n|.)*)"
_TOKEN = (
    r"(?s)#[^\n]*"
    r"|('{3}|\"{3})(?:\\.|[^\\])*?(?:\1|\\?\Z)"
    r"|(['\"])(?:\\.|[^\\\n])*?(?:\2|(?=\n)|\\?\Z)"
    r"|\\\n|[-+*/%&|^@:<>!=]=|[^-+*/%&|^@:<>!=#'\"\\()\[\]{}\n]+|."
)


def _lines(cell: str) -> Iterator[tuple[str, str]]:
    """Each logical line as Python, with its magic if it has one.

    A magic starts the line or follows its first `=`. So `if a: b = !ls` runs, and `if a: !ls` is a syntax error.
    """
    at, pattern, token = 0, re.compile(_MAGIC), re.compile(_TOKEN)
    while at < len(cell):
        start, depth, assigns, magic = at, 0, False, pattern.match(cell, at)
        for each in () if magic else token.finditer(cell, at):
            depth += (each[0] in ("(", "[", "{")) - (each[0] in (")", "]", "}"))
            at = each.end()
            if each[0] == "=" and depth <= 0 and not assigns:
                assigns, magic = True, pattern.match(cell, at)
            if magic or (each[0] == "\n" and depth <= 0):
                break
        if magic:
            ends = "\n" * (magic[2].count("\n") + 1)
            yield f"{cell[start:at]}{magic[1]}None{ends}", magic[2].replace("\\\n", " ")
            at = magic.end() + 1
        else:
            yield cell[start:at], ""


def _cell_magic(cell: str) -> tuple[str, str, str]:
    """The magic that takes the whole cell, if one does, with its arguments and the body."""
    at, pattern = 0, re.compile(_CELL_MAGIC)
    while found := pattern.match(cell, at):
        at = found.end()
        if found[1] not in _AROUND_PYTHON:
            return found[1], found[2].strip(), cell[at:]
    return "", "", cell[at:]


def python(cell: str) -> str:
    """The cell without its magics, each line in its place."""
    return "" if _cell_magic(cell)[0] else "".join(code for code, _ in _lines(cell))


def _filled(line: str) -> str:
    """IPython fills `{path}` and `$path` in from Python, so the guard must not take them for unset variables."""
    line = re.sub(r"(?<![$\\])\$([A-Za-z_]\w*)", r"${\1:?}", line)
    line = re.sub(r"(?<![${])\{([A-Za-z_]\w*)\}", r"${\1:?}", line)
    return re.sub(r"(?<![${])\{[A-Za-z_]\w*[.(\[][^{}]*(?<=[\w)\]])\}", _expression, line)


def _expression(found: re.Match[str]) -> str:
    """`{a.txt,b.txt}` is the shell's own."""
    return found[0] if "," in found[0] and "(" not in found[0] else "${value:?}"


def _in_a_shell(command: str) -> str:
    if system.TERMINAL_SHELL != "posix":
        return shlex.join(["cmd", "/c", command.strip()])
    return f"( {_filled(command)}\n)"


def _of_line(magic: str) -> str:
    found = re.fullmatch(r"(?:%time\s+(?=[!%]))?(!!?|%\w+)(.*)", magic)
    name, rest = (found[1].removeprefix("%"), found[2].strip()) if found else ("", "")
    if name in ("!", "!!", "sx", "system"):
        return _in_a_shell(rest)
    if name in ("cd", "pushd"):
        return "cd " + _filled(rest.removeprefix("-q "))
    if name in ("pycat", "load", "loadpy"):
        return f"cat {_filled(rest)}"
    return _in_a_shell(f"{name} {rest}") if re.fullmatch(_PROGRAMS, name) else ""


def _fed(command: str, body: str) -> str:
    end = "END" + "_" * max(map(len, re.findall("END_*", body)), default=0)
    lines = body.removesuffix("\n")
    return f"{command} <<'{end}'\n{lines}\n{end}"


def _of_cell(name: str, arguments: str, body: str) -> str:
    if name in ("writefile", "file"):
        path, appends = re.subn(r"(?<!\S)(?:-a|--append)(?!\S)", "", arguments)
        return _fed(f"cat {'>>' if appends else '>'} {_filled(path.strip())}", body)
    program = name
    if name == "script":
        program = re.sub(r"--(?:(?:out|err|proc)[ =]\S+|bg|no-raise-error)", "", arguments).strip()
    if program_of(program.partition(" ")[0]) in ("powershell", "pwsh"):
        return shlex.join(["pwsh", "-Command", body])
    if name in _SHELLS:
        return f"(\n{body}\n)"
    return _fed(program, body) if name in ("script", "cmd") else ""


def commands(cell: str) -> list[tuple[str, str]]:
    """Each as it is written and as a script. A `!` line has a shell of its own, so only `%cd` moves those after it."""
    name, arguments, body = _cell_magic(cell)
    if name:
        return [(cell.strip(), command)] if (command := _of_cell(name, arguments, body)) else []
    # A cell of one line may leave out the `%`.
    if re.fullmatch(rf"(?:{_PROGRAMS}|cd)[ \t]+[^\s=,(].*", body.strip()):
        return [(body.strip(), _of_line("%" + body.strip()))]
    lines = (magic.rstrip() for _, magic in _lines(body))
    return [(line, command) for line in lines if line and (command := _of_line(line))]
