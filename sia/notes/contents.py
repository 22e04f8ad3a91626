"""The content that an anchor stands for, now or at a past commit: a file, a definition or a section of prose."""

from __future__ import annotations

import os
import re
from binascii import crc32
from functools import cached_property
from textwrap import dedent
from typing import TYPE_CHECKING, NamedTuple

from sia.base import git, paths, text
from sia.base.hashes import digest
from sia.code import roles
from sia.code.languages import Languages
from sia.search import passages

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Set

    from sia.store.store import Store


_SKETCH = 12
# Comments and imports are much the same from file to file, so they say nothing of which file this is.
_BOILERPLATE = r"(?ms)^\s*/\*.*?\*/|^[ \t]*(?:#|//|--|(?:import|from \S+ import|package|using) )[^\n]*"


class Content(NamedTuple):
    hash: str
    sketch: str


def sketch(lines: Iterable[str]) -> str:
    marks = {crc32(own.encode("utf-8", "replace")) >> 12 for line in lines if len(own := line.strip()) > 3}
    return " ".join(f"{mark:05x}" for mark in sorted(marks)[:_SKETCH])


def _content(lines: list[str], name: str = "") -> Content:
    """Blank lines, line ends and depth of indentation do not count. Nor does its own name, so a rename is seen as one."""
    body = dedent("\n".join(line.rstrip() for line in lines if line.strip()))
    body = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "", body) if name else body
    return Content(digest(body, 16), sketch(re.sub(_BOILERPLATE, "", body).split("\n")))


def likeness(first: str, second: str, common: Set[str] = frozenset()) -> float:
    """An estimate, from two sketches, of the share of their lines that two texts have in common.

    The `common` marks do not count, and one line in common is chance.
    """
    one, other = set(first.split()), set(second.split())
    least = {*sorted(one | other)[:_SKETCH]} - common
    shared = len(one & other & least)
    return shared / len(least) if shared > 1 else 0.0


def of_text(held: str) -> Content:
    return _content(held.split("\n"))


class Contents:
    """Reads each file once. Secrets files and anything outside the project count as absent."""

    def __init__(self, store: Store) -> None:
        self._root = store.root
        self._languages = Languages(store.root, store.config.get("languages"))
        self._texts: dict[str, str | None] = {}
        self._files: dict[str, Content | None] = {}
        self._parts: dict[str, dict[str, Content]] = {}

    def _is_own(self, path: str) -> bool:
        return paths.resolve(self._root, path) is not None and not paths.keeper(path)

    def is_folder(self, path: str) -> bool:
        return self._is_own(path) and os.path.isdir(os.path.join(self._root, path))

    def text(self, path: str) -> str | None:
        if path not in self._texts:
            is_readable = self._is_own(path) and roles.reason_to_skip(path) != "secret"
            self._texts[path] = text.try_read(os.path.join(self._root, path)) if is_readable else None
        return self._texts[path]

    def of_file(self, path: str) -> Content | None:
        if path not in self._files:
            full, held = os.path.join(self._root, path), self.text(path)
            if held is not None:
                self._files[path] = of_text(held)
            else:
                # What is not read as text is known by its size alone, which gives nothing of a secret away.
                is_there = self._is_own(path) and os.path.isfile(full)
                self._files[path] = Content(digest(str(os.path.getsize(full)), 16), "") if is_there else None
        return self._files[path]

    def _spans(self, path: str, held: str) -> list[tuple[str, str, int, int]]:
        if language := self._languages.of(path, held[:200].partition("\n")[0]):
            from sia.code.extraction import extract

            return [
                (each.qualified, each.name, each.line, each.end_line)
                for each in extract(language, held).symbols
            ]
        sections = passages.of_prose(held, held.count("\n") + 1)
        return [(each.title, each.title, each.line, each.end_line) for each in sections if each.title]

    def parts_in(self, path: str, held: str) -> dict[str, Content]:
        """Definitions by their qualified names, or sections by their headings. Those of one name count as one."""
        lines, found = held.split("\n"), dict[tuple[str, str], list[str]]()
        for qualified, name, line, end_line in self._spans(path, held):
            found.setdefault((qualified, name), []).extend(lines[line - 1 : end_line])
        return {qualified: _content(own, name) for (qualified, name), own in found.items()}

    def parts(self, path: str) -> dict[str, Content]:
        if path not in self._parts:
            held = self.text(path)
            self._parts[path] = self.parts_in(path, held) if held else {}
        return self._parts[path]


_MOST_COMMITS = 8


class PastCommit:
    """The project when an anchor's subject was last there. What stood beside it then is not where it went."""

    def __init__(self, root: str, revision: str, contents: Contents) -> None:
        self._root, self._revision, self._contents = root, revision, contents
        self._parts: dict[str, dict[str, Content]] = {}

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(git.paths(self._root, "ls-tree", "-r", "--name-only", self._revision) or ())

    def _text(self, path: str) -> str:
        held = git.contents(self._root, self._revision, [path]) if path in self.files else {}
        return held.get(path, b"").decode("utf-8-sig", "replace")

    def of_file(self, path: str) -> Content:
        return of_text(self._text(path))

    def parts(self, path: str) -> dict[str, Content]:
        if path not in self._parts:
            held = self._text(path)
            self._parts[path] = self._contents.parts_in(path, held) if held else {}
        return self._parts[path]

    def has(self, path: str, symbol: str | None) -> bool:
        if symbol:
            return symbol in self.parts(path)
        return path in self.files or any(each.startswith(f"{path}/") for each in self.files)


class GitHistory:
    def __init__(self, root: str, contents: Contents) -> None:
        self._root, self._contents = root, contents
        self._commits: dict[str, PastCommit] = {}
        self._last: dict[tuple[str, str | None], PastCommit | None] = {}

    def _revisions(self, path: str, symbol: str | None) -> Iterator[str]:
        yield "HEAD"
        naming = [f"-S{symbol.rpartition('.')[2]}"] if symbol else []
        options = ("--format=%H", "--no-show-signature", "--no-follow", "--no-textconv", f"-{_MOST_COMMITS}")
        for only in [naming, []] if naming else [[]]:
            commits = git.line(self._root, "log", *options, *only, "--", f":(literal){path}")
            yield from (f"{commit}^" for commit in (commits or "").split())

    def last_with(self, path: str, symbol: str | None) -> PastCommit | None:
        """None outside git, and for what was never committed."""
        if (path, symbol) not in self._last:
            commits = (
                self._commits.setdefault(each, PastCommit(self._root, each, self._contents))
                for each in self._revisions(path, symbol)
            )
            self._last[path, symbol] = next((each for each in commits if each.has(path, symbol)), None)
        return self._last[path, symbol]
