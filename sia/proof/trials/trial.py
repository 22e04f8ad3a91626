"""One trial: some tests of a check, run in the copy with some files swapped. Its result is kept by content."""

import contextlib
import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal, NamedTuple, Self

from sia.base import files
from sia.base.hashes import canonical, digest
from sia.base.text import shorten
from sia.code.roles import is_test_file
from sia.proof.catalog import Test
from sia.proof.check_process import execute
from sia.proof.copying import copy
from sia.proof.runners.narrowing import CannotNarrow, Wanted
from sia.proof.runners.reported import Cause, TestResult
from sia.proof.runners.runner import narrow
from sia.proof.runs import Standing
from sia.proof.trials.sides import Overlay
from sia.proof.working_tree import Tree
from sia.store import caches, config
from sia.store.config_types import Check

_FOLDER = "trials"
_KEPT = 200
_STRONGEST_FIRST = ("assertion", "crash", "missing", "error", "passed", "skipped")


class Subject(NamedTuple):
    """A test on trial, with what its check reported of it. That is nothing, for a check that counts as a whole."""

    test: Test
    results: Sequence[TestResult]


class Seen(NamedTuple):
    kind: Cause | Literal["passed", "skipped"]
    message: str = ""


def stem(result: TestResult) -> str:
    """The id without its parameters, which may differ from one run to the next."""
    return re.sub(r"(?<=\w)\[.*\]$", "", result["id"], flags=re.DOTALL)


def first_line(message: str) -> str:
    return shorten(message.strip().partition("\n")[0], 160)


class Trial(NamedTuple):
    status: str
    exit_code: int | None
    seconds: float
    cause: Cause | None
    summary: str
    tests: list[TestResult]

    @property
    def complaint(self) -> str:
        """The most telling line of a failure."""
        lines = [line for line in self.summary.split("\n") if line.strip(". ")]
        return first_line(lines[1] if len(lines) > 1 else self.summary)

    def of(self, subject: Subject) -> Seen:
        if not subject.results:
            return Seen("passed") if self.status == "passed" else Seen(self.cause or "error", self.complaint)
        wanted = set(map(stem, subject.results))
        found = [
            Seen(
                each.get("cause", "error") if each["outcome"] == "failed" else each["outcome"],
                each["message"],
            )
            for each in self.tests
            if stem(each) in wanted
        ]
        if not found:
            return Seen("error" if self.status == "timeout" else "missing", self._why_absent(subject))
        kind, message = min(found, key=lambda each: _STRONGEST_FIRST.index(each.kind))
        return Seen(kind, first_line(message))

    def _why_absent(self, subject: Subject) -> str:
        failed = (each for each in self.tests if each["outcome"] == "failed")
        near = next((each["message"] for each in failed if each["file"] == subject.test.path), None)
        return first_line(near) if near else "it did not run" if self.status == "passed" else self.complaint


class TrialRunner:
    """Lays the copy out at the first trial that is not already known. `fresh` trusts no earlier result."""

    def __init__(self, tree: Tree, tell: Callable[[str], None], *, fresh: bool) -> None:
        self.tree, self._tell, self._fresh = tree, tell, fresh
        self._content = {path: tree.content[path] for path in tree.counted(tree.content)}
        self._open = contextlib.ExitStack()
        self._copy: copy.Copy | None = None
        self._made: dict[str, Trial] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()
        if self._copy:
            self._prune()

    def _prune(self) -> None:
        with contextlib.suppress(OSError), os.scandir(self.tree.store.path("local", _FOLDER)) as entries:
            for entry in sorted(entries, key=lambda each: each.stat().st_mtime_ns)[:-_KEPT]:
                files.remove(entry.path)

    def _seen(self, overlay: Overlay) -> dict[str, str]:
        swapped = {path: digest(content, 16) for path, content in overlay.items() if content is not None}
        return {path: held for path, held in self._content.items() if path not in overlay} | swapped

    def check(self, standing: Standing) -> Check:
        return config.checks(self.tree.store.config)[standing.name]

    def on(
        self,
        standing: Standing,
        overlay: Overlay,
        subjects: Iterable[Subject],
        attempt: str = "",
        limit: float | None = None,
        *,
        whole_files: bool = False,
    ) -> Trial:
        """Run these tests or their files, and as few others as the runner allows."""
        subjects = list(subjects)
        only = [each for subject in subjects for each in subject.results]
        paths = {each["file"] for each in only} | {each.test.path for each in subjects if not each.results}
        known = None if None in paths else {path for path in paths if path}
        return self.run(standing, overlay, known, () if whole_files else only, attempt=attempt, limit=limit)

    def run(
        self,
        standing: Standing,
        overlay: Overlay,
        paths: Collection[str] | None,
        only: Sequence[TestResult] = (),
        *,
        check: Check | None = None,
        attempt: str = "",
        limit: float | None = None,
    ) -> Trial:
        """`paths` are the test files to run, or None for all. Trials that differ in `attempt` are run apart.

        It raises `CannotCopy`.
        """
        check, seen = check or self.check(standing), self._seen(overlay)
        is_same = standing.receipt and check["command"] == self.check(standing)["command"]
        past = standing.receipt.get("went_past", []) if is_same and standing.receipt else []
        asked = [caches.BUILD, seen, check, paths and sorted(paths), [*map(stem, only)], attempt, past]
        name = f"{_FOLDER}/{digest(canonical(asked), 24)}.json"
        if name not in self._made and not self._fresh and (kept := self.tree.store.read_local(name)):
            self._made[name] = Trial(**kept)
        if name not in self._made:
            place = self._laid_out()
            place.show(overlay)
            command = _narrowed(check, place.root, seen, paths, standing)
            longest = check.get("timeout_seconds", config.DEFAULT_TIMEOUT_SECONDS)
            done = execute(
                place.command(command),
                place.root,
                timeout=min(limit or longest, longest),
                output_path=self.tree.store.path("local", "runs", "trial.log"),
                junit=check.get("junit"),
                env=place.env,
                trial=True,
                only=only,
                folder=config.folder(check),
                past=past,
            )
            trial = Trial(
                done.status, done.exit_code, done.seconds, done.cause, done.summary[:2000], done.tests
            )
            self._made[name] = trial
            if trial.status != "timeout":
                self.tree.store.write_local(name, trial._asdict())
        return self._made[name]

    def _laid_out(self) -> copy.Copy:
        if self._copy is None:
            self._tell("Trying the tests in a copy, with and without the change.")
            self._copy = self._open.enter_context(copy.laid_out(self.tree.store.root, self.tree.content))
        return self._copy


def _narrowed(
    check: Check, root: str, project: Collection[str], paths: Collection[str] | None, standing: Standing
) -> str:
    if paths:
        spared = [path for path in project if is_test_file(path) and path not in paths]
        ran = {each["file"] for each in standing.tests if each["file"]}
        with contextlib.suppress(CannotNarrow):
            wanted = Wanted(root, project, sorted(paths), spared, ran)
            found = narrow(check["command"], None, wanted, config.folder(check))
            if set(found.files) == set(paths):
                return found.command
    return check["command"]
