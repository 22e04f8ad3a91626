"""The project's paths and manifests. Each view of them is made when it is first asked for."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any

from sia.base import manifests

# One edited file needs a few searches, and that many scans cost less than an index of every name.
_SEARCHES_BEFORE_INDEXING = 24


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def base_name(path: str) -> str:
    return path.rpartition("/")[2]


def stem(path: str) -> str:
    return base_name(path).partition(".")[0]


def inside(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def join(folder: str, relative: str) -> str:
    """Starts with `..` or `/` when it leaves the project, and so matches no file."""
    joined = posixpath.normpath(posixpath.join(folder, relative))
    return "" if joined == "." else joined


def upwards(folder: str) -> Iterator[str]:
    """`folder`, then each one above it. The project's root is the empty string."""
    while folder:
        yield folder
        folder = parent(folder)
    yield ""


def closest(path: str, candidates: Collection[str]) -> list[str]:
    """Those that share the most folders with `path`."""
    for folder in upwards(parent(path)):
        if found := [each for each in candidates if not folder or each.startswith(f"{folder}/")]:
            return found
    return []


def strings(value: object) -> list[str]:
    """A manifest's field that should be a string or a list of them."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


class Tree:
    def __init__(
        self,
        paths: Collection[str],
        read: Callable[[str], str | None],
        declared: Callable[[], Mapping[str, str]],
    ) -> None:
        self._paths = paths
        self._read = read
        self._searches = 0
        self.lines = cache(lambda path: self.text(path).split("\n"))
        self.declared = cache(declared)
        self.text = cache(self._text)
        self.data = cache(self._data)
        self.ending = cache(self._ending)
        self.nearest = cache(self._nearest)

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(self._paths)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._paths:
            found.setdefault(path[path.rfind("/") + 1 :], []).append(path)
        return found

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._paths:
            found.setdefault(parent(path), []).append(path)
        return found

    @cached_property
    def folders(self) -> frozenset[str]:
        found = level = {path.rpartition("/")[0] for path in self._paths}
        while level := set(map(parent, level)) - found:
            found |= level
        return frozenset(found)

    @cached_property
    def folder_names(self) -> frozenset[str]:
        return frozenset(map(base_name, self.folders))

    def _text(self, path: str) -> str:
        return (self._read(path) or "") if path in self.files else ""

    def _data(self, path: str) -> dict[str, Any]:
        return manifests.load(path, self.text(path))

    def _ending(self, suffix: str) -> list[str]:
        """The files whose last parts are `suffix`."""
        self._searches += 1
        if self._searches <= _SEARCHES_BEFORE_INDEXING:
            return sorted(path for path in self._scan(f"/{suffix}\0") if path in self.files)
        named = self._by_name.get(base_name(suffix), ())
        return sorted(path for path in named if path == suffix or path.endswith(f"/{suffix}"))

    @cached_property
    def _joined(self) -> str:
        return "\0/" + "\0/".join(self._paths) + "\0"

    def _scan(self, ending: str) -> Iterator[str]:
        joined, at = self._joined, 0
        while (at := joined.find(ending, at + 1)) > 0:
            yield joined[joined.rfind("\0", 0, at) + 2 : at + len(ending) - 1]

    def _nearest(self, folder: str, *names: str) -> str | None:
        return self.first(inside(above, name) for above in upwards(folder) for name in names)

    def first(self, candidates: Iterable[str]) -> str | None:
        files = self.files
        return next((each for each in candidates if each in files), None)

    def listing(self, folder: str, extensions: str | tuple[str, ...]) -> list[str]:
        return sorted(path for path in self._by_folder.get(folder, ()) if path.endswith(extensions))

    def below(self, folder: str, extensions: str | tuple[str, ...]) -> list[str]:
        start = f"{folder}/" if folder else ""
        return sorted(path for path in self._paths if path.startswith(start) and path.endswith(extensions))
