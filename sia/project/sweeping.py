"""`advance --all`: passing one gate after another, for as long as each is ready."""

import os
from itertools import takewhile
from typing import NamedTuple

from sia.base import clock
from sia.base.errors import Refusal
from sia.base.findings import as_warnings, error, errors, some, warning
from sia.base.json_types import Finding
from sia.changes import approval, evidence, lookup, stages, usual_evidence
from sia.changes.change import Change
from sia.changes.evidence import Evidence
from sia.notes import candidates
from sia.project import advancing, execution_gate
from sia.project.caller import Context
from sia.project.position import Position
from sia.proof.baseline import Baseline
from sia.proof.working_tree import Tree, is_source
from sia.store.records import Record, Stage, StageAccepted
from sia.store.store import Store
from sia.workflow import gates

_NOTHING_TO_DECIDE = {
    "intake": "No intake was written, so the request stands as it was made.",
    "project-instructions": "The project has no instructions in AGENTS.md.",
    "skills": "The project has no skill manifest.",
    "feedback": "No candidate for a lesson is waiting.",
}


class Ready(NamedTuple):
    """What a gate is given: its documents, or the reason why it needs none."""

    files: list[Evidence]
    reason: str | None = None


def _written(at: Position, stage: Stage) -> list[Evidence]:
    """A file that is there and cannot be read is refused, and never taken for absent."""
    store, paths = at.store, usual_evidence.paths(at.store, at.change, stage)
    if usual_evidence.left_over(store, at.change, stage):
        return []
    if not any(os.path.lexists(os.path.join(store.root, path)) for path in paths):
        return []
    files = evidence.offered(store, paths)
    from sia.changes.documents.judge import judge

    # An adapter may have made AGENTS.md only to hold SIA's own region.
    is_bare = stage in stages.SHARED and all(
        any(each["code"] == "document-empty" for each in judge(file.content, stage, file.path))
        for file in files
    )
    return [] if is_bare else files


def _is_begun(at: Position) -> bool:
    """Whether anything was built, as far as this clone can tell. One that takes up earlier work need not be."""
    baseline, start = Baseline.of(Tree(at.store), at.change), at.change.start
    if (
        at.change.delivered
        or at.change.existing
        or (start.get("adopted") and at.plan.tasks)
        or baseline.touched is None
    ):
        return True
    touched = baseline.tree.changed_since(baseline.start) if baseline.start is not None else baseline.touched
    documents = {*lookup.documents(at.store)}
    built = (path for path in touched if path not in documents and not path.startswith(stages.FOLDER))
    return any(built) or any(map(is_source, baseline.in_progress))


class _Sweep:
    """Gates that follow one another share a transaction, which is written before any check runs."""

    def __init__(self, context: Context, store: Store) -> None:
        self._context, self._store = context, store
        self._logged = lookup.require_current(store)
        self._pending: list[Record] = []
        self.passed: list[Stage] = []
        self.warnings: list[Finding] = []
        lookup.require_open(self._logged)

    def _position(self) -> Position:
        pending: list[Record] = [{**each, "at": clock.stamp()} for each in self._pending]  # type: ignore[misc]
        return Position(self._store, Change(self._logged.start, [*self._logged.records, *pending]))

    def save(self) -> None:
        pending, self._pending = self._pending, []
        if pending:
            advancing.commit(self._store, self._logged, pending)
            self._logged = lookup.find(self._store, self._logged.id)
            self.passed += [each["stage"] for each in pending if each["type"] == "stage.completed"]

    def _is_built(self, at: Position) -> bool:
        """Work that is still to do only stops the sweep. Work that is falsely claimed is refused."""
        refusal = "The execution gate refused."
        gates.decide(at.plan.false_claims() if at.follows_plan else [], self._store.config, refusal)
        if left := execution_gate.unfinished(at):
            self.warnings += [] if self.passed else as_warnings(left)
            return False
        if _is_begun(at):
            return True
        message = "No file has changed since this change began."
        fix = "Do the work first. If it was done before the change began, run `sia advance`."
        if at.plan.tasks or at.board.live:
            raise Refusal([error("nothing-changed", message, fix)], refusal)
        self.warnings += [] if self.passed else [warning("nothing-changed", message, fix)]
        return False

    def _ready(self, at: Position, stage: Stage) -> Ready | None:
        if at.owner != "sia":
            return None
        gates.decide(errors(advancing.drifted(at)), self._store.config, f"The {stage} gate refused.")
        if stage == "execution":
            return Ready([]) if self._is_built(at) else None
        if stage == "feedback":
            return None if candidates.of_the_work(self._store) else Ready([], _NOTHING_TO_DECIDE[stage])
        if files := _written(at, stage):
            return Ready(files)
        is_open = stage not in _NOTHING_TO_DECIDE or approval.is_needed(self._store, at.change, stage, [])
        return None if is_open else Ready([], _NOTHING_TO_DECIDE[stage])

    def _pass(self, at: Position, stage: Stage, ready: Ready) -> None:
        if stage == "feedback" and self._pending:  # execution has just passed, on these very files
            record: StageAccepted = {**gates.acceptance(at.change, stage, []), "judged": at.change.work}
            records: list[Record] = []
        else:
            skip = ready.reason if stage in stages.SHARED else None
            record, records, warnings = advancing.face(self._context, at, stage, ready.files, skip)
            self.warnings += warnings
        if ready.reason:
            record["skipped"], record["routine"] = ready.reason, True
        owners, inherited = (
            self._store.config["stage_owners"],
            gates.inherited_stages(at.store, at.change, stage),
        )
        ours = takewhile(lambda each: owners.get(each["stage"], "sia") == "sia", inherited)
        self._pending += [record, *records, *ours]

    def run(self) -> None:
        while stage := (at := self._position()).change.stage:
            # The work is judged without the accepted documents, and against what the tree held at the plan.
            is_due = stage in ("execution", "feedback") and any(
                each["type"] == "stage.completed" and each["stage"] != "execution" for each in self._pending
            )
            if is_due:
                self.save()
            elif ready := self._ready(at, stage):
                self._pass(at, stage, ready)
            else:
                return


def advance_all(context: Context, store: Store) -> tuple[list[Stage], list[Finding]]:
    """The stages that passed, and their warnings. When a gate refuses, those before it stay passed."""
    sweep = _Sweep(context, store)
    try:
        sweep.run()
    except Refusal as refused:
        sweep.save()
        if sweep.passed:
            why = refused.summary or refused.findings[0]["message"]
            refused.summary = f"Passed: {some(sweep.passed, 20)}. {why}"
            refused.findings = [*refused.findings, *sweep.warnings]
        raise
    sweep.save()
    return sweep.passed, sweep.warnings
