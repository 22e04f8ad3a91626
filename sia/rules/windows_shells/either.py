"""Reads a command that may run in PowerShell, Git Bash or cmd.exe, as each shell that it could be written for."""

from __future__ import annotations

import re

from sia.base.shell_scanner import Budget
from sia.rules.windows_shells import binding, programs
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
_CMD_COMMAND = re.compile(
    # An escape with `^`, or `echo x>a\b`, which to PowerShell is one word.
    r"(?im)\s\^[&|<>]|[^\s\d*>]>>?[\w.:]{1,100}\\\w|(?:^|[&|(])[ \t]*+(?:"
    r'start\s+(?:""\s+)?/\w+\s|'
    r"@(?:echo|cd|del|rd|rmdir|type|copy|move|if|for|set)\s|(?:call|rem|forfiles)\s|set\s+(?:/[ap]\s|\w+=)|"
    r"(?:cd|chdir)\s*/d[ \t]+[^\s&|;]|for\s[^\n&|]{0,300}?%\w\s+in\b|"
    r"if\s+(?:/i|not|exist|defined|errorlevel|[^\s=(\[]{1,300}\s*==)|"
    rf"(?:rd|rmdir|del|erase|copy|move|dir)(?:\s[^\n&|;]{{0,1000}}?(?<=\s))?{programs.SHORT_SWITCHES}(?![^\s&|)])|"
    # PowerShell needs a comma between two paths.
    r"(?:rd|del|erase|type)(?:[ \t]+(?!-|\d>)[^\s&|;,<>$(){}]++){2}(?!,))"
)
# In capitals, or else `git log --format=%Cred%h` and `date +%Y%m` would have one.
_CMD_VARIABLE = re.compile(
    r"%(?:[A-Z_][A-Z_\d]{2,}|(?i:cd|temp|tmp|userprofile|(?:local)?appdata|onedrive))%"
)
_SET_IN_CMD = re.compile(r'(?im)(?:^|[&(])[ \t]*+set\s+"\w+=')
# The apostrophe in `echo it's done` opens no quote.
_QUOTED_OR_COMMENT = re.compile(r"(?<!\w)'[^']*'|\"[^\"]*\"|(?<!\S)#.*")
_NOT_FOR_CMD = re.compile(r"[;'#{]|\\\n")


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


def _needs_cmd(text: str, bare: str) -> bool:
    """`bare` has nothing between its quotes. cmd.exe has no heredoc, and no quote that spans lines."""
    if "<<" in bare or bare.count("\n") != text.count("\n"):
        return False
    is_expanded = _QUOTED_OR_COMMENT.sub(lambda found: found[0] if found[0][0] == '"' else " ", text)
    return bool(_CMD_COMMAND.search(bare) or _CMD_VARIABLE.search(is_expanded) or _SET_IN_CMD.search(text))


def _is_foreign_to_cmd(node: Node) -> bool:
    if node.kind != "command":
        return False
    name = node.children[0].name.lower()
    flags = [word.name for word in node.children if word.kind == "parameter"]
    if name in programs.BUILT_IN or name == "set":
        return bool(flags)
    if name in _IN_BOTH.split():
        return any(len(flag) > 3 for flag in flags)
    is_cmdlet = binding.cmdlet_named(name) != name or "-" in name
    return is_cmdlet or (name not in ("if", "for") and _needs_bash(node))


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
    """One shell's reading is left out only if the text has syntax of another's, and none of its own."""
    powershell = read_as("powershell")
    other = _without_cmd(text, powershell, read_as)
    bare = _QUOTED_OR_COMMENT.sub(lambda found: found[0][0] * 2, text)
    # A script with `$` that cannot be read is not made readable by a `%NAME%` in it.
    if not _needs_cmd(text, bare) or (other.unparsed and "$" in bare):
        return other
    cmd = read_as("cmd")
    if cmd.unparsed or other.unparsed:
        return cmd
    is_mixed = powershell.unparsed or "$" in text or "`" in text or _NOT_FOR_CMD.search(bare)
    if is_mixed or any(map(_is_foreign_to_cmd, inside(parse(text, Budget())))):
        _add(cmd, other)
    return cmd


def _without_cmd(text: str, powershell: Script, read_as: Callable[[Shell], Script]) -> Script:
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
