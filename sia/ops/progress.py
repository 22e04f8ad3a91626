"""Asking where a change stands, and moving it through its gates."""

import sys
from collections.abc import Sequence
from typing import Annotated

from sia.base import actor
from sia.base.errors import Refusal
from sia.base.findings import errors, some
from sia.base.shapes import Finding
from sia.dispatch import tasks
from sia.ops import execution, packet, position
from sia.ops.context import Context
from sia.ops.declare import Input, operation
from sia.ops.position import Position
from sia.ops.session import Session
from sia.ops.shapes import Approval, Packet, Status
from sia.store.records import Record, Stage, StageAccepted
from sia.store.store import Store
from sia.workflow import amendment, approval, changes, evidence, gates, inheritance, stages
from sia.workflow.change import Change, version
from sia.workflow.evidence import Evidence
from sia.workflow.proof import runs, tree
from sia.workflow.proof.tree import Tree

EvidencePaths = Annotated[
    list[str] | None,
    Input("A document, relative to the project root. Repeat it for several.", "PATH", flag="--evidence"),
]


@operation("status")
def status(context: Context) -> Status:
    """Show where the current change stands, and which accepted evidence has been edited."""
    with Session(context) as store:
        return position.status(store, position.current(store))


@operation("next")
def next_step(context: Context) -> Packet:
    """Say what to do now, with the guide, the template and the exact command."""
    with Session(context) as store:
        return packet.build(store)


def _require_approvals(store: Store, change: Change, offers: amendment.Replacements, refusal: str) -> None:
    waiting = {
        stage: files for stage, files in offers.items() if approval.is_needed(store, change, stage, files)
    }
    for stage, files in waiting.items():
        approval.remember(store, change, stage, files)
    if waiting:
        raise Refusal([approval.waiting(stage, files) for stage, files in waiting.items()], refusal)


def _expiries(at: Position, offers: amendment.Replacements) -> list[Record]:
    if "spec" not in offers:
        return []
    reworded = amendment.reworded(at.change, offers["spec"])
    return [*amendment.expired_tasks(at.change, at.plan, reworded), *tasks.expired(at.board, reworded)]


def _commit(store: Store, change: Change, records: Sequence[Record]) -> None:
    """Gates do their slow work outside the lock, so the change must still be as they saw it."""
    with store.lock:
        now = changes.load(store, change.id)
        if now is None or now.records != change.records:
            message = f"Another process moved change {change.name} while this gate was reading it."
            raise Refusal.of("change-moved", message, "sia next")
        store.append(*records)
        changes.choose(store, change.id)
        for record in records:
            if record["type"] == "stage.completed" or record["type"] == "stage.amended":
                approval.forget(store, change, record["stage"])


def _skip(at: Position, stage: Stage, reason: str, files: Sequence[Evidence], refusal: str) -> StageAccepted:
    if stage not in stages.SHARED:
        message = f"The {stage} stage cannot be skipped; only {' and '.join(stages.SHARED)} can."
        raise Refusal.of(
            "wrong-stage", message, "Run `sia next`. For a small fix, use `sia change start NAME --quick`."
        )
    if files:
        raise Refusal.of(
            "bad-input", "A stage is either skipped or given evidence.", "Drop --skip or --evidence."
        )
    gates.decide(errors(at.drift_findings()), at.store.config, refusal)
    return {**gates.acceptance(at.change, stage, []), "skipped": reason}


def _document_findings(at: Position, stage: Stage, files: Sequence[Evidence]) -> list[Finding]:
    # Offering the plan again is the answer to its being out of date.
    answered = "plan-out-of-date" if "plan" not in at.change.accepted else None
    others = amendment.standing_evidence(at.store, at.change)
    drifted = [each for each in at.drift_findings() if each["code"] != answered]
    return [*drifted, *gates.review(gates.Offer(stage, files, others))]


def _prove(
    context: Context, at: Position, stage: Stage, files: Sequence[Evidence], refusal: str
) -> tuple[StageAccepted, list[Finding]]:
    """The execution gate. Feedback passes it again, so that a change never ends on code it has not tested."""
    store, now = at.store, Tree(at.store, [file.path for file in files])

    def about_work(at: Position, now: Tree) -> list[Finding]:
        found = _document_findings(at, stage, files)
        if stage == "execution":
            found += [*execution.unfinished(at), *execution.untrue(at, now), *execution.idle(at, now)]
        return found

    gates.decide(errors(about_work(at, now)), store.config, refusal)
    now, standings, output = execution.refresh(context, now, [at])
    at = Position(store, at.change)  # the checks may have run for minutes
    rows, unproven = execution.proof(at, now, standings)
    found = [*about_work(at, now), *runs.findings(standings), *unproven]
    warnings = gates.decide(found, store.config, refusal, output)
    record = gates.acceptance(at.change, stage, files, warnings)
    return {**record, "runs": runs.logged(now, standings), "proof": rows}, warnings


