"""Record that the reviewed tasks work together."""

from typing import Annotated

from sia.base.findings import some
from sia.base.json_types import Finding
from sia.changes import lookup
from sia.commands.common.declare import Input, VerdictFlag, command
from sia.commands.common.terminal import Lines, findings_of, styled
from sia.dispatch import integration, task_documents
from sia.dispatch.board import Board
from sia.dispatch.task_types import Integration
from sia.project import task_actions
from sia.project.caller import Context
from sia.project.session import Session

PANEL = "Agents and models"


class RecordedIntegration(Integration):
    findings: list[Finding]


def show_integrated(result: RecordedIntegration) -> Lines:
    yield styled(f"The integration of {some(result['covered_tasks'])} is recorded. Next: sia advance")
    yield from findings_of(result["findings"])


@command("integration", prints=show_integrated)
def integrate(
    context: Context,
    evidence: Annotated[str, Input("What was run on the combined work, and the verdict.", "FILE")],
    verdict: VerdictFlag = None,
) -> RecordedIntegration:
    """Record that the reviewed tasks work together (orchestrator mode).

    The record is bound to its own text and to the content of the files that the tasks own.
    """
    with Session(context, thorough=True) as store, store.lock:
        at = task_actions.executing(store, dispatched=True)
        record, warnings = integration.record(
            store, at.board, task_documents.read(store, "integration", evidence, context.cwd, verdict)
        )
        store.append(record)
        made = Board(lookup.find(store, at.change.id)).integration
        assert made is not None
        return {**made, "findings": warnings}
