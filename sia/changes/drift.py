"""What changed in accepted evidence since its gate, and what that expires."""

from __future__ import annotations

from sia.base.findings import Fix, error, some, warning
from sia.base.paths import quoted
from sia.changes import evidence, stages
from sia.changes.change import version
from sia.changes.documents import ids

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.base.json_types import Finding
    from sia.changes.change import Change
    from sia.changes.change_types import Difference, Drift, PlanTask
    from sia.changes.plan import Plan
    from sia.store.records import AcceptedRequirement, AcceptedTask, Stage
    from sia.store.store import Store


def of_requirements(
    before: Sequence[AcceptedRequirement], after: Sequence[AcceptedRequirement]
) -> Difference:
    old, new = ({ids.key(each["id"]): each for each in side} for side in (before, after))
    return {
        "added": [each["id"] for key, each in new.items() if key not in old],
        "reworded": [
            each["id"] for key, each in new.items() if key in old and old[key]["hash"] != each["hash"]
        ],
        "removed": [each["id"] for key, each in old.items() if key not in new],
    }


def _of_tasks(before: Sequence[AcceptedTask], after: Sequence[PlanTask]) -> Difference:
    """Tasks are known by their text, so renumbering one changes nothing."""
    old, new = {task["hash"] for task in before}, {task["hash"] for task in after}
    lost = [task["id"] for task in before if task["hash"] not in new]
    gained = [task["id"] for task in after if task["hash"] not in old]
    return {
        "added": [name for name in gained if name not in lost],
        "reworded": [name for name in gained if name in lost],
        "removed": [name for name in lost if name not in gained],
    }


def in_words(difference: Difference) -> str:
    parts = (
        ("added", difference["added"]),
        ("reworded", difference["reworded"]),
        ("removed", difference["removed"]),
    )
    return "; ".join(f"{verb} {some(names)}" for verb, names in parts if names)


def _of_stage(store: Store, change: Change, stage: Stage, plan: Plan) -> Drift | None:
    accepted = change.accepted[stage]
    found = {each.path: each for each in evidence.standing(store, accepted["evidence"])}
    gone = [anchor["path"] for anchor in accepted["evidence"] if anchor["path"] not in found]
    changed = [path for path, each in found.items() if each.anchor not in accepted["evidence"]]
    if not gone and not changed:
        return None
    difference: Difference = {"added": [], "reworded": [], "removed": []}
    reworded: list[str] = []
    if stage == "spec" and not gone:
        difference = of_requirements(change.requirements, evidence.requirements(list(found.values())))
        reworded = difference["reworded"]
    elif stage == "plan" and not gone:
        difference = _of_tasks(accepted.get("tasks", []), plan.tasks)
    return {
        "stage": stage,
        "changed": changed,
        "gone": gone,
        **difference,
        "expires": {"proof": reworded, "tasks": [task["id"] for task in plan.citing(reworded)]},
    }


def detect(store: Store, change: Change, plan: Plan) -> list[Drift]:
    """A change that is over is frozen, so it has none."""
    watched = [stage for stage in change.completed if stages.has_document(stage)] if change.stage else []
    return [drift for stage in watched if (drift := _of_stage(store, change, stage, plan))]


def _finding(drift: Drift) -> Finding:
    stage, path = drift["stage"], (drift["gone"] or drift["changed"])[0]
    relocate = f"sia amend --stage {stage} --evidence PATH"
    if stage in stages.SHARED:
        message = f"{path} {'is gone' if drift['gone'] else 'changed'} since the {stage} gate."
        return warning("shared-evidence-changed", message, relocate if drift["gone"] else "sia amend", path)
    if drift["gone"]:
        message = f"The accepted {stage}, {some(drift['gone'])}, is gone or unreadable."
        return error("evidence-gone", message, f"Restore it or, if it moved, run `{relocate}`.", path)
    detail = in_words(drift)
    message = f"The accepted {stage}, {some(drift['changed'])}, has changed" + (
        f": {detail}." if detail else "."
    )
    return error("evidence-changed", message, "Run `sia amend` to accept the edit, or undo it.", path)


def _causes(store: Store, change: Change, drift: Drift) -> list[Finding]:
    gone = (each for each in change.accepted[drift["stage"]]["evidence"] if each["path"] in drift["gone"])
    return [finding for anchor in gone for finding in evidence.malformed(store, anchor)]


def _disputes(change: Change) -> list[Finding]:
    found = []
    for stage, lost in change.disputed.items():
        other = some([anchor["path"] for anchor in lost["evidence"]])
        message = f"Merged branches accepted different versions of the {stage}: {other} and {some(change.paths(stage))}."
        keep = " ".join(f"--evidence {quoted(path)}" for path in change.paths(stage))
        fix = f"Settle on one, then run `sia amend --stage {stage} {keep}`."
        found.append(error("records-disagree", message, fix))
    return found


def _outdated_plan(store: Store, change: Change, plan: Plan) -> list[Finding]:
    """The spec has moved on since the plan was accepted, in a way that the plan's tasks do not absorb."""
    basis = change.planned_against
    spec = evidence.standing(store, change.latest["spec"]["evidence"] if "spec" in change.latest else [])
    now = version(each.anchor for each in spec)
    if basis is None or not spec or now == version(basis["evidence"]):
        return []
    difference = of_requirements(basis.get("requirements", []), evidence.requirements(spec))
    amended = "plan" in change.accepted and now == version(change.latest["spec"]["evidence"])
    absorbed = not difference["added"] and all(plan.citing([name]) for name in difference["reworded"])
    if change.requirements and (
        not in_words(difference) or (amended and absorbed and not difference["removed"])
    ):
        return []
    detail = in_words(difference) or "see its text"
    message = f"The plan is out of date. Since it was accepted the spec has changed: {detail}."
    command = "sia amend --stage plan" if "plan" in change.accepted else "sia advance --evidence PATH"
    fix = Fix("Update the existing plan where it needs it, then run `%s`.", command)
    return [warning("plan-out-of-date", message, fix, next(iter(change.paths("plan")), None))]


def findings(store: Store, change: Change, plan: Plan, drifts: Sequence[Drift]) -> list[Finding]:
    if change.stage is None:
        return []
    found = [each for drift in drifts for each in _causes(store, change, drift) or [_finding(drift)]]
    return [*found, *_disputes(change), *_outdated_plan(store, change, plan)]
