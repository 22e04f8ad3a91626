"""Accepting edits to evidence, and approving evidence as a person."""

import sys
from typing import Annotated

from sia.base import actor
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.ops import packet, passing
from sia.ops.context import Context
from sia.ops.declare import Input, operation
from sia.ops.passing import EvidencePaths
from sia.ops.position import Position
from sia.ops.session import Session
from sia.ops.shapes import Approval, Packet
from sia.store.records import Stage
from sia.store.store import Store
from sia.workflow import amendment, approval, changes, evidence, gates, stages
from sia.workflow.change import version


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
        passing.require_approvals(store, at.change, offers, refusal)
        expired = passing.expiries(at, offers)
        if "execution" in at.change.accepted and (expired or amendment.adds_tasks(at.change, offers)):
            reason = "The amendment left tasks to do."
            expired.append(
                {"type": "stage.reopened", "change": at.change.id, "stage": "execution", "reason": reason}
            )
        passing.commit(store, at.change, [*amendment.records(at.change, offers, warnings), *expired])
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
    actor.require_person("sia approve")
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
