"""Reads a command that may run in PowerShell or in Git Bash, as each shell that it could be written for."""

from __future__ import annotations

import re

from sia.base.shell_scanner import Budget
from sia.rules.windows_shells import binding
from sia.rules.windows_shells.parser import parse
from sia.rules.windows_shells.values import inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.base.shell_scanner import Node
    from sia.rules.shell.effects import Script, Shell

# PowerShell parses each of these as the name of a program, and then finds none.
_BASH_COMMAND = re.compile(
    r"[A-Za-z_]\w*\+?=|(?:export|unset|local|declare|typeset|readonly|source|eval|read|shopt|"
    r"for|while|until|do|done|if|then|elif|fi|case|esac)(?!\S)"
)
_BASH_VARIABLE = re.compile(r"\w+(?::?[-+=?]|[%#/])")
_POWERSHELL_KINDS = ("assign", "foreach", "test", "method", "table", "splat", "verbatim")
_POWERSHELL_VARIABLE = re.compile(r"env:|(?:null|true|false|psitem|psscriptroot|lastexitcode)$")
_HERE_STRING_OR_CONTINUATION = re.compile(r"(?<!\w)@['\"]\n| `\n")
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_BACKSLASH_IN_PATH = re.compile(r"[\w.:~]\\(?:[\w*]|\.\w|\.\.|$)")
_IN_BOTH = "cd pushd popd pwd echo ls dir cat type rm rmdir cp mv mkdir tee sort curl wget"


def _needs_bash(node: Node) -> bool:
    if node.kind == "variable":
        return bool(_BASH_VARIABLE.match(node.name))
    return node.kind == "command" and bool(_BASH_COMMAND.match(node.source))


def _needs_powershell(node: Node) -> bool:
    if node.kind == "variable":
        return bool(_POWERSHELL_VARIABLE.match(node.name))
    if node.kind != "command":
        return node.kind in _POWERSHELL_KINDS
    name = node.children[0].name
    cmdlet = binding.cmdlet_named(name)
    if name in _IN_BOTH.split():
        own = re.findall(r"\w{4,}", binding.PARAMETERS.get(cmdlet, ""))
        if any(word.kind == "parameter" and word.name.lower() in own for word in node.children):
            return True
    elif cmdlet != name.lower() or cmdlet in binding.PARAMETERS or re.fullmatch(r"[A-Z]\w+-[A-Z]\w+", name):
        return True
    return bool(_BACKSLASH_IN_PATH.search(_QUOTED.sub(" ", node.source[:5000])))


def _add(found: Script, other: Script) -> None:
    """What both readings hold happens only once."""
    run = {(each.folder, *each.words) for each in found.commands}
    found.commands += [
        each
        for each in other.commands
        if (each.folder, *each.words) not in run or each.runs_download or each.wrappers or each.environment
    ]
    written = {tuple(vars(each).values()) for each in found.writes}
    found.writes += [each for each in other.writes if tuple(vars(each).values()) not in written]
    found.reads += other.reads
    found.translated += other.translated
    found.unseen = list(dict.fromkeys(found.unseen + other.unseen))


def read(text: str, read_as: Callable[[Shell], Script]) -> Script:
    """One shell's reading is left out only if the text has syntax of the other's, and none of its own."""
    powershell = read_as("powershell")
    if powershell.unparsed:
        bash = read_as("posix")
        return powershell if bash.unparsed else bash
    nodes = list(inside(parse(text, Budget())))
    is_bash = any(map(_needs_bash, nodes))
    is_powershell = any(map(_needs_powershell, nodes)) or bool(_HERE_STRING_OR_CONTINUATION.search(text))
    if (is_powershell and not is_bash) or (bash := read_as("posix")).unparsed:
        return powershell
    if is_bash and not is_powershell:
        return bash
    _add(powershell, bash)
    return powershell
