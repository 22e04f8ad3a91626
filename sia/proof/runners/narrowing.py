"""What narrowing any runner takes: its command, taken apart into paths and options, and the files that are wanted."""

import json
import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sia.base import text
from sia.base.system.check_shell import SHELL
from sia.code.imports.file_tree import base_name, inside, parent, upwards

_LAUNCHERS = (
    r"(?:(?:env|cross-env) |\w+=\S* )*(?:(?:uv|poetry|pdm|pipenv) run(?: --(?:frozen|locked|no-sync|all-extras))* )?"
    r"(?:(?:python[\d.]*|py)(?: -[BIsuq3]| -[WX] ?\S+)* -m |(?:npx(?: --no-install)?|pnpm(?: exec)?|yarn|bunx) )?"
)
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
    # Whether a package script runs something before the runner. That runs whole.
    has_earlier_steps: bool = False

    @property
    def values(self) -> list[str]:
        return [*map(unquoted, [*self.fixed, *self.arguments])]

    def has(self, pattern: str) -> bool:
        return any(re.fullmatch(f"(?:{pattern})(?:=.*)?", word) for word in self.values)

    def spelled(self, first: Iterable[str] = (), last: Iterable[str] = ()) -> str:
        try:
            return " ".join([*self.head, *map(SHELL.quote, first), *self.arguments, *map(SHELL.quote, last)])
        except ValueError as cause:
            raise CannotNarrow(str(cause)) from None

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
    return "".join(SHELL.split(word))


def _words(command: str) -> list[str]:
    if not SHELL.is_plain(command):
        raise CannotNarrow("it is more than one plain command")
    return re.findall(SHELL.WORD, command)


def _outline(words: Sequence[str]) -> str:
    """One word for each, with a program's folder left out, for the patterns above to match."""
    plain = (re.sub(r"\s", "_", unquoted(word)) or "_" for word in words)
    return " ".join(
        word if "=" in word else re.sub(r"(?i)\.(?:exe|cmd|bat)$", "", os.path.basename(word)) or "_"
        for word in plain
    )


class Wanted(NamedTuple):
    root: str
    project: Collection[str]
    files: Sequence[str]
    # The test files that need not run.
    spared: Sequence[str]
    # The files that the whole command is known to run.
    ran: Collection[str]

    def seen_from(self, folder: str) -> "Wanted":
        """For a command that runs in `folder`. A test elsewhere is its own only if it is known to run it."""
        lead = f"{folder}/"

        def moved(paths: Iterable[str]) -> list[str]:
            own = (path for path in paths if path.startswith(lead) or path in self.ran)
            return [posixpath.relpath(path, folder) for path in own]

        ancestors = set(upwards(folder))
        above = (path for path in self.project if parent(path) in ancestors)
        project = {*moved(self.project), *(posixpath.relpath(path, folder) for path in above)}
        place = os.path.join(self.root, folder)
        return Wanted(place, project, moved(self.files), moved(self.spared), set(moved(self.ran)))

    def read(self, pattern: str) -> str:
        """The text of every file whose name matches."""
        found = (path for path in self.project if re.fullmatch(pattern, base_name(path)))
        return "\n".join(text.try_read(os.path.join(self.root, path)) or "" for path in found)

    def ending(self, *endings: str) -> list[str]:
        return [path for path in self.files if path.endswith(endings)]

    def home(self, path: str, *manifest: str) -> str:
        """The nearest folder above `path` that has one of these files."""
        folders = upwards(parent(path))
        return next((each for each in folders if any(inside(each, m) in self.project for m in manifest)), "")


class Narrowed(NamedTuple):
    command: str
    # Empty when the check runs none of the wanted files.
    files: list[str]


def is_under(named: str, path: str) -> bool:
    if os.path.isabs(named) or re.search(r"\.\.|::|[{\[(!~@]", named):
        raise CannotNarrow(f"SIA cannot tell which files {named} stands for")
    wild = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/|\*|\?)", os.path.normpath(named).replace(os.sep, "/"))
    pattern = "".join(wild.get(part, re.escape(part)) for part in parts)
    return parts == ["."] or re.fullmatch(f"{pattern}(?:/.*)?", path) is not None


def under(named: Sequence[str], files: Sequence[str]) -> list[str]:
    return [path for path in files if not named or any(is_under(each, path) for each in named)]


def as_paths(files: Sequence[str]) -> list[str]:
    return [f"./{path}" if path.startswith(("-", "@")) else path for path in files]


def refuse(command: Command, options: str) -> None:
    if found := [word for word in command.values if re.fullmatch(f"(?:{options})(?:=.*)?", word)]:
        raise CannotNarrow(f"it has {found[0]}")


class Narrowing(NamedTuple):
    """How one runner is given only some test files. `narrow` may raise `CannotNarrow`."""

    program: str
    narrow: Callable[[Command, Wanted], Narrowed]
    subcommand: str = ""
    needs_subcommand: bool = False
    # Whether a script of package.json may stand for it.
    in_scripts: bool = False


def _direct(words: list[str], known: Mapping[str, Narrowing]) -> Command | None:
    found = re.match(f"{_LAUNCHERS}({'|'.join(map(re.escape, known))})w?(?: |$)", _outline(words))
    if found is None:
        return None
    cut = len(found[0].split())
    has_subcommand = words[cut : cut + 1] == [known[found[1]].subcommand]
    if known[found[1]].needs_subcommand and not has_subcommand:
        return None
    return Command(found[1], words[: cut + has_subcommand], words[cut + has_subcommand :], [])


def _script(root: str, name: str) -> str:
    try:
        return str(json.loads(text.try_read(os.path.join(root, "package.json")) or "")["scripts"][name])
    except (ValueError, LookupError, TypeError):
        return ""


def _through_script(root: str, words: list[str], known: Mapping[str, Narrowing]) -> Command | None:
    found = re.match(_SCRIPT, _outline(words))
    # What a package manager is given goes to the end of the script, and so to its last step.
    earlier, _, last = _script(root, found[2]).rpartition("&&") if found else ("", "", "")
    for step in earlier.split("&&") if earlier else ():
        if _words(step)[:1] in (["cd"], ["pushd"], ["chdir"]):
            raise CannotNarrow("its package script changes folder")
    inner = _direct(_words(last), known) if found else None
    if found is None or inner is None or not known[inner.runner].in_scripts:
        return None
    cut = len(found[0].split())
    head, rest = words[:cut], words[cut:]
    if rest[:1] == ["--"] and found[1] != "pnpm":
        head, rest = [*head, "--"], rest[1:]
    elif found[1] == "npm":
        if rest:
            return None
        head.append("--")
    return Command(
        inner.runner, head, rest, inner.arguments, bool(earlier or _script(root, f"pre{found[2]}"))
    )


def parse(root: str, command: str, known: Mapping[str, Narrowing]) -> Command:
    words = _words(command)
    found = _through_script(root, words, known) or _direct(words, known)
    if found is None:
        raise CannotNarrow("SIA does not know its test runner")
    return found
