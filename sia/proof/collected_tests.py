"""What is known of the tests in a file, and which classes run them once inheritance is followed."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import NotRequired

from typing_extensions import TypedDict


class SourceTest(TypedDict):
    """`label` is all the text that may cite a requirement. A part of a name built at run time is `${...}`.

    An inherited test has the file and the class where it is written as `origin`. If that is another file, it has no
    lines here: its span is empty, at the class that inherits it.
    """

    name: str
    suite: list[str]
    line: int
    end_line: int
    label: str
    skipped: bool
    fingerprint: str
    words: list[str]
    assertions: int
    origin: NotRequired[list[str]]


class SourceClass(TypedDict):
    """`members` are all the methods that it defines, and `bases` are dotted names."""

    suite: list[str]
    line: int
    label: str
    skipped: bool
    is_base: bool
    bases: list[str]
    members: list[str]


class WrittenFile(TypedDict):
    """`imports` has the dotted path of each imported name."""

    header: str
    tests: list[SourceTest]
    classes: list[SourceClass]
    imports: dict[str, str]


# A file's path, then the names of a class and of those around it.
_Key = tuple[str, ...]
_MOST_ANCESTORS = 32


def _module(path: str) -> list[str]:
    return os.path.splitext(path)[0].removesuffix("/__init__").split("/")


class _Classes:
    def __init__(self, readings: Mapping[str, WrittenFile]) -> None:
        self._readings = readings
        self.all: dict[_Key, SourceClass] = {
            (path, *each["suite"]): each for path, reading in readings.items() for each in reading["classes"]
        }
        self._by_name: dict[str, list[_Key]] = {}
        for key in self.all:
            self._by_name.setdefault(key[-1], []).append(key)
        self.tests: dict[_Key, list[SourceTest]] = {}
        for path, reading in readings.items():
            for test in reading["tests"]:
                self.tests.setdefault((path, *test["suite"]), []).append(test)
        self._bases = {
            key: [self._find(key, name) for name in each["bases"]] for key, each in self.all.items()
        }
        self._inherited = {base for bases in self._bases.values() for base in bases}

    def _find(self, heir: _Key, written: str) -> _Key | None:
        """The class that `heir` means by this name. When two fit equally well, neither is chosen."""
        path, (first, dot, rest) = heir[0], written.partition(".")
        imported = self._readings[path]["imports"].get(first)
        *modules, name = re.findall(r"\w+", (imported or first) + dot + rest) or [""]
        ending = os.path.splitext(path)[1]
        rivals = [key for key in self._by_name.get(name, []) if key != heir and key[0].endswith(ending)]
        if imported and modules and ending == ".py":
            # The name may be a library's, as in `unittest.TestCase`.
            rivals = [key for key in rivals if modules[-1] in (*_module(key[0]), *key[1:-1])]
        scores = [
            (
                (key[0] == path) != bool(imported),
                _module(key[0])[-1:] == modules[-1:],
                len({*modules} & {*_module(key[0]), *key[1:-1]}),
                len(os.path.commonpath([path, key[0]])),
            )
            for key in rivals
        ]
        return rivals[scores.index(max(scores))] if scores and scores.count(max(scores)) == 1 else None

    def lineage(self, key: _Key) -> list[_Key]:
        """The class, then its ancestors. A shared one comes after all its children, as in Python's own order."""
        order: list[_Key] = []
        pending = [key]
        for _ in range(_MOST_ANCESTORS):
            if pending:
                current = pending.pop()
                order = [*(known for known in order if known != current), current]
                pending += [base for base in reversed(self._bases[current]) if base and base != key]
        return order

    def runs(self, key: _Key) -> bool:
        """A Python class that others inherit is a mixin, unless its name or a library's base makes it a test case."""
        if self.all[key]["is_base"]:
            return False
        if not key[0].endswith(".py") or key not in self._inherited or key[-1].startswith("Test"):
            return True
        return any(
            "Test" in name and base is None
            for each in self.lineage(key)
            for name, base in zip(self.all[each]["bases"], self._bases[each], strict=True)
        )

    def inherited(self, key: _Key) -> Iterator[SourceTest]:
        heir, hidden = self.all[key], set(self.all[key]["members"])
        for base in self.lineage(key)[1:]:
            for test in (each for each in self.tests.get(base, []) if each["name"] not in hidden):
                is_here = base[0] == key[0]
                yield {
                    **test,
                    "suite": heir["suite"],
                    "line": test["line"] if is_here else heir["line"],
                    "end_line": test["end_line"] if is_here else heir["line"] - 1,
                    "label": f"{heir['label']}\n{test['label']}",
                    "skipped": test["skipped"] or heir["skipped"],
                    "origin": list(base),
                }
            hidden.update(self.all[base]["members"])


def collected(readings: Mapping[str, WrittenFile]) -> dict[str, list[SourceTest]]:
    """Each file's tests, under the classes that a runner reports them by."""
    classes = _Classes(readings)
    found: dict[str, list[SourceTest]] = {path: [] for path in readings}
    for key, tests in classes.tests.items():
        found[key[0]] += tests if key not in classes.all or classes.runs(key) else []
    for key in filter(classes.runs, classes.all):
        found[key[0]] += classes.inherited(key)
    return {path: sorted(tests, key=lambda test: test["line"]) for path, tests in found.items()}
