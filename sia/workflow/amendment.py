"""Accepting a new version of evidence, and expiring only what depended on the part that changed."""

from collections.abc import Mapping, Sequence

from sia.base.errors import Refusal
from sia.base.findings import as_warnings, some
from sia.base.json_types import Finding
from sia.changes import drift, evidence, stages
from sia.changes.change import Change, version
from sia.changes.evidence import Evidence
from sia.changes.plan import Plan
from sia.store.records import PlanTaskMarked, Stage, StageAccepted
from sia.store.store import Store
from sia.workflow import gates

Replacements = Mapping[Stage, Sequence[Evidence]]


def standing_evidence(store: Store, change: Change) -> dict[Stage, Sequence[Evidence]]:
    return {stage: evidence.present(store, change.paths(stage)) for stage in change.completed}


def reworded(change: Change, spec: Sequence[Evidence]) -> list[str]:
    return drift.of_requirements(change.requirements, evidence.requirements(spec))["reworded"]


def expired_tasks(change: Change, plan: Plan, requirements: Sequence[str]) -> list[PlanTaskMarked]:
    """Done tasks that cite a reworded requirement. Their ticks stay in the file but no longer count."""
    return [
        {
            "type": "plan-task.marked",
            "change": change.id,
            "task": task["id"],
            "hash": task["hash"],
            "state": "expired",
            "reason": f"{some([name for name in requirements if task in plan.citing([name])])} was reworded.",
        }
        for task in plan.citing(requirements)
        if plan.is_claimed(task)
    ]


def adds_tasks(change: Change, replacements: Replacements) -> bool:
    known = (
        {task["hash"] for task in change.latest["plan"].get("tasks", [])} if "plan" in replacements else set()
    )
    return any(task["hash"] not in known for task in evidence.tasks(replacements.get("plan", [])))


def select(store: Store, change: Change, stage: Stage | None, files: Sequence[Evidence]) -> Replacements:
    """The stages to amend and their new evidence: the one named, or all that have drifted."""
    drifted = [each["stage"] for each in drift.detect(store, change, Plan(store, change))]
    if stage is None and files:
        if len(drifted) != 1:
            raise Refusal.of(
                "bad-input", "It is unclear which stage this evidence is for.", "Add --stage STAGE."
            )
        stage = drifted[0]
    if stage is not None and (stage not in change.accepted or not stages.has_document(stage)):
        passed = some([each for each in change.completed if stages.has_document(each)]) or "none yet"
        raise Refusal.of(
            "wrong-stage", f"The {stage} stage has no accepted document. These do: {passed}.", "sia next"
        )
    if stage is not None and files:
        return {stage: files}
    chosen: dict[Stage, Sequence[Evidence]] = {}
    for each in [stage] if stage else drifted:
        found = evidence.present(store, change.paths(each))
        if len(found) == len(change.paths(each)):
            chosen[each] = found
        elif stage or stages.is_binding(each) or len(drifted) == 1:
            gone = sorted(set(change.paths(each)) - {file.path for file in found})
            fix = f"Restore it, or name what stands in its place: `sia amend --stage {each} --evidence PATH`."
            raise Refusal.of(
                "evidence-gone", f"The accepted {each}, {some(gone)}, is gone or unreadable.", fix, gone[0]
            )
    return chosen


def review(store: Store, change: Change, replacements: Replacements) -> list[Finding]:
    """New versions face the same gate as the first."""
    others = {**standing_evidence(store, change), **replacements}
    found = [
        each
        for stage, files in replacements.items()
        for each in gates.review(gates.Offer(stage, files, others, store, change))
    ]
    if "spec" in replacements and "plan" not in replacements:
        found += as_warnings(
            gates.unknown_citations(others.get("plan", []), evidence.requirements(others["spec"]))
        )
    return found


def records(change: Change, replacements: Replacements, warnings: Sequence[Finding]) -> list[StageAccepted]:
    return [
        {
            **gates.acceptance(change, stage, files, warnings),
            "type": "stage.amended",
            "replaces": version(change.accepted[stage]["evidence"]),
        }
        for stage, files in replacements.items()
    ]
