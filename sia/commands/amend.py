"""Accept edits to evidence that has passed its gate."""

from typing import Annotated

from sia.commands.common.declare import EvidencePaths, Input, Tool, command
from sia.context import packet
from sia.context.packet_types import Packet
from sia.project import advancing
from sia.project.caller import Context
from sia.project.session import Session
from sia.store.records import Stage

PANEL = "Every day"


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
        return packet.after_moving(store, advancing.amend(context, store, stage, paths or []))