@operation("advance")
def advance(
    context: Context,
    paths: EvidencePaths = None,
    skip: Annotated[
        str | None, Input("Why the instructions or skills stage is not needed.", "REASON")
    ] = None,
) -> Packet:
    """Pass the current stage's gate, and say what comes next.

    The gate reads the evidence. At execution it also runs each check that has no fresh result.
    A refusal moves no stage and records no evidence.
    """
    with Session(context, thorough=True) as store:
        at = Position(store, changes.require_current(store))
        change, stage = at.change, changes.require_open(at.change)
        files, refusal = evidence.offered(store, paths or [], context.cwd), f"The {stage} gate refused."
        warnings: list[Finding] = []
        if skip is not None:
            record = _skip(at, stage, skip, files, refusal)
        elif stage == "execution" or (
            stage == "feedback" and "execution" in change.stages and store.config.get("checks")
        ):
            record, warnings = _prove(context, at, stage, files, refusal)
        else:
            warnings = gates.decide(_document_findings(at, stage, files), store.config, refusal)
            record = gates.acceptance(change, stage, files, warnings)
        _require_approvals(store, change, {stage: files}, refusal)
        _commit(
            store,
            change,
            [record, *_expiries(at, {stage: files}), *inheritance.on_passing(store, change, stage)],
        )
        if stage in stages.DOCUMENTS:
            tree.keep_plan_base(store, change.id)
        return packet.build(store, warnings)


@operation("amend")
def amend(
    context: Context,
    stage: Annotated[
        Stage | None, Input("One stage to amend. The default is every one that changed.", "STAGE")
    ] = None,
    paths: EvidencePaths = None,
) -> Packet:
    """Accept edits to evidence that has already passed its gate.

    The new version faces the same gate. A reworded requirement expires its own proof and tasks, and no other.
    Use --evidence when a document has moved.
    """
    with Session(context, thorough=True) as store:
        at = Position(store, changes.require_current(store))
        changes.require_open(at.change)
        offers = amendment.select(store, at.change, stage, evidence.offered(store, paths or [], context.cwd))
        if not offers:
            context.tell("No accepted evidence has changed, so there is nothing to amend.")
            return packet.build(store)
        refusal = "The amendment was refused."
        warnings = gates.decide(amendment.review(store, at.change, offers), store.config, refusal)
        _require_approvals(store, at.change, offers, refusal)
        expired = _expiries(at, offers)
        if "execution" in at.change.accepted and (expired or amendment.adds_tasks(at.change, offers)):
            reason = "The amendment left tasks to do."
            expired.append(
                {"type": "stage.reopened", "change": at.change.id, "stage": "execution", "reason": reason}
            )
        _commit(store, at.change, [*amendment.records(at.change, offers, warnings), *expired])
        context.tell(f"Amended: {some(list(offers))}.")
        return packet.build(store, warnings)


def _to_approve(store: Store, at: Position, stage: Stage | None) -> Stage:
    edited = [each["stage"] for each in at.drifts if each["stage"] in store.config.get("approve", [])]
    stage = stage or next(iter(edited), None) or changes.require_open(at.change)
    if stage not in stages.DOCUMENTS or stage not in at.change.stages:
        raise Refusal.of("wrong-stage", f"The {stage} stage has no document to approve.", "sia approve STAGE")
    return stage


@operation("approve")
def approve(
    context: Context,
    stage: Annotated[
        Stage | None, Input("The stage. The default is the one that is waiting.", "STAGE", True)
    ] = None,
    paths: EvidencePaths = None,
) -> Approval:
    """Approve this version of a document, as a person.

    Gates listed under "approve" in the config wait for it. It is refused inside an agent's shell.
    """
    if host := actor.agent():
        message = f"Approval is for a person, and this command was started by an agent ({host})."
        raise Refusal.of("person-only", message, "Ask the user to run `sia approve` in their own terminal.")
    with Session(context, thorough=True) as store, store.lock:
        at = Position(store, changes.require_current(store))
        change, stage = at.change, _to_approve(store, at, stage)
        changes.require_open(change)
        known = approval.offered(store, change, stage)
        if not paths and known is None and stage not in change.latest:
            fix = f"sia approve {stage} --evidence PATH"
            raise Refusal.of("evidence-required", f"No {stage} has been offered for approval yet.", fix)
        files = evidence.offered(store, paths or known or change.paths(stage), context.cwd)
        anchors = [file.anchor for file in files]
        via = "terminal" if sys.stdin is not None and sys.stdin.isatty() else "script"
        store.append(
            {"type": "stage.approved", "change": change.id, "stage": stage, "evidence": anchors, "via": via}
        )
        approval.remember(store, change, stage, files)
        return {"stage": stage, "evidence": [file.path for file in files], "version": version(anchors)}
