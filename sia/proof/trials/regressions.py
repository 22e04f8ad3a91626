"""Holding today's run against the base: which old tests no longer hold, and which failures were there before."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sia.proof import catalog
from sia.proof.catalog import Catalog
from sia.proof.edit_reach import Edits
from sia.proof.lost_tests import Lost, in_the_files, successors
from sia.proof.runners.reported import TestResult
from sia.proof.runs import Standing
from sia.proof.trials.sides import Sides
from sia.proof.trials.trial import Trial, TrialRunner, first_line, stem
from sia.store import config
from sia.store.config_types import Check
from sia.store.records import OldTest


def _ran(results: Sequence[TestResult]) -> set[str]:
    return {stem(each) for each in results if each["outcome"] != "skipped"}


def _failures(trial: Trial) -> dict[str, TestResult]:
    return {each["id"]: each for each in trial.tests if each["outcome"] == "failed"}


class Comparison:
    """One check's old tests, held against what runs today."""

    def __init__(self, runner: TrialRunner, sides: Sides, standing: Standing, known: Catalog) -> None:
        sides = sides.of_check(standing.name)
        self._runner, self._sides, self._standing = runner, sides, standing
        self._tests = {test.id: test for test in known.tests}
        self._today = [result for test in known.tests for _, result in test.results]
        self._before = catalog.written(sides.tree, sides.base.files)
        self._after = catalog.written(sides.tree, {})
        today = runner.check(standing)
        self._check: Check = (sides.base.checks or {}).get(standing.name, today)
        self._is_reconfigured = self._check["command"] != today["command"] or sides.builds_differently
        self._is_reconfigured |= config.folder(self._check) != config.folder(today)

    def _paths(self) -> set[str] | None:
        """The test files to run, or None for all. A new file of tests leaves the old ones as they were."""
        changed = self._sides.old_tests
        plain = {path for path in changed if self._before.get(path) or self._after.get(path)}
        hooks = (b"func TestMain(" in (self._sides.now(path) or b"") for path in plain)
        if self._is_reconfigured or changed.keys() - plain or any(hooks):
            return None
        scopes, ran = self._sides.tree.scopes, {each["file"] for each in self._standing.tests}
        own = (path for path in plain if path in ran or scopes.may_run(self._standing.name, path))
        paths = {path for path in own if self._before.get(path)}
        # Other files may inherit tests from these.
        return paths | {test.path for test in self._tests.values() if test.path and test.written_in in paths}

    def _run(self, *, at_base: bool, paths: set[str] | None, attempt: str = "") -> Trial:
        overlay = dict(self._sides.base.files) if at_base else self._sides.old_tests
        return self._runner.run(self._standing, overlay, paths, check=self._check, attempt=attempt)

    def _fate(self, name: str, result: TestResult, moved: Mapping[str, str]) -> Iterator[OldTest]:
        """Of a test that passes in its old form, and has no result of that name today."""
        now = self._tests.get(moved.get(name, name))
        outcomes = {each["outcome"] for _, each in now.results} if now else set()
        lost: OldTest = {"test": name, "path": result["file"], "fate": "deleted", "message": ""}
        if now is None:
            yield lost
        elif outcomes <= {"skipped"}:
            yield {**lost, "fate": "skipped" if outcomes or now.skipped else "deselected"}

    def in_the_files(self, cause: str = "") -> Lost:
        return in_the_files(self._before, self._after, cause)

    def _as_a_whole(self, old: Trial, paths: set[str] | None) -> Lost:
        lost = self.in_the_files()
        if old.status != "failed" or not self._standing.passed:
            return lost
        if self._run(at_base=True, paths=paths).status != "passed":
            return lost._replace(cause="the check does not pass on the base in a copy")
        whole: OldTest = {
            "test": self._standing.name,
            "path": None,
            "fate": "fails",
            "message": old.complaint,
        }
        return lost._replace(tests=[whole, *lost.tests])

    def lost(self) -> Lost:
        moved, paths = successors(self._before, self._after), self._paths()
        if paths is not None and not paths:
            return Lost([], moved)
        old = self._run(at_base=False, paths=paths)
        if not self._standing.tests:
            return self._as_a_whole(old, paths)
        running, failing = (
            _ran(self._today),
            {each["id"] for each in self._today if each["outcome"] == "failed"},
        )
        is_quiet = old.tests and _ran(old.tests) <= running and _failures(old).keys() <= failing
        if is_quiet and not self._sides.builds_differently and not self.in_the_files().tests:
            return Lost([], moved)
        base = self._run(at_base=True, paths=paths)
        passed = [each for each in base.tests if each["outcome"] == "passed"]
        if not passed and any(self._before.values()) and not self._sees_the_copy(base, paths):
            return self.in_the_files(f"they do not run in a copy ({base.complaint})")
        unexplained = _failures(old).keys() - failing - {each["id"] for each in passed}
        if passed and unexplained & _failures(base).keys() and not self._sees_the_copy(base, paths):
            return self.in_the_files("they run code from outside the copy")
        return Lost(
            list({each["test"]: each for each in self._compare(passed, old, paths, moved)}.values()), moved
        )

    def _sees_the_copy(self, base: Trial, paths: set[str] | None) -> bool:
        if not base.tests or not self._sides.old_source:
            return bool(base.tests)
        overlay = dict(self._sides.base.files) | self._sides.unloadable
        return self._runner.run(self._standing, overlay, paths, check=self._check).tests != base.tests

    def _compare(
        self, passed: Sequence[TestResult], old: Trial, paths: set[str] | None, moved: Mapping[str, str]
    ) -> Iterator[OldTest]:
        failing = {each["id"] for each in self._today if each["outcome"] == "failed"}
        running, failures = _ran(self._today), _failures(old)
        paired = catalog.pair(passed, self._before)
        held = {stem(each) for each in old.tests if each["outcome"] != "failed"}
        for result in (each for each in passed if each["id"] not in failing):
            name = catalog.identity(*paired[result["id"]]) if result["id"] in paired else stem(result)
            # With no result, its file did not load.
            is_broken = result["id"] in failures or (stem(result) not in held and old.status != "passed")
            if is_broken and not self._passes_at_times(result, paths):
                own = failures.get(result["id"]) or next(
                    (each for each in failures.values() if each["file"] == result["file"]), None
                )
                message = first_line(own["message"]) if own else old.complaint
                yield {"test": name, "path": result["file"], "fate": "fails", "message": message}
            elif stem(result) not in running:
                yield from self._fate(name, result, moved)

    def _passes_at_times(self, result: TestResult, paths: set[str] | None) -> bool:
        again = self._run(at_base=False, paths=paths, attempt="again")
        return any(each["id"] == result["id"] and each["outcome"] == "passed" for each in again.tests)


