"""Holding what the plan says against what happened to the files."""

from collections.abc import Iterator, Sequence

from sia.base import paths
from sia.base.findings import error, some, warning
from sia.base.shapes import Finding
from sia.changes.change import Change
from sia.changes.plan import Plan, other_ways
from sia.changes.shapes import PlanTask
from sia.proof.baseline import Baseline
from sia.proof.others import Others


def _theirs(baseline: Baseline, change: Change) -> set[str]:
    return Others(baseline.tree.store, change, baseline.tree).files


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
                f"Do the task. {other_ways(task)}",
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
