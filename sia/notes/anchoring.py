"""Anchoring a note to what it is about, and finding that again after it has been renamed or moved."""

from __future__ import annotations

import os
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sia.base import paths, system, tree
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.notes.contents import Content, Contents, GitHistory, PastCommit, likeness, sketch

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence, Set

    from sia.notes.note_types import Freshness
    from sia.store.records import NoteAnchor
    from sia.store.store import Store

    Option = tuple[str, str | None, Content]

# How alike two must be to be one: files, definitions of one name, and what has another name.
_ALIKE, _ALIKE_NAMESAKE, _ALIKE_RENAMED = 0.45, 0.3, 0.6
_LEFTOVERS = {"__pycache__", ".DS_Store"}
# What has just been moved is among the files that changed last.
_MOST_SEARCHED = 4_000


class Found(NamedTuple):
    path: str
    symbol: str | None
    freshness: Freshness


def label(path: str, symbol: str | None) -> str:
    return f"{path}::{symbol}" if symbol else path


def _last(qualified: str) -> str:
    return qualified.rpartition(".")[2]


def _likest(
    anchor: NoteAnchor,
    last: Content | None,
    options: Sequence[Option],
    least: float,
    is_new: Callable[[str, str | None], bool],
    common: Set[str] = frozenset(),
) -> Found | None:
    """The first with the same content or, failing that, the one most like it as written or as `last` committed."""
    sketches = [anchor.get("sketch", ""), last.sketch if last else ""]

    def score(content: Content) -> float:
        if content.hash == anchor["hash"]:
            return 3
        if last and content.hash == last.hash:
            return 2
        return max(likeness(each, content.sketch, common) for each in sketches)

    for alike, (path, symbol, _) in sorted(
        ((score(each[2]), each) for each in options), key=lambda each: -each[0]
    ):
        if alike >= least and is_new(path, symbol):
            return Found(path, symbol, "fresh" if alike == 3 else "stale")
    return None


