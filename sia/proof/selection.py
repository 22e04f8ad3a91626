"""What `sia run --changed` runs of one check, and why."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from sia.base import git
from sia.base.findings import count, some
from sia.base.redaction import redact
from sia.changes import lookup
from sia.proof import executions, runs
from sia.proof.baseline import Baseline
from sia.proof.edit_reach import Edits
from sia.proof.runners.narrowing import CannotNarrow, Narrowed, Wanted
from sia.proof.runners.reported import TestResult
from sia.proof.runners.runner import narrow
from sia.proof.runs import Standing
from sia.proof.working_tree import Tree
from sia.store import config
from sia.store.config_types import Check

Scope = Literal["all", "some", "none"]
# With so many test files, and such a share of them reached, a full run costs little more than a narrowed one.
_MANY, _NEARLY_ALL = 10, 0.9


class SelectedFile(TypedDict):
    path: str
    reason: str


class Selection(TypedDict):
    """What `run --changed` chose for one check. `tests` is empty unless the scope is `some`."""

    check: str
    scope: Scope
    reason: str
    since: str | None
    changed: list[str]
    tests: list[SelectedFile]


class _Diff(NamedTuple):
    since: str
    changed: Sequence[str]
    added: frozenset[str]
    # The full runs that it is against.
    runs: Sequence[Standing] = ()
    # The test files that are settled by those runs. None stands for all.
    settled: frozenset[str] | None = None


def _since_commit(tree: Tree, commit: str | None, since: str) -> _Diff | None:
    root = tree.store.root
    changed = git.changed_since(root, commit) if commit else None
    if commit is None or changed is None:
        return None
    held = set(git.paths(root, "ls-tree", "-r", "--name-only", commit) or ())
    # What is neither in the content nor gone is SIA's own, or a cache.
    counted = tree.counted(path for path in changed if path in tree.content or path in held)
    counted = [path for path in counted if not path.startswith(".sia/")]
    return _Diff(since, counted, frozenset(counted) - held)


def _since_runs(ends: Sequence[Standing], since: str, settled: frozenset[str] | None = None) -> _Diff:
    changed = sorted({path for each in ends for path in each.changed})
    return _Diff(since, changed, ends[0].added | ends[-1].added, ends, settled)


def _diff(tree: Tree, history: Sequence[Standing], base: str | None) -> _Diff | None:
    store = tree.store
    if base:
        return _since_commit(tree, git.fork_point(store.root, base), base)
    full = [each for each in history if each.selected is None]
    passed = next((each for each in full if each.receipt and each.receipt["status"] == "passed"), None)
    if passed:
        # The proof rests on a later full run that failed, so what changed since that one has to run too.
        return _since_runs([passed, full[0]] if passed.changed else [passed], "the last full pass")
    # Where some test always fails, a run's record shows which of the other files it ran to their end.
    for run in full:
        if run.receipt and (recordings := executions.of_run(store, run.receipt["id"])[0]):
            settled = frozenset(each.test for each in recordings if not each.gap)
            if run is full[0]:
                return _since_runs([run], "the last full run", settled)
            return _since_runs([run, full[0]], "the last full run that was recorded", settled)
    change = lookup.current(store)
    start = Baseline.of(tree, change).start if change and change.stage else None
    if start is None:
        return _since_commit(tree, git.commit(store.root), "HEAD")
    changed = tree.changed_since(start)
    return _Diff("the change began", changed, frozenset(changed).difference(start))


def _failing(history: Sequence[Standing]) -> set[str] | None:
    """The files whose tests failed when they last ran. None when a full run failed and does not say where."""
    failing: set[str] = set()
    settled: set[str | None] = set()
    for each in history:
        failed = {test["file"] for test in each.tests if test["outcome"] == "failed"}
        status = each.receipt and each.receipt["status"]
        if status == "timeout" or (status == "failed" and (not failed or None in failed)):
            if each.selected is None:
                return None
            failed = set(each.selected)
        failing.update(path for path in failed - settled if path)
        if each.selected is None:
            break
        settled.update(each.selected if status == "passed" else (test["file"] for test in each.tests))
    return failing


def _wanted(
    tree: Tree, diff: _Diff, command: str, failing: set[str], ran: set[str]
) -> tuple[Wanted, dict[str, str]] | str:
    """The files to run, each with its reason, or why that cannot be told."""
    edits = Edits(tree)
    reaches = [edits.reach(run.changed, run.added, command, run.receipt) for run in diff.runs]
    why_each = {path: "it failed last time" for path in failing if path in tree.content}
    for reach in reaches or [edits.reach(diff.changed, diff.added, command)]:
        for path, why in reach.unclear.items():
            return f"{path} {why}"
        for path in {*reach.tests, *ran} & tree.content.keys():
            if causes := reach.of(path):
                why = reach.reasons.get(path, f"it may load {some(causes, 3)} with no import")
                why_each[path] = "it changed" if path in causes else why
    known = {*edits.tests, *ran} & tree.content.keys()
    for path in () if diff.settled is None else known - diff.settled:
        why_each.setdefault(path, "the last full run may not have finished it")
    spared = sorted(known - why_each.keys())
    return Wanted(tree.store.root, tree.content, sorted(why_each), spared, ran), why_each


def as_run(chosen: Selection, tests: Iterable[TestResult]) -> Selection:
    """With the files that the runner's own settings added."""
    more = {test["file"] or "" for test in tests} - {"", *(each["path"] for each in chosen["tests"])}
    added: list[SelectedFile] = [{"path": path, "reason": "the runner ran it too"} for path in sorted(more)]
    return {**chosen, "tests": [*chosen["tests"], *added]} if chosen["scope"] == "some" else chosen


