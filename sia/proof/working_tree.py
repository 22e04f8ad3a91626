"""The working tree as proof sees it: its content, less the documents and outputs that no test depends on."""

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeVar

from sia.base.hashes import canonical, digest
from sia.code.languages import ROWS
from sia.proof import recent_runs, snapshot
from sia.proof.snapshot import Snapshot
from sia.store.store import Store

T = TypeVar("T")
_DECLARATIVE = ("css", "less", "scss", "graphql", "nix", "prisma", "terraform")
_ENDINGS = {mark for row, marks in ROWS if row.name not in _DECLARATIVE for mark in marks.split()}


def is_source(path: str) -> bool:
    return os.path.splitext(path)[1].lower() in _ENDINGS


class Tree:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.content = snapshot.take(store)
        self._known: dict[str, Any] = {}

    def once(self, key: str, make: Callable[[], T]) -> T:
        """What is worked out from one look at the files holds for as long as that look does."""
        if key not in self._known:
            self._known[key] = make()
        found: T = self._known[key]
        return found

    @cached_property
    def _exempt(self) -> set[str]:
        return recent_runs.exempt_files(self.store)

    def changed_since(self, before: Snapshot, outputs: Iterable[str] = ()) -> list[str]:
        return self.counted(snapshot.differing(before, self.content), outputs)

    def counted(self, paths: Iterable[str], outputs: Iterable[str] = ()) -> list[str]:
        exempt = self._exempt.union(outputs)
        return [path for path in paths if path not in exempt]

    def token(self, outputs: Iterable[str] = (), content: Snapshot | None = None) -> str:
        """One hash of everything that counts, which another clone can compare with its own."""
        exempt, content = self._exempt.union(outputs), self.content if content is None else content
        return digest(canonical({path: held for path, held in content.items() if path not in exempt}), 16)
