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
from sia.proof import executions, function_bodies
from sia.proof.kept_results import Kept
from sia.proof.runners import runner
from sia.store import config

if TYPE_CHECKING:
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

    def reached(self, path: str, importing: set[str]) -> dict[str, str] | None:
        """Each test file that the edits to `path` reach, with why. None when the record cannot say."""
        edited = self._edited(path)
        if edited is None:
            return None
        kept = Kept({each: held["keeping"] for each, held in self._bodies.items()})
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
            functions = {(path, name)}
            for each in running:
                # What a test file keeps for itself, only those that import it can use.
                ran = [(file, one) for file, names in each.ran.items() if file != each.test for one in names]
                is_cached, guards = kept.keepers((path, name), ran)
                if is_cached:
                    return None
                functions |= guards
            for each in self._recordings:
                own = sorted(one for file, one in functions if one in each.ran.get(file, ()))
                if own:
                    found.setdefault(each.test, []).append(
                        name if name in own else f"{own[0]}, which may keep a result"
                    )
        gaps = {each.test: f"it {each.gap}" for each in self._recordings if each.gap}
        return (
            unrun
            | gaps
            | {test: f"it ran {some(list(dict.fromkeys(names)), 3)}" for test, names in found.items()}
        )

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
