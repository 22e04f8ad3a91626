"""What the record of one run says of an edit that stayed inside function bodies.

A test file that entered none of the edited functions takes the same steps as before, and so enters none now.
"""

from __future__ import annotations

import os
import re
import sys
from functools import cached_property, partial
from typing import TYPE_CHECKING

from sia.base import text
from sia.base.findings import some
from sia.code import executed
from sia.proof import executions, function_bodies
from sia.proof.runners import runner
from sia.store import config

if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.proof.run_records import Receipt
    from sia.proof.working_tree import Tree

# These run a function's code without the interpreter entering it.
_COMPILERS = r"(?i)jit\b|\b(?:numba|triton|taichi|cython|torch|tensorflow|jax|warp|pythran)\b"


class BodyEdits:
    def __init__(self, tree: Tree, run: Receipt | None, command: str) -> None:
        self._tree, self._command, self._folder = tree, command, run.get("folder", "") if run else ""
        check = config.checks(tree.store.config).get(run["check"]) if run else None
        is_wanted = check and check.get("record", True)
        recordings, self._bodies = executions.of_run(tree.store, run["id"]) if run and is_wanted else ([], {})
        self._all = recordings
        self._recordings = [each for each in recordings if each.gap != executions.FAILED]
        self.tests = {each.test for each in recordings}
        # The test files for which the record speaks in place of the imports.
        self.known = {each.test for each in self._recordings}

    def _edited(self, path: str) -> list[str] | None:
        """None when more than function bodies may have changed."""
        store, before = self._tree.store, self._bodies.get(path)
        after = before and executions.bodies(store, path, self._tree.content[path])
        if not before or not after or before["rest"] != after["rest"]:
            return None
        source = text.try_read(os.path.join(store.root, path)) or ""
        compiles = partial(function_bodies.compiles, path, source)
        if not store.log.memo(f"compiles {path}", f"{sys.version} {self._tree.content[path]}", compiles):
            return None
        return [name for name, held in before["hashes"].items() if after["hashes"].get(name) != held] or None

    def _for_unrun(self, path: str, name: str, importing: set[str]) -> dict[str, str]:
        """For a function that no test ran. One test file is enough to show that its file still loads."""
        loading = [each for each in self._recordings if each.test in importing and path in each.loading]
        if loading and not re.search(
            _COMPILERS, text.try_read(os.path.join(self._tree.store.root, path)) or ""
        ):
            importing = {
                min(loading, key=lambda each: (path not in each.ran, sum(map(len, each.ran.values())))).test
            }
        return dict.fromkeys(importing, f"it imports {path}, and no test ran {name}")

    def reached(
        self, path: str, importing: set[str], reaching: Callable[[str], set[str]]
    ) -> dict[str, str] | None:
        """Each test file that the edits to `path` reach, with why. None when the record cannot say.

        `reaching` gives the test files that can reach a file, by their imports.
        """
        edited = self._edited(path)
        if edited is None:
            return None
        found: dict[str, list[str]] = {}
        unrun: dict[str, str] = {}
        for name in edited:
            running = [each for each in self._recordings if name in each.ran.get(path, ())]
            if any(name in each.loading.get(path, ()) for each in self._recordings) or not (
                running or importing
            ):
                return None
            if not running:
                unrun = self._for_unrun(path, name, importing)
            for each in running:
                found.setdefault(each.test, []).append(name)
        sharing: dict[str, str] = {}
        for keeper in executed.keeping(self._all, {(path, name) for name in edited}):
            users = {each.test for each in self._recordings if keeper.name in each.ran.get(keeper.path, ())}
            why = f"it may use a result that {keeper.name or keeper.path} keeps"
            sharing = (
                dict.fromkeys(users | reaching(keeper.path) if keeper.is_cache else users, why) | sharing
            )
        gaps = {each.test: f"it {each.gap}" for each in self._recordings if each.gap}
        return unrun | sharing | gaps | {test: f"it ran {some(names, 3)}" for test, names in found.items()}

    @cached_property
    def _is_runner_alone(self) -> bool:
        return runner.is_alone(os.path.join(self._tree.store.root, self._folder), self._command)

    def unwatched(self, path: str, users: set[str]) -> set[str]:
        """Those of a file's users that the command may have run where nothing recorded them."""
        if not self._is_runner_alone:
            return users
        # pytest's process is recorded from its start. The main process of a JavaScript runner is not.
        loaded = {file for each in self._recordings for file in each.loading}
        return set() if path.endswith(".py") else users - loaded
