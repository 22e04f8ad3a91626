"""Whether a note or a candidate bears on an edit. On the hot path.

It does when it names an edited file. One that names no file that exists is matched by the words of its title,
and by the options that it rejected.
"""

from __future__ import annotations

import json
import os
from functools import cached_property

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable, Sequence
    from sqlite3 import Connection

    from sia.notes.note_types import Kept
    from sia.notes.notebook import Notebook

_MOST_BY_WORDS, _MOST_READ, _MOST_WRITTEN = 4, 3_000, 20_000
_IN_ORDER = "ORDER BY is_choice DESC, number DESC"
_READ = f"SELECT note, paths FROM loose {_IN_ORDER} LIMIT ?"
_LAST_READ = f"SELECT is_choice, number FROM loose {_IN_ORDER} LIMIT 1 OFFSET ? - 1"
# No note can fit without a term of a file's name, two of what is written, or one that names a rejected option.
_MAY_FIT = f"""SELECT note, point, paths, rejected FROM loose WHERE number IN (
    SELECT number FROM loose_term
    WHERE term IN (SELECT value FROM json_each(?)) AND (is_choice, number) >= (?, ?)
    GROUP BY number HAVING count(*) > 1 OR is_enough OR term IN (SELECT value FROM json_each(?))) {_IN_ORDER}"""


def _terms(text: str) -> set[str]:
    from sia.search import terms

    return {*terms.of(text)}


class Edit:
    """`has_read_words` says that the answer may differ for another edit of the same files."""

    def __init__(self, root: str, paths: Sequence[str], written: str, replaced: str) -> None:
        self._root, self.paths, self._written = root, paths, written[:_MOST_WRITTEN]
        self._replaced = replaced[: _MOST_WRITTEN - len(self._written)]
        self.has_read_words = False

    def is_placed(self, files: Iterable[str]) -> bool:
        return any(os.path.lexists(os.path.join(self._root, each)) for each in files)

    @cached_property
    def name_terms(self) -> set[str]:
        return _terms(" ".join(os.path.splitext(os.path.basename(path))[0] for path in self.paths))

    @cached_property
    def written_terms(self) -> set[str]:
        return _terms(f"{self._written}\n{self._replaced}")

    @cached_property
    def _letters(self) -> str:
        from sia.notes.rejections import squeezed, without_comments

        return squeezed(without_comments(self._written))

    def _writes_any(self, signs: Sequence[str], title: set[str]) -> bool:
        from sia.notes.rejections import is_written

        return any(is_written(each, self.written_terms, self._letters, title) for each in signs)

    def by_words(self, points: Iterable[tuple[str, str, Sequence[str], Sequence[str]]]) -> list[str]:
        """Each point is an id, the terms of a title, files, and the signs of what it rejected.

        Gives the ids of the few that fit best.
        """
        self.has_read_words = True
        plain, fits = _terms("use keep always never must only new"), {}
        for name, title, files, rejected in points:
            own = {*title.split()} - plain
            shared, in_names = len(own & self.written_terms), len(own & self.name_terms)
            reverses = bool(rejected) and self._writes_any(rejected, own)
            if (reverses or in_names or (shared > 1 and 3 * shared >= len(own))) and not self.is_placed(
                files
            ):
                fits[name] = 3 * reverses + (shared + 2 * in_names) / (len(own) + 2)
        return sorted(fits, key=lambda name: -fits[name])[:_MOST_BY_WORDS]


def _worded(db: Connection, edit: Edit, named: Container[str]) -> list[str]:
    read = db.execute(_READ, (_MOST_READ,))
    if all(name in named or edit.is_placed(paths.splitlines()) for name, paths in read):
        return []
    last = db.execute(_LAST_READ, (_MOST_READ,)).fetchone() or (0, 0)
    every, names = (json.dumps([*each]) for each in (edit.written_terms | edit.name_terms, edit.name_terms))
    rows = db.execute(_MAY_FIT, (every, *last, names))
    return edit.by_words(
        (name, point, paths.splitlines(), rejected.splitlines())
        for name, point, paths, rejected in rows
        if name not in named
    )


def notes(book: Notebook, edit: Edit) -> tuple[list[Kept], list[Kept]]:
    """Those about its files, and those that its words bring up."""
    named = {each["id"]: each for path in edit.paths for each in book.about(path)[::-1]}
    worded = book.using(lambda db: _worded(db, edit, named))
    return [*named.values()], [kept for name in worded if (kept := book.get(name))]
