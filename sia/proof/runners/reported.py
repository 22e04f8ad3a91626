"""The result that a runner reports for a test, and the project's file behind a name that it prints."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict

from sia.base import paths, spelling
from sia.base.lazy_pattern import lazy_pattern
from sia.base.redaction import redact
from sia.base.text import shorten, try_read
from sia.base.tree import source_folders
from sia.code import roles

Outcome = Literal["passed", "failed", "skipped"]
# Why a test failed: its own assertion, a crash in the project's code, a name that the code lacks, or anything else.
# A test proves a requirement by the first two alone, and notices a mutant only by the first.
Cause = Literal["assertion", "crash", "missing", "error"]


class TestResult(TypedDict):
    """One reported test. `file` is relative to the project, when it can be known."""

    id: str
    name: str
    suite: list[str]
    file: str | None
    outcome: Outcome
    message: str
    # Every failed result has one.
    cause: NotRequired[Cause]
    # It failed, and then passed on the runner's own retry.
    flaky: NotRequired[bool]


UNFINISHED = "The test started and did not finish."

_RANK = {"passed": 0, "skipped": 1, "failed": 2}
_CAUSES = ("assertion", "crash", "missing", "error")
_MESSAGE_LINES = 10
_ESCAPE = lazy_pattern(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\([A-Z])")


class Reading(NamedTuple):
    """The results in some output, and the lines that belong to something else."""

    tests: list[TestResult]
    rest: list[str]


def plain(text: str) -> str:
    """`text` with no terminal escapes and with `\\n` line ends."""
    return _ESCAPE.sub("", text).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def result(
    id: str,
    name: str,
    suite: Sequence[str],
    file: str | None,
    outcome: Outcome,
    message: str = "",
    cause: Cause = "error",
    *,
    flaky: bool = False,
) -> TestResult:
    """Give a failure its `cause`. Left as "error", it can prove nothing."""
    test: TestResult = {
        "id": _safe(id),
        "name": _safe(name),
        "suite": [_safe(part) for part in suite],
        "file": file,
        "outcome": outcome,
        "message": "" if outcome == "passed" else _brief(message),
    }
    if outcome == "failed":
        test["cause"] = cause
    if flaky and outcome == "passed":
        test["flaky"] = True
    return test


def strongest(causes: Iterable[Cause]) -> Cause:
    """The cause that says most about the code."""
    return min(causes, key=_CAUSES.index, default="error")


def held_to(tests: list[TestResult], passes: int) -> list[TestResult]:
    """With more passes than the runner counted, there is no telling which are real, so none is."""
    read = sum(test["outcome"] == "passed" for test in tests)
    if read <= passes:
        return tests
    return [
        not_passed(test, f"The runner counted {max(0, passes)} passed, and its report names {read}.")
        for test in tests
    ]


def not_passed(test: TestResult, why: str) -> TestResult:
    if test["outcome"] != "passed":
        return test
    return result(test["id"], test["name"], test["suite"], test["file"], "skipped", why)


def _safe(text: str) -> str:
    # A parametrised name can hold a secret, or a lone surrogate that no file would accept.
    return redact(text).encode("utf-8", "replace").decode()


def _brief(message: str) -> str:
    # Redacting comes first: a token that was cut short would no longer be recognised.
    lines = [line for line in _safe(plain(message[:50_000])).split("\n") if line.strip()]
    if len(lines) > _MESSAGE_LINES:
        lines = [*lines[: _MESSAGE_LINES - 3], "...", *lines[-2:]]
    return "\n".join(shorten(line, 200) for line in lines)


def worst(results: Iterable[TestResult]) -> list[TestResult]:
    """One result for each id, in the order first seen: failed beats skipped, and skipped beats passed."""
    kept: dict[str, TestResult] = {}
    for test in results:
        known = kept.setdefault(test["id"], test)
        if _weight(test) > _weight(known):
            kept[test["id"]] = test
    return list(kept.values())


def _weight(test: TestResult) -> tuple[int, int, bool, bool]:
    telling = -_CAUSES.index(test.get("cause", "error"))
    return _RANK[test["outcome"]], telling, bool(test["message"]), test.get("flaky", False)


_INSTALLED = lazy_pattern(r"\b(?:node_modules|(?:site|dist)-packages)[/\\]|^(?:node:|<)")
_BUILT = {"build", "dist", "target", "vendor"}


class Files:
    """The project's files by name. `command` settles ties, since it often names the folder that ran."""

    def __init__(self, root: str, command: str = "", folder: str = "") -> None:
        """`folder` is where the command ran, and so where the paths that it printed start."""
        self.root = paths.real(root)
        self.folder, self._lead = folder, f"{folder}/" if folder else ""
        self.words = [word.removeprefix("./").rstrip("/") for word in re.findall(r"[\w./-]+", command)]
        self._texts: dict[str, str] = {}
        self._found: dict[tuple[str, str], str | None] = {}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for folder, names in source_folders(self.root):
            prefix = folder[len(self.root) :].replace(os.sep, "/").lstrip("/")
            for name in names:
                path = spelling.composed(self.root, f"{prefix}/{name}" if prefix else name)
                index.setdefault(path.rpartition("/")[2], []).append(path)
        return index

    def named(self, name: str) -> list[str]:
        return self._by_name.get(name, [])

    def every(self) -> list[str]:
        return [path for named in self._by_name.values() for path in named if path.startswith(self._lead)]

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = try_read(os.path.join(self.root, path)) or ""
        return self._texts[path]

    def find(self, path: str, holding: str = "") -> str | None:
        """The one file that is `path` or ends with it. Of several, the one that has the word `holding`."""
        if (path, holding) not in self._found:
            self._found[path, holding] = self._find(path.replace("\\", "/"), holding)
        return self._found[path, holding]

    def own(self, path: str) -> str | None:
        """The project's own file that a stack frame names, and not a library's."""
        if _INSTALLED.search(path):
            return None
        file = self.find(path)
        return None if file is None or file.startswith("vendor/") else file

    def is_test(self, file: str) -> bool:
        return roles.role(file, is_code=True) == roles.TEST

    def _find(self, path: str, holding: str) -> str | None:
        if "\0" in path:
            return None
        if os.path.isabs(path):
            return self._inside(path)
        path = spelling.composed(os.path.join(self.root, self._lead), path.removeprefix("./"))
        if self._lead and path.startswith("../"):
            return self._inside(os.path.join(self.root, self._lead, path))
        found = [file for file in self.named(path.rpartition("/")[2]) if f"/{file}".endswith(f"/{path}")]
        found = [file for file in found if file.startswith(self._lead)] or found
        if len(found) > 1 and holding:
            word = re.compile(rf"\b{re.escape(holding)}\b")
            found = [file for file in found if word.search(self.text(file))] or found
        for choice in (
            found,
            [file for file in found if any(f"{self._lead}{word}/{path}" == file for word in self.words)],
            [file for file in found if file == self._lead + path],
            [file for file in found if any(file.startswith(f"{self._lead}{word}/") for word in self.words)],
            [file for file in found if _BUILT.isdisjoint(file.split("/"))],
        ):
            if len(choice) == 1:
                return choice[0]
        return None

    def _inside(self, path: str) -> str | None:
        folder, name = os.path.split(path)
        for full in (os.path.normpath(path), os.path.join(paths.real(folder), name)):
            if (inside := paths.relative(self.root, full)) and os.path.isfile(full):
                return inside
        return None

    def module(self, parts: Sequence[str]) -> tuple[str | None, list[str]]:
        """The Python file that a dotted name starts with, and the classes that follow it."""
        if parts and parts[0] == "__main__" and len(parts) > 1:
            scripts = {self.find(word) for word in self.words if word.endswith(".py")}
            owners = [file for file in scripts if file and f"class {parts[1]}" in self.text(file)]
            return (owners[0] if len(owners) == 1 else None), list(parts[1:])
        for cut in range(min(len(parts), 32), 0, -1):
            stem, inner = "/".join(parts[:cut]), list(parts[cut:])
            first = inner[0] if inner else ""
            file = self.find(f"{stem}.py", first)
            if not file and first[:1].isupper():
                file = self.find(f"{stem}/__init__.py", first)
            if file:
                return file, inner
        return None, list(parts[-1:])
