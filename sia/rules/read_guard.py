"""Rules against reading: which files a read reaches, and which of those are forbidden."""

from __future__ import annotations

import os

from sia.base import git, globs, paths
from sia.rules import credentials, scopes
from sia.rules.engine import violation
from sia.rules.scopes import Edit, Target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from sia.rules.engine import Engine
    from sia.rules.rule_types import Rule, Violation
    from sia.rules.shell.effects import Read, Sieve

_MOST_FILES = 2000
_NOT_OURS = (".git", ".sia", "node_modules", "__pycache__", ".venv", "venv")


def forbids(engine: Engine, rule: Rule, path: str) -> bool:
    """The check's value is a named kind of file or a path in the home folder. Without one, the scope says."""
    value = rule["check"].get("value") if rule["check"] else None
    if not value:
        return any(engine.covers(rule, each) for each in scopes.spellings(engine.root, path))
    forms = dict.fromkeys((os.path.normpath(path), paths.real(path)))
    if value in credentials.NAMED:
        return any(map(credentials.NAMED[value], forms))
    home = os.path.expanduser("~")
    within = (paths.relative(top, each) for top in (home, paths.real(home)) for each in forms)
    return any(globs.covers(value.removeprefix("~/"), each) for each in within if each)


def on_paths(engine: Engine, files: Iterable[str], only_loads: bool = False) -> list[Violation]:
    """Loading a `.env` file is what it is for, so only a rule that names the file stops that."""
    found, rules = [], engine.of_kind("never-read")
    if only_loads:
        rules = [
            each for each in rules if each["check"] and each["check"].get("value") != "builtin:env-files"
        ]
    for path in files if rules else ():
        for rule in (rule for rule in rules if forbids(engine, rule, path)):
            shown = next(iter(scopes.spellings(engine.root, path)), None) or os.path.normpath(path)
            # An override reads a path outside the project as a scope, which has no leading slash.
            if not engine.is_lifted(rule["id"], Edit(Target(shown.lstrip("/")))):
                found.append(violation(rule, f"{shown} may not be read", shown))
    return found


def _is_among(patterns: list[str], name: str) -> bool:
    return any(
        globs.covers(each.rstrip("/*").rpartition("/")[2] + "*" * each.endswith("*"), name)
        for each in patterns
    )


def _inside(folder: str, sieve: Sieve | None) -> Iterator[str]:
    """The nearest files first, since only so many are looked at."""
    waiting, seen = [folder], 0
    for each in waiting:
        try:
            with os.scandir(each) as listed:
                entries = list(listed)
        except (OSError, ValueError):
            continue
        for entry in entries:
            if (seen := seen + 1) > _MOST_FILES:
                return
            if sieve and (
                (sieve.skips_hidden and entry.name[0] == ".") or _is_among(sieve.excluded, entry.name)
            ):
                continue
            if entry.is_dir(follow_symlinks=False):
                waiting += [entry.path] * (entry.name not in _NOT_OURS)
            elif not sieve or not sieve.included or _is_among(sieve.included, entry.name):
                yield entry.path


def _matches(read: Read) -> list[str]:
    if not read.is_glob:
        return [read.path]
    from fnmatch import fnmatchcase
    from glob import iglob
    from itertools import islice

    if "**" not in read.path:
        found = list(islice(iglob(read.path, include_hidden=read.matches_dotfiles), _MOST_FILES))
    else:
        above, name = os.path.dirname(globs.literal_prefix(read.path)), os.path.basename(read.path)
        found = [each for each in _inside(above, None) if fnmatchcase(os.path.basename(each), name)]
        least_depth = read.path.count(os.sep) - read.path.count(f"{os.sep}**{os.sep}")
        found = [each for each in found if each.count(os.sep) >= least_depth]
    kept = (each for each in found if not _is_among(read.left_out, os.path.basename(each)))
    return [each for each in kept if all(may_pass(each) for may_pass in read.filters)]


def _shows(root: str, sieve: Sieve, path: str) -> bool:
    """Whether a search would print any of the file. One that cannot be tried would."""
    if sieve.skips_ignored and git.line(root, "check-ignore", "--", path):
        return False
    if not sieve.patterns or not os.path.isfile(path):
        return os.path.isfile(path)
    import regex

    # Each is tried both as an extended expression and as a basic one, in which a backslash makes an operator.
    basic = [
        regex.sub(r"(\\?)([(){}|+?])", lambda at: "\\" * (not at[1]) + at[2], each) for each in sieve.patterns
    ]
    tried = [*map(regex.escape, sieve.patterns)] if sieve.is_fixed else sieve.patterns + basic
    flags = regex.MULTILINE | (regex.IGNORECASE if sieve.ignores_case else 0)
    for pattern in tried:
        try:
            with open(path, encoding="utf-8", errors="replace") as file:
                if regex.search(pattern, file.read(1_000_000), flags, timeout=1):
                    return True
        except (regex.error, RecursionError, OverflowError, ValueError, KeyError):
            continue
        except OSError as cause:
            return isinstance(cause, TimeoutError)
    return False


def _on_read(engine: Engine, read: Read) -> Iterator[Violation]:
    """A file that a search only passes through is read if the search would print a line of it."""
    sieve, matches = read.sieve, _matches(read)
    is_aimed = not read.is_glob or os.path.basename(read.path).strip("*.") != ""
    yield from on_paths(engine, matches if sieve is None or is_aimed else (), read.only_loads)
    if sieve is None:
        return
    passed = (
        []
        if is_aimed
        else [each for each in matches if not _is_among(sieve.excluded, os.path.basename(each))]
    )
    for folder in filter(os.path.isdir, matches[:50] if sieve.enters_folders else ()):
        passed += _inside(folder, sieve)
    for each in on_paths(engine, _suspects(engine, passed[:_MOST_FILES])):
        if _shows(engine.root, sieve, os.path.join(engine.root, each["path"] or "")):
            yield {**each, "fix": "Leave it out of the search, or search a narrower folder. " + each["fix"]}


def _suspects(engine: Engine, files: list[str]) -> list[str]:
    """Opening every file of a folder would take too long, so the named kinds go by name alone here."""
    values = (rule["check"].get("value") for rule in engine.of_kind("never-read") if rule["check"])
    if any(value not in credentials.NAMED for value in values):
        return files
    return list(filter(credentials.has_a_telling_name, files))


def on_shell_reads(engine: Engine, reads: Iterable[Read]) -> list[Violation]:
    return [each for read in reads for each in _on_read(engine, read)] if engine.of_kind("never-read") else []
