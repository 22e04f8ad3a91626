"""Finding commits whose tests fail on the parent and pass on the commit."""

from collections.abc import Callable, Sequence

from sia.base import git, paths
from sia.base.errors import Refusal
from sia.base.text import shorten
from sia.extras.bench import bench_records, checkouts, hidden_tests
from sia.extras.bench.bench_records import Task, Verdict
from sia.extras.bench.checkouts import Past, Step
from sia.extras.bench.hidden_tests import Judge
from sia.proof.check_process import Execution
from sia.store.store import Store

_NOT_PASSING = "the check does not pass on the commit"


def _unfit(step: Step) -> str:
    if not step.paths:
        return "it changes no file of the project, or very many"
    if not any(map(checkouts.is_test, step.paths)):
        return "it changes no test"
    if all(checkouts.is_test(path) or path.endswith(paths.PROSE) for path in step.paths):
        return "it changes only tests and prose"
    return "" if step.text else "it has no message"


def _check(past: Past, judge: Judge, step: Step, code: str) -> Execution:
    with checkouts.copy_of(past, code) as copy:
        if code != step.commit:
            checkouts.put_tests(past, step.commit, copy)
        return judge.run(copy)


def _trial(past: Past, judge: Judge, step: Step, tell: Callable[[str], None]) -> Task | str:
    after = _check(past, judge, step, step.commit)
    if after.status == "timeout":
        return "the check timed out"
    if not (hidden_tests.is_green(after) or hidden_tests.passed(after)):
        tell(f"  {shorten(after.summary, 400)}")
        return _NOT_PASSING
    before = _check(past, judge, step, step.parent)
    if before.status != "failed":
        return "the check timed out" if before.status == "timeout" else "its tests pass without it"
    good, already = hidden_tests.passed(after), hidden_tests.passed(before)
    if not (good - already or hidden_tests.is_green(after)):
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
    known = {sha: each for sha, each in bench_records.verdicts(store).items() if each["stamp"] == judge.stamp}
    with checkouts.opened(store) as past:
        for step in steps:
            if again or step.commit not in known:
                if not _unfit(step):
                    tell(f"Trying {step.commit[:8]} {shorten(step.text.splitlines()[0], 70)}")
                known[step.commit] = _verdict(past, judge, step, tell)
                bench_records.keep_verdicts(store, known)
    return [known[step.commit] for step in steps]


def mined_tasks(store: Store, limit: int | None) -> list[Task]:
    """The newest first. A commit that git has since dropped is left out."""
    mined = {sha: task for sha, each in bench_records.verdicts(store).items() if (task := each["task"])}
    feed = "".join(f"{sha}\n" for sha in mined if sha.isalnum()).encode()
    options = ("--no-walk", "--parents", "--ignore-missing", "--stdin")
    listed = git.output(store.root, "rev-list", *options, feed=feed) if feed else None
    # A clone can bring `.sia/local` too, so only names that git confirms may reach a command line.
    found = [
        task
        for names in map(str.split, (listed or b"").decode().splitlines())
        if (task := mined.get(names[0])) and names == [task["commit"], task["parent"]]
    ]
    if not found:
        raise Refusal.of("bench-no-tasks", "No task has been mined.", "sia bench mine")
    return found[:limit]
