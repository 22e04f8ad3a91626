"""Keeping the recorder out of a verdict. It slows tests, and a test can see it.

Results that it may have caused are tried again without it, alone and in the trials' copy. Only if one differs does
the whole command run again. That gives a flaky test a second chance, so a failure is dropped only when it keeps
coming with the recorder and going without it.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from sia.base import files, text
from sia.base.findings import some
from sia.base.hashes import canonical, digest
from sia.base.system.check_shell import SHELL
from sia.proof.check_process import Execution, execute
from sia.proof.copying import copy
from sia.proof.runners.reported import Outcome, TestResult
from sia.proof.snapshot import Snapshot
from sia.proof.trials.trial import narrowed, stem
from sia.store import config
from sia.store.config_types import Check
from sia.store.store import Store

_PAUSES = "unrecorded.json"
_RECORDED = r".*\.(?:py|[cm]?[jt]sx?)"
_LOOKING = r"\b(?:getprofile|_profile_hook|sys\.monitoring)\b"
# Whether each repeat is recorded. They do not take turns, because a flaky test may too.
_REPEATS = (True, True, True, False)
# A recorded run can take up to so many times as long, and some seconds more.
_SLOWER, _SLACK_SECONDS = 3, 2


def _results(
    run: Execution | None, tests: Iterable[TestResult]
) -> list[tuple[TestResult, TestResult | None]]:
    """Each test with its result in this run. Parameters may differ from one run to the next."""
    found = sorted(run.tests if run else (), key=lambda each: each["outcome"] == "failed")
    by_id, by_stem = {each["id"]: each for each in found}, {stem(each): each for each in found}
    return [(each, by_id.get(each["id"]) or by_stem.get(stem(each))) for each in tests]


def _is(result: TestResult | None, outcome: Outcome) -> bool:
    return result is not None and result["outcome"] == outcome


def _way(test: TestResult | None) -> object:
    """A message holds times and addresses, so failures are told apart by their cause and place."""
    place = test and re.search(r"(?m)^at \S.*:\d+$", test["message"])
    return test and (test["outcome"], test.get("cause"), place and place[0])


def _names(tests: Iterable[TestResult]) -> str:
    return some([each["id"] for each in tests], 3)


def _saying(done: Execution, remark: str) -> Execution:
    headline, *rest = done.summary.split("\n")
    return done._replace(summary="\n".join([headline, remark, *rest]))


def _doubted(root: str, done: Execution) -> list[TestResult]:
    """The failures, and the tests that may have passed or been skipped because they saw the recorder."""

    @cache
    def looks(path: str) -> bool:
        source = text.try_read(os.path.join(root, path)) if path.endswith(".py") else None
        return re.search(_LOOKING, source or "") is not None

    @cache
    def has_helper_that_looks(test: str) -> bool:
        seen = done.seen.get(test)
        return seen is not None and any(looks(path) for path, _ in seen.ran | seen.loading)

    def is_doubted(test: TestResult) -> bool:
        path = test["file"] or ""
        if test["outcome"] == "failed":
            return not path or path in done.seen or re.fullmatch(_RECORDED, path) is not None
        return looks(path) or (test["outcome"] == "skipped" and has_helper_that_looks(path))

    return list(filter(is_doubted, done.tests))


class RecordedRun(NamedTuple):
    """One run of a check, or of a part of it. `content` is what it begins with."""

    store: Store
    name: str
    check: Check
    command: str
    limit: float
    content: Snapshot
    # Runs the command in the project. It takes `record` and `output_path`.
    once: Callable[..., Execution]
    tell: Callable[[str], None]

    def verdict(self, output: str) -> tuple[Execution, list[str]]:
        """The run that counts, whose output is left at `output`, and its failed tests that passed in another."""
        pause = self.store.read_local(_PAUSES).get(self.name)
        if pause and pause["of"] == self._key(pause["files"]):
            done = self.once(record=False)
            if done.status == "passed" and pause["until_it_passes"]:
                self._keep(None)
            return _saying(done, f"Recording is paused, as {pause['why']}."), []
        first = self.once(record=True)
        if not first.was_recorded:
            return first, []
        has_failed_tests = any(each["outcome"] == "failed" for each in first.tests)
        # No test stands for a timeout, or for a runner that fails the run by itself.
        is_whole = first.status == "timeout" or (first.runner_failed and not has_failed_tests)
        is_by_tests = first.status == "passed" or has_failed_tests
        doubted = _doubted(self.store.root, first) if is_by_tests and not is_whole else []
        if not is_whole and (not doubted or self._are_alike_alone(first, doubted)):
            return first, []
        self.tell(f"Recording may have changed the result of check {self.name}. Running it again without.")
        aside = f"{output}.again"
        try:
            second = self.once(record=False, output_path=aside)
            done, remark, flaky = (
                self._of_command(first, second) if is_whole else self._of_tests(first, second, doubted)
            )
            if done is second:
                os.replace(aside, output)
        finally:
            files.remove(aside)
        return _saying(done, remark), flaky

    def _key(self, paths: Iterable[str]) -> str:
        return digest(canonical([self.check, self.limit, [self.content.get(path) for path in paths]]), 16)

    def _keep(self, pause: dict[str, object] | None) -> None:
        with self.store.lock:
            self.store.write_local(_PAUSES, {**self.store.read_local(_PAUSES), self.name: pause})

    def _pause(self, why: str, tests: Iterable[TestResult] = (), *, until_it_passes: bool = False) -> None:
        """So that the next runs are not doubled too. An edit to the check or to these tests' files ends it."""
        paths = sorted({each["file"] for each in tests if each["file"]})
        if until_it_passes:
            why += ". It resumes after a pass"
        else:
            why += f". It resumes when {some(paths, 3) or 'its entry in the config'} is edited"
        self._keep({"why": why, "files": paths, "of": self._key(paths), "until_it_passes": until_it_passes})

    def _in_copy(
        self,
        first: Execution,
        tests: Sequence[TestResult],
        *,
        record: bool,
        whole_files: bool = False,
        limit: float | None = None,
    ) -> Execution | None:
        """There it overwrites no report of the real run. With no `tests`, it is the whole command."""
        # The steps after the one that failed are not meant to follow a failure.
        steps = SHELL.steps(self.command)[: first.stop.number + 1] if first.stop else [self.command]
        paths = {each["file"] or "" for each in tests}
        with contextlib.suppress(copy.CannotCopy), copy.laid_out(self.store.root, self.content) as place:
            check: Check = {**self.check, "command": " && ".join(steps)}
            command = narrowed(check, place.root, self.content, None if "" in paths else paths, first.tests)
            return execute(
                place.command(command),
                place.root,
                timeout=limit or self.limit,
                output_path=self.store.path("local", "runs", "trial.log"),
                junit=check.get("junit"),
                env=place.env,
                trial=bool(tests),
                only=() if whole_files else tests,
                folder=config.folder(check),
                record=record,
            )
        return None

    def _are_alike_alone(self, first: Execution, tests: Sequence[TestResult]) -> bool:
        if not all(each["file"] for each in tests):
            return False
        self.tell(f"Confirming {_names(tests)} without the recorder.")
        alone = self._in_copy(first, tests, record=False)
        return all(_way(then) == _way(now) for then, now in _results(alone, tests))

    def _following(self, first: Execution, tests: list[TestResult], *, whole_files: bool) -> set[str]:
        """Those that fail in each repeat with the recorder, and in none without."""
        for record in _REPEATS:
            run = self._in_copy(first, tests, record=record, whole_files=whole_files) if tests else None
            if run is None or not run.tests:
                return set()
            tests = [then for then, now in _results(run, tests) if _is(now, "failed") == record]
        return {each["id"] for each in tests}

    def _of_tests(
        self, first: Execution, second: Execution, doubted: Sequence[TestResult]
    ) -> tuple[Execution, str, list[str]]:
        failed = [each for each in first.tests if _is(each, "failed")]
        left = [then for then, now in _results(second, failed) if not _is(now, "failed")]
        # The recorder may upset a test only after others of its file.
        for whole_files in (False, True):
            explained = self._following(first, left, whole_files=whole_files)
            left = [each for each in left if each["id"] not in explained]
        if left:
            self._pause(f"it may make {_names(left)} flaky", left)
            remark = (
                f"{_names(left)} did not fail in a second run, without the recorder, but repeats do not show "
                "that recording is the cause. The failure stands, and the next run will not be recorded."
            )
            return first, remark, [then["id"] for then, now in _results(second, left) if _is(now, "passed")]
        moved = [then for then, now in _results(second, doubted) if not _is(now, then["outcome"])]
        if moved:
            self._pause(f"it changes the result of {_names(moved)}", moved)
            remark = f"Recording changed the result of {_names(moved)}, so this is a second run, without it."
        else:
            why = f"{_names(doubted)} cannot be confirmed alone"
            self._pause(why, doubted, until_it_passes=second.status != "passed")
            remark = f"This is a second run, without the recorder, as {why}."
        return second, remark, []

    def _follows_the_recorder(self, first: Execution, second: Execution) -> bool:
        limit = self.limit
        if first.status == "timeout":
            limit = second.seconds * _SLOWER + _SLACK_SECONDS
            if limit >= self.limit:
                return True
        # Each of these is the whole command, so there are fewer.
        runs = ((record, self._in_copy(first, (), record=record, limit=limit)) for record in _REPEATS[1:])
        return all(run and run.status == (first if record else second).status for record, run in runs)

    def _of_command(self, first: Execution, second: Execution) -> tuple[Execution, str, list[str]]:
        ended = "timed out" if first.status == "timeout" else "failed outside its tests"
        if second.status == first.status:
            # One that fails before any test, as at a syntax error, costs little to repeat.
            if first.status == "timeout" or first.tests:
                self._pause(f"the check {ended}", until_it_passes=True)
            return second, f"This is a second run, without the recorder. The first {ended} too.", []
        self._pause(f"the check {ended} with the recorder")
        if self._follows_the_recorder(first, second):
            return second, f"With the recorder it {ended}, so this is a second run, without it.", []
        remark = (
            "A second run, without the recorder, ended otherwise, but repeats do not show that recording is "
            "the cause. This result stands, and the next run will not be recorded."
        )
        return first, remark, []
