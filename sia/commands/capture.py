"""Record a deviation."""

from typing import Annotated

from sia.commands.common.declare import command
from sia.commands.record import ERROR_CLASS, Signal, Weight, What, record
from sia.project.caller import Context
from sia.store.records import Event

PANEL = "Rules and feedback"


@command("capture")
def capture(
    context: Context, signal: Signal, what: What, severity: Weight, error_class: Annotated[str, ERROR_CLASS]
) -> Event:
    """Record a deviation."""
    return record(context, "deviation", signal, what, severity, error_class)
