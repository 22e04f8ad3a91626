"""What IPython hands to a shell from a cell, as a POSIX script for the command guard, and the Python that is left."""

from __future__ import annotations

import re
import shlex

from sia.base import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_PROGRAMS = "pip|conda|mamba|micromamba|uv|cat|cp|ls|less|more|mkdir|mv|rm|rmdir"
# The cell magics whose body is still Python.
_AROUND_PYTHON = ("time", "timeit", "capture", "prun", "debug")
_SHELLS = ("bash", "sh", "sx", "system", "!")
_CELL_MAGIC = r"\s*%%(!|\w+)(.*)\n?"
_MAGIC_LINE = r"([ \t]*+)(?:[\w.,()\[\] \t]++=[ \t]*+)?([!%](?:\\\n|.)*)"
_TOKEN = (
    r"(?s)#[^\n]*"
    r"|('{3}|\"{3})(?:\\.|[^\\])*?(?:\1|\\?\Z)"
    r"|(['\"])(?:\\.|[^\\\n])*?(?:\2|(?=\n)|\\?\Z)"
    r"|\\\n|[^#'\"\\()\[\]{}\n]+|."
)


def _lines(cell: str) -> Iterator[tuple[str, str]]:
    """Each logical line as Python, with its magic if it is one. Within a string or brackets, `!` and `%` start none."""
    at, magic_line, token = 0, re.compile(_MAGIC_LINE), re.compile(_TOKEN)
    while at < len(cell):
        if magic := magic_line.match(cell, at):
            yield magic[1] + "pass" + "\n" * (magic[2].count("\n") + 1), magic[2].replace("\\\n", " ")
            at = magic.end() + 1
            continue
        start, depth = at, 0
        for each in token.finditer(cell, at):
            depth += (each[0] in ("(", "[", "{")) - (each[0] in (")", "]", "}"))
            at = each.end()
            if each[0] == "\n" and depth <= 0:
                break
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


def commands(cell: str) -> list[str]:
    """Each `!` line has a shell of its own, so only `%cd` moves those after it."""
    name, arguments, body = _cell_magic(cell)
    if name in _SHELLS:
        return [f"(\n{body}\n)"]
    if name in ("writefile", "file"):
        path, appends = re.subn(r"(?<!\S)(?:-a|--append)(?!\S)", "", arguments)
        return [_fed(f"cat {'>>' if appends else '>'} {_filled(path.strip())}", body)]
    if name == "script":
        return [_fed(re.sub(r"--(?:(?:out|err|proc)[ =]\S+|bg|no-raise-error)", "", arguments), body)]
    if name:
        return [_fed("cmd", body)] if name == "cmd" else []
    # A cell of one line may leave out the `%`.
    if re.fullmatch(rf"(?:{_PROGRAMS}|cd)[ \t]+[^\s=,(].*", body.strip()):
        body = "%" + body.strip()
    return [command for _, magic in _lines(body) if magic and (command := _of_line(magic.rstrip()))]
