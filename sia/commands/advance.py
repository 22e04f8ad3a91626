"""Pass the current stage's gate."""

from typing import Annotated

from sia.commands.common.declare import EvidencePaths, Input, Tool, command
from sia.context import packet
from sia.context.packet_types import Packet
from sia.project import advancing
from sia.project.caller import Context
from sia.project.session import Session

PANEL = "Every day"


@command("advance", tool=Tool(is_listed=True))
def advance(
    context: Context,
    paths: EvidencePaths = None,
    skip: Annotated[
        str | None, Input("Why the instructions or skills stage is not needed.", "REASON")
    ] = None,
) -> Packet:
    """Pass the current stage's gate, and say what comes next.

    The gate reads the evidence. At execution it also runs each check that has no fresh result, and tries
    the tests without the change.
    A refusal moves no stage and records no evidence.
    """
    with Session(context, thorough=True) as store:
        return packet.after_moving(store, advancing.advance(context, store, paths or [], skip))