def select(tree: Tree, name: str, check: Check, base: str | None) -> tuple[Selection, Narrowed | None]:
    history = list(runs.history(tree, name, redact(check["command"])))
    diff, failing = _diff(tree, history, base), _failing(history)
    diff = diff and diff._replace(changed=tree.reaching(name, diff.changed))

    def selection(scope: Scope, reason: str, tests: dict[str, str] | None = None) -> Selection:
        return {
            "check": name,
            "scope": scope,
            "reason": reason,
            "since": diff and diff.since,
            "changed": list(diff.changed) if diff else [],
            "tests": [{"path": path, "reason": why} for path, why in (tests or {}).items()],
        }

    if diff is None:
        return selection("all", "there is no earlier run, change or commit to compare with"), None
    if failing is None:
        return selection(
            "all", "the last full run did not pass, and does not say which test files failed"
        ), None
    if not diff.changed and not failing:
        return selection(
            "none",
            f"nothing{' that reaches it' * bool(tree.scopes.of[name].patterns)} has changed since {diff.since}",
        ), None
    whole = diff.runs or [each for each in history if each.selected is None][:1]
    ran = {test["file"] for each in whole for test in each.tests if test["file"]}
    found = _wanted(tree, diff, check["command"], failing, ran)
    if isinstance(found, str):
        return selection("all", found), None
    wanted, why_each = found
    own = [path for path in wanted.files if path in wanted.ran or tree.scopes.may_run(name, path)]
    try:
        narrowed = narrow(
            check["command"], check.get("changed_command"), wanted._replace(files=own), config.folder(check)
        )
    except CannotNarrow as cause:
        return selection("all", f"the command cannot be narrowed, as {cause}"), None
    edited = f"{count(len(diff.changed), 'file')} changed since {diff.since}"
    if not narrowed.files:
        return selection("none", f"{edited}, and no test of this check is reached"), None
    # Only a full run's record lets the next ones leave out more, and a gate's run has none.
    is_recorded = any(each.receipt and each.receipt.get("recorded") for each in diff.runs)
    reached, known = len(narrowed.files), len({*narrowed.files, *(ran or wanted.spared)})
    if not (base or is_recorded) and known >= _MANY and reached >= _NEARLY_ALL * known:
        return selection("all", f"{edited}, and {reached} of {known} test files are reached"), None
    return selection("some", edited, {path: why_each[path] for path in narrowed.files}), narrowed
