"""Holding what the plan says against what happened to the files."""

from collections.abc import Iterable, Iterator

from sia.base import paths
from sia.base.findings import error, some, warning
from sia.base.shapes import Finding
from sia.workflow.change import Change
from sia.workflow.plan import Plan, other_ways
from sia.workflow.proof.tree import Tree
from sia.workflow.shapes import PlanTask


def _untouched(tree: Tree, change: Change, plan: Plan) -> set[str]:
    """Files that are as they were at the start, or that appeared before the plan and have not changed since."""
    touched, start, planned = tree.touched(change), tree.base(change, "start"), tree.base(change, "plan")
    if touched is None:
        return set()
    found = tree.content.keys() - touched
    if start is not None and planned is not None:
        created = {path for task in plan.tasks for file in task["new_files"] for path in plan.locate(file)}
        found |= {path for path, _ in planned.items() & tree.content.items() if path not in start} - created
    return found


def untouched_files(tree: Tree, change: Change, plan: Plan, tasks: Iterable[PlanTask]) -> Iterator[Finding]:
    """Tasks said to be done that left alone the files they were to change."""
    untouched = _untouched(tree, change, plan)
    # Work that was ticked before SIA adopted the plan may well have been done before then.
    accepted = change.latest["plan"].get("tasks", []) if "plan" in change.latest else []
    earlier = {task["hash"] for task in accepted if task["done"]} if change.start.get("adopted") else set()
    for task in tasks:
        same = [
            file
            for file in task["changed_files"]
            if (found := plan.locate(file)) and untouched.issuperset(found)
        ]
        if same:
            report = (
                error if len(same) == len(task["changed_files"]) and task["hash"] not in earlier else warning
            )
            message = f"Task {task['id']} is to change {some(same)}, which this change has not touched."
            yield report(
                "task-files-untouched",
                message,
                f"Do the task. {other_ways(task)}",
                task["path"],
                task["line"],
            )


def unowned_files(tree: Tree, change: Change, owned: Iterable[str]) -> Iterator[Finding]:
    """Files changed since the plan was accepted that no task names. Silent when tasks name no files."""
    base, folders = tree.base(change, "plan"), [paths.folded(path).rstrip("/") for path in owned]
    if base is None or not folders:
        return
    stray = [
        path
        for path in tree.changed_since(base)
        if not any(f"/{own}/" in f"/{paths.folded(path)}/" for own in folders)
    ]
    if stray:
        message = f"No task owns these changed files: {some(stray)}."
        yield warning("file-unowned", message, "Undo those edits, or name the files in a task.", stray[0])
