"""Finding commits whose tests fail on the parent and pass on the commit."""

from collections.abc import Callable, Sequence

from sia.base import paths
from sia.base.text import shorten
from sia.extras.bench import checking, copies, history, results
from sia.extras.bench.checking import Judge
from sia.extras.bench.history import Past, Step
from sia.extras.bench.results import Task, Verdict
from sia.proof.execute import Execution
from sia.store.store import Store

_NOT_PASSING = "the check does not pass on the commit"


def _unfit(step: Step) -> str:
    if not step.paths:
        return "it changes no file of the project, or very many"
    if not any(map(history.is_test, step.paths)):
        return "it changes no test"
    if all(history.is_test(path) or path.endswith(paths.PROSE) for path in step.paths):
        return "it changes only tests and prose"
    return "" if step.text else "it has no message"


def _check(past: Past, judge: Judge, step: Step, code: str) -> Execution:
    with copies.of(past, code) as copy:
        if code != step.commit:
            copies.put_tests(past, step.commit, copy)
        return judge.run(copy)


def _trial(past: Past, judge: Judge, step: Step, tell: Callable[[str], None]) -> Task | str:
    after = _check(past, judge, step, step.commit)
    if after.status == "timeout":
        return "the check timed out"
    if not (checking.is_green(after) or checking.passed(after)):
        tell(f"  {shorten(after.summary, 400)}")
        return _NOT_PASSING
    before = _check(past, judge, step, step.parent)
    if before.status != "failed":
        return "the check timed out" if before.status == "timeout" else "its tests pass without it"
    good, already = checking.passed(after), checking.passed(before)
    if not (good - already or checking.is_green(after)):
        return _NOT_PASSING
    return {
        "commit": step.commit,
        "parent": step.parent,
        "text": step.text,
        "check": judge.name,
        "to_pass": sorted(good - already),
        "to_keep": sorted(good & already),
    }


def _verdict(past: Past, judge: Judge, step: Step, tell: Callable[[str], None]) -> Verdict:
    """A task is tried twice, since a flaky test would reward luck."""
    found = _unfit(step) or _trial(past, judge, step, tell)
    if not isinstance(found, str) and found != _trial(past, judge, step, tell):
        found = "its tests gave another result the second time"
    if isinstance(found, str):
        return {"stamp": judge.stamp, "task": None, "reason": found}
    return {"stamp": judge.stamp, "task": found, "reason": ""}


def mine(
    store: Store, judge: Judge, steps: Sequence[Step], again: bool, tell: Callable[[str], None]
) -> list[Verdict]:
    """Each verdict is kept as it is reached, so a second call goes on where the first stopped."""
    known = {sha: each for sha, each in results.verdicts(store).items() if each["stamp"] == judge.stamp}
    with history.opened(store) as past:
        for step in steps:
            if again or step.commit not in known:
                if not _unfit(step):
                    tell(f"Trying {step.commit[:8]} {shorten(step.text.splitlines()[0], 70)}")
                known[step.commit] = _verdict(past, judge, step, tell)
                results.keep_verdicts(store, known)
    return [known[step.commit] for step in steps]
