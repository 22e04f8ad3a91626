"""Pass the current gate, or every gate that is ready."""

from typing import Annotated, cast

from sia.base.errors import Refusal
from sia.commands.common.declare import EvidencePaths, Input, Tool, command
from sia.context import packet
from sia.context.packet_types import Advanced
from sia.project import advancing, sweeping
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
    everything: Annotated[
        bool, Input("Pass every gate that is ready, with documents at their usual paths.", flag="--all")
    ] = False,
) -> Advanced:
    """Pass the current gate or, with --all, every ready one. It says what comes next.

    The gate reads the evidence. At execution it also runs each check that has no fresh result, and tries
    the tests without the change.
    A refusal moves no stage and records no evidence, though with --all the gates before it stay passed.
    Where work is still to do, --all stops and succeeds: the change is done when `change_state` is finished.
    """
    if everything and (paths or skip is not None):
        fix = "Pass this gate with --evidence or --skip alone, then run `sia advance --all`."
        raise Refusal.of("bad-input", "--all finds each document at its usual path, and takes no other.", fix)
    with Session(context, thorough=True) as store:
        if everything:
            passed, warnings = sweeping.advance_all(context, store)
            return cast(Advanced, packet.after_moving(store, warnings, passed=passed))
        warnings = advancing.advance(context, store, paths or [], skip)
        return cast(Advanced, packet.after_one_gate(store, warnings))
