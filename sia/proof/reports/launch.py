"""Changing a check's command so that its runner names each test, and in a trial goes on past failures."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sia.proof.reports.shapes import TestResult

_WORD = r"""(?:[^\s'"\\;&|()<>]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")++"""
# Such a program, like go-junit-report, expects the output as it is.
_READ_BY_ANOTHER = re.compile(r"(?: *2>&1)? *\|&? *+(?!\||tee\b|cat\b|tail\b)")
_LONGEST_FILTER = 8_000


class Asked(NamedTuple):
    trial: bool = False
    only: Sequence[TestResult] = ()

    def names(self, ending: str) -> list[str]:
        """The outermost name of each wanted test in files of one kind. Empty when all have to run."""
        tests = [test for test in self.only if (test["file"] or ending).endswith(ending)]
        names = sorted({[*test["suite"], test["name"]][0] for test in tests})
        is_plain = all(test["file"] for test in tests) and all(re.fullmatch(r"\w+", name) for name in names)
        return names if is_plain and len("".join(names)) < _LONGEST_FILTER else []


def _without(words: list[str], pattern: str) -> list[str]:
    return [word for word in words if not re.fullmatch(pattern, word)]


def _unittest(words: list[str], asked: Asked) -> list[str]:
    cut = int(words[:1] == ["discover"])
    dropped = "-q|--quiet|-f|--failfast" if asked.trial else "-q|--quiet"
    return [*words[:cut], "-v", *_without(words[cut:], dropped)]


def _go(words: list[str], asked: Asked) -> list[str]:
    added = [] if "-json" in words else ["-json"]
    if asked.trial:
        added, words = [*added, "-failfast=false"], _without(words, "--?failfast(?:=.*)?")
    if (names := asked.names("_test.go")) and words == _without(words, "--?run(?:=.*)?"):
        added.append(shlex.quote(f"-run=^({'|'.join(names)})$"))
    # `-C` has to come first.
    cut = 2 if words[:1] == ["-C"] else int("".join(words[:1]).startswith("-C="))
    return [*words[:cut], *added, *words[cut:]]


def _cargo(words: list[str], asked: Asked) -> list[str]:
    added = ["--no-fail-fast"] if asked.trial and "--no-fail-fast" not in words else []
    return [*added, *_without(words, "-q|--quiet|--format=terse")]


def _maven(words: list[str], asked: Asked) -> list[str]:
    if {"test", "package", "verify", "install"}.isdisjoint(words):
        return words
    # Surefire 2 leaves the project's own frames out of a stack.
    settings = {"trimStackTrace": "false"}
    if asked.trial:
        settings |= {"maven.test.failure.ignore": "true", "surefire.skipAfterFailureCount": "0"}
    own = [word for word in words if word.partition("=")[0].removeprefix("-D") not in settings]
    return [*(f"-D{name}={value}" for name, value in settings.items()), *own]


# The words that start a runner, and what becomes of those that follow.
_RUNNERS: dict[str, Callable[[list[str], Asked], list[str]]] = {
    r"-m +unittest": _unittest,
    r"(?:\S*/)?go +test": _go,
    r"(?:\S*/)?cargo(?: +\+\S+)?(?: +(?:-q|--quiet|--offline|--locked))* +test": _cargo,
    r"(?:\S*/)?mvnw?": _maven,
}


def adapt(command: str, asked: Asked) -> str:
    for start, change in _RUNNERS.items():
        command = _changed(command, start, change, asked)
    return command


def _changed(command: str, start: str, change: Callable[[list[str], Asked], list[str]], asked: Asked) -> str:
    def replace(found: re.Match[str]) -> str:
        if found[1] is None or _READ_BY_ANOTHER.match(command, found.end()):
            return found[0]
        head = _without(found[1].split(), "-q|--quiet")
        return " ".join([*head, *change(re.findall(_WORD, found[2]), asked)])

    # Any other word is matched too, so that quoted text is passed over.
    return re.sub(rf"({start})(?![^\s;&|)])((?: +(?!\d*[<>]|#){_WORD})*)|{_WORD}", replace, command)


def extend(command: str, variable: str, addition: str) -> str:
    """Keep `addition`, which starts with a separator, in a variable that the command sets for itself."""

    def replace(found: re.Match[str]) -> str:
        sets = found[0].startswith(f"{variable}=") and not re.search(rf"\$\{{?{variable}|`|\$$", found[0])
        # After `-e` it is a container's variable, and SIA's files are not there.
        is_passed_on = command[: found.start()].rstrip().endswith((" -e", " --env"))
        if not sets or is_passed_on:
            return found[0]
        return found[0] + shlex.quote(addition[1:] if found[0] == f"{variable}=" else addition)

    return re.sub(_WORD, replace, command)
