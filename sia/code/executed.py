"""What each test file executed when it last ran in this checkout.

`proof/executions.py` writes the record after a run of a check. Losing it loses nothing: the imports are asked instead.
A function is named as the index names it. One that the index does not name counts as what encloses it.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple

from sia.store import json_files, layout

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
    from typing import Any

NAME = "executed.json"
# A file, and a qualified name in it.
Function = tuple[str, str]
# Stands for the code of a file that is outside every definition.
MODULE_CODE = ""


class Keeper(NamedTuple):
    """A Python function that may have kept a result for other test files of the process."""

    path: str
    name: str
    # Whether the result can be used without running the function. If not, whoever uses it runs the function.
    is_cache: bool
    # The functions of each file that the result may come from, itself included.
    beneath: Mapping[str, Sequence[str]]


class Recording(NamedTuple):
    """One test file, in one check."""

    check: str
    test: str
    # The functions of each file that ran for its collection, its tests, and their fixtures and hooks.
    ran: Mapping[str, Sequence[str]]
    # Those that ran as other modules were imported, or outside any test file. All the files of a process share these.
    # JavaScript's runners load modules anew for each test file, so there it is only each module's `MODULE_CODE`.
    loading: Mapping[str, Sequence[str]]
    # Why it may have executed more than this, as in "started a process". Empty when it is fully known.
    gap: str
    # The hash that each file of the project had then.
    content: Mapping[str, str]
    keepers: Sequence[Keeper]

    def holds(self, hash_now: Callable[[str], str | None]) -> bool:
        """Whether the test file, and each file whose code it ran or loaded, is as it was."""
        return all(hash_now(path) == self.content.get(path) for path in {self.test, *self.ran, *self.loading})


def packed(recordings: Iterable[Recording]) -> dict[str, Any]:
    """What recordings share is stored once."""
    shared: dict[int, tuple[int, object]] = {}

    def place(value: object) -> int:
        return shared.setdefault(id(value), (len(shared), value))[0]

    rows = [
        (check, test, ran, place(loading), gap, place(content), keepers)
        for check, test, ran, loading, gap, content, keepers in recordings
    ]
    return {"rows": rows, "shared": [value for _, value in shared.values()]}


def unpacked(stored: Mapping[str, Any]) -> list[Recording]:
    shared = stored.get("shared", ())
    return [
        Recording(
            check, test, ran, shared[loading], gap, shared[content], [Keeper(*each) for each in keepers]
        )
        for check, test, ran, loading, gap, content, keepers in stored.get("rows", ())
    ]


def has_any(functions: Mapping[str, Sequence[str]], wanted: Collection[Function]) -> bool:
    """A definition that is wanted stands for those inside it."""
    return any(
        (path, ".".join(parts[:end])) in wanted
        for path in {path for path, _ in wanted}.intersection(functions)
        for parts in (name.split(".") for name in functions[path])
        for end in range(1, len(parts) + 1)
    )


def keeping(recordings: Sequence[Recording], functions: Collection[Function]) -> list[Keeper]:
    """Those that may hold what these functions gave, or what another such keeper gave."""
    found: dict[Function, Keeper] = {}
    while functions:
        new = {
            (keeper.path, keeper.name): keeper
            for each in recordings
            for keeper in each.keepers
            if (keeper.path, keeper.name) not in found and has_any(keeper.beneath, functions)
        }
        found |= new
        functions = new.keys()
    return list(found.values())


class Executed:
    def __init__(self, root: str) -> None:
        stored = json_files.load_sealed(os.path.join(root, layout.FOLDER, "local", NAME)) or {}
        self.recordings = unpacked(stored)

    @property
    def tests(self) -> set[str]:
        """The test files that were recorded."""
        return {each.test for each in self.recordings}

    def gaps(self) -> dict[str, str]:
        """The test files that may have executed more than was recorded, each with why."""
        return {each.test: each.gap for each in self.recordings if each.gap}

    def holding(self, hash_now: Callable[[str], str | None]) -> set[str]:
        """The test files whose record speaks for today's files. `hash_now` gives a file's hash, as the index has it."""
        return self.tests - {each.test for each in self.recordings if not each.holds(hash_now)}
