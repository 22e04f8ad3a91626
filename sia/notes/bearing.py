"""Whether a note or a candidate bears on an edit. On the hot path.

It does when it names an edited file. One that names no file that exists is matched by the words of its title.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from sia.notes.note_types import Kept
    from sia.notes.notebook import Notebook

_MOST_BY_WORDS, _MOST_READ, _MOST_WRITTEN = 4, 3_000, 20_000
_LOOSE = "SELECT note, point, paths FROM loose WHERE is_choice = ? ORDER BY number DESC LIMIT ?"


class Edit:
    """`has_read_words` says that the answer may differ for another edit of the same files."""

    def __init__(self, root: str, paths: Sequence[str], written: str) -> None:
        self._root, self.paths, self.written = root, paths, written[:_MOST_WRITTEN]
        self.has_read_words = False

    def is_placed(self, files: Iterable[str]) -> bool:
        return any(os.path.lexists(os.path.join(self._root, each)) for each in files)

    def by_words(self, points: Sequence[tuple[str, str, Sequence[str]]]) -> list[str]:
        """Each point is an id, the terms of a title, and files. Gives the ids of the few that fit best."""
        if not points:
            return []
        from sia.search import terms

        names = {*terms.of(" ".join(os.path.splitext(os.path.basename(path))[0] for path in self.paths))}
        written, plain = {*terms.of(self.written)}, {*terms.of("use keep always never must only new")}
        fits = {}
        for name, title, files in points:
            self.has_read_words = self.has_read_words or not self.is_placed(files)
            own = {*title.split()} - plain
            shared = len(own & written)
            if (own & names or (shared > 1 and 3 * shared >= len(own))) and not self.is_placed(files):
                fits[name] = (shared + 2 * len(own & names)) / (len(own) + 2)
        return sorted(fits, key=lambda name: -fits[name])[:_MOST_BY_WORDS]


def notes(book: Notebook, edit: Edit) -> tuple[list[Kept], list[Kept]]:
    """Those about its files, and those that its words bring up."""
    named = {each["id"]: each for path in edit.paths for each in book.about(path)[::-1]}
    rows = book.rows(_LOOSE, 1, _MOST_READ)
    rows += book.rows(_LOOSE, 0, _MOST_READ - len(rows))
    points = [(name, point, paths.splitlines()) for name, point, paths in rows if name not in named]
    return [*named.values()], [kept for name in edit.by_words(points) if (kept := book.get(name))]
