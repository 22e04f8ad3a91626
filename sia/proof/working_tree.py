"""The working tree as proof sees it: its content, less the documents and outputs that no test depends on."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any, TypeVar

from sia.base.hashes import canonical, digest
from sia.code.languages import ROWS
from sia.code.roles import is_test_file
from sia.proof import check_scope, recent_runs, snapshot
from sia.proof.snapshot import Snapshot
from sia.store import config
from sia.store.store import Store

T = TypeVar("T")
_DECLARATIVE = ("css", "less", "scss", "graphql", "nix", "prisma", "terraform")
_FAMILIES = (r"[cm]?[jt]sx?|vue|svelte", "java|kt|scala|groovy", "c|h|cc|cpp|hpp")
_ENDINGS = {mark for row, marks in ROWS if row.name not in _DECLARATIVE for mark in marks.split()}


def is_source(path: str) -> bool:
    return os.path.splitext(path)[1].lower() in _ENDINGS


def _family(path: str) -> str:
    ending = os.path.splitext(path)[1].lower()
    return next((kind for kind in _FAMILIES if re.fullmatch(kind, ending[1:])), ending)


class Tree:
    def __init__(self, store: Store, checks: Collection[str] | None = None) -> None:
        """`checks` are those in question. The default is those that the current change reaches."""
        self.store, self.checks = store, checks
        self.content = snapshot.take(store)
        self._known: dict[str, Any] = {}

    def again(self) -> "Tree":
        """A new look, with the same checks in question."""
        return Tree(self.store, self.checks)

    @cached_property
    def scopes(self) -> check_scope.Scopes:
        checks = config.checks(self.store.config)
        if not check_scope.are_scoped(checks):
            return check_scope.Scopes(checks, {})
        from sia.proof import check_needs

        return check_scope.Scopes(checks, check_needs.layout(self.store, self.content))

    def reaching(self, name: str, changed: Iterable[str]) -> list[str]:
        """The edits that can reach a check. Nothing shows who imported a file that is gone, so its language decides."""
        scope = check_scope.Scope(config.checks(self.store.config)[name])

        def may_be_missed(path: str) -> bool:
            if path in self.content or not is_source(path) or is_test_file(path):
                return False
            own = self.once(
                f"languages {name}", lambda: {_family(each) for each in self.content if scope.covers(each)}
            )
            return _family(path) in own

        return [
            path
            for path in changed
            if scope.covers(path) or self.scopes.reaches(name, path) or may_be_missed(path)
        ]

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
