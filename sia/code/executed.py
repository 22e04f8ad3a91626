"""What each test file executed when it last ran in this checkout.

`proof/executions.py` writes the record after a run of a check. Losing it loses nothing: the imports are asked instead.
A function is named as the index names it. One that the index does not name counts as what encloses it.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple

from sia.store import json_files, layout

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any

NAME = "executed.json"
# Stands for the code of a file that is outside every definition.
TOP_LEVEL = ""


class Recording(NamedTuple):
    """One test file, in one check."""

    check: str
    test: str
    # The functions of each file that ran for its collection, its tests, and their fixtures and hooks.
    ran: Mapping[str, Sequence[str]]
    # Those that ran as other modules were imported, or outside any test file. All the files of a process share these.
    # JavaScript's runners load modules anew for each test file, so there it is only each module's `TOP_LEVEL`.
    loading: Mapping[str, Sequence[str]]
    # Why it may have executed more than this, as in "started a process". Empty when it is fully known.
    gap: str
    # The hash that each file of the project had then.
    content: Mapping[str, str]

    def holds(self, hash_now: Callable[[str], str | None]) -> bool:
        """Whether the test file, and each file whose code it ran or loaded, is as it was."""
        return all(hash_now(path) == self.content.get(path) for path in {self.test, *self.ran, *self.loading})


def packed(recordings: Iterable[Recording]) -> dict[str, Any]:
    """What recordings share is stored once."""
    shared: dict[int, tuple[int, object]] = {}

    def place(value: object) -> int:
        return shared.setdefault(id(value), (len(shared), value))[0]

    rows = [
        (check, test, ran, place(loading), gap, place(content))
        for check, test, ran, loading, gap, content in recordings
    ]
    return {"recordings": rows, "shared": [value for _, value in shared.values()]}


def unpacked(stored: Mapping[str, Any]) -> list[Recording]:
    return [
        Recording(check, test, ran, stored["shared"][loading], gap, stored["shared"][content])
        for check, test, ran, loading, gap, content in stored.get("recordings", ())
    ]


def _has(functions: Mapping[str, Sequence[str]], path: str, qualified: str | None) -> bool:
    names = functions.get(path)
    if names is None or qualified is None:
        return names is not None
    return any(name == qualified or name.startswith(f"{qualified}.") for name in names)


class Executed:
    """With no `qualified`, a question is about any code of the file. A class stands for all its methods."""

    def __init__(self, root: str) -> None:
        stored = json_files.load_sealed(os.path.join(root, layout.FOLDER, "local", NAME)) or {}
        self.recordings = unpacked(stored)

    @property
    def tests(self) -> set[str]:
        """The test files that were recorded."""
        return {each.test for each in self.recordings}

    def ran(self, path: str, qualified: str | None = None) -> set[str]:
        """The test files whose tests, fixtures or hooks executed it."""
        return {each.test for each in self.recordings if _has(each.ran, path, qualified)}

    def ran_at_load(self, path: str, qualified: str | None = None) -> set[str]:
        """The test files in whose process it ran during an import. Any that import it may rest on that."""
        return {each.test for each in self.recordings if _has(each.loading, path, qualified)}

    def gaps(self) -> dict[str, str]:
        """The test files that may have executed more than was recorded, each with why."""
        return {each.test: each.gap for each in self.recordings if each.gap}

    def holding(self, hash_now: Callable[[str], str | None]) -> set[str]:
        """The test files whose record speaks for today's files. `hash_now` gives a file's hash, as the index has it."""
        return self.tests - {each.test for each in self.recordings if not each.holds(hash_now)}
