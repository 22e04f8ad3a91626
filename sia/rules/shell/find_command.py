"""find: the paths it would pick, as globs, and what it would do with them."""

from __future__ import annotations

import os

from sia.rules.shell import marks
from sia.rules.shell.effects import Target
from sia.rules.shell.marks import substituted
from sia.rules.shell.state import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.rules.shell.effects import Command

_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_WRITES = ("-fprint", "-fprint0", "-fprintf", "-fls")
_PATHS = ("-path", "-ipath", "-wholename")
_NAMES = ("-name", "-iname")
_NEUTRAL = ("-maxdepth", "-mindepth", "-printf", *_WRITES)
_VALUED = frozenset(
    [
        *(
            *_PATHS,
            *_NAMES,
            *_NEUTRAL,
            "-type",
            "-xtype",
            "-regex",
            "-iregex",
            "-regextype",
            "-size",
            "-perm",
        ),
        *("-user", "-group", "-uid", "-gid", "-links", "-inum", "-samefile", "-lname", "-newer", "-newermt"),
        *("-mtime", "-atime", "-ctime", "-mmin", "-amin", "-cmin", "-anewer", "-cnewer", "-fstype"),
    ]
)
_MOST_PATHS = 300


class Search:
    def __init__(self, command: Command) -> None:
        self.folder = command.folder
        self.starts: list[str] = []
        self.terms: list[tuple[str, str | None]] = []
        self.actions: list[list[str]] = []
        rest = iter(command.words[1:])
        for word in rest:
            if word in ("-H", "-L", "-P", "-E", "--"):
                continue
            if not self.terms and not word.startswith("-") and word not in ("(", "!"):
                self.starts.append(word)
                continue
            self.terms.append((word, next(rest, "") if word in _VALUED else None))
            if word in _RUNS:
                self.actions.append([])
                while (each := next(rest, ";")) != ";" and (each, self.actions[-1][-1:]) != ("+", ["{}"]):
                    self.actions[-1].append(each)

    def _values(self, *names: str) -> list[str]:
        return [value or "" for name, value in self.terms if name in names]

    def _tests(self) -> tuple[list[tuple[str, str]], list[str]]:
        """The name and path tests that pick files, and the globs that leave some out."""
        picking: list[tuple[str, str]] = []
        excluded: list[str] = []
        negated = False
        for name, value in self.terms[:200]:
            if name == "-prune" and ("-o", None) in self.terms:
                excluded += [glob for _, glob in picking]
                picking = []
            elif name in (*_NAMES, *_PATHS) and negated:
                excluded += [marks.as_glob(value or "")] * (name in _PATHS)
            elif name in (*_NAMES, *_PATHS):
                picking.append((name, marks.as_glob(value or "")))
            negated = name in ("!", "-not")
        return picking, excluded

    def _without(self, start: str, excluded: list[str]) -> list[str] | None:
        """The folders in `start` that are searched, when some are left out."""
        try:
            with os.scandir(joined(self.folder, start)) as entries:
                names = sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
        except (OSError, ValueError):
            return None
        kept = [
            f"{start}/{name}"
            for name in names[:_MOST_PATHS]
            if not any(
                marks.matches(glob[:200], spelling)
                for glob in excluded[:20]
                for spelling in (name, f"{start}/{name}", f"{start}/{name}/")
            )
        ]
        return kept if len(kept) < len(names) <= _MOST_PATHS else None

    def paths(self) -> list[str]:
        picking, excluded = self._tests()
        starts = self.starts or ["."]
        is_filtered = any(
            name in ("-empty", "!", "-not") or (name in _VALUED and name not in _NEUTRAL)
            for name, _ in self.terms
        )
        if not is_filtered:
            return [f"{start}/{marks.STAR}" for start in starts] if self._values("-mindepth") else starts
        if len(starts) > 20:
            return starts
        names = [marks.activate(glob) for test, glob in picking if test in _NAMES]
        whole = [marks.activate(glob) for test, glob in picking if test in _PATHS]
        leaves = [marks.UNKNOWN if name == marks.STAR else name for name in names] or [marks.UNKNOWN]
        if whole and not names:
            return [glob.replace(marks.STAR + "/", marks.STAR * 2 + "/") for glob in whole]
        deep = "" if self._values("-maxdepth") == ["1"] else f"{marks.STAR * 2}/"
        found = []
        for start in starts:
            kept = self._without(start, excluded) if excluded and deep else None
            folders = (
                [f"{start}/{deep}"] if kept is None else [f"{start}/", *(f"{each}/{deep}" for each in kept)]
            )
            is_file = os.path.isfile(joined(self.folder, start))
            found += [start] if is_file else [folder + leaf for folder in folders for leaf in leaves]
        return found

    def printed(self) -> str:
        return marks.UNKNOWN if self.actions or self._values("-printf") else "\n".join(self.paths())

    def commands(self) -> list[list[str]]:
        actions = [action for action in self.actions if action]
        paths = self.paths() if actions else []
        if len(paths) * sum(map(len, actions)) > 20_000:
            paths = [marks.UNKNOWN]
        return [substituted(action, "{}", path) for action in actions for path in paths]

    def targets(self) -> list[Target]:
        found = [Target(path) for path in self._values(*_WRITES)]
        if self._values("-delete"):
            # With a test, only what matches goes: -delete leaves a folder that still holds anything.
            found += [Target(path, whole=marks.STAR * 2 not in path, removes=True) for path in self.paths()]
        return found