class Tracker:
    def __init__(self, store: Store) -> None:
        self._root = store.root
        self.contents = Contents(store)
        self._history = GitHistory(store.root, self.contents)

    def anchor(self, given: str, cwd: str | None = None) -> NoteAnchor:
        """From PATH or PATH::SYMBOL, as a user types it."""
        named, _, symbol = given.partition("::")
        is_here = cwd is not None and os.path.lexists(os.path.join(cwd, named))
        path = paths.within(self._root, named, cwd if is_here else None)
        if not symbol and self.contents.is_folder(path):
            return {"path": path, "hash": None, "sketch": sketch(self._folders.get(path, ()))}
        content = self.contents.of_file(path)
        if content is None:
            raise Refusal.of(
                "file-missing", f"{named} is not a file of the project.", "Check the path.", named
            )
        if not symbol:
            return {"path": path, "hash": content.hash, "sketch": content.sketch}
        parts, symbol = self.contents.parts(path), symbol.removesuffix("()")
        dotted = symbol.replace("::", ".")
        fitting = [each for each in (symbol, dotted) if each in parts][:1] or [
            each for each in parts if each.endswith(f".{dotted}")
        ]
        if len(fitting) != 1:
            message = f"{path} has {'several definitions' if fitting else 'no definition or heading'} called {symbol}."
            fix = f"Name one of {some(fitting or list(parts), 12)}." if parts else f"Give {path} alone."
            raise Refusal.of("unknown-symbol", message, fix, path)
        own = parts[fitting[0]]
        # With no sketch it cannot be taken, once deleted, for a twin that stands beside it.
        twins = sum(likeness(own.sketch, each.sketch) >= _ALIKE_RENAMED for each in parts.values()) - 1
        return {
            "path": path,
            "symbol": fitting[0],
            "hash": own.hash,
            "sketch": "" if twins > 0 else own.sketch,
        }

    def presence(self, path: str) -> NoteAnchor:
        """On a file or folder being there, whatever it holds. One that is still to come has no sketch."""
        try:
            return {**self.anchor(path or "."), "hash": None}
        except Refusal:
            return {"path": path, "hash": None}

    @cached_property
    def _statuses(self) -> dict[str, os.stat_result]:
        return tree.statuses(self._root)

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        """Each folder's files, by their paths within it."""
        found: dict[str, list[str]] = {}
        for path in self._statuses:
            for end in (at for at, char in enumerate(path) if char == "/"):
                found.setdefault(path[:end], []).append(path[end:])
        return found

    @cached_property
    def stamp(self) -> str:
        """A value that changes with any file, so that what is gone is looked for once for each state of the tree."""
        return f"tree {len(self._statuses)} {sum(map(system.changed_at, self._statuses.values()))}"

    def _others(self, path: str) -> list[str]:
        """Where `path` may have gone: files of its name, then those that changed last, of its kind before others."""
        (stem, ending), statuses = os.path.splitext(os.path.basename(path)), self._statuses

        def order(other: str) -> tuple[bool, bool, int, str]:
            own = os.path.splitext(os.path.basename(other))
            return own[0] != stem, own[1] != ending, -system.changed_at(statuses[other]), other

        return sorted(statuses.keys() - {path}, key=order)[:_MOST_SEARCHED]

    def in_place(self, anchor: NoteAnchor, path: str, symbol: str | None) -> Found | None:
        if anchor["hash"] is None:
            is_there = self.contents.is_folder(path) and {*os.listdir(f"{self._root}/{path}")} - _LEFTOVERS
            return Found(path, None, "fresh") if is_there or self.contents.of_file(path) else None
        content = self.contents.parts(path).get(symbol) if symbol else self.contents.of_file(path)
        return content and Found(path, symbol, "fresh" if content.hash == anchor["hash"] else "stale")

    def _newness(self, path: str, former: PastCommit | None, since: int) -> Callable[[str, str | None], bool]:
        """Where git cannot tell, a file that is untouched `since` the note was there all along, unless its folder moved."""
        is_left = os.path.isdir(os.path.join(self._root, os.path.dirname(path)))

        def is_new(other: str, symbol: str | None) -> bool:
            if former:
                return not former.has(other, symbol)
            return not is_left or system.changed_at(os.lstat(os.path.join(self._root, other))) >= since

        return is_new

    def _folder(self, anchor: NoteAnchor, path: str, since: int) -> Found | None:
        former = self._history.last_with(path, None)
        held = [each[len(path) :] for each in former.files if each.startswith(f"{path}/")] if former else []
        sketches, is_new = {anchor.get("sketch", ""), sketch(held)} - {""}, self._newness(path, former, since)
        scores = {
            other: max((own == each) + likeness(own, each) for each in sketches)
            + (os.path.basename(other) == os.path.basename(path)) / 4
            for other, files in (self._folders.items() if sketches else ())
            for own in [sketch(files)]
            # One file's name tells two folders apart only if it is a name of its own.
            if len(files) > 1 or not os.path.basename(files[0]).startswith(("__init__.", "index.", "."))
        }
        ranked = sorted(scores, key=lambda other: (-scores[other], other))
        found = next((each for each in ranked if scores[each] >= _ALIKE_RENAMED and is_new(each, None)), None)
        found = found or (path if self.contents.is_folder(path) else None)
        return None if found is None else Found(found, None, "fresh")

    def _file(self, anchor: NoteAnchor, path: str, former: PastCommit | None, since: int) -> Found | None:
        """An empty file is like every other, and is not followed. Lines that many files have do not count."""
        options: list[Option] = [
            (other, None, content)
            for other in self._others(path)
            if (content := self.contents.of_file(other)) and (self.contents.text(other) or "").strip()
        ]
        marks = Counter(mark for _, _, content in options for mark in content.sketch.split())
        common = {mark for mark, times in marks.items() if times > 2}
        last = former.of_file(path) if former else None
        return _likest(anchor, last, options, _ALIKE, self._newness(path, former, since), common)

    def _parts(self, path: str) -> Iterator[Option]:
        return ((path, name, content) for name, content in self.contents.parts(path).items())

    def _symbol(self, anchor: NoteAnchor, path: str, symbol: str, since: int) -> Found | None:
        """Under its name in any file, or else under another in its own file or in what that has become."""
        former, name = self._history.last_with(path, symbol), _last(symbol)
        last = former.parts(path)[symbol] if former else None
        is_new = self._newness(path, former, since)
        holders = [each for each in (path, *self._others(path)) if name in (self.contents.text(each) or "")]
        namesakes = [each for other in holders for each in self._parts(other) if _last(each[1] or "") == name]
        if not former and not anchor.get("sketch"):
            namesakes = [each for each in namesakes if each[0] != path]
        if found := _likest(anchor, last, namesakes, _ALIKE_NAMESAKE, is_new):
            return found
        if former and self.contents.text(path) is None:
            whole = former.of_file(path)
            moved = self._file({"path": path, "hash": whole.hash}, path, former, since)
            if moved is None:
                return None
            if found := self.in_place(anchor, moved.path, symbol):
                return found
            options = [each for each in self._parts(moved.path) if each[1] not in former.parts(path)]
        else:
            options = list(self._parts(path)) if former or anchor.get("sketch") else []
        telling = [each for each in options if len(each[2].sketch.split()) > 1]
        return _likest(anchor, last, telling, _ALIKE_RENAMED, is_new)

    def elsewhere(self, anchor: NoteAnchor, path: str, symbol: str | None, since: int = 0) -> Found | None:
        """Where it has gone from `path`. The note was written at `since`, in nanoseconds."""
        if anchor["hash"] is None:
            former = self._history.last_with(path, None)
            if former is None and "sketch" not in anchor and path == anchor["path"]:
                return Found(path, None, "fresh")
            if path in former.files if former else os.path.splitext(path)[1]:
                moved = self._file(anchor, path, former, since)
                if moved or former:
                    return moved and moved._replace(freshness="fresh")
            return self._folder(anchor, path, since)
        if symbol:
            return self._symbol(anchor, path, symbol, since)
        return self._file(anchor, path, self._history.last_with(path, None), since)
