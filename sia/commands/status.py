"""Show where the current change stands."""

from sia.commands.common.declare import Input, Parameter, Tool, command
from sia.commands.common.status_printers import show_status
from sia.project import position
from sia.project.caller import Context
from sia.project.status_types import Status

PANEL = "Every day"


_LINE = Parameter("line", bool, False, Input("Print one short line, for a prompt or a status bar."))


@command("status", prints=show_status, tool=Tool(is_listed=True, only_reads=True), options=[_LINE])
def status(context: Context) -> Status:
    """Show where the current change stands, and which accepted evidence has been edited."""
    return position.ask(context)
