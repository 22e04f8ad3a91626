"""Telling the failures that were there before the change from new ones."""

from typing import NamedTuple

from sia.proof.reach.edits import Edits
from sia.proof.reports.shapes import TestResult
from sia.proof.runs import Standing
from sia.proof.trials.runner import Runner, Trial, first_line, stem
from sia.proof.trials.sides import Sides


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
    runner: Runner, sides: Sides, standing: Standing, base: Trial, failed: list[TestResult]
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
    runner: Runner, sides: Sides, standing: Standing, base: Trial, failed: list[TestResult]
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


def find(runner: Runner, sides: Sides, standing: Standing) -> OldFailures:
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
    if (is_short or receipt["exit_code"] != base.exit_code) and not receipt.get("went_on"):
        return OldFailures(old, cut_it_short=True)
    return OldFailures(old, are_all=receipt["exit_code"] == base.exit_code and bool(receipt["executed"]))
