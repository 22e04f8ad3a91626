"""The hooks of Codex, which speaks Claude Code's protocol."""

from __future__ import annotations

from sia.base import system
from sia.hosts.dialects import claude

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Event

write = claude.write


def read(payload: Json) -> Event | None:
    event = claude.read(payload)
    # It has this name on Windows too.
    if event and payload.get("tool_name") == "Bash":
        event.command_shell = system.TERMINAL_SHELL
    return event
