"""Approve a document, as a person."""

from typing import Annotated

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.findings import some
from sia.changes import approval, lookup, stages
from sia.changes.change import version
from sia.commands.common.declare import EvidencePaths, Input, command
from sia.project import approving, person
from sia.project.caller import Context
from sia.project.position import Position
from sia.project.session import Session
from sia.store.records import Stage

PANEL = "Every day"


class Approval(TypedDict):
    stage: Stage
    evidence: list[str]
    version: str


def _to_approve(at: Position, stage: Stage | None) -> Stage:
    stage = stage or approving.awaited(at) or lookup.require_open(at.change)
    known = [each for each in at.change.stages if stages.has_document(each)]
    if stage not in known:
        message = f"This change has no document to approve at a stage named {stage}."
        raise Refusal.of("wrong-stage", message, f"Name one of: {some(known, 12)}." if known else "sia next")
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
        named = paths or approving.waiting_files(at, stage)
        if not named and approval.offered(store, at.change, stage) is None and stage not in at.change.latest:
            fix = f"sia approve {stage} --evidence PATH"
            raise Refusal.of("evidence-required", f"No {stage} has been offered for approval yet.", fix)
        anchors = approving.approve(at, stage, named, context.cwd, via)
        return {
            "stage": stage,
            "evidence": [anchor["path"] for anchor in anchors],
            "version": version(anchors),
        }
