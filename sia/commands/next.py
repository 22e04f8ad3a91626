"""Say what to do now, with the exact command."""

from sia.commands.common.declare import Tool, command
from sia.commands.common.status_printers import show_next
from sia.context import packet
from sia.context.packet_types import Packet
from sia.project.caller import Context

PANEL = "Every day"


@command("next", prints=show_next, tool=Tool(is_listed=True, only_reads=True))
def next_step(context: Context) -> Packet:
    """Say what to do now, with the guide, the template and the exact command."""
    return packet.ask(context)
