"""The execution gate, which `advance` and `check` share: the plan against the files, the checks, and the proof."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sia.base import paths
from sia.base.findings import Fix, as_warnings, error, some, warning
from sia.base.json_types import Finding
from sia.changes.change import Change
from sia.changes.change_types import PlanTask
from sia.changes.plan import Plan, or_replan
from sia.notes import note_summaries
from sia.project.caller import Context
from sia.project.position import Position
from sia.proof import lost_tests, runs, trace
from sia.proof.baseline import Baseline
from sia.proof.runs import Standing
from sia.proof.trials import base
from sia.proof.trials.own_commits import Others
from sia.proof.working_tree import Tree
from sia.store import config
from sia.store.records import OldTest, Proof

_BACK = "sia change back --to execution"


def _theirs(baseline: Baseline, change: Change) -> set[str]:
    tree = baseline.tree
    return tree.once(f"theirs {change.id}", lambda: Others(tree.store, change, tree).files)


def _untouched(baseline: Baseline, plan: Plan) -> set[str]:
    """Files that are as they were at the start, or that predate the plan unchanged."""
    now, start, planned = baseline.tree.content, baseline.start, baseline.planned
    if baseline.touched is None:
        return set()
    found = now.keys() - baseline.touched - baseline.in_progress
    if start is not None and planned is not None:
        created = {path for task in plan.tasks for file in task["new_files"] for path in plan.locate(file)}
        found |= {path for path, _ in planned.items() & now.items() if path not in start} - created
    return found


def untouched_files(
    baseline: Baseline, change: Change, plan: Plan, tasks: Sequence[PlanTask]
) -> Iterator[Finding]:
    """Tasks said to be done that left alone the files they were to change."""
    if baseline.is_lost and any(task["changed_files"] for task in tasks):
        message = f"This clone lacks the commit that change {change.name} began on, so it cannot tell what was touched."
        yield warning(
            "base-unknown", message, "Fetch the history; with actions/checkout, set `fetch-depth: 0`."
        )
    theirs = _theirs(baseline, change) - baseline.in_progress if tasks else set()
    untouched = _untouched(baseline, plan) | theirs
    # Work that was ticked before SIA adopted the plan may well have been done before then.
    accepted = change.latest["plan"].get("tasks", []) if "plan" in change.latest else []
    earlier = {task["hash"] for task in accepted if task["done"]} if change.start.get("adopted") else set()
    for task in tasks:
        same = [
            file
            for file in task["changed_files"]
            if (found := plan.locate(file)) and untouched.issuperset(found)
        ]
        same += [
            file for file in task["new_files"] if (found := plan.locate(file)) and theirs.issuperset(found)
        ]
        is_idle = {*same} >= {*(task["changed_files"] or task["new_files"])}
        absent = [file for file in task["new_files"] if not plan.locate(file)]
        if doubted := [file for file in (*absent, *same) if file in task["guessed_files"]]:
            message = f"Task {task['id']} seems to promise work in {some(doubted)}, and there is none."
            fix = "Check that the task is done. To hold it to a file, write `Create: PATH` or `Modify: PATH`."
            yield warning("task-files-doubted", message, fix, task["path"], task["line"])
        if same := [file for file in same if file not in doubted]:
            report = error if is_idle and task["hash"] not in earlier else warning
            message = f"Task {task['id']} is to change {some(same)}, which this change has not touched."
            yield report(
                "task-files-untouched",
                message,
                or_replan("Do the task.", task),
                task["path"],
                task["line"],
            )


def unowned_files(baseline: Baseline, change: Change, owned: Sequence[str]) -> Iterator[Finding]:
    """Files changed since the plan was accepted that no task names. Silent when tasks name no files."""
    if baseline.planned is None or not owned:
        return
    changed = baseline.tree.changed_since(baseline.planned)
    stray = [path for path in changed if not any(paths.names(own, path) for own in owned)]
    stray = [path for path in stray if path not in baseline.as_upstream]
    if stray and (stray := sorted(set(stray) - _theirs(baseline, change))):
        message = f"No task owns these changed files: {some(stray)}."
        yield warning("file-unowned", message, "Undo those edits, or name the files in a task.", stray[0])


def unfinished(position: Position) -> list[Finding]:
    """Work that nobody claims to have done yet."""
    if position.change.is_dispatched:
        from sia.dispatch import integration

        return list(integration.unfinished(position.board))
    return position.plan.unfinished()


def untrue(position: Position, baseline: Baseline) -> Iterator[Finding]:
    """Claims that the files do not bear out."""
    from sia.workflow import gates

    change, plan = position.change, position.plan
    yield from gates.unknown_citations(plan.files, change.requirements)
    if change.is_dispatched:
        from sia.dispatch import integration

        for finding in integration.broken(position.store, position.board):
            # Past execution the checks still run, but a touch-up need not be integrated again.
            is_minor = change.stage == "feedback" and finding["code"] == "integration-stale"
            yield from (
                as_warnings([{**finding, "fix": _BACK, "commands": [_BACK]}]) if is_minor else [finding]
            )
        yield from unowned_files(baseline, change, position.board.owned)
        return
    done = [task for task in plan.tasks if plan.states[task["id"]] == "done"]
    yield from plan.false_claims()
    yield from untouched_files(baseline, change, plan, done)
    yield from unowned_files(baseline, change, [file for task in plan.tasks for file in task["files"]])


def _idle(position: Position, baseline: Baseline) -> Iterator[Finding]:
    change = position.change
    began_earlier = change.start.get("adopted") or change.existing or change.delivered or baseline.in_progress
    if baseline.start is not None and not baseline.tree.changed_since(baseline.start) and not began_earlier:
        yield warning(
            "nothing-changed",
            "No file has changed since this change began.",
            "Check that the work was saved.",
        )


def of_work(position: Position, tree: Tree) -> list[Finding]:
    """All that the gate holds against the work, short of running it."""
    from sia.workflow import diff_check

    baseline = Baseline.of(tree, position.change)
    broken = diff_check.findings(position.store, baseline.diff(), list(tree.content))
    return [*unfinished(position), *untrue(position, baseline), *_idle(position, baseline), *broken]


class Refreshed(NamedTuple):
    tree: Tree
    standings: list[Standing]
    output: str


def refresh(
    context: Context, tree: Tree, positions: Sequence[Position], *, everything: bool = False
) -> Refreshed:
    """Run each check that has no fresh pass. One that rewrote source as it ran gets a second go.

    These runs decide, so they are not recorded.
    """
    store, standings = tree.store, runs.standings(tree)
    wanted = [each for position in positions for each in position.change.requirements]
    due = [each.name for each in standings if everything or not each.passed or not all(map(each.saw, wanted))]
    failures: dict[str, str] = {}
    from sia.project import capturing

    for _ in range(2):
        if not due:
            break
        for name in due:
            config.require_folder(store.root, name, config.checks(store.config)[name])
        for name in due:
            check = config.checks(store.config)[name]
            context.tell(f"Running check {name}: {config.in_words(check)}")
            receipt, summary = runs.run(store, name, check, context.tell, record=False)
            known = note_summaries.seen_before(capturing.after_run(store, receipt))
            failures[name] = (
                "" if receipt["status"] == "passed" else "\n".join(filter(None, (summary, known)))
            )
        tree = tree.again()
        standings = runs.standings(tree)
        due = [
            each.name
            for each in standings
            # What a check wrote may reach one that was not due before.
            if (each.receipt is None and each.name not in failures)
            or (
                each.changed
                and each.receipt
                and each.receipt["status"] != "timeout"
                and not each.failed_as_it_wrote
            )
        ]
    return Refreshed(tree, standings, "\n".join(filter(None, failures.values())))


def try_out(
    context: Context,
    tree: Tree,
    positions: Sequence[Position],
    *,
    fork: str | None = None,
    fresh: bool = False,
    deep: float | None = None,
) -> tuple[Tree, list[Standing]]:
    """Make the trials that the runs still lack."""
    from sia.proof.trials.establish import establish

    store, changes = tree.store, [(each.change, each.plan) for each in positions]
    for _ in range(2):
        if not (cut_short := establish(tree, changes, context.tell, fork=fork, fresh=fresh, deep=deep)):
            break
        for name in cut_short:
            context.tell(f"Check {name} stopped at a failure that was there before. Running the rest of it.")
            runs.run(store, name, config.checks(store.config)[name], context.tell, go_on=True)
        tree = tree.again()
    return tree, runs.standings(tree)


def old_tests(
    position: Position, tree: Tree, standings: Sequence[Standing]
) -> tuple[list[OldTest], list[Finding]]:
    change = position.change
    lost = lost_tests.known(tree, standings, change.id, base.of(tree, change))
    tests = lost_tests.cleared(tree, lost, [change], standings)
    found = list(lost_tests.findings(tests, lost.cause, can_link=bool(change.requirements)))
    return tests, found if standings else as_warnings(found)


def proof(position: Position, tree: Tree, standings: Sequence[Standing]) -> tuple[list[Proof], list[Finding]]:
    rows = trace.matrix(tree, position.change, position.plan, standings, position.drifts)
    # With no check at all, one finding says so for every requirement.
    found = list(trace.findings(position.change, rows)) if standings else []
    # An OpenSpec change may do nothing but remove or rename.
    has_deltas = any(each.get("via") == "spec" for each in position.change.records)
    if standings and not position.change.requirements and position.change.paths("spec") and not has_deltas:
        message = "The spec has no requirement that SIA recognises, so nothing can be proven."
        fix = Fix(
            "Start each on its own line with an id, as in `- FR-001: The export must ...`, and run `%s`.",
            "sia amend",
        )
        found.append(error("spec-no-requirements", message, fix, position.change.paths("spec")[0]))
    return rows, found


def logged_runs_hold(change: Change, tree: Tree, standings: Sequence[Standing]) -> bool:
    """Whether a gate, perhaps in another clone, saw every check pass on this very content."""
    logged = change.proven_by["runs"] if change.proven_by else []
    passed = {
        (each["check"], each["command"]) for each in logged if each["content"] == tree.token(each["outputs"])
    }
    return bool(standings) and all((each.name, each.command) in passed for each in standings)


def logged_proof(change: Change, tree: Tree, standings: Sequence[Standing]) -> list[Proof] | None:
    """The matrix that a gate passed on, when it still speaks for the change and no receipt here says more."""
    record = change.proven_by
    if record is None or change.state != "open":
        return record and record["proof"]
    has_own = any(each.present for each in standings)
    later = change.records[change.records.index(record) :]
    amended = any(each["type"] in ("stage.amended", "requirement.marked") for each in later)
    return (
        record["proof"] if not has_own and not amended and logged_runs_hold(change, tree, standings) else None
    )