class OldFailures(NamedTuple):
    tests: list[str]
    # Whether they are all that is wrong with the run.
    are_all: bool = False
    # Whether they are all that failed, but the runner stopped at them.
    cut_it_short: bool = False


def _failure(trial: Trial, result: TestResult) -> str | None:
    found = (each for each in trial.tests if each["id"] == result["id"] and each["outcome"] == "failed")
    return next((first_line(each["message"]) for each in found), None)


def _is_old(
    runner: TrialRunner, sides: Sides, standing: Standing, base: Trial, failed: list[TestResult]
) -> list[str]:
    """A failure in the copy counts only if the copy is not its cause, and if the copy is what ran."""
    assert standing.receipt
    paths = None if any(each["file"] is None for each in failed) else {each["file"] or "" for each in failed}
    old = [each for each in failed if _failure(base, each) == first_line(each["message"])]
    if differing := [each for each in failed if each not in old]:
        again = runner.run(standing, dict(sides.base.files), paths, attempt=standing.receipt["id"])
        now = runner.run(standing, {}, paths, attempt=standing.receipt["id"])
        old += [
            each
            for each in differing
            if _failure(again, each) is not None and _shape(_failure(now, each)) == _shape(each["message"])
        ]
    if old and sides.old_source:
        old = _run_in_the_copy(runner, sides, standing, base, old)
    return [each["id"] for each in old]


def _run_in_the_copy(
    runner: TrialRunner, sides: Sides, standing: Standing, base: Trial, failed: list[TestResult]
) -> list[TestResult]:
    """A test that loads the real tree would fail on the base too, for the change's own fault."""
    broken, edits = runner.run(standing, dict(sides.base.files) | sides.unloadable, None), Edits(sides.tree)
    passed, still = (
        {each["id"] for each in run.tests if each["outcome"] == "passed"} for run in (base, broken)
    )
    return [
        each
        for each in failed
        if _failure(broken, each) != _failure(base, each)
        or each.get("cause") == "missing"
        or (each["file"] and not edits.may_run_source(each["file"]))
        or (each["file"] and passed - still and not edits.may_leave_the_process(each["file"]))
    ]


def _shape(message: str | None) -> str | None:
    """Numbers and paths, such as times, addresses and temporary folders, differ from run to run."""
    words = message and first_line(message).split()[:12]
    return message and " ".join(
        word for word in words or () if not any(each in "0123456789/\\" for each in word)
    )


def old_failures(runner: TrialRunner, sides: Sides, standing: Standing) -> OldFailures:
    sides = sides.of_check(standing.name)
    receipt, changed = standing.receipt, sides.base.files
    failed = [each for each in standing.tests if each["outcome"] == "failed"]
    in_old_files = [each for each in failed if changed.get(each["file"] or "", b"") is not None]
    if receipt is None or receipt["status"] != "failed" or not in_old_files:
        return OldFailures([])
    base = runner.run(standing, dict(changed), None)
    candidates = [each for each in in_old_files if _failure(base, each) is not None]
    old = _is_old(runner, sides, standing, base, candidates) if candidates else []
    if len(old) < len(failed):
        return OldFailures(old)
    reported = set(map(stem, standing.tests))
    files = {each["file"] for each in standing.tests}
    is_short = any(
        stem(each) not in reported and (each["file"] not in changed or each["file"] not in files)
        for each in base.tests
        if each["file"] is None or each["file"] in sides.tree.content
    )
    is_alike = receipt["exit_code"] == base.exit_code and not {"unrun_step", "failed_step"} & receipt.keys()
    if (is_short or not is_alike) and not receipt.get("went_on"):
        return OldFailures(old, cut_it_short=True)
    return OldFailures(old, are_all=is_alike and bool(receipt["executed"]))
