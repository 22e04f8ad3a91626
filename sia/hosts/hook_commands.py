"""Whether a hook's command calls SIA's hook, and whether that is all it does. It is read and never run."""

import re
from collections.abc import Collection, Iterator
from itertools import dropwhile
from typing import Literal

from sia.base import shell_parser
from sia.base.shell_scanner import (
    Array,
    Budget,
    Node,
    Opaque,
    Parameter,
    Redirect,
    Substitution,
    Text,
    Unreadable,
    Word,
)
from sia.hosts import host_table
from sia.hosts.dead_hooks import START_NOTHING, is_assignment
from sia.rules.shell import options
from sia.rules.shell.effects import program_of

Calling = Literal["only", "among", "never"]
# "handed" is a call in the arguments of a program that may or may not run it.
_Step = Literal["call", "handed", "work"]

_UNKNOWN = "\0"
# These find a program and add nothing to it. Any other wrapper may be there for the user's own ends.
_RUNNERS = frozenset(
    ["exec", "env", "command", "uvx"]
    + [f"{tool} run" for tool in ("uv", "poetry", "pipenv", "pdm", "hatch", "rye", "pixi", "pipx", "conda")]
)
_SHELLS = ("sh", "bash", "dash", "zsh")
# A test of anything but SIA's own presence, or an exit with a failure, may be a guard of the user's.
_IDLE = re.compile(
    r":|true|exit( 0)?|(cd|export|git rev-parse) .*|(which|type|command -v|(\[|test) -[efx]) (.*/)?sia( ])?"
)
_JOINING = ("simple", "block", "chain", "pipe", "subshell", "if")
_NOWHERE = ("/dev/null", "nul")
_WINDOWS_SLASH = re.compile(r"(?<=[\w.:%}])\\(?=[\w.])")
_FOLDER = r'(?:"[^"`(;]*"|[\w./\\:~${}-])*[/\\]'
_LOCATED = re.compile(
    rf"""(?<![^\s'(])(?:(?:{_FOLDER})?sia(?:\.exe)?|"[^"`(;]*[/\\]sia(?:\.exe)?")(?= hook )"""
)


def is_mentioned(text: str, host: str = "") -> bool:
    """For a text that cannot be parsed. With no `host`, any will do."""
    return bool(re.search(rf"""\bsia(\.exe)?[\\"']*\s+hook\s+{host}""", text))


def _spelling(word: Word) -> str:
    return "".join(part.value if isinstance(part, Text) else _UNKNOWN for part in word)


def _substitutions(word: Word) -> Iterator[Node]:
    for part in word:
        if isinstance(part, Substitution):
            yield part.body
        elif isinstance(part, Parameter | Opaque):
            yield from _substitutions(part.operand if isinstance(part, Parameter) else part.inner)
        elif isinstance(part, Array):
            yield from (body for item in part.items for body in _substitutions(item))


def _keeps_nothing(redirect: Redirect) -> bool:
    match redirect.target:
        case [Parameter(name="null")]:
            return True
    target = _spelling(redirect.target)
    return target.lower() in _NOWHERE or (redirect.operator == ">&" and target in ("1", "2", "-"))


def _unwrapped(words: list[str]) -> list[str]:
    """What a runner starts."""
    program = program_of(words[0])
    if (
        program in ("python", "py")
        and "-m" in words
        and all(each[:1] == "-" for each in words[1 : words.index("-m")])
    ):
        return words[words.index("-m") + 1 :]
    for key, rest in ((program, words[1:]), (" ".join([program, *words[1:2]]), words[2:])):
        if key in _RUNNERS:
            operands = options.parse(key, rest, stop=True).operands
            return list(dropwhile(lambda each: re.match(r"\w+=", each), operands))
    return []


class _Reader:
    def __init__(self, host: str) -> None:
        self._host, self._budget = host, Budget()

    def script(self, text: str) -> set[_Step]:
        # `&` is how PowerShell starts a quoted program.
        text = _WINDOWS_SLASH.sub("/", text).strip().removeprefix("& ")
        try:
            with self._budget:
                return set(self._steps(shell_parser.parse(text, self._budget)))
        except (Unreadable, RecursionError):
            return {"handed" if is_mentioned(text, self._host) else "work"}

    def _steps(self, node: Node) -> Iterator[_Step]:
        words = [*node.words, *(each.target for each in node.redirects)]
        for child in (*node.children, *(body for word in words for body in _substitutions(word))):
            yield from self._steps(child)
        if node.kind not in _JOINING or not all(map(_keeps_nothing, node.redirects)):
            yield "work"
        if node.kind == "simple":
            yield from self._of_command([_spelling(word) for word in dropwhile(is_assignment, node.words)])

    def _asks_for_hook(self, words: list[str]) -> bool:
        return len(words) > 2 and words[1] == "hook" and self._host in ("", words[2])

    def _of_command(self, words: list[str]) -> set[_Step]:
        if not words or _IDLE.fullmatch(" ".join(words)):
            return set()
        program = program_of(words[0])
        if program == "sia":
            return {"call"} if self._asks_for_hook(words) else {"work"}
        if program == "eval":
            return self.script(" ".join(words[1:]))
        if program in _SHELLS and len(words) == 3 and re.fullmatch(r"-[a-z]*c", words[1]):
            return self.script(words[2])
        if inner := _unwrapped(words):
            return self._of_command(inner)
        return {"handed" if program not in START_NOTHING and self._may_hand_on(words) else "work"}

    def _may_hand_on(self, words: list[str]) -> bool:
        for at, word in enumerate(words):
            if self._asks_for_hook(words[at : at + 3]) and (
                program_of(word) == "sia" or (word.endswith(_UNKNOWN) and words[at + 2] in host_table.names())
            ):
                return True
        return any(is_mentioned(word, self._host) and "call" in self.script(word) for word in words[1:])


def calling(line: str, host: str = "", written: Collection[str] = ()) -> Calling:
    """`written` are SIA's own lines. Each holds parts for several shells, so no one reader can vouch for it."""
    steps = _Reader(host).script(line)
    if not steps & {"call", "handed"}:
        return "never"
    return "only" if steps == {"call"} or _LOCATED.sub("sia", line) in written else "among"
