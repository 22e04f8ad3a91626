"""Finding the test runner in a check's command, and telling its paths from its options."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sia.base import text

_WORD = r"""(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+"""
_LAUNCHERS = (
    r"(?:(?:env|cross-env) |\w+=\S* )*(?:(?:uv|poetry|pdm|pipenv) run(?: --(?:frozen|locked|no-sync|all-extras))* )?"
    r"(?:(?:python[\d.]*|py)(?: -[BIsuq3]| -[WX] ?\S+)* -m |(?:npx(?: --no-install)?|pnpm(?: exec)?|yarn|bunx) )?"
)
_RUNNERS = r"(pytest|unittest|jest|vitest|mocha|node|go|cargo|mvn|gradle)w?(?: |$)"
_SCRIPT = r"(?:\w+=\S* )*(?:(npm|pnpm|yarn)(?: run)?|bun run)(?: --silent| -s)? ([\w:-]+)(?: |$)"


class CannotNarrow(Exception):
    """Its text says why, as a clause."""


class Command(NamedTuple):
    runner: str
    # The words as they were typed, quotes included: those that start the runner, and the rest.
    head: list[str]
    arguments: list[str]
    # What a package script gives the runner, which cannot be replaced.
    fixed: list[str]

    @property
    def values(self) -> list[str]:
        return [*map(unquoted, [*self.fixed, *self.arguments])]

    def has(self, pattern: str) -> bool:
        return any(re.fullmatch(f"(?:{pattern})(?:=.*)?", word) for word in self.values)

    def spelled(self, first: Iterable[str] = (), last: Iterable[str] = ()) -> str:
        return " ".join([*self.head, *map(shlex.quote, first), *self.arguments, *map(shlex.quote, last)])

    def without_paths(self, flags: str, valued: str) -> tuple["Command", list[str]]:
        """`flags` matches the options that take no value, and `valued` those that take one."""
        words, places = self.values, []
        for at, word in enumerate(words):
            before = words[at - 1] if at else ""
            if word == "--":
                raise CannotNarrow("SIA cannot tell what follows its `--`")
            if word.startswith("-") or re.fullmatch(valued, before):
                continue
            if before.startswith("-") and "=" not in before and not re.fullmatch(flags, before):
                raise CannotNarrow(f"SIA cannot tell whether {word} is a path or the value of {before}")
            if at < len(self.fixed):
                raise CannotNarrow("its package script names paths of its own")
            places.append(at)
        kept = [word for at, word in enumerate(self.arguments, len(self.fixed)) if at not in places]
        return self._replace(arguments=kept), [words[at] for at in places]


def unquoted(word: str) -> str:
    return "".join(shlex.split(word))


def _words(command: str) -> list[str]:
    bare = re.sub(r"""'[^']*'|"[^"$`\\]*\"""", "", command.strip())
    if re.search(r"""[;&|<>$`()#\n'"\\]""", bare):
        raise CannotNarrow("it is more than one plain command")
    return re.findall(_WORD, command)


def _outline(words: Sequence[str]) -> str:
    """One word for each, with a program's folder left out, for the patterns above to match."""
    plain = (re.sub(r"\s", "_", unquoted(word)) or "_" for word in words)
    return " ".join(
        word if "=" in word else os.path.basename(word).removesuffix(".exe") or "_" for word in plain
    )


def _direct(words: list[str]) -> Command | None:
    found = re.match(_LAUNCHERS + _RUNNERS, _outline(words))
    if found is None:
        return None
    cut = len(found[0].split())
    subcommands = {"go": ("test",), "cargo": ("test",), "vitest": ("run",)}.get(found[1], ())
    has_subcommand = any(word in subcommands for word in words[cut : cut + 1])
    if found[1] in ("go", "cargo") and not has_subcommand:
        return None
    return Command(found[1], words[: cut + has_subcommand], words[cut + has_subcommand :], [])


def _script(root: str, name: str) -> str:
    try:
        return str(json.loads(text.try_read(os.path.join(root, "package.json")) or "")["scripts"][name])
    except (ValueError, LookupError, TypeError):
        return ""


def _through_script(root: str, words: list[str]) -> Command | None:
    found = re.match(_SCRIPT, _outline(words))
    inner = _direct(_words(_script(root, found[2]))) if found else None
    if found is None or inner is None or inner.runner not in ("jest", "vitest", "mocha", "node"):
        return None
    cut = len(found[0].split())
    head, rest = words[:cut], words[cut:]
    if rest[:1] == ["--"] and found[1] != "pnpm":
        head, rest = [*head, "--"], rest[1:]
    elif found[1] == "npm":
        if rest:
            return None
        head.append("--")
    return Command(inner.runner, head, rest, inner.arguments)


def parse(root: str, command: str) -> Command:
    words = _words(command)
    found = _through_script(root, words) or _direct(words)
    if found is None:
        raise CannotNarrow("SIA does not know its test runner")
    return found
