"""Whether an edited hook plainly cannot call SIA. It is read and never run, as it may be a stranger's."""

import os
import re
from itertools import dropwhile
from typing import NamedTuple

from sia.base import shell_parser, system
from sia.base.shell_scanner import BadSyntax, Budget, Node, Parameter, Text, Unreadable, Word

START_NOTHING = frozenset(
    [":", "true", "false", "echo", "printf", "exit", "set", "export", "cat", "grep", "[", "test"]
)
# These are in no folder of the PATH, and may change what a later name means.
_BUILTIN = re.compile(
    r"\.|source|cd|pushd|alias|builtin|command|declare|typeset|local|readonly|read|unset|shift|trap|type|hash"
    r"|time|ulimit|umask|shopt|wait|return|eval|exec"
)
_WRAPPERS = ("exec", "env")


class _Place(NamedTuple):
    """Where a hook starts. With no `root`, a relative path or a bare name cannot be looked up."""

    root: str | None
    script: str

    def sets(self, name: str) -> bool:
        return f"{name}=" in self.script

    def value(self, parameter: Parameter) -> str | None:
        if parameter.operator or self.sets(parameter.name):
            return None
        if parameter.name == "HOME":
            return os.path.expanduser("~")
        return (
            self.root
            if re.fullmatch(r"PWD|(CLAUDE|COPILOT|CURSOR|DEVIN|GEMINI|QWEN)_PROJECT_DIR", parameter.name)
            else None
        )

    def spelling(self, word: Word) -> str | None:
        texts: list[str] = []
        for part in word:
            if isinstance(part, Text) and (part.quoted or not re.search(r"[*?{]|\[.", part.value)):
                is_bare_start = not texts and not part.quoted
                texts.append(os.path.expanduser(part.value) if is_bare_start else part.value)
            elif isinstance(part, Parameter) and (value := self.value(part)):
                texts.append(value)
            else:
                return None
        return "".join(texts)

    def may_have(self, program: str) -> bool:
        if os.path.isabs(program) or (self.root and "/" in program):
            file = os.path.join(self.root or "", program)
            return os.path.isfile(file) and os.access(file, os.X_OK)
        # The doctor has a finding of its own for a `sia` that is not on the PATH.
        if not self.root or program == "sia" or _BUILTIN.fullmatch(program) or self.sets("PATH"):
            return True
        return system.find_program(program) is not None


def _may_run(word: Word) -> bool:
    return any(
        _may_run(part.operand) if isinstance(part, Parameter) else not isinstance(part, Text) for part in word
    )


def is_assignment(word: Word) -> bool:
    return bool(word) and isinstance(word[0], Text) and bool(re.match(r"\w+=", word[0].value))


def _may_call(node: Node, place: _Place, budget: Budget) -> bool:
    if node.kind == "function" or any(
        map(_may_run, [*node.words, *(each.target for each in node.redirects)])
    ):
        return True
    if node.kind != "simple":
        return any(_may_call(child, place, budget) for child in node.children)
    words = [place.spelling(word) for word in dropwhile(is_assignment, node.words)]
    while len(words) > 1 and words[0] in _WRAPPERS and re.fullmatch(r"[^-=][^=]*", words[1] or ""):
        del words[0]
    if not words or words[0] in START_NOTHING or (place.root and words == ["cd", place.root]):
        return False
    if None not in words and (words[0] == "eval" or words[:2] in (["sh", "-c"], ["bash", "-c"])):
        script = " ".join(map(str, words[1:] if words[0] == "eval" else words[2:3]))
        with budget:
            return _may_call(shell_parser.parse(script, budget), place, budget)
    return words[0] is None or place.may_have(words[0])


def is_dead(script: str, root: str | None) -> bool:
    """For sh, started in `root`: it does not parse, or each of its commands is missing or starts no other program."""
    budget = Budget()
    try:
        return not _may_call(shell_parser.parse(script, budget), _Place(root, script), budget)
    except BadSyntax:
        # A shell runs line by line, so those before the fault may still call SIA.
        return "\n" not in script.strip()
    except (Unreadable, RecursionError):
        return False


def is_unloadable(path: str, plugin: str) -> bool:
    """Whether a plugin does not parse."""
    from sia.code import grammars, languages  # slow to import, and only an edited plugin needs them

    language = languages.built_in("typescript" if path.endswith(".ts") else "javascript")
    try:
        tree, is_whole = grammars.parse(language, plugin.encode(errors="replace"))
    except grammars.Unusable:
        return False
    return is_whole and tree.root_node.has_error
