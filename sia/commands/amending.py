"""Accepting edits to evidence, and approving evidence as a person."""

from typing import Annotated

from sia.base.errors import Refusal
from sia.base.findings import some
from sia.changes import approval, evidence, lookup, stages
from sia.changes.change import version
from sia.commands.declare import Input, Tool, command
from sia.context import packet
from sia.project import passing, person
from sia.project.context import Context
from sia.project.passing import EvidencePaths
from sia.project.position import Position
from sia.project.results import Approval, Packet
from sia.project.session import Session
from sia.store.records import Stage
from sia.workflow import amendment, gates


@command("amend", tool=Tool(is_listed=True))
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
        at = Position(store, lookup.require_current(store))
        lookup.require_open(at.change)
        offers = amendment.select(store, at.change, stage, evidence.offered(store, paths or [], context.cwd))
        if not offers:
            context.tell("No accepted evidence has changed, so there is nothing to amend.")
            return packet.after_moving(store)
        refusal = "The amendment was refused."
        warnings = gates.decide(amendment.review(store, at.change, offers), store.config, refusal)
        passing.require_approvals(store, at.change, offers, refusal)
        expired = passing.expiries(at, offers)
        if "execution" in at.change.accepted and (expired or amendment.adds_tasks(at.change, offers)):
            reason = "The amendment left work to do."
            expired.append(
                {"type": "stage.reopened", "change": at.change.id, "stage": "execution", "reason": reason}
            )
        passing.commit(store, at.change, [*amendment.records(at.change, offers, warnings), *expired])
        context.tell(f"Amended: {some(list(offers))}.")
        return packet.after_moving(store, warnings)


def _to_approve(at: Position, stage: Stage | None) -> Stage:
    stage = stage or person.awaited(at) or lookup.require_open(at.change)
    if stage not in stages.DOCUMENTS or stage not in at.change.stages:
        raise Refusal.of("wrong-stage", f"The {stage} stage has no document to approve.", "sia approve STAGE")
    return stage


@command("approve", tool=None)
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
    with Session(context, thorough=True) as store, store.lock:
        via = person.require(store, "run sia approve", "sia approve")
        at = Position(store, lookup.require_current(store))
        lookup.require_open(at.change)
        stage = _to_approve(at, stage)
        named = paths or person.waiting_files(at, stage)
        if not named and approval.offered(store, at.change, stage) is None and stage not in at.change.latest:
            fix = f"sia approve {stage} --evidence PATH"
            raise Refusal.of("evidence-required", f"No {stage} has been offered for approval yet.", fix)
        anchors = person.approve(at, stage, named, context.cwd, via)
        return {
            "stage": stage,
            "evidence": [anchor["path"] for anchor in anchors],
            "version": version(anchors),
        }
