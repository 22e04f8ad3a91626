"""The trial of the old tests: whether each still holds in the form that it had, and still runs."""

from collections.abc import Iterator, Mapping, Sequence

from sia.proof import catalog, sources
from sia.proof.catalog import Catalog
from sia.proof.reports.shapes import TestResult
from sia.proof.runs import Standing
from sia.proof.trials.old_tests import Lost, in_the_files, successors
from sia.proof.trials.runner import Runner, Trial, first_line, stem
from sia.proof.trials.sides import Sides
from sia.store.config_types import Check
from sia.store.records import OldTest


def _ran(results: Sequence[TestResult]) -> set[str]:
    return {stem(each) for each in results if each["outcome"] != "skipped"}


def _failures(trial: Trial) -> dict[str, TestResult]:
    return {each["id"]: each for each in trial.tests if each["outcome"] == "failed"}


class Comparison:
    """One check's old tests, held against what runs today."""

    def __init__(self, runner: Runner, sides: Sides, standing: Standing, known: Catalog) -> None:
        self._runner, self._sides, self._standing = runner, sides, standing
        self._tests = {test.id: test for test in known.tests}
        self._today = [result for test in known.tests for _, result in test.results]
        self._before = catalog.written(sides.tree, sides.base.files)
        self._after = catalog.written(sides.tree, {})
        today = runner.check(standing)
        self._check: Check = (sides.base.checks or {}).get(standing.name, today)
        self._is_reconfigured = self._check["command"] != today["command"] or sides.builds_differently

    def _paths(self) -> set[str] | None:
        """The test files to run, or None for all. A new file of tests leaves the old ones as they were."""
        changed = self._sides.old_tests
        plain = {path for path in changed if self._before.get(path) or self._after.get(path)}
        hooks = (b"func TestMain(" in (self._sides.now(path) or b"") for path in plain)
        if self._is_reconfigured or changed.keys() - plain or any(hooks):
            return None
        paths = {path for path in plain if self._before.get(path)}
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
        paired = sources.pair(passed, self._before)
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
